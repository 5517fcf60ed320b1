name: static-site
services:
  static-site:
    image: caddy:2-alpine
    restart: unless-stopped
    command: [caddy, file-server, --root, /srv, --listen, ":80", --browse]
    ports: ["8080:80"]
    volumes: ["/DATA/AppData/$AppID/site:/srv:ro"]
x-casaos:
  main: static-site
  category: Web
  port_map: "8080"
  title:
    en_US: Static site
  tagline:
    en_US: A web server for a folder of files
  description:
    en_US: Caddy serves whatever is in /srv. Share a volume there to publish another app's files.

name: gitea
services:
  gitea:
    image: gitea/gitea:1
    restart: unless-stopped
    environment:
      USER_UID: $PUID
      USER_GID: $PGID
    ports: ["3000:3000"]
    volumes: ["data:/data"]
volumes:
  data:
x-casaos:
  main: gitea
  category: Developer
  port_map: "3000"
  title:
    en_US: Gitea
  tagline:
    en_US: A Git server with issues and reviews
  description:
    en_US: Hosts Git repositories over HTTP. The first visitor sets it up.

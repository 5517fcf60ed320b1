name: uptime-kuma
services:
  uptime-kuma:
    image: louislam/uptime-kuma:1
    restart: unless-stopped
    ports: ["3001:3001"]
    volumes: ["data:/app/data"]
volumes:
  data:
x-casaos:
  main: uptime-kuma
  category: Monitoring
  port_map: "3001"
  title:
    en_US: Uptime Kuma
  tagline:
    en_US: Watches your sites and services
  description:
    en_US: Checks hosts, ports and pages at intervals, and tells you when one is down. The first visitor makes the admin account.

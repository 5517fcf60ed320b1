name: valkey
services:
  valkey:
    image: valkey/valkey:8-alpine
    restart: unless-stopped
    command: [valkey-server, --appendonly, "yes"]
    expose: ["6379"]
    volumes: ["data:/data"]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s
      start_period: 30s
volumes:
  data:
x-casaos:
  main: valkey
  category: Database
  scheme: redis
  title:
    en_US: Valkey
  tagline:
    en_US: A Redis-compatible cache and key-value store
  description:
    en_US: Other apps of the stack reach it at valkey:6379. It publishes no port, and has no password.

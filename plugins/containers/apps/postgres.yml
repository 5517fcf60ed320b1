name: postgres
services:
  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: app
      POSTGRES_DB: app
      POSTGRES_PASSWORD: "{{secret:postgres.POSTGRES_PASSWORD}}"
    expose: ["5432"]
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=app]
      interval: 5s
      start_period: 60s
volumes:
  data:
x-casaos:
  main: postgres
  category: Database
  scheme: postgresql
  title:
    en_US: PostgreSQL
  tagline:
    en_US: A relational SQL database
  description:
    en_US: "Other apps of the stack reach it at postgres:5432, as the user app, with the password {{secret:postgres.POSTGRES_PASSWORD}}."

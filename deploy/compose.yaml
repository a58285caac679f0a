# One Troth server on PostgreSQL. See docs/deploying.md.
name: troth

services:
  troth:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      TROTH_URL: postgresql://troth@postgres/troth
      PGPASSWORD: ${POSTGRES_PASSWORD:?put a password in deploy/.env}
      TROTH_KEY: ${TROTH_KEY:?put 64 hex digits in deploy/.env, from openssl rand -hex 32}
    ports:
      - 127.0.0.1:8765:8765 # put a proxy with TLS in front before opening this to a network
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    tmpfs: [/tmp] # where an uploaded dump waits
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: troth
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, troth]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  postgres:

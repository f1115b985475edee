# `deploy/up DOCUMENTS DOMAIN` writes the settings into .env and starts this. See docs/deploy.md.
name: rag-dialog

x-bot: &bot
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS:-postgres}
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &rotated
    driver: local

x-database-login: &database-login
  PGHOST: database
  PGUSER: rag_dialog
  PGPASSWORD: ${DATABASE_PASSWORD:?run deploy/up, which writes it into .env}

x-replica: &replica
  <<: *bot
  command: serve --host 0.0.0.0 --index postgresql:///rag_dialog ${SERVE_FLAGS:-}
  environment:
    <<: *database-login
    RAG_DIALOG_ADMIN_KEYS: ${RAG_DIALOG_ADMIN_KEYS:?run deploy/up, which writes it into .env}
    RAG_DIALOG_CHAT_KEYS:
    RAG_DIALOG_HANDOVER_SECRET:
    OPENAI_API_KEY:
    # Clients come only through the proxy, which replaces any X-Forwarded-For that they send.
    FORWARDED_ALLOW_IPS: "*"
  networks: [web, database]
  depends_on:
    index:
      condition: service_completed_successfully
  restart: unless-stopped
  stop_grace_period: 1m

services:
  proxy:
    image: caddy:2.11
    environment:
      DOMAIN: ${DOMAIN:?run deploy/up, which writes it into .env}
      REPLICAS: replica-1:8000 replica-2:8000
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [web]
    depends_on:
      replica-1:
        condition: service_healthy
      replica-2:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 1m
    logging: *rotated

  replica-1: *replica
  replica-2: *replica

  index:
    <<: *bot
    # A file that cannot be read is logged, and does not keep the others from being served.
    entrypoint: [tini, -g, --, sh, -c]
    command:
      - >-
        rag-dialog index /docs --index postgresql:///rag_dialog
        || rag-dialog show --index postgresql:///rag_dialog > /dev/null
    environment: *database-login
    volumes:
      - type: bind
        source: ${DOCUMENTS:?run deploy/up, which writes it into .env}
        target: /docs
        read_only: true
    networks: [database]
    depends_on:
      database:
        condition: service_healthy
    healthcheck:
      disable: true

  database:
    image: pgvector/pgvector:pg18-trixie
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/up, which writes it into .env}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?run deploy/up, which writes it into .env}
    volumes:
      - ./deploy/database.sql:/docker-entrypoint-initdb.d/database.sql:ro
      - database:/var/lib/postgresql
    networks: [database]
    healthcheck:
      # Over TCP, which is off until database.sql has run.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 5s
      start_period: 5m
    restart: unless-stopped
    shm_size: 256m
    stop_grace_period: 1m
    logging: *rotated

networks:
  web:
  database:
    internal: true

volumes:
  certificates:
  database:

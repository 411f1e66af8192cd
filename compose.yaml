# docs/operator/deployment.md explains this. Set POSTGRES_PASSWORD and FIRSTREAD_URL first.
x-firstread: &firstread
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    FIRSTREAD_DATABASE_URL: postgresql://firstread@postgres/firstread
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    FIRSTREAD_URL: ${FIRSTREAD_URL:?give the address that people will use}
    # Safe only while the port below is published on loopback, for your proxy alone.
    FIRSTREAD_PROXY: "*"
  volumes:
    - home:/data
    - ./desks:/desks

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: firstread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=firstread]
      interval: 5s
      retries: 24

  web:
    <<: *firstread
    command: [serve, --host, 0.0.0.0, --desk, "${FIRSTREAD_DESK:-}"]
    ports:
      - "127.0.0.1:8000:8000"

  worker:
    <<: *firstread
    command: [worker, --desk, "${FIRSTREAD_DESK:-}"]
    stop_grace_period: 20s
    deploy:
      replicas: 2

volumes:
  home:
  postgres:

# Put POSTGRES_PASSWORD (letters and digits) and any other settings in .env, then:
#   docker compose up --build --detach
#   docker compose exec web clustervet createsuperuser
x-app: &app
  build: .
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://clustervet:${POSTGRES_PASSWORD:?set it in .env}@postgres/clustervet
    REDIS_URL: redis://redis/0
  volumes: [files:/data]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

services:
  migrate:
    <<: *app
    command: clustervet migrate
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
  web:
    <<: *app
    ports: ["127.0.0.1:8000:8000"]
  ingest:
    <<: *app
    command: celery -A clustervet.celery worker --queues ingest --concurrency 2
  render:
    <<: *app
    command: celery -A clustervet.celery worker --queues render --concurrency 2
  beat:
    <<: *app
    command: celery -A clustervet.celery beat
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: clustervet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username clustervet
      interval: 3s
      retries: 20
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  files:
  postgres:

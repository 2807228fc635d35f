# `docker compose up`. Settings go in a file named .env beside this one: see docs/install.md.
name: nightjar

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-lasting: &lasting
  restart: unless-stopped
  logging:
    driver: local

x-built-here: &built-here
  image: ${COMPOSE_PROJECT_NAME}-service
  pull_policy: never

x-part: &part
  <<: [*confined, *lasting, *built-here]
  init: true
  # Room for a worker to drain for five minutes, and then to hand its tasks over.
  stop_grace_period: 330s
  env_file:
    - path: .env
      required: false
  networks: [default, storage]

x-settings: &settings
  NIGHTJAR_DATA_DIR: /data
  NIGHTJAR_HOST: 0.0.0.0
  NIGHTJAR_PORT: "7470"
  NIGHTJAR_PUBLIC_URL: ${NIGHTJAR_PUBLIC_URL:-http://127.0.0.1:${NIGHTJAR_PORT:-7470}}

x-storage-is-up: &storage-is-up
  postgres:
    condition: service_healthy
  redis:
    condition: service_healthy

services:
  # Builds the image of the API and the workers, and makes the secrets at the first start.
  setup:
    <<: [*confined, *built-here]
    build:
      context: .
      dockerfile: docker/service/Dockerfile
      args:
        BASE_IMAGE: ${BASE_IMAGE:-node:24-bookworm-slim}
    entrypoint: /opt/nightjar/service/make-secrets.sh
    network_mode: none
    volumes:
      - secret-key:/secrets/key
      - postgres-password:/secrets/postgres
      - redis-password:/secrets/redis

  # Only builds the image that tasks run in, once for all workers.
  sandbox-image:
    <<: *confined
    image: ${COMPOSE_PROJECT_NAME}-sandbox
    pull_policy: never
    build:
      context: docker/sandbox
      args:
        BASE_IMAGE: ${BASE_IMAGE:-node:24-bookworm-slim}
        GO_IMAGE: ${GO_IMAGE:-golang:1-bookworm}
    entrypoint: "true"
    user: nobody
    network_mode: none

  postgres:
    <<: [*confined, *lasting]
    # The volume opens only with the major version that made it.
    image: ${POSTGRES_IMAGE:-postgres:17-bookworm}
    user: postgres
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: nightjar
      POSTGRES_PASSWORD_FILE: /secrets/postgres/value
    networks: [storage]
    volumes:
      - database:/var/lib/postgresql/data
      - postgres-password:/secrets/postgres:ro
    depends_on:
      setup:
        condition: service_completed_successfully
    healthcheck:
      # By TCP, since the server that makes the database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=nightjar]
      interval: 5s
      start_period: 2m

  redis:
    <<: [*confined, *lasting]
    image: ${REDIS_IMAGE:-redis:7-bookworm}
    user: redis
    # It only wakes workers, so it saves nothing. On a command line, the password would show in the host's `ps`.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        requirepass $$(cat /secrets/redis/value)
        save ""
        END
    networks: [storage]
    tmpfs: [/data]
    volumes:
      - redis-password:/secrets/redis:ro
    depends_on:
      setup:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/redis/value) redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 1m

  api:
    <<: *part
    command: api
    environment: *settings
    ports:
      - ${NIGHTJAR_HOST:-127.0.0.1}:${NIGHTJAR_PORT:-7470}:7470
    volumes:
      - secret-key:/secrets/key:ro
      - postgres-password:/secrets/postgres:ro
      - redis-password:/secrets/redis:ro
    depends_on: *storage-is-up
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - 'fetch("http://127.0.0.1:7470/healthz").then(({ ok }) => process.exit(ok ? 0 : 1))'
      interval: 10s
      start_period: 5m

  worker:
    <<: *part
    # Root only to join the group of the engine's socket. The init process needs KILL to pass a stop on.
    user: root
    cap_add: [SETUID, SETGID, KILL]
    entrypoint: /opt/nightjar/service/worker.sh
    deploy:
      replicas: ${WORKERS:-1}
    environment:
      <<: *settings
      NIGHTJAR_DRAIN_SECONDS: ${NIGHTJAR_DRAIN_SECONDS:-300}
      NIGHTJAR_SANDBOX: docker
      NIGHTJAR_SANDBOX_IMAGE: ${NIGHTJAR_SANDBOX_IMAGE:-${COMPOSE_PROJECT_NAME}-sandbox}
    volumes:
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - workers:/data
      - secret-key:/secrets/key:ro
      - postgres-password:/secrets/postgres:ro
      - redis-password:/secrets/redis:ro
    depends_on:
      <<: *storage-is-up
      sandbox-image:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, /opt/nightjar/service/worker-health.sh]
      interval: 10s
      start_period: 10m

networks:
  storage:
    internal: true

volumes:
  database:
  secret-key:
  postgres-password:
  redis-password:
  workers:

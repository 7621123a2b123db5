# Two replicas of `kernel-host serve` on one PostgreSQL, at ports 8765 and 8766 of this machine.
# UNTESTED: no Docker engine has run this file. docs/running-a-server.md says how to use it.

x-replica: &replica
  build: .
  command: [serve, --host, 0.0.0.0]
  environment:
    KERNEL_HOST_KEYS: ${KERNEL_HOST_KEYS:?Set KERNEL_HOST_KEYS=NAME=KEY}
    KERNEL_HOST_DATABASE: postgresql://kernel_host@database/kernel_host
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    OPENAI_API_KEY:
    OPENAI_BASE_URL:
    OPENAI_CHAT_MODEL_ID:
  depends_on:
    database:
      condition: service_healthy
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8765/healthz')"]
  restart: unless-stopped
  stop_grace_period: 10m  # open streams may finish

services:
  first:
    <<: *replica
    ports: ["127.0.0.1:8765:8765"]
  second:
    <<: *replica
    ports: ["127.0.0.1:8766:8765"]
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: kernel_host
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kernel_host]
      interval: 2s
      retries: 30
    restart: unless-stopped
    volumes: ["data:/var/lib/postgresql/data"]

volumes:
  data:

# STREAMTERM_TOKEN=a-long-secret docker compose -f deploy/compose.yaml up --build
name: streamterm

x-streamterm: &streamterm
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  environment: &settings
    STREAMTERM_KAFKA: kafka:19092
    STREAMTERM_STORE: redis://redis:6379
    STREAMTERM_TIMEZONE: ${STREAMTERM_TIMEZONE:-UTC}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/health')"]
    interval: 30s
    start_period: 30s

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 20s
      timeout: 20s
      start_period: 1m

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  consumer:
    <<: *streamterm
    command: [consume, --metrics-port, "9100"]
    deploy: {replicas: 2}

  scorer:
    <<: *streamterm
    command: [score, --metrics-port, "9100"]

  page:
    <<: *streamterm
    # Inside a container the page cannot bind to loopback, so it needs a token.
    command: [serve, --host, 0.0.0.0, --port, "8321", --metrics-port, "9100"]
    ports: ["127.0.0.1:8321:8321"]
    environment:
      <<: *settings
      STREAMTERM_TOKEN: ${STREAMTERM_TOKEN:?set it to a long secret}

volumes:
  kafka:
  redis:

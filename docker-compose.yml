# Kafka, Redis, a worker and the page: docker compose up --build --wait
# The page is at http://localhost:8080. On this host, commands find Kafka and Redis with their default settings.
name: streambayes

x-kafka-image: &kafka-image apache/kafka:4.1.0

x-streambayes: &streambayes
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped

services:
  kafka:
    image: *kafka-image
    restart: unless-stopped
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # One broker holds one replica.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 60s

  create-input-topic:
    image: *kafka-image
    command: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists --topic events
    depends_on:
      kafka:
        condition: service_healthy

  redis:
    image: redis:8
    restart: unless-stopped
    # Eviction could drop counts and keep the offsets that say they were learned.
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    ports:
      - 127.0.0.1:6379:6379
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  worker:
    <<: *streambayes
    command: run
    environment:
      STREAMBAYES_BOOTSTRAP_SERVERS: kafka:19092
      STREAMBAYES_REDIS_URL: redis://redis:6379/0
      STREAMBAYES_KAFKA_CLIENT: confluent-kafka
      STREAMBAYES_METRICS_ADDRESS: 127.0.0.1:9100
    stop_grace_period: 30s
    depends_on:
      create-input-topic:
        condition: service_completed_successfully
      redis:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9100/ready')"]
      interval: 10s
      start_period: 60s

  ui:
    <<: *streambayes
    command: ui --host 0.0.0.0 --port 8080 --allow-host localhost
    environment:
      STREAMBAYES_REDIS_URL: redis://redis:6379/0
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      worker:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8080/')"]
      interval: 10s
      start_period: 30s

volumes:
  kafka:
  redis:

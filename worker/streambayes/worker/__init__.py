"""The worker: Kafka in, Kafka and Redis out, each record exactly once."""

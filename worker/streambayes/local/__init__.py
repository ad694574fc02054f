"""Real Apache Kafka and real Redis as local processes on loopback, with no Docker and no root."""

from streambayes.local.kafka import LocalKafka
from streambayes.local.redis import LocalRedis

__all__ = ["LocalKafka", "LocalRedis"]

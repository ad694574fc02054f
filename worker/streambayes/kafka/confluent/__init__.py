"""Clients on confluent-kafka."""

from streambayes.kafka.confluent.admin import ConfluentAdmin as admin
from streambayes.kafka.confluent.configuration import check
from streambayes.kafka.confluent.consumer import ConfluentConsumer as consumer
from streambayes.kafka.confluent.producer import ConfluentProducer as producer

__all__ = ["admin", "check", "consumer", "producer"]

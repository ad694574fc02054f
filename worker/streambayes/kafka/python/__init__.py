"""Clients on kafka-python."""

from streambayes.kafka.python.admin import PythonAdmin as admin
from streambayes.kafka.python.configuration import check
from streambayes.kafka.python.consumer import PythonConsumer as consumer
from streambayes.kafka.python.producer import PythonProducer as producer

__all__ = ["admin", "check", "consumer", "producer"]

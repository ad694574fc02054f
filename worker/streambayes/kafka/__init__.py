"""Kafka, behind protocols that both client libraries meet.

Opening checks the settings but contacts no broker: the first call does.
"""

from collections.abc import Mapping

from streambayes.kafka.cluster import KafkaCluster
from streambayes.kafka.connector import Connector
from streambayes.kafka.properties import SENDER_DEFAULTS
from streambayes.kafka.protocol import Cluster, Partition, Reader, Sender, Stream
from streambayes.kafka.reader import KafkaReader
from streambayes.kafka.sender import KafkaSender
from streambayes.kafka.stream import KafkaStream
from streambayes.settings import Settings


def open_cluster(settings: Settings) -> Cluster:
    return KafkaCluster(Connector(settings))


def open_stream(settings: Settings) -> Stream:
    return KafkaStream(Connector(settings), settings)


def open_sender(settings: Settings) -> Sender:
    return KafkaSender(Connector(settings, SENDER_DEFAULTS))


def open_reader(settings: Settings, offsets: Mapping[Partition, int]) -> Reader:
    return KafkaReader(Connector(settings), offsets)

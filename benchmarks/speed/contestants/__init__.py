"""Workers that learn labeled events and publish a whole prediction for each of the others.

Each takes a job and a stopwatch. The peers are told the classes and the text fields, and never import streambayes.
"""

from typing import NamedTuple


class Contestant(NamedTuple):
    title: str
    function: str
    is_framework: bool = False  # it runs in an environment of its own


CONTESTANTS = {
    "streambayes-confluent": Contestant("streambayes, confluent-kafka", "ours:run_confluent"),
    "streambayes-python": Contestant("streambayes, kafka-python", "ours:run_python"),
    "sklearn": Contestant("confluent-kafka + scikit-learn mini-batches", "with_sklearn:run"),
    "vw": Contestant("confluent-kafka + Vowpal Wabbit", "with_vw:run"),
    "bytewax": Contestant("Bytewax + River", "with_bytewax:run", is_framework=True),
    "quix": Contestant("Quix Streams + River, exactly-once", "with_quix:run", is_framework=True),
    "river": Contestant("kafka-python + River", "with_river:run"),
    "redis": Contestant("kafka-python, one Redis visit an event", "with_redis:run"),
    "bare-confluent": Contestant("no model, with transactions, confluent-kafka", "no_model:run_confluent"),
    "bare-python": Contestant("no model, with transactions, kafka-python", "no_model:run_python"),
}

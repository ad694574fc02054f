"""River in a Bytewax dataflow, with recovery off."""

from bytewax import operators
from bytewax.connectors.kafka import KafkaSink, KafkaSinkMessage, KafkaSource, KafkaSourceMessage
from bytewax.dataflow import Dataflow
from bytewax.inputs import StatefulSourcePartition
from bytewax.run import cli_main

from benchmarks.speed.contestants.confluent_loop import CONSUMER, PRODUCER
from benchmarks.speed.contestants.river_model import river_answer
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch


def run(job: Job, stopwatch: Stopwatch) -> None:
    class Timed(KafkaSource):
        def build_part(self, *arguments: object) -> StatefulSourcePartition:
            partition = super().build_part(*arguments)
            next_batch = partition.next_batch

            def until_over() -> list[KafkaSourceMessage]:
                """By now the one thread has taken the last batch through the sink, which flushes."""
                if stopwatch.is_over:
                    stopwatch.stop()
                    raise StopIteration
                return next_batch()

            partition.next_batch = until_over
            return partition

    answer = river_answer(job.text_fields)

    def step(records: list[KafkaSourceMessage]) -> list[KafkaSinkMessage]:
        stopwatch.take(len(records))
        return [KafkaSinkMessage(None, value) for value in answer([record.value for record in records])]

    flow, brokers = Dataflow("classify"), [job.bootstrap_servers]
    events = operators.input("events", flow, Timed(brokers, [job.topic], add_config=CONSUMER))
    predictions = operators.flat_map_batch("answer", events, step)
    operators.output("predictions", predictions, KafkaSink(brokers, job.output, add_config=PRODUCER))
    cli_main(flow)

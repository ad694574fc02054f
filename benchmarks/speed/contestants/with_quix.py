"""River in a Quix Streams application, exactly-once."""

from quixstreams import Application

from benchmarks.speed.contestants.confluent_loop import CONSUMER, PRODUCER
from benchmarks.speed.contestants.river_model import river_answer
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch


def run(job: Job, stopwatch: Stopwatch) -> None:
    class Timed(Application):
        def _run_dataframe(self, *arguments: object, **options: object) -> None:
            """This ends with the last commit, and before the clients are closed."""
            super()._run_dataframe(*arguments, **options)
            stopwatch.stop()

    app = Timed(
        job.bootstrap_servers,
        consumer_group=job.output,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        consumer_extra_config=CONSUMER,
        producer_extra_config=PRODUCER,
        loglevel="WARNING",
    )
    answer = river_answer(job.text_fields)

    def step(value: bytes) -> list[bytes]:
        stopwatch.take(1)
        if stopwatch.is_over:
            app.stop()
        return answer([value])

    events = app.dataframe(app.topic(job.topic, value_deserializer="bytes"))
    events.apply(step, expand=True).to_topic(app.topic(job.output, value_serializer="bytes"))
    app.run()

"""The worker that `streambayes run` builds, with default settings."""

from contextlib import closing
from functools import partial

from benchmarks.speed.contestants.stopwatch import Job, Stopwatch
from streambayes.garbage import collect_seldom
from streambayes.kafka import open_cluster, open_stream
from streambayes.kafka.protocol import Records
from streambayes.settings import resolve
from streambayes.store import Writer
from streambayes.worker.loop import Worker
from streambayes.worker.vitals import Vitals


def run(client: str, job: Job, stopwatch: Stopwatch) -> None:
    given = {"bootstrap_servers": job.bootstrap_servers, "redis_url": job.redis_url, "kafka_client": client}
    given |= {"input_topic": [job.topic], "output_topic": job.output, "model": job.output, **job.settings}
    settings = resolve(given)
    stream, store = open_stream(settings), Writer(settings.redis_url, settings.model)
    poll = stream.poll

    def timed_poll(*limits: float) -> list[Records]:
        polled = poll(*limits)
        for records in polled:  # by offset, since a worker that recovers reads some again
            stopwatch.take(max(records.next_offset - (job.events - stopwatch.left), 0))
        if stopwatch.is_over:
            worker.stopping.set()  # as SIGTERM does: `run` returns once Kafka and Redis have this batch too
        return polled

    stream.poll = timed_poll
    with closing(Worker(given, open_cluster(settings), stream, store, Vitals())) as worker:
        collect_seldom()
        worker.run()
        stopwatch.stop()


run_confluent, run_python = partial(run, "confluent-kafka"), partial(run, "kafka-python")

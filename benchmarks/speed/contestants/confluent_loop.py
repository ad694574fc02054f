"""A hand-wired consumer and producer on confluent-kafka."""

from confluent_kafka import Consumer, Producer

from benchmarks.speed.contestants.events import Answer
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch

_COMMON = {"socket.nagle.disable": True, "enable.metrics.push": False}
# The default backoff stalls a fast consumer for a second at a time.
CONSUMER = _COMMON | {"fetch.queue.backoff.ms": 5, "fetch.wait.max.ms": 100, "queued.min.messages": 50_000}
PRODUCER = _COMMON | {"linger.ms": 20, "batch.num.messages": 100_000, "queue.buffering.max.messages": 0}


def loop(job: Job, stopwatch: Stopwatch, answer: Answer, batch: int, transactional: bool = False) -> None:
    """Without transactions it never waits for the broker until the end, and offsets are committed in the background."""
    servers = {"bootstrap.servers": job.bootstrap_servers}
    group = {"group.id": job.output, "auto.offset.reset": "earliest", "enable.auto.commit": not transactional}
    consumer = Consumer(servers | CONSUMER | group)
    transactions = {"transactional.id": job.output, "retry.backoff.ms": 1} if transactional else {}
    producer = Producer(servers | PRODUCER | transactions)
    producer.list_topics(job.output)
    if transactional:
        producer.init_transactions()
    consumer.subscribe([job.topic])
    while not stopwatch.is_over:
        if not (records := consumer.consume(min(batch, stopwatch.left), 1)):
            continue
        stopwatch.take(len(records))
        if transactional:
            producer.begin_transaction()
        for value in answer([record.value() for record in records]):
            producer.produce(job.output, value)
        if transactional:
            positions = consumer.position(consumer.assignment())
            producer.send_offsets_to_transaction(positions, consumer.consumer_group_metadata())
            producer.commit_transaction()
        producer.poll(0)
    producer.flush()
    stopwatch.stop()
    consumer.close()

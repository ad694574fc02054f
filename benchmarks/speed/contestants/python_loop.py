"""A hand-wired consumer and producer on kafka-python."""

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata

from benchmarks.speed.contestants.events import Answer
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch


def loop(job: Job, stopwatch: Stopwatch, answer: Answer, batch: int, transactional: bool = False) -> None:
    """A batch is flushed before the next poll can commit its offsets. The flush ends the lingering too."""
    consumer = KafkaConsumer(
        job.topic,
        bootstrap_servers=job.bootstrap_servers,
        group_id=job.output,
        auto_offset_reset="earliest",
        enable_auto_commit=not transactional,
        isolation_level="read_committed" if transactional else "read_uncommitted",
    )
    transactions = {"transactional_id": job.output, "retry_backoff_ms": 1} if transactional else {}
    producer = KafkaProducer(bootstrap_servers=job.bootstrap_servers, linger_ms=100, batch_size=10**6, **transactions)
    producer.partitions_for(job.output)
    consumer.partitions_for_topic(job.topic)
    if transactional:
        producer.init_transactions()
    while not stopwatch.is_over:
        for partition, records in consumer.poll(1000, batch).items():
            stopwatch.take(len(records))
            if transactional:
                producer.begin_transaction()
            for value in answer([record.value for record in records]):
                producer.send(job.output, value, partition=0)
            producer.flush()
            if transactional:
                positions = {partition: OffsetAndMetadata(records[-1].offset + 1, "")}
                producer.send_offsets_to_transaction(positions, consumer.group_metadata())
                producer.commit_transaction()
    stopwatch.stop()
    consumer.close()
    producer.close()

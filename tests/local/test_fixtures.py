from contextlib import closing

from kafka import KafkaConsumer, KafkaProducer, TopicPartition


def test_shared_kafka_commits_a_transaction_to_a_new_topic(kafka, create_topic, name):
    create_topic(name, partitions=3, cleanup_policy="compact")
    with closing(KafkaProducer(bootstrap_servers=kafka, transactional_id=name)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(name, b"value", key=b"key", partition=2).get(30)
        producer.commit_transaction()
    options = {"isolation_level": "read_committed", "auto_offset_reset": "earliest", "consumer_timeout_ms": 30_000}
    with closing(KafkaConsumer(bootstrap_servers=kafka, **options)) as consumer:
        consumer.assign([TopicPartition(name, 2)])
        assert next(consumer).value == b"value"

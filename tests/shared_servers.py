"""The Kafka and the Redis that all tests share: from the environment, from Docker, or else as local processes."""

import functools
import os
from contextlib import closing, contextmanager

from streambayes.local import LocalKafka, LocalRedis
from streambayes.local.kafka import QUICK_AND_SMALL

KAFKA_VARIABLE = "STREAMBAYES_TEST_BOOTSTRAP_SERVERS"
REDIS_VARIABLE = "STREAMBAYES_TEST_REDIS_URL"


@functools.cache
def docker_answers():
    import docker

    try:
        with closing(docker.from_env(timeout=3)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def shared_kafka():
    if given := os.environ.get(KAFKA_VARIABLE):
        yield given
    elif docker_answers():
        from testcontainers.community.kafka import KafkaContainer

        container = KafkaContainer("confluentinc/cp-kafka:7.9.0").with_kraft()
        one_broker = {"transaction.state.log.replication.factor": 1, "transaction.state.log.min.isr": 1}
        for key, value in (QUICK_AND_SMALL | one_broker).items():
            container.with_env("KAFKA_" + key.upper().replace(".", "_"), str(value))
        with container:
            yield container.get_bootstrap_server()
    else:
        with LocalKafka() as kafka:
            yield kafka.bootstrap_servers


@contextmanager
def shared_redis():
    if given := os.environ.get(REDIS_VARIABLE):
        yield given
    elif docker_answers():
        from testcontainers.community.redis import RedisContainer

        with RedisContainer("redis:8") as container:
            yield f"redis://{container.get_container_host_ip()}:{container.get_exposed_port(container.port)}/0"
    else:
        with LocalRedis() as redis:
            yield redis.url

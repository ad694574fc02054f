"""Tests share one Kafka and one Redis, and keep apart by unique names. No test flushes or stops a shared server."""

import os
import signal
import subprocess
import sys
import uuid
from contextlib import ExitStack, closing

import hypothesis
import pytest
from kafka import KafkaAdminClient

from tests.shared_servers import KAFKA_VARIABLE, REDIS_VARIABLE, shared_kafka, shared_redis


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for variable in list(os.environ):
        if variable.startswith("STREAMBAYES_") and variable not in (KAFKA_VARIABLE, REDIS_VARIABLE):
            del os.environ[variable]
    hypothesis.settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
    hypothesis.settings.load_profile("repeatable")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config):
    """Before parallel workers start, do once what each of them would otherwise repeat."""
    servers = ExitStack()
    config.add_cleanup(servers.close)
    os.environ[KAFKA_VARIABLE] = servers.enter_context(shared_kafka())
    os.environ[REDIS_VARIABLE] = servers.enter_context(shared_redis())
    subprocess.run([sys.executable, "-m", "streambayes.warm_up"], check=True)


@pytest.fixture(scope="session")
def kafka():
    """Bootstrap servers. The broker allows session timeouts from 1 s, and creates no topic by itself."""
    with shared_kafka() as bootstrap_servers:
        yield bootstrap_servers


@pytest.fixture(scope="session")
def redis_url():
    with shared_redis() as url:
        yield url


@pytest.fixture
def name():
    """Unique, and valid for a topic or a model."""
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def kafka_admin(kafka):
    with closing(KafkaAdminClient(bootstrap_servers=kafka)) as admin:
        yield admin


@pytest.fixture
def create_topic(kafka_admin):
    """`create_topic(name, partitions=3, cleanup_policy="compact")` returns the name once the topic has leaders."""

    def create(name, partitions=1, **topic_config):
        configs = {key.replace("_", "."): str(value) for key, value in topic_config.items()}
        topic = {"num_partitions": partitions, "replication_factor": -1, "configs": configs}
        kafka_admin.create_topics({name: topic}, wait_for_metadata=True)
        return name

    return create

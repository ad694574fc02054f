import logging
from contextlib import closing

import pytest

from tests.worker.job import Job


@pytest.fixture
def client():
    """Tests of what the libraries do differently parametrize this."""
    return "kafka-python"


@pytest.fixture
def partitions():
    return 1


@pytest.fixture
def job(kafka, redis_url, name, client, partitions, create_topic, caplog):
    """Its input topic exists."""
    caplog.set_level(logging.INFO, "streambayes")
    with closing(Job(kafka, redis_url, name, client)) as job:
        create_topic(job.input, partitions)
        yield job

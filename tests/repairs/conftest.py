import logging
from contextlib import closing

import pytest

from streambayes.local import LocalRedis
from tests.repairs.site import Site


@pytest.fixture(autouse=True)
def _keep_logging(monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", logging.getLogger().handlers[:])


@pytest.fixture
def site(redis_url, name):
    """A model on the shared Redis, with no Kafka."""
    with closing(Site(redis_url, name)) as site:
        yield site


@pytest.fixture
def own_redis():
    with LocalRedis("--enable-debug-command", "local") as server:
        yield server


@pytest.fixture
def live(kafka, own_redis, create_topic, name):
    """A model with a topic, on a Redis that the test may wipe."""
    with closing(Site(own_redis.url, name, kafka, create_topic(name))) as site:
        yield site

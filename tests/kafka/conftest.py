"""Every test here runs on both client libraries."""

from contextlib import ExitStack, closing

import pytest

from streambayes.settings import resolve
from tests.kafka.topics import CLIENTS, QUICK, Topics


@pytest.fixture(params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture
def settings(bootstrap_servers, client, name):
    """`settings(delivery=..., kafka={...})`, with this test's own topics and group."""

    def make(kafka=None, **given):
        own = {"model": name, "input_topic": [f"{name}.in"], "output_topic": f"{name}.out", "kafka_client": client}
        return resolve({"bootstrap_servers": bootstrap_servers, **own, **given, "kafka": QUICK | (kafka or {})})

    return make


@pytest.fixture
def bootstrap_servers(kafka):
    return kafka


@pytest.fixture
def keep():
    """Closes what it is given when the test ends."""
    with ExitStack() as stack:
        yield lambda opened: stack.enter_context(closing(opened))


@pytest.fixture
def topics(kafka, name, create_topic):
    """An input and an output topic of one partition each."""
    return Topics(kafka, create_topic(f"{name}.in"), create_topic(f"{name}.out"))

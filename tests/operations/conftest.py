import socket

import pytest

from streambayes.warm_up import warm_up


@pytest.fixture(scope="session")
def kernels():
    """Compiling takes as long as the machine is busy, so it stays out of every wait."""
    warm_up()


@pytest.fixture
def given(kafka, redis_url, name, create_topic, kernels):
    return {
        "bootstrap_servers": kafka,
        "redis_url": redis_url,
        "model": name,
        "input_topic": [create_topic(f"{name}.in")],
        "output_topic": f"{name}.out",
        "kafka_client": "confluent-kafka",
    }


@pytest.fixture
def dead_address():
    """Refuses connections, and no other server can take it meanwhile."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"

"""What comes out when nothing goes wrong."""

import json
import subprocess
import sys

import pytest

from tests.kafka.topics import CLIENTS
from tests.worker.job import asked, recount, tickets


def piped(events, settings):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    lines = "".join(json.dumps(event) + "\n" for event in events)
    command = [sys.executable, "-m", "streambayes", "pipe", *flags]
    output = subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def in_runs(events):
    """Long runs of one label make the weights learn from the reservoir."""
    labeled = iter(sorted((event for event in events if "label" in event), key=lambda event: event["label"]))
    return [next(labeled) if "label" in event else event for event in events]


def with_unique_values(events):
    return [event | {"token": f"t{event['id']}"} for event in events]


def with_late_labels(events):
    late = [{"id": event["id"] - 40, "label": ["tech", "billing"][event["id"] % 2]} for event in events]
    return [each for pair in zip(events[::2], late[::2], strict=True) for each in pair]


@pytest.mark.parametrize(
    ("client", "settings", "shape", "upkeeps"),
    [
        ("kafka-python", {}, list, False),
        ("confluent-kafka", {}, in_runs, False),
        ("confluent-kafka", {"half_life": 1000}, list, True),
        ("kafka-python", {"max_counts": 1000}, with_unique_values, True),
        ("confluent-kafka", {"remember": "1h"}, with_late_labels, False),
    ],
    ids=["weights", "reservoir", "half_life", "size limit", "remember"],
)
def test_predictions_equal_those_of_pipe_across_batch_sizes_and_restarts(job, settings, shape, upkeeps):
    events = shape(tickets(4200))
    for part, batch_size in (events[:40], 1), (events[40:1700], 97), (events[1700:], 10_000):
        job.send(part)
        job.run(batch_size=batch_size, **settings)

    found, expected = job.predictions(), piped(events, settings | {"model": job.model})
    assert len(expected) == len(asked(events))
    assert [each | {"source": None} for each in found] == [each | {"source": None} for each in expected]
    assert job.redis.hexists(job.key("progress"), "upkeeps") == upkeeps


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
@pytest.mark.parametrize("partitions", [3])
def test_several_topics_and_partitions_make_one_exact_model(job, create_topic, delivery):
    other = create_topic(f"{job.model}.other")
    events = job.send(tickets(100), other)
    for partition in 0, 2:
        events += job.send(tickets(200, first=len(events)), partition=partition)
    job.run(input_topic=[job.input, other], delivery=delivery)

    assert job.counts() == recount(events)
    assert job.answered() == asked(events)
    assert job.numbers("offsets") == job.group_offsets() == job.ends(job.input, other)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_prediction_reflects_the_labels_before_it_and_carries_its_key_and_headers(job):
    job.send([{"plan": "a", "label": "x"}, {"plan": "a", "label": "x"}, {"plan": "b", "label": "y"}])
    job.send([{"id": "q", "plan": "a"}], key=b"\xffkey", headers=[("trace", b"1"), ("trace", b"2")])
    job.send([{"plan": "a", "label": "y"}])
    job.run()

    [message] = job.messages(job.output)
    assert (message.key(), message.headers()) == (b"\xffkey", [("trace", b"1"), ("trace", b"2")])
    chance = round((2 / 3 * 3 / 4) / (2 / 3 * 3 / 4 + 1 / 3 * 1 / 3), 6)
    assert json.loads(message.value()) == {
        "id": "q",
        "label": "x",
        "confidence": chance,
        "probabilities": {"x": chance, "y": round(1 - chance, 6)},
        "model": job.model,
        "learned": 3,
        "source": {"topic": job.input, "partition": 0, "offset": 3},
    }


def test_a_shadow_model_touches_nothing_of_the_other(job):
    events = job.send(tickets(60))
    job.run()
    shadow, topic = f"{job.model}-shadow", f"{job.model}.shadow"
    before = {key: job.redis.dump(key) for key in job.redis.keys(job.key("*"))}
    job.run(model=shadow, output_topic=topic, fields={"ignore": ["text"]})

    assert {key: job.redis.dump(key) for key in job.redis.keys(job.key("*"))} == before
    assert job.answered() == job.answered(topic) == asked(events)
    channels = {name: count for name, count in recount(events)["class:tech"].items() if name.startswith("channel")}
    assert job.numbers("class:tech", shadow) == channels

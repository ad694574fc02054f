"""Real processes, ended in the midst of a batch."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.worker.interrupted import STEPS
from tests.worker.job import PATIENCE_SECONDS, asked, recount, tickets

# A worker with a fixed instance id takes over from its dead forerunner without waiting for the session to end.
TAKEOVER = {"group.instance.id": "only", "transaction.timeout.ms": 4000}


def interrupted(job, tmp_path, name, step, *flags):
    config = tmp_path / "streambayes.toml"
    config.write_text("[kafka]\n" + "".join(f'"{key}" = "{value}"\n' for key, value in TAKEOVER.items()))
    command = [sys.executable, "-m", "tests.worker.interrupted", name, step, "run", f"--config={config}", *flags]
    command += [f"--{key.replace('_', '-')}={value}" for key, value in job.given.items() if isinstance(value, str)]
    command += [f"--input-topic={job.input}"]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, timeout=PATIENCE_SECONDS)


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("client", "steps"), [("kafka-python", list(STEPS)), ("confluent-kafka", ["records sent", "published"])]
)
def test_a_worker_killed_at_each_step_of_a_batch_loses_and_repeats_nothing(job, tmp_path, steps):
    events, broken = [], []
    for step in steps:
        broken += job.send([f"broken before {step}".encode()])
        events += job.send(tickets(90, first=len(events)))
        ended = interrupted(job, tmp_path, "SIGKILL", step)
        assert ended.returncode == -signal.SIGKILL, ended.stderr
    job.run(kafka=TAKEOVER)

    assert job.counts() == recount(events)
    assert [each["id"] for each in job.predictions()] == asked(events)
    assert [each.value() for each in job.messages(job.dead_letters)] == broken


def test_at_least_once_repeats_predictions_after_a_crash_but_no_counts(job, tmp_path):
    events = job.send(tickets(30))
    ended = interrupted(job, tmp_path, "SIGKILL", "records sent", "--delivery=at-least-once")
    assert ended.returncode == -signal.SIGKILL, ended.stderr
    job.run(kafka=TAKEOVER, delivery="at-least-once")

    assert job.counts() == recount(events)
    assert len(job.answered()) > len(asked(events))
    assert sorted(set(job.answered())) == asked(events)


def test_the_first_sigterm_finishes_the_batch(job, tmp_path):
    job.send(events := tickets(300))
    ended = interrupted(job, tmp_path, "SIGTERM", "scored", "--batch-size=30")
    assert ended.returncode == 0, ended.stderr

    [done] = job.numbers("offsets").values()
    assert 0 < done < len(events)
    assert job.group_offsets() == job.numbers("offsets")
    assert (job.counts(), job.answered()) == (recount(events[:done]), asked(events[:done]))

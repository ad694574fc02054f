"""The settings that a model's workers share."""

from dataclasses import replace

import pytest

from streambayes.errors import SettingsError
from streambayes.kafka.protocol import Committed
from streambayes.settings import resolve
from streambayes.store import Writer, repair
from streambayes.worker.agreement import warn_of_other_outputs
from streambayes.worker.positions import Mark
from tests.worker.job import step_until

EVENTS = [{"plan": "a", "noise": "n", "queue": "x"}, {"plan": "b", "queue": "y"}]
GIVEN = {"label_field": "queue", "fields": {"ignore": ["noise"]}}
COUNTS = {"classes": {"x": 1, "y": 1}, "class:x": {"plan=a": 1}, "class:y": {"plan=b": 1}}


def test_a_worker_without_settings_takes_the_models(job):
    job.run(**GIVEN)
    job.send(EVENTS)
    job.run()
    assert job.counts() == COUNTS


def test_a_changed_setting_is_logged_and_reaches_the_running_workers(job, caplog):
    old = job.start(**GIVEN, min_confidence=0.1)
    job.send(EVENTS)
    job.catch_up(old)
    new = job.start(min_confidence=0.9)
    step_until(lambda: "min_confidence: 0.1 -> 0.9" in caplog.text, old, new)
    job.stop(new)
    job.send([{"plan": "a"}])
    job.catch_up(old)
    assert [each["reason"] for each in job.predictions()] == ["low_confidence"]


def test_a_change_that_would_give_counts_another_meaning_is_refused(job):
    job.send(EVENTS)
    job.run(**GIVEN)
    meta = job.redis.hgetall(job.key("meta"))
    with pytest.raises(SettingsError, match=r"fields.text is \[\] in the model and \['plan'\] here"):
        job.run(fields={"text": ["plan"]})
    assert job.redis.hgetall(job.key("meta")) == meta


@pytest.mark.parametrize("is_restarted", [False, True], ids=["running", "restarted"])
def test_settings_outlive_the_loss_of_the_model(job, is_restarted):
    job.send(EVENTS)
    job.run(**GIVEN)
    worker = job.start()
    if not is_restarted:
        step_until(lambda: worker.vitals.is_working, worker)
    job.lose_the_model()
    job.catch_up(worker)
    assert job.counts() == COUNTS


def test_the_settings_that_a_repair_brings_win_though_they_are_older(job, redis_url):
    worker = job.start(**GIVEN)
    job.send(EVENTS)
    job.catch_up(worker)
    older = {"changed_at": "1", "min_confidence": "0.9"}
    repair(Writer(redis_url, job.model), "import", lambda model: replace(model, meta=model.meta | older))
    step_until(lambda: '"repair"' in job.note(), worker)
    job.send([{"plan": "a"}])
    job.catch_up(worker)
    assert [each["reason"] for each in job.predictions()] == ["low_confidence"]


def test_a_worker_with_another_output_topic_says_so(caplog):
    offsets = [None, Committed(3, str(Mark(topic_id="t", origin=0, output="predictions")))]
    warn_of_other_outputs(offsets, resolve({}))
    assert not caplog.messages
    warn_of_other_outputs(offsets, resolve({"output_topic": "other"}))
    assert "went to predictions until now" in caplog.text

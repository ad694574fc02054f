"""Several workers in one group."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from streambayes.core.draining import dump
from streambayes.store import IdConflict, Writer
from tests.core.feeding import Fed
from tests.kafka.topics import CLIENTS
from tests.worker.job import asked, recount, step_until, tickets


@pytest.fixture
def partitions():
    return 2


def start_pair(job, **given):
    """The owners of partitions 0 and 1."""
    workers = job.start(**given), job.start(**given)
    step_until(lambda: all(each._shift and len(each._shift.positions) == 1 for each in workers), *workers)
    job.catch_up(*workers)
    return sorted(workers, key=lambda worker: [each.partition for each in worker._shift.positions])


def learn(job, worker, events, partition):
    """The other worker is not stepped, so it does not see this yet."""
    job.send(events, partition=partition)
    name = f"{job.input}:{partition}"
    end = job.ends(job.input)[name]
    step_until(lambda: job.numbers("offsets").get(name) == end, worker)


@pytest.mark.parametrize("client", CLIENTS)
def test_each_worker_predicts_with_what_the_other_learned(job):
    first, second = start_pair(job)
    learn(job, first, [{"plan": "a", "label": "x"}, {"plan": "b", "label": "y"}], 0)
    step_until(lambda: second.vitals.totals.get("labels") == 2, second)
    learn(job, second, [{"plan": "b"}], 1)
    assert [(each["label"], each["learned"]) for each in job.predictions()] == [("y", 2)]


@pytest.mark.parametrize("client", CLIENTS)
def test_until_idle_waits_for_the_partitions_of_other_workers(job):
    first, second = start_pair(job)
    events = job.send(tickets(30), partition=1)
    first._survey.first_extents = {}
    first._survey.look()  # as if it had started only now
    assert not any(first.step(until_idle=True) for _ in range(3))
    step_until(lambda: first.step(until_idle=True), second)
    assert (job.counts(), job.answered()) == (recount(events), asked(events))


@pytest.mark.parametrize("client", CLIENTS)
def test_workers_that_start_together_all_end_when_the_work_is_done(job):
    events = job.send(tickets(3000)) + job.send(tickets(3000, first=3000), partition=1)
    with ThreadPoolExecutor() as threads:
        ran = [threads.submit(job.run, batch_size=500) for _ in range(3)]
    assert sum(each.result().vitals.counts["predictions"] for each in ran) == len(asked(events))
    assert (job.counts(), job.answered()) == (recount(events), asked(events))


def test_the_weights_of_a_young_model_learn_from_both_workers_labels_and_come_to_agree(job):
    first, second = start_pair(job)
    for turn in range(4):
        learn(job, first, tickets(60, first=120 * turn), 0)
        learn(job, second, tickets(60, first=120 * turn + 60), 1)
    job.catch_up(first, second)
    models = [worker._replica.classifier.model for worker in (first, second)]

    def agree():
        stored = job.redis.hgetall(job.key("weights"))
        return all(model.stored_labels == 320 and dump(model).weights == stored for model in models)

    step_until(agree, first, second)
    assert bias_squares(models[0]) > 0.7 * bias_squares(Fed(tickets(480)).classifier.model)


def bias_squares(model):
    """It grows with each step."""
    return model.tables.classes["squares"].sum()


@pytest.mark.parametrize("client", CLIENTS)
def test_workers_on_different_topics_share_a_model(job, create_topic, caplog):
    other = create_topic(f"{job.model}.other")
    first, second = job.start(), job.start(input_topic=[other])
    events = []
    for turn in range(4):
        events += job.send(tickets(30, first=60 * turn)) + job.send(tickets(30, first=60 * turn + 30), other)
        job.catch_up(first, second, topics=[job.input, other])
    assert (job.counts(), job.answered()) == (recount(events), asked(events))
    assert caplog.text.count("another process changed the model") <= 4


def test_a_halving_that_two_workers_find_due_happens_once(job, caplog):
    first, second = start_pair(job, half_life=1000)
    learn(job, first, [{"plan": "a", "label": "x"}] * 999, 0)
    step_until(lambda: second.vitals.totals.get("labels") == 999, second)
    keep_within_bounds = second._shift.settle

    def let_the_other_go_first(with_upkeep=False):
        if with_upkeep:
            learn(job, first, [{"plan": "b", "label": "y"}], 0)
            step_until(lambda: job.redis.hexists(job.key("progress"), "halvings"), first)
        keep_within_bounds(with_upkeep)

    second._shift.settle = let_the_other_go_first
    job.send([{"plan": "a", "label": "x"}], partition=1)
    step_until(lambda: "another process changed the model" in caplog.text, second)
    job.catch_up(first, second)
    assert job.redis.hget(job.key("progress"), "halvings") == "1"
    assert job.numbers("class:x")["plan=a"] in (500, 501)  # the first worker may have halved 999


def test_a_correction_subtracts_what_another_worker_has_only_just_learned(job):
    first, second = start_pair(job, remember="1h")
    learn(job, first, [{"id": 7, "plan": "a", "label": "x"}], 0)
    job.send([{"id": 7, "label": "y"}], partition=1)
    second._committer.saved_at = float("inf")  # so that it does not happen to look at Redis first
    step_until(lambda: second._shift.is_unsaved, second)
    second._committer.saved_at = 0
    job.catch_up(first, second)
    assert job.counts() == {"classes": {"y": 1}, "class:y": {"plan=a": 1}}


def test_of_two_workers_that_meet_one_id_at_once_the_second_takes_its_batch_again(job, monkeypatch):
    first, second = start_pair(job, remember="1h")
    write, conflicts = Writer.write, []

    def noting_conflicts(*arguments):
        try:
            write(*arguments)
        except IdConflict as error:
            conflicts.append(error)
            raise

    monkeypatch.setattr(Writer, "write", noting_conflicts)
    job.send([{"id": 7, "label": "x"}, {"id": 8, "plan": "b", "label": "y"}, {"id": 9, "plan": "b"}], partition=1)
    second._committer.saved_at = float("inf")
    step_until(lambda: second.vitals.counts["records"] == 3, second)
    learn(job, first, [{"id": 7, "plan": "a"}], 0)
    second._committer.saved_at = 0
    job.catch_up(first, second)
    learn(job, second, [{"id": 10, "plan": "b"}], 1)

    assert len(conflicts) == 1
    assert job.counts() == {"classes": {"x": 1, "y": 1}, "class:x": {"plan=a": 1}, "class:y": {"plan=b": 1}}
    assert sorted((each["id"], each["learned"]) for each in job.predictions()) == [(7, 0), (9, 1), (10, 2)]

"""Records as topics have them: broken, huge, wrapped or framed."""

import json

import pytest

from tests.kafka.topics import CLIENTS
from tests.test_registry import frame, server  # noqa: F401 (a fixture)
from tests.worker.job import asked, recount, step_until, tickets


def headers_of(message):
    return {name: value.decode() for name, value in message.headers()}


@pytest.mark.parametrize("client", CLIENTS)
def test_an_unusable_record_becomes_one_dead_letter_and_holds_nothing_up(job):
    job.send([b"{not json"], key=b"k", headers=[("trace", b"7")])
    job.send([b"", b"[1]", {"label": "alone"}, b"\0\0\0\0\1avro"])
    events = job.send(tickets(9))
    job.run()

    letters = job.messages(job.dead_letters)
    assert [each.value() for each in letters] == [b"{not json", b"", b"[1]", b'{"label": "alone"}', b"\0\0\0\0\1avro"]
    assert [headers_of(each)["streambayes.source"] for each in letters] == [f"{job.input}:0:{n}" for n in range(5)]
    assert (letters[0].key(), headers_of(letters[0])["trace"]) == (b"k", "7")
    reasons = [headers_of(each)["streambayes.reason"] for each in letters]
    causes = ["not valid JSON", "not valid JSON", "not an object", "no features", "Schema Registry"]
    assert all(cause in reason for cause, reason in zip(causes, reasons, strict=True))
    assert (job.counts(), job.answered()) == (recount(events), asked(events))


def test_tombstones_are_skipped_and_counted(job):
    job.send([None, None], key=b"k")
    job.run()
    assert job.numbers("totals") == {"records": 2, "skipped": 2}
    assert job.messages(job.dead_letters) == job.messages(job.output) == []


@pytest.mark.parametrize("client", CLIENTS)
def test_what_is_too_large_to_send_becomes_a_cut_dead_letter(job, create_topic):
    create_topic(job.output, max_message_bytes=2000)
    create_topic(job.dead_letters, max_message_bytes=3000)
    values = job.send([b"x" * 50_000, json.dumps({"id": "i" * 5000, "plan": "a"}).encode()], key=b"k")
    job.send([{"id": 1, "plan": "a"}], headers=[("huge", b"h" * 9000)])
    job.send([{"id": 2, "plan": "a"}])
    job.run()

    *cut, stripped = job.messages(job.dead_letters)
    for value, letter in zip(values, cut, strict=True):
        assert 1000 < len(letter.value()) < 3000 and value.startswith(letter.value())
        assert (letter.key(), headers_of(letter)["streambayes.cut"]) == (b"k", str(len(value)))
    assert "larger than the output topic allows" in headers_of(stripped)["streambayes.reason"]
    assert job.answered() == [2]


def test_a_record_resent_for_another_model_is_passed_over(job):
    mine, theirs = tickets(6), tickets(6, first=6)
    job.send(mine, headers=[("streambayes.resent", f"{job.input}:{job.model}".encode())])
    job.send(theirs, headers=[("streambayes.resent", f"{job.input}:another".encode())])
    job.run()
    assert (job.counts(), job.answered()) == (recount(mine), asked(mine))


def test_the_id_may_be_in_the_key(job):
    for key in b"plain", b'{"id": 7}', b'{"schema": {}, "payload": {"id": "row"}}', b"\xff\x00", None:
        job.send([{"plan": "a"}], key=key)
    job.run(id_from="key")
    assert [each["id"] for each in job.predictions()] == ["plain", 7, "row", "ff00", None]


def test_an_id_in_a_header_joins_a_late_label_to_its_event(job):
    job.send([{"plan": "a"}, {"label": "x"}], headers=[("ce_id", b"e1")])
    job.run(id_from="header", id_field="ce_id", remember="1h")
    assert (job.answered(), job.counts()) == (["e1"], {"classes": {"x": 1}, "class:x": {"plan=a": 1}})


def test_debezium_rows_are_events_and_its_deletions_are_skipped(job):
    events = tickets(9)
    job.send([{"schema": {}, "payload": {"op": "c", "before": None, "after": event}} for event in events])
    job.send([{"schema": {}, "payload": {"op": "d", "before": events[1], "after": None}}, None])
    job.run(fields={"root": "payload.after"})
    assert (job.counts(), job.answered()) == (recount(events), asked(events))
    assert job.numbers("totals")["skipped"] == 2


def test_a_cloud_event_takes_its_id_from_the_envelope(job):
    events = tickets(9)
    job.send([{"specversion": "1.0", "id": each["id"], "type": "t", "data": each | {"id": None}} for each in events])
    job.run(fields={"root": "data"})
    assert (job.counts(), job.answered()) == (recount(events), asked(events))


def test_framed_records_wait_for_the_registry_and_are_then_decoded(job, server):  # noqa: F811
    events = tickets(9)
    job.send([frame(3) + json.dumps(event).encode() for event in events])
    job.send([frame(404) + b"of no schema"])
    server.fails_with = 503
    worker = job.start(schema_registry={"url": server.url, "basic.auth.user.info": "me:hunter2"})
    step_until(lambda: "Registry" in worker.vitals.waiting_for, worker)
    server.fails_with = None
    job.catch_up(worker)

    assert (job.counts(), job.answered()) == (recount(events), asked(events))
    assert [each.value() for each in job.messages(job.dead_letters)] == [frame(404) + b"of no schema"]

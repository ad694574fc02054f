import json
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streambayes.core.columns import ColumnDecoder
from streambayes.core.decoding import decode_all
from streambayes.core.events import EventReader
from streambayes.settings import resolve
from tests.core.feeding import TICKETS, Fed


def nested(levels):
    return b'{"a":' * levels + b'"x"' + b"}" * levels


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b'{"text":', "not valid JSON"),
        (b"", "not valid JSON"),
        (b"[1]", "not an object"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b"\0\0\0\0\x07\x0crefund", "Schema Registry"),
        ({"text": "refund", "label": {"name": "tech"}}, "label is an object"),
        ({"text": "refund", "label": "x" * 201}, "label is longer"),
        ({"id": "q1", "label": "tech"}, "no features"),
        pytest.param({"text": "a" * (1 << 20)}, "1 MiB", id="large"),
        pytest.param(nested(33), "32 levels", id="deep"),
        pytest.param(nested(100_000), "levels", id="very deep"),
        pytest.param(b'{"id":' + nested(40) + b"}", "32 levels", id="deep id"),
        pytest.param({f"f{n}": "x" for n in range(2001)}, "2,000 fields", id="wide"),
        pytest.param({"vector": [0.5] * 2001}, "2,000 fields", id="long vector"),
        pytest.param(b'{"n":' + b"9" * 5000 + b"}", "too many digits", id="long number"),
    ],
)
def test_a_bad_event_is_refused_with_its_cause_and_holds_nothing_up(value, reason):
    fed = Fed([*TICKETS, value, {"text": "refund"}])
    [given_reason] = fed.reasons
    assert reason in given_reason
    assert [each["confidence"] for each in fed.predictions] == [round(14 / 17, 6)]


@pytest.mark.parametrize(
    "value",
    [
        b'{"text": "refund", "amount": NaN, "note": null, "label": NaN}',
        b'\xef\xbb\xbf{"text": "refund", "label": " "}',
        b'{"id": "\\ud83d", "text": "refund \\ud83d"}',
        b'{"text": "refund", "n": 1e999, "m": 1' + b"0" * 400 + b"}",
        b'{"text": "refund", "deep":' + nested(31) + b"}",
        json.dumps({"text": "refund"} | {f"f{n}": "x" for n in range(1999)}).encode(),
    ],
    ids=range(6),
)
def test_an_odd_event_is_classified(value):
    assert Fed([*TICKETS, value]).last["confidence"] == round(14 / 17, 6)


def test_a_tombstone_is_skipped_and_counted():
    fed = Fed([None, *TICKETS, None])
    assert (fed.reasons, fed.predictions, fed.totals["skipped"]) == ([], [], 2)


def test_a_label_is_its_text():
    labels = [0, "0", False, 1, 1.0, " 1 ", 2.5]
    assert Fed({"f": "x", "label": label} for label in labels).snapshot.classes == {
        "0": 2,
        "false": 1,
        "1": 3,
        "2.5": 1,
    }


def test_classes_that_differ_in_case_stay_apart_with_a_warning(caplog):
    assert Fed({"f": "x", "label": label} for label in ("Spam", "spam")).snapshot.classes == {"Spam": 1, "spam": 1}
    assert "differ only in letter case" in caplog.text


def test_a_class_past_the_limit_is_refused_and_the_others_go_on():
    fed = Fed({"f": "x", "label": label} for label in [*range(1002), 7])
    assert len(fed.reasons) == 2
    assert (len(fed.snapshot.classes), fed.snapshot.classes["7"]) == (1000, 2)


@pytest.mark.parametrize("event", [{"meta": {"queue": "a", "key": 7}}, {"meta.queue": "a", "meta.key": 7}])
def test_label_and_id_paths_reach_nested_and_dotted_keys_and_are_no_features(event):
    fed = Fed([event | {"f": "x"}], label_field="meta.queue", id_field="meta.key")
    assert fed.snapshot.counts == {"a": {"f=x": 1}}


@pytest.mark.parametrize("event_id", [7, "7", 1.5, True, None, {"$oid": "5f"}])
def test_an_id_keeps_its_json_type(event_id):
    assert repr(Fed([{"id": event_id, "f": "x"}]).last["id"]) == repr(event_id)


def test_an_envelope_gives_its_event_and_its_id():
    events = [{"id": "ce-1", "data": {"f": "x"}}, {"data": '{"id": 2}'}, {"data": None}, {"payload": {}}]
    fed = Fed(events, fields={"root": "data"}, include_event=True)
    assert [(each["id"], each["event"]) for each in fed.predictions] == [("ce-1", {"f": "x"}), (2, {"id": 2})]
    assert (fed.reasons, fed.totals["skipped"]) == (["the record has no object at data (fields.root)"], 1)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["id", "label", "a.b"]) | st.text(), inner)
    ),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(st.sampled_from(["id", "label", "", "#", "a", "\t"]), JSON), max_size=6), st.booleans())
def test_any_json_object_is_learned_classified_or_refused(events, pairs):
    fed = Fed(events, fields={"pairs": pairs}, evidence=2, include_event=True)
    assert sum(fed.snapshot.classes.values()) + len(fed.predictions) + len(fed.reasons) == len(events)


FLAT = st.none() | st.booleans() | st.integers() | st.floats() | st.text("aB 1é", max_size=40)
KEYS = st.sampled_from(["id", "label", "", "a", "é", 'q"', "a.b"])


@given(st.lists(st.dictionaries(KEYS, FLAT | JSON), min_size=1, max_size=4), st.booleans())
def test_values_read_by_column_give_what_their_documents_do(events, pairs):
    settings = resolve({"fields": {"pairs": pairs}})
    reader, values = EventReader(settings), [json.dumps(event).encode() for event in events]
    for batch in values[:1] * 10, values[:1], values, values * 10, values:
        found, expected = reader.read_values(batch), EventReader(settings).read(decode_all(batch))
        assert repr(replace(found, places=list(found.places))) == repr(replace(expected, places=list(expected.places)))


def test_a_steady_stream_is_decoded_by_column_until_a_key_or_a_type_is_new():
    decoder = ColumnDecoder()
    decoder.expect([{"b": 1, "a": "x"}] * 10)
    assert decoder.decode([b'{"a": 1.5}', b'{"b": "y", "a": null}']).values == {"a": (1.5, None), "b": (None, "y")}
    assert [decoder.decode([value]) for value in (b'{"c": 1}', b'{"a": true}', b'{"a": [1]}', None)] == [None] * 4
    decoder.expect([{"a": True, "c": 1}] * 10)
    assert decoder.decode([b'{"a": true, "b": 2}']).values == {"a": (True,), "b": (2,), "c": (None,)}


def test_the_order_of_an_events_keys_changes_nothing():
    one, other = EventReader(resolve({})).read([{"a": "x", "b": "y z"}, {"b": "y z", "a": "x"}]).features
    assert one == other


def test_damaged_bytes_never_crash_the_decoder():
    chance, damaged = random.Random(1), []
    whole = '{"id":1,"text":"héllo 退款 \\ud83d\\ude00","n":[1.5e3,-2,NaN],"o":{"k":true},"label":"a"}'.encode()
    for _ in range(20_000):
        value = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(value))
            value[at : at + chance.randint(0, 3)] = chance.choice([chance.randbytes(1), b"", whole[at // 2 : at]])
        damaged.append(bytes(value))
    fed = Fed(damaged)
    assert sum(fed.snapshot.classes.values()) + len(fed.predictions) + len(fed.reasons) == len(damaged)
    assert min(len(fed.predictions), len(fed.reasons)) > 100


def test_a_setting_in_the_wrong_letter_case_is_pointed_out(caplog):
    event = {"Date": "x", "shop": "y", "label": "Fraud"}
    Fed([event, event], thresholds={"fraud": 0.1}, fields={"ignore": ["date", "shop"]})
    assert [record.args for record in caplog.records] == [("date", "Date"), ("fraud", "Fraud")]


def test_a_long_field_name_is_cut_by_its_size_in_redis():
    [name] = Fed([{"%😀" * 90: ["x"] * 3, "label": "a"}]).snapshot.counts["a"]
    assert len(name.encode()) <= len("=x") + 200

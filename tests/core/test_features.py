import json
import math
import random
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streambayes.core.features import Featurizer
from streambayes.core.names import escape, unescape
from streambayes.core.vocabulary import split
from streambayes.settings import Fields


def names(event, **fields):
    return split(Featurizer(Fields(**fields)).features(event))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *[(nothing, []) for nothing in (None, "", "  ", float("nan"), float("inf"), [], {}, "?", "! ?")],
        (" Refund!? ", ["f=refund"]),
        ("A+", ["f=a+"]),
        ("ＳＴＲＡẞＥ", ["f=strasse"]),
        ("02134", ["f=02134"]),
        ("12e3", ["f=12e3"]),
        ("+4915112345678", ["f=+4915112345678"]),
        ("a=b#{c}%\x1b", ["f=a%3Db%23%7Bc%7D%25%1B"]),
        (True, ["f=true"]),
        ("FALSE", ["f=false"]),
        ("Go, go_2\ngo", ["f=go", "f=go_2", "f#pair=go go_2", "f=go", "f#pair=go_2 go"]),
        ("退款ok", ["f=退", "f=款", "f#pair=退 款", "f=ok", "f#pair=款 ok"]),
        ("हिन्दी भाषा", ["f=हिन्दी", "f=भाषा", "f#pair=हिन्दी भाषा"]),
        (123.4, ["f#1=100", "f#2=120", "f#3=123"]),
        ("-12.50", ["f#1=-10", "f#2=-12", "f#3=-12.5"]),
        ("1e-05", ["f#1=1e-05", "f#2=1e-05", "f#3=1e-05"]),
        (-0.0, ["f#1=0", "f#2=0", "f#3=0"]),
        (4014.0, ["f#1=4000", "f#2=4000", "f#3=4010", "f=4014"]),
        ("12345678901234567891", ["f#1=1e+19", "f#2=1.2e+19", "f#3=1.23e+19", "f=12345678901234567891"]),
        ({"a": {"b": "x"}}, ["f.a.b=x"]),
        (["vip", {"a": "x"}, ["deep"]], ["f=vip", "f.a=x", "f=deep"]),
        ([1, None, 2], ["f.0#1=1", "f.0#2=1", "f.0#3=1", "f.2#1=2", "f.2#2=2", "f.2#3=2"]),
    ],
)
def test_a_value_becomes(value, expected):
    assert names({"f": value}) == expected


@pytest.mark.parametrize(
    ("fields", "event", "expected"),
    [
        ({"category": ("*",)}, {"city": "New York", "zip": 10001}, ["city=new york", "zip=10001"]),
        ({"text": ("path",)}, {"path": "/a/b"}, ["path=a", "path=b", "path#pair=a b"]),
        ({"ignore": ("user", "*_at")}, {"user": {"x": "a"}, "user.y": "b", "made_at": "c", "users": "d"}, ["users=d"]),
        ({"include": ("a.b",)}, {"a": {"b": "x", "c": "y"}, "d": "z"}, ["a.b=x"]),
        ({"positional": ("v",), "missing": ("ND",)}, {"v": ["a", "ND", "c"]}, ["v.0=a", "v.2=c"]),
        ({"missing": ("-999",)}, {"a": -999, "b": "-999", "c": -999.0}, []),
        ({"digits": {"lat": 5}}, {"lat": 52.5163}, ["lat#3=52.5", "lat#4=52.52", "lat#5=52.516"]),
        (
            {"pairs": True},
            {"b": 37, "a": "x", "t": "some prose"},
            ["a=x", "b#1=40", "b#2=37", "b#3=37", "t=some", "t=prose", "t#pair=some prose", "a#and#b=x#40"],
        ),
    ],
)
def test_field_settings(fields, event, expected):
    assert names(event, **fields) == expected


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[
            (text, 1234.5)
            for text in ("1.234,50", "1,234.50", "1 234,5", "1\u202f234,5 €", "$1,234.5", "1'234.5", "1234,5")
        ],
        ("-12,5", -12.5),
        ("0,125", 0.125),
        ("1,234", 1234),
        ("1.234", 1.234),
        ("1.234.567", 1234567),
        ("12,34,567", 1234567),
    ],
)
def test_a_number_field_reads_numbers_as_people_write_them(text, number):
    assert names({"n": text}, number=("n",)) == names({"n": number})


def test_the_cache_tells_booleans_from_numbers():
    featurizer = Featurizer(Fields())
    firsts = [split(featurizer.features({"f": value}))[0] for value in (1, True, 1.0, False, 0, True, 1)]
    assert firsts == ["f#1=1", "f=true", "f#1=1", "f=false", "f#1=0", "f=true", "f#1=1"]


def test_long_values_are_cut_but_stay_apart():
    [one], [other] = names({"f": "x" * 9000 + "a"}), names({"f": "x" * 9000 + "b"})
    assert one != other
    assert len(one) < 210


@given(st.floats(allow_nan=False, min_value=-1e300, max_value=1e300) | st.decimals(-99999, 99999, places=3).map(float))
def test_a_number_is_rounded_as_python_formats_it(number):
    roundings = [float(name.partition("=")[2]) for name in names({"f": number})[:3]]
    assert roundings == [float(f"{number:.{digits}g}") for digits in (1, 2, 3)]


@given(st.integers(-(10**20), 10**20) | st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_in_a_csv_cell_is_the_json_number(number):
    assert names({"f": json.dumps(number)}) == names({"f": number})


@given(st.text(st.characters(max_codepoint=0xDFF)))
def test_words_are_runs_of_letters_numbers_and_marks(text):
    folded = unicodedata.normalize("NFKC", text).casefold()
    words = "".join(c if unicodedata.category(c)[0] in "LNM" or c == "_" else " " for c in folded).split()
    found = [name[2:] for name in names({"f": text}, text=("f",)) if name.startswith("f=")]
    assert found == (words if re.search(r"\w", folded) else [])


@given(st.text())
def test_escaping_can_be_undone(text):
    assert unescape(escape(text)) == text
    assert not re.search("[=#{}\n\t]", escape(text))


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-2, 2000)
    | st.floats()
    | st.decimals(-9999, 9999, places=3).map(float)
    | st.text("aB 1.\n退", max_size=40)
)
OBJECTS = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner)
)


@given(
    st.lists(st.dictionaries(st.sampled_from("ab"), OBJECTS), max_size=12),
    st.sampled_from([{}, {"pairs": True}, {"category": ("a",), "missing": ("1", "a b")}, {"ignore": ("a.b",)}]),
)
def test_columns_give_what_a_walk_does(events, fields):
    events = [event | {"c": index} for event in events for index in (True, 1, 1.0, 0, False, None, "1", 2.5)]
    assert Featurizer(Fields(**fields)).features_of_all(events) == list(
        map(Featurizer(Fields(**fields)).features, events)
    )


@pytest.mark.parametrize("fields", [{}, {"positional": ("v",)}, {"ignore": ("v.1",)}])
@pytest.mark.parametrize(
    "lists",
    [[["a", "B c"], [], None, ["a"]], [[1, 2.5], [None, 1200]], [[1], [1, 2]], [[True], [1]], [["a"], [1]], [[]]],
)
def test_columns_of_lists_give_what_a_walk_does(lists, fields):
    events, settings = [{"v": each} for each in lists] * 10, Fields(**fields)
    assert Featurizer(settings).features_of_all(events) == list(map(Featurizer(settings).features, events))


@pytest.mark.parametrize("digits", [3, 6, 15])
def test_a_column_of_measurements_is_rounded_like_each_alone(digits):
    chance, settings = random.Random(digits), Fields(digits={"x": digits})
    numbers = [
        round(chance.uniform(-10, 10), chance.randint(0, 9)) * 10.0 ** chance.randint(-8, 12) for _ in range(20_000)
    ]
    edges = [math.nextafter(edge, side) for edge in (1000.0, 999.5, 0.1, 0.15, 0.0, 1e9) for side in (-1, 1e99)]
    wholes = [chance.randrange(-(10**size), 10**size) for size in range(1, 25) for _ in range(100)]
    events = [{"x": number} for number in [*numbers, *wholes, *edges, None, 10**30 + 1, 1e308, math.nan, math.inf]]
    by_column, expected = Featurizer(settings), list(map(Featurizer(settings).features, events))
    assert by_column.features_of_all(events[:5000]) + by_column.features_of_all(events[5000:]) == expected


@pytest.mark.parametrize("room", [100, 100_000])
def test_fields_of_measurements_share_their_roundings_and_keep_their_names(room, monkeypatch):
    monkeypatch.setattr("streambayes.core.measurements.MOST_CACHED_ROUNDINGS", room)
    chance, settings = random.Random(room), Fields(digits={"fine": 7})
    names = ["", "x", "fine", "größe\t\0=#", "温" * 300]
    events = [{name: chance.gauss(0, 50) if chance.random() < 0.98 else None for name in names} for _ in range(6000)]
    by_column = Featurizer(settings)
    found = [each for start in range(0, 6000, 500) for each in by_column.features_of_all(events[start : start + 500])]
    assert found == list(map(Featurizer(settings).features, events))

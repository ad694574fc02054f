import gzip
import io
import json
import os
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streambayes.errors import StreambayesError
from streambayes.files import read_file
from streambayes.files.documents import read_documents
from streambayes.settings import ModelSettings

EVENTS = [{"id": 1, "text": 'é "}] \\', "label": "a"}, {"id": 2, "list": [1, {"x": None}]}]
LINES = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in EVENTS)
SAVED = {
    "plain.jsonl": LINES,
    "no-last-newline.ndjson": LINES.strip(),
    "lines.json": LINES,
    "no-extension": LINES,
    "crlf.jsonl": LINES.replace("\n", "\r\n"),
    "cr.jsonl": LINES.replace("\n", "\r"),
    "blank-lines.jsonl": "\n" + LINES.replace("\n", "\n \n\n"),
    "bom.jsonl": LINES.encode("utf-8-sig"),
    "utf-16.jsonl": LINES.encode("utf-16"),
    "utf-16-no-bom.jsonl": LINES.encode("utf-16-le"),
    "PACKED.JSONL.GZ": gzip.compress(LINES.encode(), mtime=0),
    "capitals.jsonl": LINES.replace('"label"', '" Label "').replace('"id"', '"ID"'),
    "array.json": json.dumps(EVENTS),
    "pretty-array.json": json.dumps(EVENTS, indent=2),
    "pretty-array.jsonl": json.dumps(EVENTS, indent=2),
    "pretty-objects.jsonl": "\n".join(json.dumps(event, indent=2) for event in EVENTS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_gives_the_same_events_however_it_was_saved(read, name):
    result = read(name, SAVED[name])
    assert (result.events, result.refused) == (EVENTS, {})


def test_lines_pass_undecoded_with_their_numbers(read):
    result = read("a.jsonl", b'{ "a":NaN }\n\nnot json\n\xff\n')
    assert (result.values, result.numbers) == ([b'{ "a":NaN }', b"not json", b"\xff"], [1, 3, 4])


def test_a_bad_first_line_does_not_change_how_the_rest_is_read(read):
    for bad in ("{", "[1, 2]", '{"a": ', "\0\0\0\0\1x"):
        assert read("a.jsonl", bad + '\n{"a": 1}\n').values == [bad.encode(), b'{"a": 1}']


def test_a_line_end_split_between_chunks_counts_once(read, monkeypatch):
    monkeypatch.setattr("streambayes.files.text.CHUNK", 1)
    assert read("a.jsonl", '{"a":1}\r\n{"a":2}\r\n{"a":3}').numbers == [1, 2, 3]


def test_a_field_named_like_the_label_stays_if_the_label_is_there_too(read):
    assert read("a.jsonl", '{"Label": 1, "label": 2}\n{"Label": 3}').events == [{"Label": 1, "label": 2}, {"Label": 3}]


def test_batches_keep_to_their_size_and_hold_the_refusals_among_them(read):
    batches = read("a.json", "[{},\n{},\n7,\n{},\n{},\n{}]", batch_size=2).batches
    assert [(lines.numbers, lines.refused) for lines in batches] == [
        ([1, 2], []),
        ([4, 5], [(3, "not a JSON object")]),
        ([6], []),
    ]


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [("a.jsonl", '{}\n{"a": "', '"}\n{}'), ("a.json", '[{},\n{"a": "', '"},\n{}]'), ("a.csv", "id\n", "\n1")],
)
def test_a_huge_event_is_refused_without_being_held(tmp_path, name, start, end):
    (tmp_path / name).write_text(start + "x" * 60_000_000 + end)
    tracemalloc.start()
    batches = list(read_file(str(tmp_path / name), ModelSettings(), 10, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [refusal for lines in batches for refusal in lines.refused] == [(2, "the event is larger than 1 MiB")]
    assert batches[-1].numbers[-1] == 3
    assert peak < 25_000_000


@pytest.mark.parametrize(("text", "cause"), [('[{"a": 1},\n{"a": "b', "never ends"), ('[{"a": 1},\n', "no closing ]")])
def test_an_array_that_is_cut_short_keeps_its_whole_events(read, text, cause):
    result = read("a.json", text)
    assert result.events == [{"a": 1}]
    assert cause in result.refused[2]


@pytest.mark.parametrize("indent", [None, 2])
def test_events_wrapped_in_an_object_are_not_taken_for_one_event(read, indent):
    with pytest.raises(StreambayesError, match="inside the field 'rows'"):
        read("a.json", json.dumps({"count": 2, "rows": EVENTS}, indent=indent))


texts = st.text('"\\{}[],\n a')
nested = st.recursive(
    texts | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=6
)


@given(st.lists(st.dictionaries(texts, nested), max_size=4), st.sampled_from([None, 1]), st.integers(1, 9))
def test_an_array_splits_as_the_json_module_reads_it_wherever_chunks_end(events, indent, size):
    text = json.dumps(events, indent=indent).encode()
    batches = list(read_documents(text[start : start + size] for start in range(0, len(text), size)))
    assert [json.loads(value) for lines in batches for value in lines.values] == events
    assert not any(lines.refused for lines in batches)


@pytest.mark.timeout(10)
def test_stdin_yields_what_has_arrived(monkeypatch):
    reading, writing = os.pipe()
    with io.TextIOWrapper(os.fdopen(reading, "rb")) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        batches = read_file("-", ModelSettings(), 1000, None)
        os.write(writing, b'{}\n{"a"')
        assert next(batches).values == [b"{}"]
        os.write(writing, b":1}\n")
        assert next(batches).values == [b'{"a":1}']
        os.close(writing)
        assert list(batches) == []


def test_progress_counts_the_bytes_on_disk(tmp_path):
    size, seen = (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"{}\n" * 1000)), []
    list(read_file(str(tmp_path / "a.jsonl.gz"), ModelSettings(), 10, seen.append))
    assert seen[-1] == size


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", b"PK\x03\x04....", "Excel"),
        ("a.csv", b"PK\x03\x04....", "Excel"),
        ("a.jsonl", gzip.compress(b"{}", mtime=0), "gzipped"),
        ("a.jsonl.gz", gzip.compress(b"{}", mtime=0)[:-3], "cut short"),
        ("a.txt", b"a,b\n1,2", "end it in"),
        ("a.csv", b'{"a": 1}', "this is JSON"),
    ],
)
def test_a_file_of_another_kind_is_named_as_such(read, name, content, cause):
    with pytest.raises(StreambayesError, match=f"{name}: .*{cause}"):
        read(name, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(StreambayesError, match=r"gone\.csv: cannot read it: No such file"):
        list(read_file(str(tmp_path / "gone.csv"), ModelSettings(), 10, None))


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
def test_an_empty_file_has_no_events(read, name):
    assert read(name, "").batches == read(name, " \n\n").batches == []


def test_reading_files_imports_nothing_heavy():
    program = "import sys, streambayes.files; print({'numpy', 'pandas', 'rich', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"

import codecs
import json
import os
import stat
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streambayes.core.draining import dump
from streambayes.core.standalone import Standalone
from streambayes.core.stored_settings import stored_in
from streambayes.errors import StreambayesError
from streambayes.exports import read_export, write_export
from streambayes.settings import resolve
from tests.repairs.site import Site

FORMAT_1 = Path(__file__).with_name("format-1.json")


def essence(model):
    """Without what an import renews."""
    progress = {name: text for name, text in model.progress.items() if name not in ("generation", "accepted")}
    return replace(model, meta=stored_in(model.meta), progress=progress, repairs={})


def test_a_format_1_export_still_imports_and_classifies(site):
    assert all(json.loads(FORMAT_1.read_text()).values())
    site.command("import", FORMAT_1)
    assert site.hash("class:billing")["text=refund"] == "2"
    [prediction] = site.teach({"channel": "email"})
    # With alpha 0.5 and two channels: billing 2/3 * 2.5/3 = 10/18, and tech 1/3 * 0.5/2 = 1/12.
    assert prediction.probabilities["billing"] == pytest.approx(20 / 23, abs=1e-6)


@pytest.mark.parametrize("file", ["model.json", "model.json.gz", "-"])
def test_a_model_comes_back_the_same_under_another_name(site, tmp_path, file):
    site.command("import", FORMAT_1)
    other, path = Site(site.url, f"{site.model}-copy"), file if file == "-" else tmp_path / file
    other.command("import", path, stdin=site.command("export", path).stdout_bytes)
    assert essence(other.snapshot()) == essence(site.snapshot()) == essence(read_export(FORMAT_1))
    assert float(other.hash("meta")["changed_at"]) > float(site.hash("meta")["changed_at"])


scalars = st.text(max_size=250) | st.floats(allow_nan=False, allow_infinity=False) | st.integers() | st.booleans()


@settings(max_examples=60)
@given(st.dictionaries(st.text(), scalars, min_size=1, max_size=4), scalars, scalars)
def test_whatever_was_learned_can_be_read_back(tmp_path_factory, fields, label, event_id):
    classifier = Standalone(resolve({"remember": "1d", "fields": {"pairs": True}}))
    events = [{"a": "b", "label": "x"}, fields | {"label": label}, fields | {"label": label, "id": event_id}]
    list(classifier.feed("file", range(3), [json.dumps(event).encode() for event in events]))
    model = dump(classifier.model)
    model.remembered = classifier.memory.drain()[0]
    classifier.tally.drain_into(model)
    write_export(path := tmp_path_factory.getbasetemp() / "learned.json", model)
    assert replace(read_export(path), meta={}) == model


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "model.json"
    path.write_bytes(codecs.encode(FORMAT_1.read_text("utf-8").replace("\n", "\r\n"), encoding))
    assert essence(read_export(path)) == essence(read_export(FORMAT_1))


def test_only_its_owner_can_read_an_export(tmp_path):
    path = tmp_path / "model.json"
    path.touch(0o666)
    write_export(path, read_export(FORMAT_1))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_failed_export_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    (path := tmp_path / "model.json").write_text("earlier")
    with pytest.raises(StreambayesError, match=r"cannot write .*model\.json: No space"):
        write_export(path, read_export(FORMAT_1))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_a_file_cut_anywhere_is_refused(tmp_path):
    whole, path = FORMAT_1.read_bytes().rstrip(), tmp_path / "model.json"
    for length in range(30, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(StreambayesError, match=r"cut short"):
            read_export(path)


def event(features):
    return {"1": [1, features, [0, "t", 0, 0], "x", [0, "t", 0, 0], 0, None]}


@pytest.mark.parametrize(
    ("section", "value", "cause"),
    [
        ("streambayes_export", 2, "has format 2, and this release reads 1"),
        ("streambayes_export", ..., "not an export"),
        ("offsets", ..., "missing required field `offsets`"),
        ("settings", {"alpha": -1}, "settings.alpha"),
        ("counts", {"x": {"a=b": -1}}, "counts"),
        ("counts", {"x": {"a=b": 1.5}}, "counts"),
        ("counts", {"x": {"a=b": 2**63}}, "counts"),
        *[("counts", {"x": {name: 1}}, "field=value") for name in ("", "a", "a=b\n", "\ta=b", "a=" + "b" * 9999)],
        *[("classes", {name: 1}, "a class's name") for name in ("", "\x1b[31m", "%41", "a=b")],
        *[("weights", {"a": pair}, "damaged") for pair in ([float("nan"), 0], [1e308, 0], [0, -1], [0])],
        ("weights", {"a=b\nc": [0, 0]}, "in weights"),
        *[("reservoir", {slot: ["x", "a=b"]}, "a slot from 0 to 999") for slot in ("1000", "-1", "x")],
        *[("reservoir", {"0": lines}, "reservoir") for lines in (["x"] + ["a=b"] * 513, ["x", ""], ["x", "a"], [])],
        *[("remembered", event(text), "well-formed") for text in ("a=b", "a\n", "a=b\n\n", f"\t{'a' * 9999}=b c\n")],
        *[("progress", entry, "in progress") for entry in ({"run": "x=nan"}, {"run": "x"}, {"halvings": "x"})],
        ("repairs", {"yesterday": "x"}, "not a time"),
        ("history", {"2s:0": {}}, "in history"),
        ("offsets", {"events": 1}, "topic:partition"),
        ("partitions", {"tickets:0": {"origin": "x"}}, "in partitions"),
    ],
)
def test_nonsense_is_refused_with_its_cause_and_nothing_changes(site, tmp_path, section, value, cause):
    site.teach({"a": "b", "label": "x"})
    before, document = site.everything(), json.loads(FORMAT_1.read_bytes()) | {section: value}
    (path := tmp_path / "model.json").write_text(json.dumps({k: v for k, v in document.items() if v is not ...}))
    assert cause in site.command("import", path, "--yes", status=1).stderr
    assert site.everything() == before


def test_an_import_over_counts_asks_and_then_leaves_none_of_them(site):
    site.teach({"id": "old", "a": "b", "label": "x"}, remember="1d")
    assert "1 count from 1 event" in site.command("import", FORMAT_1, status=2).stderr
    site.command("import", FORMAT_1, "--yes")
    assert essence(site.snapshot()) == essence(read_export(FORMAT_1))


def test_an_export_replaces_an_export_but_no_other_file(site, tmp_path):
    site.command("import", FORMAT_1)
    for _ in range(2):
        site.command("export", tmp_path / "model.json.gz")
    (data := tmp_path / "tickets.csv").write_text("id,text\n")
    assert "is no export" in site.command("export", data, status=2).stderr
    assert data.read_text() == "id,text\n"


def test_a_missing_model_is_not_exported(site, tmp_path):
    assert "has no model" in site.command("export", tmp_path / "model.json", status=1).stderr
    assert not list(tmp_path.iterdir())

import json

import pytest

from tests.repairs.site import Site


def events(*labels):
    return [{"id": n, "a": f"v{n % 3}", "text": f"w{n % 2} w{n % 5}", "label": labels[n % 3]} for n in range(150)]


def test_merged_counts_are_those_of_relabeled_events(site):
    other = Site(site.url, f"{site.model}-other")
    site.teach(*events("Bug", "bug", "idea"))
    other.teach(*events("bug", "bug", "idea"))
    site.command("merge", "Bug", "bug", "--yes")
    assert (site.counts(), site.classes()) == (other.counts(), {"bug": 100, "idea": 50})
    assert {text.split("\n")[0] for text in site.hash("reservoir").values()} == {"bug", "idea"}
    assert "#bias=Bug" not in site.hash("weights")


def test_a_rename_needs_no_consent_and_changes_no_probability(site):
    site.teach(*events("x", "y", "z"))
    [before] = site.teach({"a": "v2", "text": "w1 w2"})
    site.command("merge", "z", "a=b")
    [after] = site.teach({"a": "v2", "text": "w1 w2"})
    assert after.probabilities == {"a=b" if name == "z" else name: p for name, p in before.probabilities.items()}
    assert site.hash("progress")["run"].startswith("a%3Db=")


def test_a_merge_needs_consent(site):
    site.teach(*events("x", "y", "z"))
    assert "the 50 events of 'x' as 'y'" in site.command("merge", "x", "y", status=2).stderr
    assert len(site.classes()) == 3


def test_mistakes_between_merged_classes_become_right_answers(site):
    site.teach({"a": "v", "label": "x"}, {"a": "w", "label": "y"}, {"a": "v", "label": "y"}, {"a": "w", "label": "z"})
    assert site.hash("confusion") == {"x=": "1", "y=": "1", "y=x": "1", "z=y": "1"}
    site.command("merge", "x", "y", "xy", "--yes")
    assert site.hash("confusion") == {"xy=": "2", "xy=xy": "1", "z=xy": "1"}
    assert (site.hash("totals")["tested"], site.hash("totals")["correct"]) == ("4", "1")


def test_a_correction_subtracts_from_the_merged_class(site):
    site.teach({"id": 1, "a": "v", "label": "x"}, {"id": 2, "a": "w", "label": "y"}, remember="1d")
    site.command("merge", "x", "y", "--yes")
    site.teach({"id": 1, "label": "z"})
    assert (site.classes(), site.counts()) == ({"y": 1, "z": 1}, {"y": {"a=w": 1}, "z": {"a=v": 1}})


def test_a_late_label_tests_the_served_prediction_under_its_new_name(site):
    site.teach({"a": "v", "label": "x"}, {"a": "w", "label": "y"}, {"id": 1, "a": "v"}, remember="1d")
    site.command("merge", "x", "new")
    site.teach({"id": 1, "label": "new"})
    assert site.hash("confusion")["new=new"] == "1"


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (["x", "new"], {"new": 0.1, "y": 0.3}),
        (["y", "x", "new"], {"new": 0.1}),
        (["x", "y"], {"y": 0.3}),
        (["x", "z"], {"y": 0.3}),
    ],
)
def test_a_threshold_follows_its_class_only_to_a_new_name(site, classes, expected):
    site.teach(*events("x", "y", "z"), thresholds={"x": 0.1, "y": 0.3}, alpha=0.5)
    before = site.hash("meta")
    assert "thresholds change" in site.command("merge", *classes, "--yes").stderr
    after = site.hash("meta")
    assert (json.loads(after["thresholds"]), after["alpha"]) == (expected, "0.5")
    assert float(after["changed_at"]) > float(before["changed_at"])


@pytest.mark.parametrize(("classes", "status"), [(["x", "x"], 2), (["x", " "], 2), (["x"], 2), (["q", "x"], 1)])
def test_bad_names_change_nothing(site, classes, status):
    site.teach(*events("x", "y", "z"))
    before = site.everything()
    site.command("merge", *classes, "--yes", status=status)
    assert site.everything() == before

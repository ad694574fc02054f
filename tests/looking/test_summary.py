import pytest
from pytest import approx

from streambayes.core.snapshot import Snapshot
from streambayes.core.summary import Summary
from tests.looking.models import TICKETS, snapshot_of


def mail():
    return Snapshot(
        classes={"spam": 100, "ham": 300},
        counts={
            "spam": {"text=the": 520, "text=prize": 40, "text=free": 39, "text=zebra": 1, "text#pair=a prize": 40},
            "ham": {"text=the": 1500, "text=free": 10, "text=lunch": 290, "text#pair=at lunch": 200},
        },
        weights={"text": "[0.5,2.0]", "text=the": "[9.0,1.0]"},
    )


def test_classes_come_with_their_priors():
    assert [(c.name, c.events, c.prior, c.values) for c in Summary(mail()).classes()] == [
        ("ham", 300, 0.75, 4),
        ("spam", 100, 0.25, 5),
    ]


def test_a_field_has_its_vocabulary_and_weight():
    [field] = Summary(mail()).fields()
    assert (field.name, field.holds, field.vocabulary, field.weight) == ("text", "text", 5, 0.5)
    assert [(bag.kind, bag.vocabulary, bag.total) for bag in field.bags] == [("value", 5, 2400), ("word pair", 2, 240)]


def test_telling_values_are_neither_stop_words_nor_singletons():
    prize, free = Summary(mail()).telling("spam")
    assert (prize.text, free.text, free.counts) == ("prize", "free", {"spam": 39, "ham": 10})
    assert free.ratio == approx((39.5 / 600.5) / (10.5 / 1800.5))


def test_nothing_is_telling_in_three_events():
    assert Summary(snapshot_of(TICKETS)).telling("billing") == []


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("REFUND!", ["text=refund"]),
        ("Text=Refund", ["text=refund"]),
        ("refund  my", ["text#pair=refund my"]),
        ("ＡＢ=50%", ["code=ab%3D50%25"]),
        ("120.0", ["amount#1=100", "amount#2=120", "amount#3=120"]),
        ("amount#2=120", ["amount#2=120"]),
        ("channel=refund", []),
    ],
)
def test_a_value_is_found_as_a_user_would_type_it(typed, names):
    summary = Summary(snapshot_of([*TICKETS, {"amount": 120, "code": "ab=50%", "label": "tech"}]))
    assert sorted(each.name for each in summary.value(typed)) == names


def test_a_search_looks_in_values_and_not_in_field_names():
    summary = Summary(mail())
    assert [each.text for each in summary.search("LUN")] == ["lunch", "at lunch"]
    assert [each.text for each in summary.search("e", most=2, label="spam")] == ["the", "prize"]
    assert summary.search("text") == []


def test_following_changes_equals_starting_again():
    change = Snapshot(
        classes={"ham": 0, "a%3Db": 50},
        counts={"ham": dict.fromkeys(mail().counts["ham"], 0), "a%3Db": {"to=me": 50, "text=free": 70}},
        weights={"text": "[0.75,3.0]"},
    )
    following, after = Summary(mail()), mail()
    following.apply(change)
    after.apply(change)
    fresh = Summary(after)
    assert [each.name for each in following.classes()] == ["spam", "a=b"]
    assert (following.classes(), following.fields()) == (fresh.classes(), fresh.fields())
    assert following.telling("a=b") == fresh.telling("a=b") != []
    assert following.value("lunch") == []

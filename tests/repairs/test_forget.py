import os
import pty

import pytest

from streambayes.core.history import points

TICKETS = (
    {"id": 1, "text": "Refund my card", "channel": "Email", "amount": 123, "label": "billing"},
    {"id": 2, "text": "card reader broken", "channel": "chat", "amount": 7, "label": "tech"},
)


def names(site):
    return {name for counts in site.counts().values() for name in counts}


def gone_after(site, *arguments):
    before = names(site)
    site.command("forget", "--yes", *arguments)
    return before - names(site)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--value", "text=REFUND"], {"text=refund", "text#pair=refund my"}),
        (["--value", "card"], {"text=card", "text#pair=my card", "text#pair=card reader"}),
        (["--value", "channel= eMail!", "--value", "chat"], {"channel=email", "channel=chat"}),
        (["--field", "amount", "--value", "123.0"], {"amount#1=100", "amount#2=120", "amount#3=123"}),
        (["--value", "text#pair=my card"], {"text#pair=my card"}),
        (
            ["--value", "Reader, broken"],
            {"text=reader", "text=broken", "text#pair=card reader", "text#pair=reader broken"},
        ),
    ],
)
def test_a_value_goes_as_it_is_typed_with_its_pairs(site, arguments, expected):
    site.teach(*TICKETS)
    assert gone_after(site, *arguments) == expected
    assert site.classes() == {"billing": 1, "tech": 1}


def test_a_field_takes_its_nested_fields_word_pairs_and_field_pairs(site):
    event = {"user": {"bio": "a b", "age": 30}, "username": "x", "plan": "pro", "label": "y"}
    site.teach(event, event | {"label": "z"}, event, fields={"pairs": True, "ignore": ["at"]})
    result = site.command("forget", "--field", "user", "--yes")
    assert names(site) == {"username=x", "plan=pro", "plan#and#username=pro#x"}
    assert not [name for name in site.hash("weights") if "user." in name]
    assert "--fields-ignore at,user" in result.stderr


def test_a_value_takes_only_its_own_field_pairs(site):
    site.teach({"a": "x", "b": "y", "label": "c"}, {"a": "y", "b": "x", "label": "c"}, fields={"pairs": True})
    assert gone_after(site, "--value", "a=x") == {"a=x", "a#and#b=x#y"}


def test_no_key_holds_a_forgotten_value(site):
    events = [{"id": n, "text": f"ask ann@example.org {n}", "to": "Ann@Example.org", "label": n % 2} for n in range(9)]
    site.teach(*events, {"id": "unlabeled", "cc": "ann@example.org"}, remember="1d")
    assert "example" in repr(site.everything())
    site.command("forget", "--value", "ann@example.org", "--yes")
    assert "example" not in repr(site.everything())


def test_a_correction_neither_restores_nor_subtracts_again_what_was_forgotten(site):
    site.teach({"id": 1, "text": "a secret b", "label": "x"}, remember="1d")
    site.command("forget", "--value", "secret", "--yes")
    site.teach({"id": 2, "text": "secret", "label": "x"}, {"id": 1, "label": "y"})
    assert site.counts() == {"x": {"text=secret": 1}, "y": {"text=a": 1, "text=b": 1}}


def test_an_event_with_nothing_left_can_still_be_corrected(site):
    site.teach({"id": 1, "a": "v", "label": "x"}, {"id": 2, "b": "v", "label": "x"}, remember="1d")
    site.command("forget", "--field", "a", "--yes")
    site.teach({"id": 1, "label": "y"})
    assert (site.classes(), site.counts()) == ({"x": 1, "y": 1}, {"x": {"b=v": 1}})


def test_a_class_goes_from_everywhere(site):
    events = [{"id": n, "a": f"v{n % 3}", "label": ["ham", "eggs", "spam"][n % 3]} for n in range(30)]
    site.teach(*events[:15], remember="1d")
    site.teach(*events[15:], {"id": "asked", "a": "v2"}, {"id": "early", "label": "spam"})
    before = points(site.hash("history"))
    site.command("forget", "--class", "spam", "--yes")

    assert site.counts() == {"ham": {"a=v0": 10}, "eggs": {"a=v1": 10}}
    assert "spam" not in repr(site.everything())
    assert "a=v2" not in site.hash("weights")
    model, after = site.snapshot(), points(site.hash("history"))
    assert model.totals["tested"] == sum(model.confusion.values()) == 20
    assert model.totals["correct"] == model.confusion["ham=ham"] + model.confusion["eggs=eggs"]
    assert "waiting_labels" not in model.totals
    assert after[1]["tested"] - after[0]["tested"] == before[1]["tested"] - before[0]["tested"] == 15


def test_an_event_of_a_forgotten_class_is_not_subtracted_from_its_namesake(site):
    site.teach({"id": 1, "a": "v", "label": "x"}, remember="1d")
    site.command("forget", "--class", "x", "--yes")
    site.teach({"id": 2, "a": "v", "label": "x"}, {"id": 1, "label": "y"})
    assert (site.classes(), site.counts()) == ({"x": 1, "y": 1}, {"x": {"a=v": 1}, "y": {"a=v": 1}})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--class", "Billing"], "no class 'Billing'; did you mean 'billing'?"),
        (["--field", "chanel"], "no field 'chanel'; did you mean 'channel'?"),
        (["--value", "refnud"], "no value 'refnud'; did you mean 'text=refund'"),
        (["--value", "amount=124"], "no value 'amount=124'; did you mean 'amount#"),
        (["--value", "refund reader"], "no value 'refund reader'"),
        (["--value", "card", "--value", "\udcff"], "no value"),
    ],
)
def test_what_does_not_exist_is_an_error_with_near_names(site, arguments, message):
    site.teach(*TICKETS)
    before = site.everything()
    assert message in site.command("forget", "--yes", *arguments, status=1).stderr
    assert site.everything() == before


def test_without_a_terminal_it_says_what_would_go_and_refuses(site):
    site.teach({"a": "v", "label": "\x1b[31m=red"})
    said = site.command("forget", "--class", "\x1b[31m=red", status=2, stdin="y\n").stderr
    assert "will forget '\\x1b[31m=red': 1 count from 1 event in 1 class" in said
    assert "add --yes" in said
    assert site.classes() == {"%1B[31m%3Dred": 1}


@pytest.mark.parametrize(
    ("answer", "status", "classes"), [("y", 0, {"billing": 2}), ("", 1, {"billing": 2, "tech": 2})]
)
def test_it_asks_on_a_terminal_while_workers_go_on_writing(site, answer, status, classes):
    site.teach(*TICKETS)
    keyboard, terminal = pty.openpty()
    process = site.spawn("forget", "--class", "tech", stdin=terminal)
    assert "will forget 'tech'" in process.stderr.readline()
    site.teach(*TICKETS)
    os.write(keyboard, f"{answer}\n".encode())
    assert (process.wait(), site.classes(), site.counts().keys()) == (status, classes, classes.keys())
    os.close(keyboard), os.close(terminal)

"""The event that `explain` is asked about, and its `Explanation` as tables."""

import codecs
import math
import re

import msgspec
from rich.text import Text

from streambayes.cli.looking.screen import Cell, Screen, listed, percent, styled, text_of
from streambayes.cli.terminal import counted
from streambayes.core.explanation import Explanation
from streambayes.core.model import Model
from streambayes.core.names import PRIOR
from streambayes.core.reading import reading_of
from streambayes.errors import SettingsError

_IS_JSON = re.compile(rb"\{|\[\s*\{").match
_CLASSES = 5
_ABSTENTIONS = {
    "untrained": "the model has fewer than two classes",
    "no_evidence": "no value of this event tells the classes apart, so these are the priors",
    "low_confidence": "the likeliest class is below min_confidence",
}


def as_event(typed: bytes, model: Model) -> bytes:
    """Plain text goes into the model's one text field."""
    typed = typed.removeprefix(codecs.BOM_UTF8).strip()
    if _IS_JSON(typed):
        return typed
    if not typed:
        raise SettingsError("the event is empty; give a JSON object")
    bags = [reading_of(bag) for bag in model.bags if bag != PRIOR]
    declared = model.settings.fields.text
    fields = sorted({bag.field for bag in bags if bag.kind == "word pair" or bag.field in declared})
    if len(fields) != 1:
        example = msgspec.json.encode(
            dict.fromkeys(fields[:3] or [bag.field for bag in bags[:1]] or ["field"], "...")
        ).decode()
        found = f"{len(fields)} text fields" if fields else "no text field"
        raise SettingsError(f"the model has {found}, so give the event as a JSON object, such as '{example}'")
    event, root = {fields[0]: typed.decode(errors="replace")}, model.settings.fields.root
    return msgspec.json.encode({root: event} if root else event)


def show_explanation(screen: Screen, explanation: Explanation, top: int) -> None:
    prediction = explanation.prediction
    if prediction.label is None:
        screen.say(styled("No label", "bold yellow") + f": {_ABSTENTIONS[prediction.reason or '']}.")
    else:
        basis = f"  {explanation.scoring} scoring, from {counted(prediction.learned, 'event')}"
        screen.say(
            styled(prediction.label, "bold green") + f"  {_chance(prediction.confidence)}" + styled(basis, "dim")
        )
    if likeliest := list(prediction.probabilities.items())[:_CLASSES]:
        screen.console.print()
        screen.table(["class", ">probability", ""], [(name, _chance(p), screen.bar(p, 12)) for name, p in likeliest])
    if explanation.winner and explanation.runner_up and prediction.reason != "no_evidence":
        _show_sum(screen, explanation, explanation.winner, explanation.runner_up, top)

    ignored = [each for each in explanation.ignored if each.kind in ("value", "number")]
    if explanation.ignored:
        screen.heading("Ignored", "no class has seen these")
        pairs, more = len(explanation.ignored) - len(ignored), len(ignored[top:])
        parts = [listed(ignored[:top], ()), f"{more:,} more" * bool(more), counted(pairs, "pair") * bool(pairs)]
        screen.say(" " + " and ".join(filter(None, parts)))


def _show_sum(screen: Screen, explanation: Explanation, winner: str, runner_up: str, top: int) -> None:
    screen.heading(f"Why {winner} (A) and not {runner_up} (B)")
    is_textbook = explanation.scoring == "textbook"  # which leaves pairs out
    values = [each for each in explanation.values if not (is_textbook and each.kind.endswith("pair"))]
    rest = sum(each.contribution for each in values[top:])
    largest = max(abs(share) for share in [explanation.baseline, rest, *(each.contribution for each in values), 1e-9])

    def share(number: float) -> tuple[Cell, Cell]:
        colour = "green" if number >= 0 else "red"
        return styled(f"{number:+.3f}", colour), screen.bar(abs(number) / largest, 10, colour)

    rows: list[tuple[Cell, ...]] = [
        (
            each.field,
            text_of(each) + f" x{each.repeats}" * (each.repeats > 1),
            each.winner_count,
            each.runner_up_count,
            *share(each.contribution),
        )
        for each in values[:top]
    ]
    if values[top:]:
        rows.append(("", styled(counted(len(values[top:]), "weaker value"), "dim"), "", "", *share(rest)))
    rows.append(("", styled("prior" if is_textbook else "prior and bias", "dim"), "", "", *share(explanation.baseline)))
    rows.append(("", Text("total", "bold"), "", "", Text(f"{explanation.margin:+.3f}", "bold"), ""))
    screen.table(["field", "value", ">in A", ">in B", ">for A", ""], rows)

    odds = f"{math.exp(abs(explanation.margin)):,.1f}" if abs(explanation.margin) < math.log(1e9) else "over a billion"
    if explanation.margin < -1e-9:
        screen.say(f" B is {odds} times as likely, but A is past its threshold.", "dim")
    else:
        screen.say(f" The total is ln(P(A) / P(B)): A is {odds} times as likely.", "dim")


def _chance(probability: float) -> str:
    return percent(min(max(probability, 1e-6), 1 - 1e-6))  # it was rounded, and is never certain

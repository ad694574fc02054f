"""Kernels that turn scores into a verdict: the likeliest classes, and a label or the reason for none."""

from typing import Any

from streambayes.core.counting import cells_of
from streambayes.core.jit import Array, inline, routine
from streambayes.core.scoring import baseline, log_probability, score, weight_of
from streambayes.core.tables import SHOWN_CLASSES, Tables

REASONS = (None, "untrained", "no_evidence", "low_confidence")
_DECIDED, _UNTRAINED, _NO_EVIDENCE, _LOW_CONFIDENCE = range(4)
TEXTBOOK_EVENTS = 100  # a smaller model scores by the textbook, so that it can be checked by hand
_TIE = 1e-9  # probabilities closer than this differ only by rounding
_GRAINS = 2.0**27  # to a score of 1; those within one grain are tied
_RANKS = 1 << 16
_LAST = 1 << 62


@routine
def judge(t: Tables, values: Array, verdict: Any, shares: Array) -> bool:
    """Fills in the verdict and, if there is room in `shares`, each value's part in the margin.

    Returns whether it left the event's weighted scores behind, which saves a step from scoring again.
    """
    state = t.state[0]
    reason = _UNTRAINED if state.live_classes < 2 else _DECIDED if _has_evidence(t, values) else _NO_EVIDENCE
    is_weighted = reason == _DECIDED and state.is_weighted and state.events >= TEXTBOOK_EVENTS
    evidence = values[: len(values) if reason == _DECIDED else 0]
    score(t, evidence, is_weighted)
    _rank(t, verdict)

    chosen = verdict.ranked[0] if verdict.shown else -1
    if reason == _DECIDED:
        past = _likeliest_past_threshold(t) if state.has_thresholds else -1
        if past >= 0:
            chosen = past
        elif t.classes[chosen].probability < state.min_confidence - _TIE:
            reason = _LOW_CONFIDENCE
    verdict.label = chosen if reason == _DECIDED else -1
    verdict.reason, verdict.learned = reason, state.events
    verdict.confidence = t.classes[chosen].probability if verdict.shown else 0.0

    if len(shares) and verdict.shown > 1:
        rival = verdict.ranked[1 if chosen == verdict.ranked[0] else 0]
        verdict.rival = rival
        verdict.margin = t.classes[chosen].score - t.classes[rival].score
        verdict.baseline = baseline(t, chosen, is_weighted) - baseline(t, rival, is_weighted)
        for index, value in enumerate(evidence):
            entry = t.values[value]
            if entry.total:
                difference = log_probability(t, entry, chosen) - log_probability(t, entry, rival)
                shares[index] = weight_of(t, entry, is_weighted) * difference
    return bool(is_weighted)


@inline
def _has_evidence(t: Tables, values: Array) -> bool:
    for value in values:
        entry = t.values[value]
        if entry.total and t.bags[entry.bag].distinct > 1 and not _is_constant_text(t, entry):
            return True
    return False


@inline
def _is_constant_text(t: Tables, entry: Any) -> bool:
    """Whether every event had this word, in a bag with as many words in each event as it has in all."""
    if entry.total != t.state[0].events:
        return False
    for at in cells_of(entry):
        cell = t.cells[at]
        events = t.classes[cell.label].events
        if cell.count != events or t.sums[entry.bag, cell.label] != events * t.bags[entry.bag].distinct:
            return False
    return True


@inline
def _rank(t: Tables, verdict: Any) -> None:
    """Each class has one number to be sorted by, so that finding its place takes no branch to be mispredicted."""
    state, majority, most_events = t.state[0], -1, 0
    leaders, shown = state.leaders, min(state.live_classes, SHOWN_CLASSES)
    for place in range(SHOWN_CLASSES):
        leaders[place] = _LAST
    for label, row in enumerate(t.classes[: state.classes]):
        if row.events > most_events:
            majority, most_events = label, row.events
        standing = _standing(t, row)
        if standing < leaders[SHOWN_CLASSES - 1]:
            for place in range(SHOWN_CLASSES):
                leaders[place], standing = min(leaders[place], standing), max(leaders[place], standing)
    for place in range(shown):
        label = verdict.ranked[place] = t.classes[leaders[place] & _RANKS - 1].holder
        verdict.probabilities[place] = t.classes[label].probability
    verdict.shown, verdict.majority = shown, majority


@inline
def _standing(t: Tables, row: Any) -> int:
    """Lower is better: how far the class is behind the best, and then its name."""
    behind = min((t.state[0].best_score - row.score) * _GRAINS + 0.5, _LAST // _RANKS - 1)
    return int(behind) * _RANKS + int(row.rank) if row.events else _LAST


@inline
def _likeliest_past_threshold(t: Tables) -> int:
    best, best_standing = -1, _LAST
    for label, row in enumerate(t.classes[: t.state[0].classes]):
        if row.probability >= row.threshold - _TIE and _standing(t, row) < best_standing:
            best, best_standing = label, _standing(t, row)
    return best

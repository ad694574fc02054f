"""Forgetting and merging. Each takes a whole model, leaves it as it is, and returns the mended one."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import msgspec
import numpy as np

from streambayes.core import recollection
from streambayes.core.names import BIAS, PRIOR, bag_of, escape, unescape
from streambayes.core.recollection import Recollection
from streambayes.core.selection import Selection
from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import meta_of, stored_in
from streambayes.core.vocabulary import Vocabulary
from streambayes.settings import resolve

Fate = Callable[[str], str]
"""What becomes of a class, by escaped names. Empty if it goes."""

_NO_WORDS = "\t=\n"  # an event with nothing left still counts for its class, so it must not read as a lone label
_SUMS_OF_TESTS = ("majority_correct", "loss_tested", "loss_millionths")


def without_values(model: Snapshot, gone: Selection) -> Snapshot:
    """The classes keep their events."""
    doomed = set(filter(gone.__contains__, set[str]().union(*model.counts.values())))
    counts = {label: dict(each) for label, each in model.counts.items()}
    for each in counts.values():
        for name in doomed.intersection(each):
            del each[name]
    samples = {slot: text.split("\n") for slot, text in model.reservoir.items()}
    samples = {
        slot: [label, *(name for name in names if name not in gone)] for slot, (label, *names) in samples.items()
    }
    vocabulary = Vocabulary()

    def kept_of(line: str) -> list[str]:
        if not line.startswith("\t"):
            return [] if line in gone else [line]
        path, _, prose = line[1:].partition("=")
        if not gone.may_touch(path, prose):
            return [] if path in gone.fields else [line]
        # Prose becomes its words and pairs: cutting a word out would pair its neighbours, which was never counted.
        values, bounds = vocabulary.encode([f"{line}\n".encode()], np.ones(1, np.bool_))
        names = vocabulary.names(values[: bounds[1]]) if bounds[1] else []
        kept = [name for name in names if name not in gone]
        return kept if kept != names else [line]

    def mend(event: Recollection) -> None:
        if event.features:
            lines = [kept for line in event.features.split("\n")[:-1] for kept in kept_of(line)]
            event.features = "".join(f"{line}\n" for line in lines) or _NO_WORDS

    reservoir = {slot: "\n".join(lines) for slot, lines in samples.items() if len(lines) > 1}
    mended = replace(model, counts=counts, reservoir=reservoir, remembered=_each_remembered(model, mend))
    return _without_idle_weights(mended)


def without_classes(model: Snapshot, gone: Collection[str]) -> Snapshot:
    """Their remembered events stay, unlabeled, so a later label still teaches them."""
    return _without_idle_weights(_relabeled(model, lambda name: "" if name in gone else name))


def merged(model: Snapshot, sources: Collection[str], target: str) -> Snapshot:
    mended = _relabeled(model, lambda name: target if name in sources else name)
    stored, thresholds = stored_in(model.meta), thresholds_after(model, sources, target)
    if thresholds == stored.get("thresholds", {}):
        return mended
    return replace(mended, meta=succeeding(model.meta, meta_of(resolve({"thresholds": thresholds}, stored))))


def thresholds_after(model: Snapshot, sources: Collection[str], target: str) -> dict[str, float]:
    """A class that exists keeps its threshold, or its lack of one. A new one takes the lowest of its sources'."""
    before: dict[str, float] = stored_in(model.meta).get("thresholds", {})
    after = {name: threshold for name, threshold in before.items() if escape(name) not in sources}
    if target not in model.classes and (freed := before.keys() - after.keys()):
        after.setdefault(unescape(target), min(before[name] for name in freed))
    return after


def succeeding(old: Mapping[str, str], meta: dict[str, str]) -> dict[str, str]:
    """Workers keep the settings that changed last, whatever this machine's clock says."""
    return meta | {"changed_at": f"{max(float(meta['changed_at']), float(old.get('changed_at', 0)) + 0.001):.6f}"}


def _relabeled(model: Snapshot, fate: Fate) -> Snapshot:
    mended = replace(model, counts={}, classes={}, weights=dict(model.weights), reservoir={})
    biases = {name.removeprefix(BIAS): mended.weights.pop(name) for name in model.weights if name.startswith(BIAS)}
    for name in sorted({*model.classes, *model.counts, *biases}, key=lambda name: (-model.classes.get(name, 0), name)):
        if target := fate(name):
            counts, earlier = model.counts.get(name, {}), mended.counts.get(target)
            if counts:
                mended.counts[target] = dict(Counter(earlier) + Counter(counts)) if earlier else counts
            if name in model.classes:
                mended.classes[target] = mended.classes.get(target, 0) + model.classes[name]
            if name in biases:  # that of the largest class, which comes first
                mended.weights.setdefault(BIAS + target, biases[name])
    for slot, text in model.reservoir.items():
        name, _, values = text.partition("\n")
        if fate(name):
            mended.reservoir[slot] = f"{fate(name)}\n{values}"

    name, _, chance = model.progress.get("run", "").partition("=")
    mended.progress = {key: text for key, text in model.progress.items() if key != "run"}
    if name and fate(name):
        mended.progress["run"] = f"{fate(name)}={chance}"

    steps: Counter[str] = Counter()

    def mend(event: Recollection) -> None:
        steps["waiting_labels"] -= event.is_waiting
        _relabel_event(event, lambda label: unescape(fate(escape(label))))
        steps["waiting_labels"] += event.is_waiting

    mended.remembered = _each_remembered(model, mend)
    return _with_tests_relabeled(mended, fate, steps)


def _relabel_event(event: Recollection, fate: Fate) -> None:
    """The label keeps its version, so that an older one cannot take its place."""
    event.label = event.label and (fate(event.label) or None)
    if event.served:
        guess, before = event.served
        after: dict[str, float] = {}
        for label, probability in before.items():
            if target := fate(label):
                after[target] = min(after.get(target, 0) + probability, 1.0)
        event.served = None if guess and not fate(guess) else (guess and fate(guess), after)


def _with_tests_relabeled(model: Snapshot, fate: Fate, steps: Counter[str]) -> Snapshot:
    """Tests that involve a forgotten class go. The sums that are not kept by class shrink in proportion."""
    confusion: Counter[str] = Counter()
    for cell, count in model.confusion.items():
        label, _, guess = cell.partition("=")
        steps["correct"] -= count * (label == guess)
        if fate(label) and (not guess or fate(guess)):
            confusion[f"{fate(label)}={guess and fate(guess)}"] += count
            steps["correct"] += count * (fate(label) == (guess and fate(guess)))
        else:
            steps["tested"] -= count
    for name in _SUMS_OF_TESTS:
        steps[name] = round(model.totals.get(name, 0) * steps["tested"] / model.totals.get("tested", 1))

    def moved(totals: Mapping[str, float]) -> dict[str, float]:
        return {**totals, **{name: totals.get(name, 0) + step for name, step in steps.items() if step}}

    totals = {name: int(total) for name, total in moved(model.totals).items() if total > 0}
    # Charts show differences between points, which stay true if every point moves with the totals.
    history = {
        slot: msgspec.json.encode(moved(msgspec.json.decode(point))).decode() for slot, point in model.history.items()
    }
    return replace(model, confusion=dict(confusion), totals=totals, history=history)


def _each_remembered(model: Snapshot, mend: Callable[[Recollection], None]) -> dict[str, str]:
    remembered = {}
    for key, text in model.remembered.items():
        mend(event := recollection.parse(text))
        remembered[key] = recollection.serialize(event)
    return remembered


def _without_idle_weights(model: Snapshot) -> Snapshot:
    live = {PRIOR}.union(*model.counts.values())
    live.update(set(map(bag_of, live)))
    return replace(
        model, weights={name: w for name, w in model.weights.items() if name in live or name.startswith(BIAS)}
    )

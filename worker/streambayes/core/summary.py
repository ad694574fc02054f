"""What a model has learned, for people: its classes, its fields and the values that tell the classes apart."""

from collections.abc import Iterable
from itertools import islice

import msgspec
import numpy as np
from msgspec import Struct

from streambayes.core.census import Census, Column
from streambayes.core.names import escape, unescape
from streambayes.core.reading import Kind, reading_of
from streambayes.core.snapshot import Snapshot
from streambayes.core.values import Rule, features_of, fold

_SURENESS = 2.58  # standard errors, for 99%


class ClassSummary(Struct):
    name: str
    events: int
    prior: float
    values: int  # distinct ones


class BagSummary(Struct):
    name: str  # as Redis has it
    kind: Kind
    digits: int | None
    vocabulary: int
    total: int
    weight: float | None  # None until one is learned, as under textbook scoring


class FieldSummary(Struct):
    name: str
    vocabulary: int  # of its largest bag, word pairs aside
    weight: float | None  # what one value of the field weighs: a number's roundings each count a third
    bags: list[BagSummary]
    holds: str  # mostly: text, numbers, categories or pairs

    @property
    def is_text(self) -> bool:
        return self.holds == "text"


class ValueCounts(Struct):
    name: str  # as Redis has it
    field: str
    text: str
    kind: Kind
    digits: int | None
    total: int
    counts: dict[str, int]  # by class, the largest first, without zeros


class TellingValue(ValueCounts):
    count: int  # in the class that it tells of
    ratio: float  # how many times likelier it is there than in the other classes together, with each count + 1/2


class Summary:
    """Classes and fields are given and returned as users write them. One thread may use it at a time."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._census = Census()
        self._events: dict[str, int] = {}
        self._weights: dict[str, str] = {}
        self.apply(snapshot)

    def apply(self, stored: Snapshot) -> None:
        """Takes in a change that came from Redis, in a fraction of the time that starting again would take."""
        census = self._census
        census.apply({unescape(name): counts for name, counts in stored.counts.items()})
        self._events |= {unescape(name): events for name, events in stored.classes.items()}
        self._weights |= {bag: stored.weights[bag] for bag in census.bags.names if bag in stored.weights}
        self._bags = [reading_of(bag) for bag in census.bags.names]
        self._bag_totals = census.by_bag(slice(None), census.totals)

    def classes(self) -> list[ClassSummary]:
        """The largest first."""
        total = sum(self._events.values())
        return [
            ClassSummary(name, events, events / total, len(self._cells(name)[0]))
            for name, events in _largest_first(self._events).items()
            if events
        ]

    def fields(self) -> list[FieldSummary]:
        """By name."""
        census, fields = self._census, dict[str, list[BagSummary]]()
        sizes = census.by_bag(slice(None), census.totals > 0).tolist()
        for name, bag, size, total in zip(census.bags.names, self._bags, sizes, self._bag_totals.tolist(), strict=True):
            if size:
                weight = msgspec.json.decode(self._weights.get(name) or "[null]")[0]
                fields.setdefault(bag.field, []).append(BagSummary(name, bag.kind, bag.digits, size, total, weight))
        return [_field(name, sorted(bags, key=lambda bag: bag.name)) for name, bags in sorted(fields.items())]

    def telling(self, label: str, most: int = 10, field: str | None = None, pairs: bool = False) -> list[TellingValue]:
        """The values that speak most surely for a class. A small model may have none.

        A value's share in this class is taken at the low end of its Wilson interval, and set against the class's share
        of the whole bag. So a rare value falls short for want of evidence, and a stop word for want of a difference.
        """
        census, (values, counts) = self._census, self._cells(label)
        bags, totals = census.bag_of_value[values], census.totals[values]
        own = census.by_bag(values, counts)[bags] + 0.5
        others = self._bag_totals[bags] - own + 1
        lowest = _lowest_share(counts, totals)
        scores = np.log(lowest / (1 - lowest) * others / own) * np.log(counts)
        scores *= self._chosen_bags(field, pairs)[bags]

        order = np.flatnonzero(scores > 0)
        order = order[np.argsort(-scores[order], kind="stable")][: 4 * most]  # a number may be there four times
        ratios = (counts[order] + 0.5) / own[order] / (totals[order] - counts[order] + 0.5) * others[order]
        found: dict[tuple[str, str], TellingValue] = {}
        for value, ratio in zip(self._described(values[order]), ratios.tolist(), strict=True):
            telling = TellingValue(**msgspec.structs.asdict(value), count=value.counts[label], ratio=ratio)
            found.setdefault((value.field, value.text), telling)
        return list(islice(found.values(), most))

    def value(self, typed: str, field: str | None = None) -> list[ValueCounts]:
        """A value as a user would type it (`Refund`, `text=refund`, `12.5`), in every bag that has it."""
        census, names = self._census, set[str]()
        named, _, rest = typed.partition("=")
        for name, bag in zip(census.bags.names, self._bags, strict=True):
            if field in (None, bag.field):
                for text in [typed, rest] if fold(named) in (fold(bag.field), fold(name)) else [typed]:
                    names.update(f"{name}={each}" for each in _spellings(text, bag.digits))
        found = self._described(self._commonest(census.values.numbers.get(name) for name in sorted(names | {typed})))
        return sorted(found, key=lambda value: value.text not in (fold(typed), fold(rest)))  # roundings come last

    def search(
        self, text: str = "", most: int = 50, field: str | None = None, label: str | None = None, pairs: bool = True
    ) -> list[ValueCounts]:
        """The commonest values that hold this text, in any case. With a class, those commonest in it."""
        census, wanted = self._census, escape(fold(text))
        values, counts = (np.arange(len(census.totals)), census.totals) if label is None else self._cells(label)
        is_kept = self._chosen_bags(field, pairs)[census.bag_of_value[values]] & (counts > 0)
        ranked = values[is_kept][np.argsort(-counts[is_kept], kind="stable")].tolist()
        names = census.values.names
        hits = (each for each in ranked if wanted in names[each] and wanted in names[each].partition("=")[2])
        return self._described(np.fromiter(islice(hits, most), np.int64))

    def _cells(self, label: str) -> tuple[Column, Column]:
        return self._census.cells.get(label, (np.zeros(0, np.int64), np.zeros(0, np.int64)))

    def _chosen_bags(self, field: str | None, pairs: bool) -> Column:
        left_out = () if pairs else ("word pair",) if field else ("word pair", "field pair")
        return np.array([field in (None, bag.field) and bag.kind not in left_out for bag in self._bags], bool)

    def _commonest(self, numbers: Iterable[int | None]) -> Column:
        totals = self._census.totals
        live = [number for number in numbers if number is not None and totals[number]]
        return np.array(sorted(live, key=lambda number: -totals[number]), np.int64)

    def _described(self, values: Column) -> list[ValueCounts]:
        names = [self._census.values.names[value] for value in values]
        return [
            ValueCounts(name, *reading_of(name), sum(counts.values()), _largest_first(counts))
            for name, counts in zip(names, self._census.counts_of(values), strict=True)
        ]


def _field(name: str, bags: list[BagSummary]) -> FieldSummary:
    singles = [bag for bag in bags if bag.kind != "word pair"] or bags
    commonest = max(singles, key=lambda bag: (bag.total, bag.kind == "number"))
    weights = [bag.weight for bag in singles if bag.kind == commonest.kind and bag.weight is not None]
    weight = sum(weights) / len(weights) if weights else None
    holds = {"number": "numbers", "field pair": "pairs"}.get(commonest.kind, "categories")
    if holds == "categories" and any(bag.kind == "word pair" for bag in bags):
        holds = "text"
    return FieldSummary(name, max(bag.vocabulary for bag in singles), weight, bags, holds)


def _lowest_share(counts: Column, totals: Column) -> Column:
    spread = _SURENESS * np.sqrt(counts * (1 - counts / totals) + _SURENESS**2 / 4)
    return (counts + _SURENESS**2 / 2 - spread) / (totals + _SURENESS**2)


def _largest_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _spellings(text: str, digits: int | None) -> set[str]:
    """What a bag may have made of this text: a rounded number, or an exact value, a word or a pair."""
    rule = Rule("", "number" if digits else "category", (digits or 0) + 2, frozenset())  # the coarsest comes first
    first_line = features_of(text, rule).partition("\n")[0].partition("=")[2]
    return {first_line, " ".join(fold(text).split()), "#".join(escape(fold(part)) for part in text.split(" & "))}

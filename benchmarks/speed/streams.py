"""The events of a run, the same each time.

A file's rows come first, as they are. Each later event splices two rows of one class at seeded random places: the
start of one's text or fields, and the end of the other's. A spliced text is never one that came before.
"""

import gzip
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, cycle, islice
from pathlib import Path
from random import Random

import msgspec

from benchmarks.speed.generated import GENERATED, Event

_MOST_SPLICES = 8


@dataclass
class Workload:
    stream: str
    percent: int  # of events that keep their label
    path: Path | None = None  # None for a generated stream

    def __str__(self) -> str:
        return f"{self.stream}-{self.percent}"

    @cached_property
    def rows(self) -> list[Event]:
        if not self.path:
            return list(islice(GENERATED[self.stream](Random(0)), 20_000))
        return msgspec.json.Decoder().decode_lines(gzip.decompress(self.path.read_bytes()))

    @cached_property
    def classes(self) -> list[str]:
        return sorted({str(row["label"]) for row in self.rows})

    @cached_property
    def text_fields(self) -> list[str]:
        """Those whose strings are long and mostly distinct."""
        strings = {name: [row[name] for row in self.rows if type(row.get(name)) is str] for name in self.rows[0]}
        return [
            name
            for name, texts in strings.items()
            if len(set(texts)) > len(self.rows) / 2 and sum(map(len, texts)) > 10 * len(texts)
        ]

    def examples(self, count: int) -> Iterator[tuple[Event, str]]:
        """Events without id or label, each beside its class."""
        rows = chain(map(dict, self.rows), self._spliced()) if self.path else GENERATED[self.stream](Random(0))
        return ((row, str(row.pop("label"))) for row in islice(rows, count))

    def events(self, count: int, withheld: dict[int, str] | None = None) -> Iterator[Event]:
        """Ids count from 0. `withheld` gains the class of each event that goes without its label."""
        chance, withheld = Random(1).random, {} if withheld is None else withheld
        for number, (event, label) in enumerate(self.examples(count)):
            event["id"] = number
            if 100 * chance() < self.percent:
                event["label"] = label
            else:
                withheld[number] = label
            yield event

    def values(self, count: int, withheld: dict[int, str] | None = None) -> Iterator[bytes]:
        return map(msgspec.json.encode, self.events(count, withheld))

    def _spliced(self) -> Iterator[Event]:
        chance, by_class = Random(2).random, defaultdict(list)
        for row in self.rows:
            by_class[row["label"]].append(row)
        seen = {row.get(name) for row in self.rows for name in self.text_fields}

        def end_of(items: list) -> list:
            return items[int(chance() * len(items)) :]

        def start_of(items: list) -> list:
            return items[: 1 + int(chance() * len(items))]

        def another(row: Event) -> Event:
            alike = by_class[row["label"]]
            return alike[int(chance() * len(alike))]

        for row in cycle(self.rows):
            event = row | dict(end_of(list(another(row).items())))
            for name in self.text_fields:
                first = row.get(name) or ""
                split, join = (str.split, " ".join) if first.isascii() or first.count(" ") > 2 else (list, "".join)
                pieces = start_of(split(first))
                for _ in range(_MOST_SPLICES):
                    pieces += end_of(split(another(row).get(name) or "none"))
                    if (text := join(pieces)) not in seen:
                        break
                else:  # a stream of few words, such as a log
                    text += f" {len(seen)}"
                seen.add(text)
                event[name] = text
            yield event

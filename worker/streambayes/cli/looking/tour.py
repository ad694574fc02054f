"""The demo's story, told as it happens."""

import shutil
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from typing import Any

import msgspec
from rich.text import Text

from streambayes.cli.looking.inspection import show_telling
from streambayes.cli.looking.narrator import Narrator
from streambayes.cli.looking.redis_cli import RedisCli, command_line
from streambayes.cli.looking.report import Question, Report, report_on
from streambayes.cli.looking.screen import Cell, listed, percent, styled
from streambayes.cli.terminal import counted, literal
from streambayes.cli.topics.following import follow
from streambayes.cli.topics.sending import Pace, records_of
from streambayes.core.events import take
from streambayes.core.quality import share
from streambayes.core.reading import reading_of
from streambayes.core.summary import Summary
from streambayes.demo.samples import Sample
from streambayes.demo.stage import Stage
from streambayes.files import Lines
from streambayes.local.programs import find_program

_BATCH = 10_000
_PREDICTIONS = 6
_CLASSES = 6
_EVENTS_A_SECOND = 20


class Tour:
    def __init__(self, screen: Narrator, stage: Stage, sample: Sample) -> None:
        self._screen, self._stage, self._sample = screen, stage, sample
        self._topic, self._sent = stage.settings.input_topic[0], 0
        program = "redis-cli" if shutil.which("redis-cli") else find_program("redis-server").with_name("redis-cli")
        self._cli, self._cli_to_paste = RedisCli(stage.store), RedisCli(stage.store, str(program))

    def learn(self) -> None:
        screen, sample = self._screen, self._sample
        screen.heading("2. Learn", f"{sample.size:,} {sample.description} go to the topic {self._topic}")
        screen.say(" The worker predicts each labeled event before it learns it. Its accuracy:")
        events, before, done = iter(sample.events), Counter[str](), 0
        width = len(f"events {sample.size:,} to {sample.size:,}")
        for end in _milestones(sample.size):
            with screen.busy(f"Streaming events {done + 1:,} to {end:,}"):
                self._stream(islice(events, end - done))
            totals = Counter(self._stage.store.hash("totals"))
            accuracy = share(totals["correct"] - before["correct"], totals["tested"] - before["tested"])
            span = f"events {done + 1:,} to {end:,}"
            screen.say(Text(f" {span:<{width}}  {percent(accuracy):>6}  ") + screen.bar(accuracy or 0, 40))
            before, done = totals, end
        overall, baseline = (percent(share(before[name], before["tested"])) for name in ("correct", "majority_correct"))
        screen.say(styled(f" Accuracy {overall}", "bold") + f" in all. Naming the commonest class scores {baseline}.")
        if refused := before["dead_letters"]:
            screen.say(f" The worker put {counted(refused, 'event')} in {self._stage.settings.dead_letter_topic}.")

    def predict(self) -> None:
        screen, sample, settings = self._screen, self._sample, self._stage.settings
        screen.heading("3. Predict", f"events without a label are answered in the topic {settings.output_topic}")
        with screen.busy("Reading predictions"):
            self._stream(sample.questions)
            with closing(follow(settings, settings.output_topic, from_beginning=True, until_idle=True)) as batches:
                values = (value for records in batches for value in records.values if value)
                latest = deque(values, len(sample.questions) or _PREDICTIONS)
            snapshot = self._stage.store.load()
            self._report = report_on(snapshot, Summary(snapshot), Question())
        self._predictions = [msgspec.json.decode(value) for value in latest]
        rows = [self._row(prediction) for prediction in self._predictions]
        if not rows:
            screen.say(" There were none, and too few events to hold some back.")
        elif sample.answers:
            screen.say(f" {counted(len(rows), 'event')} held back, and sent without the label:")
            marks = [
                styled("right", "green") if each["label"] == answer else styled(f"was {answer}", "red")
                for each, answer in zip(self._predictions, sample.answers, strict=True)
            ]
            rows = [(*row[:3], mark) for row, mark in zip(rows, marks, strict=True)]
            screen.table(["event", "label", ">sure", ""], rows)
        else:
            screen.table(["event", "label", ">sure", "because of"], rows)

    def look_inside(self) -> None:
        screen, report = self._screen, self._report
        screen.heading("4. Look inside", "the model is plain counts in Redis hashes")
        screen.command(self._cli.classes())
        self._show_hash({each.name: each.events for each in report.classes})
        for label, values in islice((report.telling or {}).items(), 1):
            if shown := values[:4] or Summary(self._stage.store.load()).search("", 4, label=label, pairs=False):
                screen.command(self._cli.counts(label, [each.name for each in shown]))
                self._show_hash({each.name: each.counts[label] for each in shown})
        if any((report.telling or {}).values()):
            screen.heading(" The values that tell the classes apart")
            telling = dict(islice((report.telling or {}).items(), _CLASSES))
            show_telling(screen, msgspec.structs.replace(report, telling=telling), _CLASSES)

    def keep_going(self) -> None:
        """Until interrupted."""
        screen, stage = self._screen, self._stage
        with screen.busy("Starting the page"):
            address = stage.serve_page()
        screen.heading("5. Your turn", f"{_EVENTS_A_SECOND} events a second keep coming")
        screen.say(Text(" Watch it live at ") + styled(address, "bold underline"))
        screen.say(" In another terminal:")
        for name, value in stage.variables.items():
            screen.command(f"export {name}={value}")
        for words in _suggestions(self._report, self._predictions[:1], stage.settings.fields.root):
            screen.command(command_line([_program(), *words]))
        screen.command(self._cli_to_paste.classes())
        screen.heading("Ctrl-C stops it all, and deletes the data.")
        pace = Pace(_EVENTS_A_SECOND)
        for event in self._sample.more:
            pace.wait_for(1)
            stage.check()
            self._send([event])

    def _stream(self, events: Iterable[bytes]) -> None:
        events = iter(events)
        while batch := list(islice(events, _BATCH)):
            self._stage.wait_for_worker(self._sent - 2 * _BATCH)
            self._send(batch)
        self._stage.wait_for_worker(self._sent)

    def _send(self, events: list[bytes]) -> None:
        stage, lines = self._stage, Lines(values=events, numbers=[0] * len(events), refused=[])
        outgoing, refused = records_of(lines, self._topic, stage.settings, stage.largest_record)
        for _, reason in refused:
            self._screen.say(f" Left out an event: {reason}", "yellow")
        stage.sender.send(outgoing)
        stage.sender.flush()
        self._sent += len(outgoing.values)

    def _row(self, prediction: dict[str, Any]) -> tuple[Cell, ...]:
        event, prose = dict(prediction["event"]), [each.name for each in self._report.fields if each.is_text]
        for path in self._stage.settings.id_field, self._stage.settings.label_field:
            take(event, path, None)
        words = [str(text) for path in prose if (text := take(dict(event), path, None))]
        gist = literal(" ".join(words) or " ".join(f"{name}={value}" for name, value in event.items()))
        gist.truncate(32, overflow="crop" if self._screen.console.options.ascii_only else "ellipsis")
        if prediction["label"] is None:
            return gist, styled("none", "yellow"), "", styled(prediction["reason"].replace("_", " "), "dim")
        reasons = [reading_of(each["value"]) for each in prediction.get("evidence", []) if each["contribution"] > 0]
        sure = percent(min(prediction["confidence"], 1 - 1e-6))
        return gist, styled(prediction["label"], "bold"), sure, styled(listed(reasons[:2], prose), "dim")

    def _show_hash(self, entries: dict[str, int]) -> None:
        rows: list[tuple[Cell, Cell]] = [(f"   {name}", number) for name, number in entries.items()]
        more = [(styled(f"   and {len(rows) - _CLASSES:,} more", "dim"), "")] if rows[_CLASSES:] else []
        self._screen.table(["", ">"], [*rows[:_CLASSES], *more])


def _milestones(size: int) -> Iterator[int]:
    """10, 30, 100, 300 and so on, since a model learns most at the start."""
    for end in (first * 10**power for power in count(1) for first in (1, 3)):
        if 1.5 * end > size:
            break
        yield end
    yield size


def _suggestions(report: Report, predictions: list[dict[str, Any]], root: str) -> Iterator[list[str]]:
    yield ["inspect"]
    for each in report.classes[:1]:
        yield ["inspect", "--class", each.name]
    for prediction in predictions:
        yield ["explain", msgspec.json.encode({root: prediction["event"]} if root else prediction["event"]).decode()]
    yield ["tail"]


def _program() -> str:
    """`make demo` runs it from a virtual environment that is not on PATH."""
    beside_python = Path(sys.executable).with_name("streambayes")
    return str(beside_python) if not shutil.which("streambayes") and beside_python.exists() else "streambayes"

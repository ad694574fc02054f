"""`evaluate`: tests the worker's own pipeline on a labeled file."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress, islice
from operator import not_

from streambayes.core.decoding import decode_all
from streambayes.core.drift import DriftWatch
from streambayes.core.events import Events
from streambayes.core.quality import quality_of
from streambayes.core.sample import Sample
from streambayes.core.snapshot import Snapshot
from streambayes.core.standalone import Standalone
from streambayes.core.tally import Tally, Tests
from streambayes.errors import StreambayesError
from streambayes.evaluation.calibration import Calibration
from streambayes.evaluation.cutoffs import Cutoffs
from streambayes.evaluation.findings import LabelOrder, field_findings, likely_label_fields
from streambayes.evaluation.held_out import held_out_tests
from streambayes.evaluation.report import BadLine, FileCount, Finding, Report
from streambayes.files import Lines
from streambayes.settings import Settings

_LINES_NAMED = 10


class Evaluation:
    """Call `train`, then `test` if there is a held-out file, then `report`."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._classifier = settings, Standalone(settings)
        self._order, self._sample = LabelOrder(), Sample()
        self._drifts: list[int] = []
        self._files: list[FileCount] = []

    def train(self, name: str, batches: Iterable[Lines]) -> None:
        """Tests on each labeled event, and then learns it."""
        file, drift, tested = self._begin(name, self._classifier.tally), DriftWatch(), 0
        for lines in batches:
            _count_bad(file, lines.refused)
            for batch, outcome in self._classifier.feed(name, lines.numbers, lines.values):
                events, tests = outcome.events, outcome.tests
                count = bisect_left(events.places, outcome.taken)
                _count(file, batch.offsets, events, count, outcome.refused)
                labels = list(filter(None, events.labels[:count]))
                self._sample.add(events, len(labels), count - len(labels))
                self._order.add(labels)
                self._score(tests)
                self._drifts += [tested + index + 1 for index in drift.drifts(tests)]
                tested += len(tests.labels)
        self._require_labels(file, self._sample)

    def test(self, name: str, batches: Iterable[Lines]) -> None:
        """From here on, the figures are those of this file."""
        file, classifier, own_sample = self._begin(name, Tally()), self._classifier, Sample()
        for lines in batches:
            events = classifier.reader.read(decode_all(lines.values))
            count, tests = len(events.places), held_out_tests(classifier.model, events)
            _count_bad(file, lines.refused)
            _count(file, lines.numbers, events, count, events.refused)
            own_sample.add(events, 0, events.labels.count(None))
            self._sample.add(
                replace(events, labels=[None] * count), 0, count
            )  # they stand for what is to be classified
            self._tally.add(tests, classifier.model.classes)
            self._score(tests)
        self._require_labels(file, own_sample)

    def report(self) -> Report:
        sums, is_held_out = Snapshot(), len(self._files) > 1
        self._tally.drain_into(sums)
        quality = quality_of(sums.totals, sums.confusion)
        findings = [each for each in self._order.findings() if each.kind == "one_class" or not is_held_out]
        if new := [each.name for each in quality.classes if each.name not in self._order.counts]:
            message = f"{len(new):,} of the held-out classes, such as {new[0]!r}, had no event to learn from"
            findings.append(Finding("new_classes", f"{message}. They count as wrong, and are left out of the log loss"))
        findings += field_findings(self._sample, "held-out" if is_held_out else "unlabeled")
        return Report(
            events=quality.tested,
            accuracy=quality.accuracy,
            baseline=quality.baseline,
            log_loss=quality.log_loss,
            calibration_error=self._calibration.whole().calibration_error,
            abstained=quality.abstained,
            second_half=None if is_held_out else self._calibration.second_half(),
            drifts=self._drifts,
            findings=findings,
            file=self._files[0],
            test_file=self._files[1] if is_held_out else None,
            classes=quality.classes,
            confusion=quality.confusion,
            min_confidence=self._cutoffs.of_min_confidence(),
            thresholds={each.name: self._cutoffs.of_threshold(each) for each in quality.classes},
        )

    def _begin(self, name: str, tally: Tally) -> FileCount:
        self._tally, self._calibration, self._cutoffs = tally, Calibration(), Cutoffs(self._settings.min_confidence)
        self._files.append(FileCount(name))
        return self._files[-1]

    def _score(self, tests: Tests) -> None:
        self._calibration.add(tests)
        self._cutoffs.add(tests, self._classifier.model.classes)

    def _require_labels(self, file: FileCount, sample: Sample) -> None:
        if file.labeled:
            return
        if file.bad > file.unlabeled:
            first = file.first_bad[0]
            raise StreambayesError(f"{file.name} has no usable labeled event; line {first.line}: {first.reason}")
        if not file.unlabeled:
            raise StreambayesError(f"{file.name} has no events")
        if self._classifier.model.state["labels"]:
            raise StreambayesError(f"{file.name} has no labels to test against; `streambayes pipe` gives predictions")
        likely = " or ".join(f"--label-field {field!r}" for field in likely_label_fields(sample)[:3])
        remedy = f"Try {likely}" if likely else "Name its field with --label-field"
        raise StreambayesError(
            f"no event in {file.name} has a label in {self._settings.label_field!r} (label_field). {remedy}"
        )


def _count(file: FileCount, lines: Sequence[int], events: Events, count: int, refused: dict[int, str]) -> None:
    """Counts a batch's first `count` events, and its refusals."""
    unlabeled = list(compress(events.places, map(not_, events.labels[:count])))
    file.labeled += count - len(unlabeled) - len(refused.keys() & events.places[:count] if refused else ())
    file.unlabeled += len(unlabeled)
    file.first_unlabeled += islice(map(lines.__getitem__, unlabeled), _LINES_NAMED - len(file.first_unlabeled))
    _count_bad(file, [(lines[place], reason) for place, reason in refused.items()])


def _count_bad(file: FileCount, refused: Sequence[tuple[int, str]]) -> None:
    file.bad += len(refused)
    file.first_bad = sorted([*file.first_bad, *(BadLine(*each) for each in refused)])[:_LINES_NAMED]

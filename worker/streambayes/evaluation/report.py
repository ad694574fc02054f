"""What `evaluate` finds, shaped as `--json` prints it. Shares run from 0 to 1; None stands for 0 of 0."""

from typing import Literal

from msgspec import Struct

from streambayes.core.quality import ClassQuality, Confusion


class Cutoff(Struct):
    """What a setting of this value would give."""

    value: float
    precision: float | None
    recall: float | None
    coverage: float | None  # the share of all events that would get a label


class Stretch(Struct):
    events: int
    accuracy: float | None
    calibration_error: float | None


class BadLine(Struct, order=True):
    line: int
    reason: str


class FileCount(Struct):
    name: str
    labeled: int = 0
    unlabeled: int = 0
    bad: int = 0
    first_unlabeled: list[int] = []  # their lines
    first_bad: list[BadLine] = []


class Finding(Struct):
    kind: Literal["sorted", "runs", "id", "leak", "gone", "one_class", "new_classes"]
    message: str
    field: str | None = None


class Report(Struct, kw_only=True):
    """With a held-out file, all but `file`, `drifts` and `findings` is about that one."""

    events: int
    accuracy: float | None
    baseline: float | None
    log_loss: float | None
    calibration_error: float | None
    abstained: int
    second_half: Stretch | None  # None with a held-out file, during which nothing is learned
    drifts: list[int]  # the number of labels tested at each
    findings: list[Finding]
    file: FileCount
    test_file: FileCount | None
    classes: list[ClassQuality]
    confusion: list[Confusion]
    min_confidence: list[Cutoff]
    thresholds: dict[str, list[Cutoff]]

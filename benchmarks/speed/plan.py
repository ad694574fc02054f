"""What the command line chose to measure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.generated import GENERATED, STAND_INS
from benchmarks.speed.streams import Workload
from streambayes.errors import SettingsError

CLIENTS = ("confluent-kafka", "kafka-python")


@dataclass(frozen=True)
class Plan:
    folder: Path | None = None
    only: Sequence[str] = ()
    workloads: Sequence[str] = ()
    events: int | None = None
    cap: float = 3.0

    def among(self, names: Collection[str]) -> list[str]:
        if unknown := set(self.only) - set(names):
            raise SettingsError(f"this part has no {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
        return list(self.only or names)

    def workloads_or(self, streams: Sequence[str], percents: Sequence[int]) -> list[Workload]:
        """A stream named without a share of labels is taken at each of `percents`."""
        chosen = []
        for name in self.workloads or streams:
            stream, _, percent = name.rpartition("-")
            if percent.isdecimal():
                chosen.append(self._workload(stream, int(percent)))
            else:
                chosen += [self._workload(name, each) for each in percents]
        return chosen

    def _workload(self, stream: str, percent: int) -> Workload:
        if self.folder and (path := self.folder / f"{stream}.jsonl.gz").exists():
            return Workload(stream, percent, path)
        if (stand_in := STAND_INS.get(stream, stream)) not in GENERATED:
            raise SettingsError(f"no file {stream}.jsonl.gz; the generated streams are {', '.join(GENERATED)}")
        return Workload(stand_in, percent)

"""A contestant's process: it takes a name and jobs, and leaves timings.json."""

import faulthandler
import gc
import pkgutil
import sys
from pathlib import Path

import msgspec

from benchmarks.speed.contestants import CONTESTANTS
from benchmarks.speed.contestants.stopwatch import Job, Stopwatch

if __name__ == "__main__":
    run, timings = pkgutil.resolve_name(f"{__package__}.{CONTESTANTS[sys.argv[1]].function}"), []
    for job in msgspec.json.decode(sys.argv[2], type=list[Job]):
        faulthandler.dump_traceback_later(job.cap + 240, exit=True)  # a hang ends as a failure
        # Our worker tunes the collector like this, so all may.
        gc.collect()
        gc.freeze()
        gc.set_threshold(200_000, 20, 20)
        stopwatch = Stopwatch(job)
        run(job, stopwatch)
        timings.append(stopwatch.timing)
        gc.unfreeze()
    Path("timings.json").write_bytes(msgspec.json.encode(timings))

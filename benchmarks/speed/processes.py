"""Programs under test, each in a process of its own that nothing of the user's configures."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from streambayes.errors import StreambayesError
from streambayes.local.process import Process

STREAMBAYES = (sys.executable, "-m", "streambayes")
# Quix's variables would connect it to its cloud, and Bytewax's would start its web server.
_SETTINGS = ("STREAMBAYES_", "QUIX", "BYTEWAX_")


def environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(_SETTINGS)}
    return kept | {"PYTHONPATH": str(Path(__file__).parents[2])}


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="streambayes-speed-") as folder:
        yield Path(folder)


@contextmanager
def launched(name: str, command: Sequence[str | Path], ready_text: str = "") -> Iterator[Process]:
    with scratch() as folder:
        process = Process(name, command, folder, ready_text)
        try:
            process.launch(environment())
            yield process
        finally:
            process.kill()


def wait_for(what: str, is_done: Callable[[], object], processes: Sequence[Process], seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not is_done():
        for process in processes:
            if not process.running:
                raise process.failure(f"stopped before {what}")
        if time.monotonic() > deadline:
            raise StreambayesError(f"waited {seconds:.0f} s for {what}")
        time.sleep(0.02)

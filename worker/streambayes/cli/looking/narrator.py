"""A screen that says what it is waiting for."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.logging import RichHandler

from streambayes.cli.looking.screen import Screen, styled
from streambayes.cli.terminal import literal


class Narrator(Screen):
    def __init__(self) -> None:
        super().__init__()
        # The launcher's lines, such as those about first downloads, go above the spinner.
        handler = RichHandler(console=self.console, show_time=False, show_level=False, show_path=False)
        logging.basicConfig(level=logging.CRITICAL, format=" %(message)s", handlers=[handler], force=True)
        logging.getLogger("streambayes").setLevel(logging.INFO)

    @contextmanager
    def waiting(self, what: str) -> Iterator[None]:
        if not self.console.is_terminal:
            self.say(f" {what}")
        start = time.monotonic()
        with self.busy(what):
            yield
        if self.console.is_terminal:
            self.say(literal(f" {what}") + styled(f"  {time.monotonic() - start:.1f} s", "dim"))

    @contextmanager
    def busy(self, what: str) -> Iterator[None]:
        if self.console.is_terminal:
            with self.console.status(literal(what), spinner="line" if self.console.options.ascii_only else "dots"):
                yield
        else:
            yield

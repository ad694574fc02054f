"""A server process that cannot outlive the process that started it."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from streambayes.errors import StreambayesError

START_SECONDS = 120

# A shell leads the server's process group and waits on a pipe from us. The pipe closes however we end, SIGKILL
# included, and the shell then kills the group. It ignores the SIGHUP that an orphaned group gets when it is frozen.
_GUARD = ["/bin/sh", "-c", "trap '' HUP; read _; kill -s KILL 0"]


class Process:
    """Runs `command` in `folder`, as often as asked. The server is ready once it prints `ready_text`."""

    def __init__(self, name: str, command: Sequence[str | Path], folder: Path, ready_text: str = "") -> None:
        self.name = name
        self.folder = folder
        self.log = folder / "output.log"
        self._command = command
        self._ready_text = ready_text
        self._server: subprocess.Popen[bytes] | None = None
        self._guard: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._server is not None and self._server.poll() is None

    @property
    def pid(self) -> int:
        return self._launched.pid

    def start(self) -> None:
        """Launch and wait. After `kill` or `stop`, the server comes back with the same ports and data."""
        self.launch()
        self.wait_until_ready()

    def launch(self, environment: dict[str, str] | None = None) -> None:
        self.kill()
        self._guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0)
        with self.log.open("wb") as log:
            self._server = subprocess.Popen(
                self._command,
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                process_group=self._guard.pid,
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self._ready_text.encode() not in self.log.read_bytes():
            if not self.running:
                raise self.failure("stopped while starting")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {START_SECONDS} s")
            time.sleep(0.02)

    def run(self, environment: dict[str, str] | None = None) -> None:
        """Run a tool to its end."""
        try:
            self.launch(environment)
            if self._launched.wait():
                raise self.failure("failed")
        finally:
            self.kill()

    def stop(self) -> None:
        """Let the server shut down in good order, and kill it if that takes too long."""
        self.thaw()
        self._launched.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._launched.wait(30)
        self.kill()

    def kill(self) -> None:
        """End the server as a crash would, with anything it forked."""
        if self._guard and self._guard.returncode is None:
            os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()
        if self._server:
            self._server.kill()
            self._server.wait()

    def freeze(self) -> None:
        self._launched.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._launched.send_signal(signal.SIGCONT)

    def failure(self, what: str) -> StreambayesError:
        # Java's stack frames would crowd out the cause.
        last_lines = [
            line for line in self.log.read_text(errors="replace").splitlines() if not line.startswith("\tat ")
        ]
        return StreambayesError("\n  ".join([f"{self.name} {what}. Its last output:", *last_lines[-12:]]))

    @property
    def _launched(self) -> subprocess.Popen[bytes]:
        if self._server is None:
            raise RuntimeError(f"{self.name} was never started")
        return self._server

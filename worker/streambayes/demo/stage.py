"""A Kafka, a Redis and a worker of the demo's own. No setting of the user's can point them anywhere else."""

import os
import socket
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import meta_of
from streambayes.kafka import open_cluster, open_sender
from streambayes.local import LocalKafka, LocalRedis
from streambayes.local.ports import HOST, free_port
from streambayes.local.process import Process
from streambayes.settings import ModelSettings, resolve
from streambayes.store import Writer

Waiting = Callable[[str], AbstractContextManager[object]]
"""Tells the user what takes time, while it does."""

_PATIENCE_SECONDS = 180
_WARM_UP = '{"text": "a b", "label": "x"}\n{"text": "b c", "label": "y"}\n{"text": "a b"}\n'


class Stage:
    """All that it starts ends with `stack`."""

    def __init__(self, stack: ExitStack, folder: Path, model: ModelSettings, waiting: Waiting) -> None:
        self._stack, self._folder = stack, folder
        self._processes: list[Process] = []
        self.variables: dict[str, str] = {}

        (folder / "warm-up.jsonl").write_text(_WARM_UP)
        compiler = self._launch("compiler", "pipe", str(folder / "warm-up.jsonl"))  # meanwhile, on another core
        with waiting("Starting Redis"):
            redis = stack.enter_context(LocalRedis())
        with waiting("Starting Apache Kafka, which takes several seconds"):
            kafka = stack.enter_context(LocalKafka())
        if compiler.running:
            with waiting("Compiling the model's inner loops, which only a first run waits for"):
                self.wait_until(lambda: not compiler.running, compiler)

        servers = {"bootstrap_servers": kafka.bootstrap_servers, "redis_url": redis.url}
        self.variables = {f"STREAMBAYES_{name.upper()}": value for name, value in servers.items()}
        self.settings = resolve(servers, model.stored())
        self.store = stack.enter_context(closing(Writer(redis.url, self.settings.model)))
        with waiting("Starting a worker"):
            self.store.write(Snapshot(meta=meta_of(model)))  # where the worker, and any later command, finds them
            with closing(open_cluster(self.settings)) as cluster:
                cluster.create_topic(self.settings.input_topic[0], 1)
                self.largest_record = cluster.largest_record(self.settings.input_topic[0])
                worker = self._launch("worker", "run", "--include-event", "--evidence", "3")
                self._processes += [redis, *kafka.brokers, worker]
                self.wait_until(lambda: bool(cluster.extents([self.settings.output_topic])), worker)
        self._worker = worker
        self.sender = stack.enter_context(closing(open_sender(self.settings)))

    def wait_for_worker(self, records: int) -> None:
        """Until so many are learned. Their predictions were committed before that."""
        self.wait_until(lambda: sum(map(int, self.store.hash("offsets").values())) >= records, self._worker)

    def serve_page(self) -> str:
        """Returns its address."""
        port = free_port()
        self._processes.append(page := self._launch("page", "ui", "--port", str(port)))
        self.wait_until(lambda: _is_open(port), page)
        return f"http://{HOST}:{port}"

    def check(self) -> None:
        for process in self._processes:
            if not process.running:
                raise process.failure("stopped")

    def wait_until(self, is_done: Callable[[], bool], process: Process) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_done():
            self.check()
            if time.monotonic() > deadline:
                raise process.failure(f"kept the demo waiting for {_PATIENCE_SECONDS} s")
            time.sleep(0.05)

    def _launch(self, name: str, *arguments: str) -> Process:
        folder = self._folder / name  # in which there is no streambayes.toml
        folder.mkdir()
        process = Process(f"The {name}", [sys.executable, "-m", "streambayes", *arguments], folder)
        self._stack.callback(process.kill)
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("STREAMBAYES_")}
        process.launch(inherited | self.variables)
        return process


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0

"""A real worker on a thread, with topics of its own."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from streambayes.kafka import open_cluster, open_sender, open_stream
from streambayes.kafka.protocol import Outgoing
from streambayes.settings import resolve
from streambayes.store import Reader, Writer
from streambayes.worker.loop import Worker
from streambayes.worker.vitals import Vitals
from tests.servers import wait_until

ROOT = Path(__file__).parents[2]
LESSONS = [
    {"text": "refund card", "label": "billing"},
    {"text": "app crash", "label": "tech"},
    {"text": "refund please", "label": "billing"},
]
QUESTION = {"id": "q", "text": "refund now"}


def flags(given):
    pairs = []
    for name, value in given.items():
        values = [f"{key}={text}" for key, text in value.items()] if isinstance(value, dict) else value
        pairs += [(f"--{name.replace('_', '-')}", each) for each in (values if isinstance(values, list) else [values])]
    return [str(word) for pair in pairs for word in pair]


def streambayes(*words, **given):
    command = [sys.executable, "-m", "streambayes", *words, *flags(given)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240)


def send(given, events, topic=None):
    values = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in events]
    with closing(open_sender(resolve(given))) as sender:
        sender.send(Outgoing(topic or given["input_topic"][0], values, [None] * len(values), [None] * len(values)))
        sender.flush()


def stored(given, key):
    with closing(Reader(given["redis_url"], given["model"])) as reader:
        return reader.hash(key)


def new_worker(given, vitals=None):
    settings = resolve(given)
    store = Writer(settings.redis_url, settings.model)
    return closing(Worker(given, open_cluster(settings), open_stream(settings), store, vitals or Vitals()))


def work_until_idle(given):
    with new_worker(given) as worker:
        worker.run(until_idle=True)


@contextmanager
def working(given, vitals=None):
    """Yields `until(condition)`, which also raises whatever stopped the worker."""
    with new_worker(given, vitals) as worker, ThreadPoolExecutor(1) as thread:
        running = thread.submit(worker.run)
        try:
            yield lambda condition, **options: wait_until(
                lambda: running.result() if running.done() else condition(), **options
            )
        finally:
            worker.stopping.set()
        running.result()

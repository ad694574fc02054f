"""What the page's tests look at: a model in a real Redis, written as a worker writes it, and a running `ui`."""

import json
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from streambayes.core import history
from streambayes.core.classifier import Batch, Classifier
from streambayes.core.draining import drain
from streambayes.core.model import Model
from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import meta_of
from streambayes.settings import resolve
from streambayes.store import Writer

QUIET = ("background-networking", "component-update", "sync", "quic")
THREE_TICKETS = [
    {"text": "refund card", "label": "billing"},
    {"text": "refund please", "label": "billing"},
    {"text": "app crash", "label": "tech"},
]


def many_events(count, classes=3, seed=0):
    """Each class favours a few words of its own."""
    chance = random.Random(seed)
    for label in (index % classes for index in range(count)):
        words = [f"own{label}x{chance.randrange(3)}" for _ in range(2)] + [f"any{chance.randrange(30)}"]
        yield {"text": " ".join(words), "amount": chance.randrange(500), "label": f"class_{label}"}


class Teacher:
    """A worker without Kafka, and with a clock that the test sets. It starts by deleting the model."""

    def __init__(self, redis_url, model, **given):
        settings = resolve({"model": model, **given})
        self.writer, self.totals = Writer(redis_url, model), Counter()
        self.classifier = Classifier(settings, Model(settings), lambda ids: [None] * len(ids))
        if keys := self.writer.client.keys(f"{self.writer.prefix}*"):
            self.writer.client.delete(*keys)
        self.writer.write(Snapshot(meta=meta_of(settings), progress={"generation": str(time.time())}))

    def teach(self, events, at=None, drifts=0):
        """Returns the predictions for those without a label."""
        values = [json.dumps(event).encode() for event in events]
        outcome = self.classifier.process(Batch("events", 0, range(len(values)), values, [1] * len(values)))
        self.classifier.tally.totals["drifts"] += drifts
        change = drain(self.classifier.model)
        self.classifier.tally.drain_into(change)
        self.totals.update(change.totals)
        change.history = history.entries(self.totals, at or time.time())
        self.writer.write(change)
        return outcome.predictions


def ui_command(redis_url, *arguments):
    return [sys.executable, "-m", "streambayes", "ui", "--redis-url", redis_url, "--port", "0", *arguments]


class Ui:
    def __init__(self, process):
        self.process, self.url = process, process.stdout.readline().strip()
        assert self.url.startswith("http://"), process.stderr and process.stderr.read()

    def request(self, path, body=None, **headers):
        """The status, headers and body of the reply."""
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read()

    def ask(self, endpoint, event=None):
        status, _, body = self.request(f"/api/{endpoint}", event and json.dumps(event))
        assert status == 200, body
        return json.loads(body)

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition(overview := self.ask("overview")):
            assert time.monotonic() < deadline, overview
            time.sleep(0.03)
        return overview

    def wait_for_labels(self, count):
        self.wait_for(lambda overview: overview["figures"] and overview["figures"]["totals"]["labels"] == count)


@contextmanager
def running_ui(redis_url, *arguments, stderr=None):
    with subprocess.Popen(ui_command(redis_url, *arguments), stdout=subprocess.PIPE, stderr=stderr, text=True) as each:
        try:
            yield Ui(each)
        finally:
            each.kill()


@contextmanager
def chromium():
    path = shutil.which("chromium")  # without one, Playwright uses its own
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{each}" for each in QUIET)]
        yield playwright.chromium.launch(executable_path=path, args=flags)

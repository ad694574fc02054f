"""Runs events through the whole core, as `pipe` does."""

import json

from streambayes.core.draining import dump
from streambayes.core.predictions import as_lines
from streambayes.core.standalone import Standalone
from streambayes.settings import resolve

TICKETS = [
    {"id": "b1", "text": "refund invoice", "label": "billing"},
    {"id": "b2", "text": "refund card", "label": "billing"},
    {"id": "t1", "text": "crash login", "label": "tech"},
]


class Fed:
    def __init__(self, events=(), batch_size=1000, start=None, **settings):
        self.classifier = Standalone(resolve(settings), start)
        self.predictions, self.reasons, self.lines = [], [], 0
        self.feed(events, batch_size)

    def feed(self, events, batch_size=1000):
        values = [each if isinstance(each, bytes | None) else json.dumps(each).encode() for each in events]
        for start in range(0, len(values), batch_size):
            batch = values[start : start + batch_size]
            for _, outcome in self.classifier.feed("test", range(self.lines, self.lines + len(batch)), batch):
                self.predictions += map(json.loads, as_lines(outcome.predictions).splitlines())
                self.reasons += outcome.refused.values()
            self.lines += len(batch)
        return self

    @property
    def last(self):
        return self.predictions[-1]

    @property
    def snapshot(self):
        return dump(self.classifier.model)

    @property
    def totals(self):
        return self.classifier.tally.totals

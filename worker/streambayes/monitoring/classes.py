"""Live quality by class. A worker's copy of the model has no confusion matrix, so this reads the one in Redis."""

import threading
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress

from streambayes.core.quality import quality_of
from streambayes.errors import StreambayesError
from streambayes.settings import Settings
from streambayes.store import Reader
from streambayes.worker.vitals import Vitals

MOST_CLASSES = 100
_SECONDS_UNTIL_TESTED, _SECONDS_BETWEEN = 0.25, 10
_SHARE_OF_CPU = 0.01  # 1,000 classes can have a million cells


class ClassWatch:
    def __init__(self, settings: Settings, vitals: Vitals) -> None:
        self._reader, self._vitals = Reader(settings.redis_url, settings.model), vitals
        self.stopping = threading.Event()
        self.sums: dict[str, Counter[str]] = {}  # `tested`, `predicted` and `correct`, for the commonest classes

    def follow(self) -> None:
        pause = _SECONDS_UNTIL_TESTED
        with closing(self._reader):
            while not self.stopping.wait(pause):
                if self._vitals.has_redis and (self.sums or self._vitals.totals.get("tested")):
                    started = time.thread_time()
                    with suppress(StreambayesError):  # the worker says what is wrong with Redis
                        self.sums = self._read()
                    pause = max(_SECONDS_BETWEEN, (time.thread_time() - started) / _SHARE_OF_CPU)

    def _read(self) -> dict[str, Counter[str]]:
        sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
        cursor = None
        while cursor != 0:
            cursor, cells = self._reader.page("confusion", cursor or 0)
            for each in quality_of({}, cells).classes:
                sums[each.name].update(tested=each.support, predicted=each.predicted, correct=each.correct)
        return dict(sorted(sums.items(), key=lambda item: (-item[1]["tested"], item[0]))[:MOST_CLASSES])

"""Compiles all of a worker's kernels into numba's cache, as an image build does: python -m streambayes.warm_up"""

import logging

from streambayes.core.absorbing import load
from streambayes.core.draining import dump
from streambayes.core.standalone import Standalone
from streambayes.settings import resolve

_EVENTS = 5000  # enough for tables to grow, and for counts to be halved and pruned


def warm_up() -> None:
    settings = resolve({"half_life": 1000, "max_counts": 1000, "evidence": 1})
    events = [b'{"text": "a w%d", "size": %d, "label": %d}' % (n, n, n % 2) for n in range(_EVENTS)]
    classifier = Standalone(settings)
    logging.disable()  # the pruning is on purpose
    try:
        list(classifier.feed("", range(_EVENTS + 1), [*events, '{"text": "a é"}'.encode()]))
    finally:
        logging.disable(logging.NOTSET)
    load(settings, dump(classifier.model))


if __name__ == "__main__":
    warm_up()

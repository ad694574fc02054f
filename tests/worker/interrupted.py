"""`python -m tests.worker.interrupted SIGNAL STEP run ...`: a real worker that signals itself in a batch."""

import os
import pkgutil
import signal
import sys
import time

from streambayes.cli import main
from streambayes.store import pieces
from streambayes.worker.outbox import Outbox

_PYTHON, _CONFLUENT = "kafka.python.producer:PythonProducer", "kafka.confluent.producer:ConfluentProducer"
STEPS = {
    "scored": ["worker.shift:Shift.take"],
    "offsets sent": [f"{_PYTHON}._send_offsets", f"{_CONFLUENT}._send_offsets"],
    "records sent": [f"{_PYTHON}.send", f"{_CONFLUENT}.send"],
    "published": ["kafka.stream:KafkaStream.publish"],
    "stage": ["store.writer:Writer._run"],
    "commit": ["store.writer:Writer._run"],
    "apply": ["store.writer:Writer._run"],
    "saved": ["store.writer:Writer.write"],
}


def interrupt_after(step, number):
    pieces._MOST_ENTRIES = 50  # so that a small change has several pieces
    state = {"has_batch": False, "has_signalled": False}

    def after(owner, method, then):
        original = getattr(owner, method)

        def wrapped(self, *arguments):
            result = original(self, *arguments)
            then(self, method, *arguments)
            return result

        setattr(owner, method, wrapped)

    def interrupt(self, method, *arguments):
        is_elsewhere = (method == "_run" and arguments[0] != step) or (method == "publish" and not arguments[0])
        if state["has_batch"] and not state["has_signalled"] and not is_elsewhere:
            state["has_signalled"] = True
            if method == "send":
                self.flush()
            os.kill(os.getpid(), number)
            time.sleep(0.2)  # the handler runs before the batch goes on

    after(Outbox, "add", lambda *_: state.update(has_batch=True))
    for target in STEPS[step]:
        owner, _, method = target.rpartition(".")
        after(pkgutil.resolve_name(f"streambayes.{owner}"), method, interrupt)


if __name__ == "__main__":
    interrupt_after(number=signal.Signals[sys.argv.pop(1)], step=sys.argv.pop(1))
    main()

"""Python's cycle collector, for commands that make millions of short-lived objects and next to no cycles."""

import gc


def collect_seldom() -> None:
    """Call it once start-up is over: what exists by then is never scanned again."""
    gc.freeze()
    gc.set_threshold(200_000, 20, 20)

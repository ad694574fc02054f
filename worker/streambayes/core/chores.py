"""A kernel needs no GIL, so Python code can use the time that it takes, on another core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from threading import Event
from typing import Any, TypeVar

T = TypeVar("T")
Chores = Sequence[Callable[[], object]]

_kernel_thread = ThreadPoolExecutor(1, "kernel")


def once(work: Callable[..., T], *arguments: Any) -> Callable[[], T]:
    """Work that is done when its result is first asked for, so a chore can do it early or late."""
    return cache(partial(work, *arguments))


def beside(chores: Chores, kernel: Callable[[], T]) -> T:
    """Runs the kernel, and meanwhile the chores, which must leave its arrays alone."""
    if not chores:
        return kernel()
    is_started = Event()

    def run() -> T:
        is_started.set()
        return kernel()

    outcome = _kernel_thread.submit(run)
    try:
        is_started.wait()  # or the chores would keep the GIL from it
        for chore in chores:
            chore()
    finally:
        wait([outcome])
    return outcome.result()

import threading

import pytest

from streambayes.core.chores import beside, once


def test_the_kernel_and_the_chores_run_at_the_same_time():
    both = threading.Barrier(2, timeout=30)
    assert beside([both.wait], lambda: both.wait() in (0, 1))


def test_a_failed_chore_raises_only_once_the_kernel_is_done():
    has_failed, done = threading.Event(), []

    def chore():
        has_failed.set()
        raise KeyError

    with pytest.raises(KeyError):
        beside([chore], lambda: done.append(has_failed.wait(30) and not threading.Event().wait(0.1)))
    assert done == [True]


def test_work_is_done_once_and_only_when_asked_for():
    done = []
    result = once(done.append, 1)
    assert done == []
    assert (result(), result(), done) == (None, None, [1])

"""A short chaos run. How soon work resumes is left to the full one, since a test machine may be busy."""

import pytest

from tests.chaos.run import Options, run

pytestmark = pytest.mark.timeout(900)

KINDS = "worker-killed", "coordinator-killed", "redis-rolled-back", "redis-failed-over", "redis-flushed"
SHORT = Options(events=12_000, faults=len(KINDS), kinds=KINDS, late_labels=True, resume_within=float("inf"))


def test_a_short_run_is_exact(tmp_path):
    assert run(SHORT, tmp_path) == []


def test_the_audit_fails_without_the_compare_and_set(tmp_path):
    options = SHORT._replace(faults=1, kinds=("redis-flushed",), late_labels=False, without="compare-and-set")
    assert any("wrong counts in classes" in problem for problem in run(options, tmp_path))

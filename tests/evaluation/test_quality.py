import subprocess
import sys

import pytest

from streambayes.core.history import entries
from streambayes.core.quality import ClassQuality, Confusion, Point, quality_of, timeline


def history(*totals):
    """Each is records, tested, correct and drifts, two seconds after the one before."""
    names = ("records", "tested", "correct", "drifts")
    steps = [entries(dict(zip(names, each, strict=True)), 2 * number) for number, each in enumerate(totals)]
    return {slot: text for step in steps for slot, text in step.items()}


def test_figures_come_from_the_sums():
    totals = {"tested": 10, "correct": 7, "majority_correct": 5, "loss_tested": 8, "loss_millionths": 4_000_000}
    quality = quality_of(totals, {"a=a": 5, "a=": 1, "b=b": 2, "b=a": 2})
    assert (quality.accuracy, quality.baseline, quality.log_loss, quality.abstained) == (0.7, 0.5, 0.5, 1)
    assert quality.classes == [ClassQuality("a", 6, 7, 5, 1, 5 / 7, 5 / 6), ClassQuality("b", 4, 2, 2, 0, 1, 0.5)]


def test_class_names_are_unescaped():
    assert quality_of({}, {"a%3Db=50%25": 1}).confusion == [Confusion("a=b", "50%", 1)]


def test_an_untested_model_has_no_figures():
    quality = quality_of({}, {})
    assert (quality.tested, quality.accuracy, quality.log_loss, quality.classes) == (0, None, None, [])


def test_a_point_covers_the_interval_since_the_one_before():
    line = timeline(history((0, 0, 0, 0), (1000, 400, 400, 0), (3000, 800, 600, 1)))
    assert line == [Point(2, 500, 400, 1, 0, False), Point(4, 1000, 400, 0.5, 0, True)]


def test_a_few_labels_are_pooled_with_just_enough_earlier_ones():
    line = timeline(history((0, 0, 0, 0), (300, 300, 0, 0), (499, 499, 199, 0), (500, 500, 199, 0)))
    assert (line[-1].labels, line[-1].accuracy) == (1, pytest.approx(199 / 200))


def test_a_stream_without_labels_shows_throughput_alone():
    assert timeline(history((0, 0, 0, 0), (10, 0, 0, 0))) == [Point(2, 5, 0, None, None, False)]


def test_totals_that_start_again_make_no_negative_point():
    line = timeline(history((0, 0, 0, 0), (90, 90, 90, 0), (10, 10, 0, 0), (20, 20, 5, 0)))
    assert [(point.time, point.accuracy) for point in line] == [(2, 1), (6, 0.5)]


def test_neither_quality_nor_the_package_loads_anything_heavy():
    program = "import sys, streambayes.core.quality; sys.exit(bool({'numpy', 'numba', 'river'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

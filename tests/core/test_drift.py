import random

import numpy as np
import pytest

from streambayes.core import tally
from streambayes.core.drift import DriftWatch
from streambayes.core.standalone import Standalone
from streambayes.core.tables import VERDICT
from streambayes.settings import resolve

SWAP = 200_000


def drifts(*stretches, batch_size=10_000):
    """Each stretch is a number of tests and their error rate."""
    rates = np.concatenate([np.full(count, rate) for count, rate in stretches])
    labels, watch, found = (np.random.default_rng(0).random(len(rates)) < rates).astype(int), DriftWatch(), []
    for start in range(0, len(labels), batch_size):
        batch = labels[start : start + batch_size]
        found += [start + index for index in watch.drifts(tally.Tests(batch, np.zeros(len(batch), VERDICT)))]
    return found


@pytest.mark.parametrize("rate", [0.01, 0.15, 0.5])
def test_a_steady_error_rate_raises_no_alarm(rate):
    assert drifts((300_000, rate)) == []


def test_a_falling_error_rate_is_no_drift():
    assert drifts((2000, 0.6), (2000, 0.3), (5000, 0.05)) == []


@pytest.mark.parametrize("batch_size", [7, 10_000])
def test_a_rise_in_steps_is_reported_once(batch_size):
    [found] = drifts((5000, 0.05), (1000, 0.3), (1000, 0.6), (1000, 0.95), batch_size=batch_size)
    assert 5000 < found < 5200


def test_a_second_episode_is_reported_too():
    first, second = drifts((5000, 0.05), (1000, 0.5), (5000, 0.05), (1000, 0.5))
    assert 5000 < first < 5200
    assert 11_000 < second < 11_200


@pytest.fixture(scope="module")
def swapping_stream():
    """Four classes, each with a word of its own among noise. Two of them swap."""
    chance, values = random.Random(0), []
    for number in range(SWAP + 20_000):
        label = chance.randrange(4)
        words = [label if chance.random() < 0.5 else chance.randrange(8) for _ in range(3)]
        values.append(b'{"text":"w%d w%d w%d","label":%d}' % (*words, label ^ (number >= SWAP and label < 2)))
    return values


def learned(values, **settings):
    outcomes = Standalone(resolve(settings)).feed("test", range(len(values)), values)
    return tally.Tests(*map(np.concatenate, zip(*(outcome.tests for _, outcome in outcomes), strict=True)))


def test_a_late_swap_of_two_classes_is_reported_once_within_a_thousand_labels(swapping_stream):
    [found] = DriftWatch().drifts(learned(swapping_stream))
    assert SWAP < found < SWAP + 1000


def test_half_life_brings_accuracy_back_after_a_swap(swapping_stream):
    wrong = learned(swapping_stream, half_life=5000).are_wrong
    before = wrong[SWAP - 20_000 : SWAP].mean()
    assert wrong[SWAP : SWAP + 200].mean() > before + 0.2
    assert wrong[-4000:].mean() < before + 0.02

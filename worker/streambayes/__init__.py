"""Streaming Naive Bayes for Kafka, with its counts readable in Redis."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streambayes.estimator import NaiveBayes

__all__ = ["NaiveBayes"]


def __getattr__(name: str) -> object:
    if name == "NaiveBayes":  # on first use, since it loads numba and River
        from streambayes.estimator import NaiveBayes

        return NaiveBayes
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

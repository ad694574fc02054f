"""Every metric. Those named `model_…` are of the whole model, so each of its workers exports the same figure."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.registry import Collector

from streambayes.core.quality import quality_of, share
from streambayes.core.tally import MICRO
from streambayes.monitoring.classes import ClassWatch
from streambayes.monitoring.probes import Probes
from streambayes.settings import Settings
from streambayes.worker.vitals import Vitals

_COUNTERS = {
    "records": "Records read and committed.",
    "labels": "Labeled events learned.",
    "predictions": "Predictions published, abstentions included.",
    "abstentions": "Predictions with no label.",
    "dead_letters": "Records that could not be used.",
    "skipped": "Tombstones, and records resent for another model.",
    "recoveries": "Times that the worker dropped its uncommitted work and loaded the model again.",
}
_LATENCY_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 3600)


def registry_of(settings: Settings, vitals: Vitals, probes: Probes, classes: ClassWatch) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Metrics(settings.model, vitals, probes, classes))
    ProcessCollector(registry=registry)
    meaning = "From the timestamp of a batch's oldest record to the batch's commit."
    latency = Histogram("streambayes_latency_seconds", meaning, ["model"], registry=registry, buckets=_LATENCY_BUCKETS)
    vitals.on_latency = latency.labels(settings.model).observe
    return registry


class _Metrics(Collector):
    def __init__(self, model: str, vitals: Vitals, probes: Probes, classes: ClassWatch) -> None:
        self._model, self._vitals, self._probes, self._classes = model, vitals, probes, classes

    def collect(self) -> Iterator[Metric]:
        yield from self._of_the_worker()
        if self._vitals.size:  # until the model is loaded, a zero would read as a loss
            yield from self._of_the_model()
            yield from self._of_the_classes()

    def _of_the_worker(self) -> Iterator[Metric]:
        vitals = self._vitals
        for name, meaning in _COUNTERS.items():
            counter = Metric(f"streambayes_{name}", meaning, "counter")
            counter.add_sample(f"{counter.name}_total", {"model": self._model}, vitals.counts[name])
            yield counter
        yield self._gauge("ready", "1 while the worker is at work.", not self._probes.why_not_ready())
        if vitals.size:  # before that, it may be Kafka that is missing
            yield self._gauge("redis_up", "1 while Redis takes this worker's writes.", vitals.has_redis)
        lags = vitals.lags if vitals.is_working else {}  # its partitions may have moved on
        for index, verb in enumerate(("learn", "publish")):
            gauge = self._gauge(f"{verb}_lag", f"Offsets yet to {verb}, in this worker's partitions.")
            for (topic, number), lag in lags.items():
                self._add(gauge, lag[index], topic=topic, partition=str(number))
            yield gauge

    def _of_the_model(self) -> Iterator[Metric]:
        """The sums are gauges because they fall when Redis loses data, which `rate` would take for a burst."""
        size, totals = self._vitals.size, self._vitals.totals
        quality = quality_of(totals, {})
        for name, meaning, value in (
            ("counts", "Counts above zero.", size["counts"]),
            ("max_counts", "The setting past which the rarest counts go.", size["max_counts"]),
            ("fields", "Fields with counts.", size["fields"]),
            ("classes", "Classes with events.", size["classes"]),
            ("labels", "Labels learned so far.", totals.get("labels", 0)),
            ("tested", "Labels compared with a verdict given before they were known.", quality.tested),
            ("correct", "Tests that the model got right.", totals.get("correct", 0)),
            ("baseline_correct", "Tests whose label was the commonest so far.", totals.get("majority_correct", 0)),
            ("loss_tested", "Tests that have a log loss.", totals.get("loss_tested", 0)),
            ("loss", "The sum of their log losses.", totals.get("loss_millionths", 0) / MICRO),
            ("accuracy", "Accuracy over all tests.", quality.accuracy),
            ("baseline_accuracy", "Accuracy of always naming the commonest class so far.", quality.baseline),
            ("log_loss", "Mean log loss over all tests.", quality.log_loss),
            ("drifts", "Times that a worker saw the error rate rise.", quality.drifts),
            ("waiting_labels", "Labels waiting for their event.", quality.waiting_labels),
            ("unmatched_labels", "Labels that expired without their event.", quality.unmatched_labels),
        ):
            yield self._gauge(f"model_{name}", meaning, value)

    def _of_the_classes(self) -> Iterator[Metric]:
        by_class = self._classes.sums
        for name, meaning, part, whole in (
            ("tested", "Tests with this label.", "tested", None),
            ("predicted", "Tests with this verdict.", "predicted", None),
            ("correct", "Tests with this label and this verdict.", "correct", None),
            ("precision", "Precision over all tests.", "correct", "predicted"),
            ("recall", "Recall over all tests.", "correct", "tested"),
        ):
            gauge = self._gauge(f"model_class_{name}", meaning)
            for label, sums in by_class.items():
                self._add(gauge, share(sums[part], sums[whole]) if whole else sums[part], **{"class": label})
            yield gauge

    def _gauge(self, name: str, meaning: str, value: float | None = None) -> Metric:
        gauge = Metric(f"streambayes_{name}", meaning, "gauge")
        self._add(gauge, value)
        return gauge

    def _add(self, gauge: Metric, value: float | None, **labels: str) -> None:
        if value is not None:
            gauge.add_sample(gauge.name, {"model": self._model, **labels}, float(value))

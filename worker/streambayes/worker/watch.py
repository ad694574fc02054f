"""Looks out for signs that the predictions are getting worse."""

import logging

from streambayes.core.classifier import Classifier, Outcome
from streambayes.core.drift import DriftWatch

log = logging.getLogger(__name__)


class Watch:
    def __init__(self) -> None:
        self._drift = DriftWatch()

    def see(self, outcome: Outcome, classifier: Classifier) -> None:
        if self._drift.drifts(outcome.tests):
            classifier.tally.totals["drifts"] += 1
            remedy = "" if classifier.settings.half_life else "; if the world has changed, set half_life"
            log.warning("drift: the error rate has risen, at %d labels%s", classifier.model.state["labels"], remedy)

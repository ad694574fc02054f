"""Looks out for signs that the predictions are getting worse, or are worse than live quality says."""

import logging
from bisect import bisect_left

from streambayes.core.classifier import Classifier, Outcome
from streambayes.core.drift import DriftWatch
from streambayes.core.leaks import LEAST_UNLABELED, STRONG, columns_of, gone_fields, strength
from streambayes.core.sample import Sample

log = logging.getLogger(__name__)
_MANY_UNTRAINED = 5
_MOST_PICKS_BETWEEN_REVIEWS = 2000
_MOST_FIELDS_A_REVIEW = 20  # each takes a few milliseconds


class Watch:
    def __init__(self) -> None:
        self._drift = DriftWatch()
        self._sample = Sample()
        self._review_at = (LEAST_UNLABELED, LEAST_UNLABELED)  # labeled and unlabeled picks
        self._untrained = 0  # predictions made before any label
        self._reported: set[str] = set()
        self._weak: dict[str, int] = {}  # the labeled picks at which each was found so

    def see(self, outcome: Outcome, classifier: Classifier) -> None:
        if self._drift.drifts(outcome.tests):
            classifier.tally.totals["drifts"] += 1
            remedy = "" if classifier.settings.half_life else "; if the world has changed, set half_life"
            log.warning("drift: the error rate has risen, at %d labels%s", classifier.model.state["labels"], remedy)

        if outcome.events.only_labels:
            return
        asked = outcome.counts["predictions"]
        if not classifier.model.state["labels"] and not classifier.memory:
            if self._untrained < _MANY_UNTRAINED <= self._untrained + asked:
                field = classifier.settings.label_field
                log.warning("no event so far has a label in %r, so the model abstains; is label_field right?", field)
            self._untrained += asked
        self._sample.add(outcome.events, bisect_left(outcome.events.places, outcome.taken) - asked, asked)
        labeled, unlabeled = self._sample.picked
        if labeled >= self._review_at[0] or unlabeled >= self._review_at[1]:
            self._review_at = _next_review(labeled), _next_review(unlabeled)
            self._review_fields(labeled)

    def _review_fields(self, picks: int) -> None:
        self._weak = {field: then for field, then in self._weak.items() if picks < 2 * then}
        settled = self._reported | self._weak.keys()
        suspects = [gone for gone in gone_fields(self._sample) if gone.field not in settled]
        columns = columns_of(self._sample.labeled()) if suspects else {}
        for gone in suspects[:_MOST_FIELDS_A_REVIEW]:
            if strength(columns[gone.field]) >= STRONG:
                self._reported.add(gone.field)
                log.warning("%s", gone.warning())
            else:
                self._weak[gone.field] = picks


def _next_review(picks: int) -> int:
    return max(picks + min(picks, _MOST_PICKS_BETWEEN_REVIEWS), LEAST_UNLABELED)

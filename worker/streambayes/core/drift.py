"""Notices when the model starts to be wrong more often."""

from streambayes.core.tally import Tests


class DriftWatch:
    def __init__(self) -> None:
        from river.drift import ADWIN  # it takes a second to import

        self._adwin = ADWIN()

    def drifts(self, tests: Tests) -> list[int]:
        """The indices of the tests at which the error rate was seen to rise. A fall is only the model learning."""
        adwin, found = self._adwin, []
        for index, is_wrong in enumerate(tests.are_wrong.tolist()):
            before = adwin.estimation
            adwin.update(is_wrong)
            if adwin.drift_detected and adwin.estimation > before:
                found.append(index)
        return found

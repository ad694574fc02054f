"""The state of a model and its servers, and what is wrong with it. Nothing here writes, or reads the counts."""

from streambayes.diagnosis.findings import report_on
from streambayes.diagnosis.readings import take_readings
from streambayes.diagnosis.report import Report
from streambayes.settings import Layer

__all__ = ["Report", "diagnose"]


def diagnose(given: Layer) -> Report:
    """A server that is down or refuses is a finding, and the other is still reported on."""
    return report_on(take_readings(given))

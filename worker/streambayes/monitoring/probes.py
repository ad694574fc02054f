"""Whether a worker should be restarted, and whether it is at work."""

import time

from numba.core import event

from streambayes.kafka.properties import DEFAULTS, client_properties, deadline
from streambayes.settings import Settings
from streambayes.worker.vitals import Vitals

# The longest honest turn of the loop waits out a repair, loads the model, and makes a few slow calls to Kafka.
_SECONDS_FOR_REDIS = 60
_CALLS_TO_KAFKA = 6


class Probes:
    """Each answer is empty if all is well."""

    def __init__(self, settings: Settings, vitals: Vitals) -> None:
        self._vitals, self._compiler = vitals, _Compiler()
        self._patience = _SECONDS_FOR_REDIS + _CALLS_TO_KAFKA * deadline(client_properties(settings, DEFAULTS))
        event.register("numba:compile", self._compiler)

    def why_not_live(self) -> str:
        """The loop also comes round while it waits for a server, which a restart would not bring back."""
        seconds = time.monotonic() - max(self._vitals.stepped_at, self._compiler.ended_at)
        is_stuck = seconds > self._patience and not self._compiler.depth
        return f"the loop has not come round for {seconds:.0f} s" if is_stuck else ""

    def why_not_ready(self) -> str:
        if not self._vitals.is_working:
            return self._vitals.waiting_for or "starting: joining the group and loading the model"
        return self.why_not_live()

    def close(self) -> None:
        event.unregister("numba:compile", self._compiler)


class _Compiler(event.Listener):  # type: ignore[misc]
    """At a first start numba compiles inside the loop, for as long as a small share of a CPU makes it."""

    depth = 0
    ended_at = 0.0

    def on_start(self, _: object) -> None:
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.ended_at = time.monotonic()
        self.depth -= 1

"""A worker's metrics and probes, over HTTP."""

from streambayes.monitoring.server import serve

__all__ = ["serve"]

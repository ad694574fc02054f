"""`/metrics`, `/live` and `/ready`."""

import errno
import logging
import socket
import sys
import threading
from http import HTTPStatus
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client import MetricsHandler

from streambayes.errors import SettingsError, StreambayesError
from streambayes.monitoring.classes import ClassWatch
from streambayes.monitoring.metrics import registry_of
from streambayes.monitoring.probes import Probes
from streambayes.settings import Settings
from streambayes.worker.vitals import Vitals

log = logging.getLogger(__name__)


def serve(settings: Settings, vitals: Vitals) -> "Server":
    """Answers from threads of its own until the process ends. No answer waits for Kafka, Redis or the worker."""
    host, port = _host_and_port(settings.metrics_address)
    try:
        server = Server(host, port, settings, vitals)
    except OSError as error:
        cause = "another process has that port" if error.errno == errno.EADDRINUSE else error.strerror
        raise StreambayesError(f"cannot serve metrics on {host}:{port}: {cause}; change metrics_address") from None
    for work in server.serve_forever, server.classes.follow:
        threading.Thread(target=work, name="monitoring", daemon=True).start()
    log.info("serving /metrics, /live and /ready on %s port %d", *server.server_address[:2])
    return server


def _host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (port.isascii() and port.isdecimal() and int(port) < 65536):
        raise SettingsError("metrics_address must be a port or host:port, such as 9100 or 0.0.0.0:9100")
    return host.strip("[]") or "127.0.0.1", int(port)


class Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, host: str, port: int, settings: Settings, vitals: Vitals) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.classes, self.probes = ClassWatch(settings, vitals), Probes(settings, vitals)
        self.registry = registry_of(settings, vitals, self.probes, self.classes)
        super().__init__((host, port), _Handler)

    def server_close(self) -> None:
        self.classes.stopping.set()
        self.probes.close()
        super().server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a scraper may hang up at any time
            log.exception("could not answer a request for metrics")


class _Handler(MetricsHandler):
    server: Server
    timeout = 10

    def do_GET(self) -> None:
        self.registry, probes = self.server.registry, self.server.probes
        match self.path.partition("?")[0]:
            case "/metrics":
                super().do_GET()
            case "/live":
                self._judge(probes.why_not_live())
            case "/ready":
                self._judge(probes.why_not_ready())
            case _:
                self._answer(HTTPStatus.NOT_FOUND, "there are /metrics, /live and /ready")

    def _judge(self, fault: str) -> None:
        self._answer(HTTPStatus.SERVICE_UNAVAILABLE if fault else HTTPStatus.OK, fault or "ok")

    def _answer(self, status: HTTPStatus, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(f"{text}\n".encode(errors="replace"))

"""Listens, and runs the page until a signal stops it."""

import signal
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from streambayes.errors import RedisUnavailable, SettingsError, StreambayesError
from streambayes.settings import Settings
from streambayes.store import Reader
from streambayes.ui.app import build_app
from streambayes.ui.follower import Follower

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{kind} 'none'" for kind in ("base-uri", "form-action", "frame-ancestors", "trusted-types")),
    "require-trusted-types-for 'script'",  # the browser refuses to turn any string into markup
)
_HEADERS = [
    ("Content-Security-Policy", "; ".join(_POLICY)),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
]


def serve(settings: Settings, host: str, port: int, names: Sequence[str], announce: Callable[[str], None]) -> None:
    """`announce` gets the page's URL once it can be opened."""
    reader = Reader(settings.redis_url, settings.model)
    with suppress(RedisUnavailable), reader.errors():
        reader.client.close()  # a malformed URL is refused now, while an outage is for the page to show
    follower = Follower(reader)
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        shown_host = "127.0.0.1" if host == "0.0.0.0" else "[::1]" if host == "::" else _in_url(host)
        app = build_app(follower, allowed_hosts(address, shown_host, names))
        config = uvicorn.Config(
            app,
            headers=_HEADERS,
            server_header=False,
            access_log=False,  # a search is in its URL
            log_config=None,
            lifespan="off",
            ws="none",
            limit_concurrency=200,
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, server.handle_exit)
        threading.Thread(target=follower.run, name="follower", daemon=True).start()
        announce(f"http://{shown_host}:{port}/")
        server.run([listener])


def allowed_hosts(address: str, host: str, names: Sequence[str]) -> list[str]:
    """A web site that points its own name at loopback could otherwise read the model through a visitor's browser."""
    if any(set(name) & set("*:/") for name in names):
        raise SettingsError("--allow-host takes a plain host name, such as bayes.example.com")
    return [*_LOOPBACK_NAMES, host, *names] if names or ip_address(address).is_loopback else ["*"]


def _listen(host: str, port: int) -> socket.socket:
    if not host:  # as from an unset variable; to a socket it would mean every address
        raise SettingsError("--host is empty; give an address, such as 127.0.0.1")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise StreambayesError(
            f"cannot listen on {_in_url(host)}:{port}: {cause}; try another --port or --host"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply's body waits for its head's ACK
    return listener


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host

"""Free loopback ports."""

import random
import socket

from streambayes.errors import StreambayesError

HOST = "127.0.0.1"

# These lie below the range of outgoing connections, one of which could take a port before its server binds it
# or while that server is down. The order ignores any seed, so that processes don't all pick the same ports.
_untried = iter(random.Random().sample(range(20_000, 32_000), 12_000))


def free_port() -> int:
    """A port that nothing is bound to, and that this process has not been given before."""
    for port in _untried:
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
            return port
    raise StreambayesError(f"found no free port on {HOST}: check that the loopback interface is up")

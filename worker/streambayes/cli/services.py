"""`streambayes services`: a local Kafka and Redis to try things on."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from streambayes.cli.logs import set_up_logging
from streambayes.cli.terminal import note


@click.command()
def services() -> None:
    """Start a local Kafka and Redis, until Ctrl-C.

    They listen on free loopback ports, and their data goes when they stop. They need no Docker and no root: what is
    missing is downloaded once, into a cache folder. Export the two lines printed, and the other commands use them.

    \b
    Example:
      streambayes services > services.env
      export $(cat services.env)    # in another terminal
    """
    from streambayes.local import LocalKafka, LocalRedis

    set_up_logging("text")
    with suppress(KeyboardInterrupt), interrupted_by_stop_signals(), LocalRedis() as redis, LocalKafka() as kafka:
        click.echo(f"STREAMBAYES_BOOTSTRAP_SERVERS={kafka.bootstrap_servers}\nSTREAMBAYES_REDIS_URL={redis.url}")
        note("Kafka and Redis are ready. Ctrl-C stops them and deletes their data.")
        while True:
            for server in (redis, *kafka.brokers):
                if not server.running:
                    raise server.failure("stopped")
            time.sleep(0.5)


@contextmanager
def interrupted_by_stop_signals() -> Iterator[None]:
    """The first signal to stop raises KeyboardInterrupt. Later ones are ignored, so that cleaning up finishes."""
    stop_signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup asks to outlive the terminal
        stop_signals.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in stop_signals:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    handlers = {number: signal.signal(number, interrupt) for number in stop_signals}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)

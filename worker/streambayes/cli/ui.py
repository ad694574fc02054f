"""`streambayes ui`."""

from typing import Any

import click

from streambayes.cli.options import with_settings


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on. The page has no login.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes any free port.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="Answer only to loopback and this name. Repeats.")
@with_settings("redis")
def ui(host: str, port: int, allow_host: tuple[str, ...], given: dict[str, Any]) -> None:
    """Serve a live, read-only page about the model, and print its URL.

    It shows throughput, accuracy, confusion and counts, and explains any event that you type. It needs only Redis.

    \b
    Example:
      streambayes ui --model tickets --port 8080
    """
    from streambayes.cli.logs import set_up_logging
    from streambayes.settings import resolve
    from streambayes.ui.server import serve

    settings = resolve(given)
    set_up_logging(settings.log_format)
    serve(settings, host, port, allow_host, announce=click.echo)

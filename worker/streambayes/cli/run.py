"""`streambayes run`."""

import signal
import threading
from contextlib import closing
from typing import Any

import click

from streambayes.cli.options import with_settings


@click.command()
@click.option("--until-idle", is_flag=True, help="Exit once all that the input held at the start is done.")
@with_settings
def run(until_idle: bool, given: dict[str, Any]) -> None:
    """Run a worker: learn labeled events, and publish predictions for the others.

    The first SIGTERM or Ctrl-C finishes the batch, and a second quits at once. Neither loses anything.

    \b
    Example:
      streambayes run --input-topic tickets --label-field queue
    """
    import logging

    from streambayes.cli.logs import set_up_logging
    from streambayes.cli.terminal import counted
    from streambayes.garbage import collect_seldom
    from streambayes.kafka import open_cluster, open_stream
    from streambayes.settings import resolve
    from streambayes.store import Writer
    from streambayes.warm_up import warm_up
    from streambayes.worker.loop import Worker
    from streambayes.worker.vitals import Vitals

    settings, vitals = resolve(given), Vitals()
    set_up_logging(settings.log_format)
    if settings.metrics_address:
        from streambayes.monitoring import serve

        serve(settings, vitals)
    store = Writer(settings.redis_url, settings.model)
    with closing(Worker(given, open_cluster(settings), open_stream(settings), store, vitals)) as worker:

        def stop() -> None:
            worker.stopping.set()
            logging.getLogger("streambayes").info("stopping after this batch; a second signal quits at once")

        def on_signal(*_: object) -> None:
            threading.Thread(target=stop).start()  # the interrupted code may hold the locks that `stop` takes
            for number in signal.SIGINT, signal.SIGTERM:
                signal.signal(number, signal.SIG_DFL)

        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, on_signal)
        warm_up()  # before joining: the whole group would wait for a first compilation
        collect_seldom()
        worker.run(until_idle)
    done = (
        counted(vitals.counts[f"{name.replace(' ', '_')}s"], name) for name in ("label", "prediction", "dead letter")
    )
    logging.getLogger("streambayes").info("stopped after %s", ", ".join(done))

"""`streambayes resend`: dead letters back to the topics that they came from."""

from typing import Any

import click

from streambayes.cli.options import with_settings
from streambayes.cli.terminal import counted, note
from streambayes.settings import resolve


@click.command(short_help="Publish dead letters again, once their cause is mended.")
@click.option("--old", is_flag=True, help="Go on though letters over a week old may have been resent before.")
@with_settings("model", "bootstrap_servers", "output_topic", "dead_letter_topic", "delivery", "kafka_client", "kafka")
def resend(old: bool, given: dict[str, Any]) -> None:
    """Publish this model's dead letters again, each to the topic that it came from, with its key and headers.

    Each letter is sent once, however often this runs. If the worker refuses it again, that makes a new letter, which
    waits for the next run. A letter that was cut cannot be sent: it is named on stderr, and the exit status is 1.

    \b
    Example:
      streambayes tail --dead-letters --from-beginning --until-idle   # see the causes, and mend them
      streambayes resend
    """
    from streambayes.cli.topics.resending import Resender

    resender = Resender(resolve(given), takes_old=old)
    try:
        resender.run()
    finally:
        skipped = f" Skipped {resender.skipped:,}." if resender.skipped else ""
        others = f" Left {resender.of_others:,} of other models: see --model." if resender.of_others else ""
        if resender.has_begun:
            note(f"Resent {counted(resender.sent, 'dead letter')}.{skipped}{others}")
    if resender.skipped:
        raise click.exceptions.Exit(1)

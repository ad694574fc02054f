"""`streambayes tail`: predictions or dead letters as JSON Lines."""

import json
import sys
from typing import TYPE_CHECKING, Any

import click
import msgspec

from streambayes.cli.options import with_settings
from streambayes.cli.terminal import note, printable_json
from streambayes.settings import resolve

if TYPE_CHECKING:
    from streambayes.kafka.protocol import Records


@click.command(short_help="Print predictions or dead letters.")
@click.option("--dead-letters", is_flag=True, help="Print the records that could not be used, and why.")
@click.option("--from-beginning", is_flag=True, help="Start with the oldest record, not the next new one.")
@click.option("--until-idle", is_flag=True, help="Stop at the end, instead of waiting for more.")
@with_settings("bootstrap_servers", "output_topic", "dead_letter_topic", "kafka_client", "kafka")
def tail(dead_letters: bool, from_beginning: bool, until_idle: bool, given: dict[str, Any]) -> None:
    """Print committed predictions as JSON Lines. It joins no consumer group and commits nothing.

    \b
    Examples:
      streambayes tail | jq .label
      streambayes tail --dead-letters --from-beginning --until-idle
    """
    from contextlib import closing

    from streambayes.cli.topics.following import follow

    settings = resolve(given)
    topic = settings.dead_letter_topic if dead_letters else settings.output_topic
    is_empty = True
    with closing(follow(settings, topic, from_beginning, until_idle)) as batches:
        for records in batches:
            if lines := _letters(records) if dead_letters else list(filter(None, records.values)):
                _print(lines)
                is_empty = False
    if is_empty and not from_beginning:
        note(f"Nothing new came to {topic}. Add --from-beginning to see what it holds.")


def _letters(records: "Records") -> list[bytes]:
    from streambayes.kafka.letters import as_text, letters_in

    lines = []
    for letter in letters_in(records):
        shown: dict[str, Any] = {"source": letter.source, "reason": letter.reason, "model": letter.model}
        shown |= {"key": as_text(letter.key), "value": as_text(letter.value)}
        if letter.cut:
            shown["cut"] = int(letter.cut) if letter.cut.isdecimal() and len(letter.cut) < 20 else letter.cut
        lines.append(msgspec.json.encode(shown))
    return lines


def _print(lines: list[bytes]) -> None:
    text = b"\n".join(lines)
    if sys.stdout.isatty() or text.count(b"\n") >= len(lines):
        text = b"\n".join(map(_safe_line, lines))
    sys.stdout.buffer.write(text + b"\n")
    sys.stdout.buffer.flush()


def _safe_line(value: bytes) -> bytes:
    """Anyone may have written to the topic."""
    try:
        text = msgspec.json.format(value, indent=0).decode()
    except (ValueError, RecursionError):
        text = json.dumps(value.decode(errors="backslashreplace"))
    return printable_json(text).encode()

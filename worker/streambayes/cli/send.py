"""`streambayes send`: a file's events to Kafka."""

from typing import Any

import click

from streambayes.cli.options import with_settings
from streambayes.cli.terminal import counted, file_progress, note
from streambayes.errors import SettingsError
from streambayes.settings import resolve

_BATCH = 10_000
_BATCHES_A_SECOND = 50


@click.command(short_help="Publish a file's events to the input topic.")
@click.argument("file")
@click.option("--labels", is_flag=True, help="Send to the label topic.")
@click.option("--rate", type=click.FloatRange(min=0.001), metavar="N", help="Send N events a second.")
@with_settings("bootstrap_servers", "input_topic", "label_topic", "id_field", "id_from", "kafka_client", "kafka")
def send(file: str, labels: bool, rate: float | None, given: dict[str, Any]) -> None:
    """Publish the events of FILE to the first input topic, which is created if it is missing.

    FILE is JSON Lines, a JSON array, CSV or TSV, also gzipped; - is JSON Lines on stdin. A line that cannot be sent
    is named on stderr, the rest go on, and the exit status is 1.

    \b
    Example:
      streambayes send tickets.csv --input-topic tickets --rate 100
    """
    from contextlib import closing
    from itertools import chain

    from streambayes.cli.topics.sending import Pace, for_label_topic, records_of
    from streambayes.files import read_file
    from streambayes.kafka import open_cluster, open_sender

    settings = resolve(given)
    if labels and not settings.label_topic:
        raise SettingsError("--labels needs a label topic: name it with --label-topic")
    topic = settings.label_topic if labels else settings.input_topic[0]
    fields = for_label_topic(settings) if labels else settings
    batch_size = 1 + int(min(_BATCH, rate / _BATCHES_A_SECOND)) if rate else _BATCH
    sent = refused = 0

    with file_progress(file) as progress, closing(open_sender(settings)) as sender:
        batches = read_file(file, fields, batch_size, progress)
        if file != "-" and (first := next(batches, None)):  # a file that cannot be read leaves no topic behind
            batches = chain([first], batches)
        with closing(open_cluster(settings)) as cluster:
            cluster.create_topic(topic, 1)
            largest = cluster.largest_record(topic)
        pace = Pace(rate)
        try:
            for lines in batches:
                outgoing, refusals = records_of(lines, topic, fields, largest)
                for number, cause in refusals:
                    note(f"line {number}: {cause}")
                pace.wait_for(len(outgoing.values))
                sender.send(outgoing)
                sent, refused = sent + len(outgoing.values), refused + len(refusals)
                if file == "-" and len(lines.values) < batch_size:  # the next line may be long in coming
                    sender.flush()
        finally:  # also after Ctrl-C or a damaged file, so that the count is true
            sender.flush()
            refusal = f" Refused {counted(refused, 'line')}." if refused else ""
            note(f"Sent {counted(sent, 'event')} to {topic}.{refusal}")
    if refused:
        raise click.exceptions.Exit(1)

"""`streambayes reset`."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from streambayes.cli.consent import ask, size_of, yes_option
from streambayes.cli.options import with_settings
from streambayes.cli.terminal import note
from streambayes.core.snapshot import Snapshot
from streambayes.errors import StreambayesError
from streambayes.settings import resolve

if TYPE_CHECKING:
    from streambayes.kafka.protocol import Cluster
    from streambayes.worker.resetting import Mode, Place

_OUTCOMES = {
    "again": "emptied the model, to learn again from what Kafka holds",
    "from-now": "emptied the model, to learn from now on",
    "keep-counts": "kept the counts, and accepted any gap",
}


@click.command()
@click.option("--from-now", is_flag=True, help="Start empty, and learn only what comes from now on.")
@click.option("--keep-counts", is_flag=True, help="Keep the counts, and accept that some events are missing from them.")
@yes_option
@with_settings("redis", "bootstrap_servers", "input_topic", "label_topic", "kafka_client", "kafka")
def reset(from_now: bool, keep_counts: bool, yes: bool, given: dict[str, Any]) -> None:
    """Empty a model and learn again from what Kafka holds, or accept a gap.

    The settings stay. No prediction is published twice, and none is skipped.

    \b
    Example:
      streambayes reset
      streambayes reset --keep-counts   # after a worker has stopped at a gap
    """
    if from_now and keep_counts:
        raise click.UsageError("give --from-now or --keep-counts, not both")
    from streambayes.kafka import open_cluster
    from streambayes.store import Writer, load_model, no_such_model, repair
    from streambayes.worker import resetting

    settings = resolve(given)
    mode: Mode = "from-now" if from_now else "keep-counts" if keep_counts else "again"
    with closing(Writer(settings.redis_url, settings.model)) as writer, closing(open_cluster(settings)) as cluster:
        model = load_model(writer, may_be_missing=True)
        topics = resetting.topics_in(model)
        topics |= {*settings.topics} if "input_topic" in given or not topics else {settings.label_topic} - {""}

        def survey(model: Snapshot) -> "list[Place]":
            if places := resetting.survey(cluster, settings.group, topics | resetting.topics_in(model), model):
                return places
            raise StreambayesError(
                f"Kafka at {settings.bootstrap_servers} has no topic {', '.join(sorted(topics))}; "
                "check --bootstrap-servers and --input-topic"
            )

        places = survey(model)
        if not model and not any(place.committed for place in places):
            raise StreambayesError(
                f"{no_such_model(writer)}. If Redis lost it, name the topics that it read with --input-topic"
            )
        lines = [f"Kafka has no topic {name}." for name in sorted(topics - {each.partition.topic for each in places})]
        if keep_counts:
            ask(lines + [f"{place.partition}: {place.gap()}." for place in places if place.gap()], yes=True)
        else:
            lines.append(f"Model {settings.model!r} will lose its {size_of(model)}, and all else but its settings.")
            ask(lines + ([] if from_now else [*_beyond_recall(model, places, cluster)]), yes or not model)
        repair(
            writer,
            f"reset: {_OUTCOMES[mode]}",
            lambda now: resetting.reset(now, survey(now), mode),
            accepts_gaps=True,
            loaded=model,
        )
    names = ", ".join(sorted({place.partition.topic for place in places}))
    note(f"Reset model {settings.model!r} on {names}: {_OUTCOMES[mode]}.")


def _beyond_recall(model: Snapshot, places: "list[Place]", cluster: "Cluster") -> Iterator[str]:
    """How learning again will differ from what the model has."""
    for place in places:
        if place.is_recreated:
            yield f"{place.partition}: the topic was created again, so what it first held cannot be learned again."
        elif place.origin < place.extent.start:
            yield f"{place.partition}: offsets {place.origin} to {place.extent.start - 1} cannot be learned again."
    for topic in filter(cluster.is_compacted, sorted({place.partition.topic for place in places})):
        yield f"{topic} is compacted, so it may no longer hold every label."
    if any(not description.startswith("reset") for description in model.repairs.values()):
        yield "Earlier repairs will be undone: what was forgotten or merged is learned as Kafka has it."

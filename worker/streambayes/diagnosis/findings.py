"""What the readings mean."""

from collections import Counter
from collections.abc import Iterable, Iterator

from streambayes.core.stored_settings import stored_in
from streambayes.diagnosis.readings import WATCH_SECONDS, Readings
from streambayes.diagnosis.report import Connection, Finding, Model, Progress, RedisConnection, Report
from streambayes.errors import Gap, StreambayesError
from streambayes.kafka.protocol import Partition
from streambayes.store.connection import address_of
from streambayes.worker.positions import Mark, locate, presumed

_HARMLESS = ("labels_waiting", "dead_letters", "redis_nearly_full", "topic_unchecked")
_NEARLY_FULL = 0.8
_FULL = 0.98  # a write is refused before the last byte is taken
_ENOUGH_LABELS = 100


def report_on(seen: Readings) -> Report:
    settings, info, sums = seen.settings, seen.info, Counter(seen.model.totals)
    findings = [Finding(f"no_{server}", message) for server, message in seen.failures.items()]
    findings += [*_in_redis(seen), *_in_model(seen), *_in_topics(seen), *_in_positions(seen)]
    problems = [each for each in findings if each.kind not in _HARMLESS]
    memory = info.get("used_memory"), info.get("maxmemory") or None, info.get("maxmemory_policy")
    totals = Model(len(seen.model.classes), *(sums[name] for name in Model.__struct_fields__[1:]))
    stored = (name.rpartition(":") for name in seen.model.offsets)
    partitions = {*seen.extents, *(Partition(topic, int(number)) for topic, _, number in stored)}
    return Report(
        ok=not problems,
        model=settings.model,
        group=settings.group,
        kafka=Connection(settings.bootstrap_servers, "kafka" not in seen.failures),
        redis=RedisConnection(address_of(settings.redis_url), "redis" not in seen.failures, *memory),
        totals=totals if seen.model else None,
        partitions=[_progress(each, seen) for each in sorted(partitions) if each.topic in seen.topics],
        problems=problems,
        notes=[each for each in findings if each.kind in _HARMLESS],
    )


def _progress(partition: Partition, seen: Readings) -> Progress:
    learned, published = seen.learned(partition), seen.published(partition)
    if not (extent := seen.extents.get(partition)):
        return Progress(*partition, None, None, learned, published, None, None)
    learned_to = extent.start if learned is None else learned
    mark = Mark.parse(seen.model.partitions.get(str(partition), ""))
    published_to = (presumed(mark, learned_to) if mark else learned_to) if published is None else published
    learn_lag = None if "redis" in seen.failures else max(extent.end - learned_to, 0)
    return Progress(*partition, *extent[:2], learned, published, learn_lag, max(extent.end - published_to, 0))


def _in_redis(seen: Readings) -> Iterator[Finding]:
    info = seen.info
    if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
        yield Finding("redis_evicts", f"Redis has maxmemory-policy {policy}, which can drop counts; set noeviction")
    if limit := info.get("maxmemory"):
        taken = (info["used_memory"] - info.get("mem_not_counted_for_evict", 0)) / limit
        remedy = "raise its maxmemory, or make room with `streambayes forget`"
        if taken >= _FULL:
            yield Finding("redis_full", f"Redis is full, so workers cannot save what they learn; {remedy}")
        elif taken >= _NEARLY_FULL:
            yield Finding("redis_nearly_full", f"Redis is {taken:.0%} full; {remedy}")
    if info.get("role") == "slave":
        yield Finding("redis_replica", "this Redis is a replica, which takes no writes; give redis_url the primary")
    if "err" in (info.get("rdb_last_bgsave_status"), info.get("aof_last_write_status")):
        yield Finding("redis_disk", "Redis cannot write to its disk, and may refuse writes; see its log")


def _in_model(seen: Readings) -> Iterator[Finding]:
    if seen.absence:
        yield Finding("no_model", seen.absence)
    try:
        stored_in(seen.model.meta)
    except StreambayesError as error:
        yield Finding("unreadable_model", str(error))
    if seen.is_leased:
        yield Finding("repair", "a repair or an export holds the model, and workers' writes wait; let it finish")

    sums = Counter(seen.model.totals)
    if alone := sums["waiting_labels"] + sums["unmatched_labels"]:
        said = f"labels without their event: {sums['waiting_labels']:,} waiting, {sums['unmatched_labels']:,} expired"
        if alone >= max(sums["labels"], _ENOUGH_LABELS):
            remedy = "check that labels and events have the same ids, and that remember is long enough"
            yield Finding("labels_unmatched", f"{said}, against {sums['labels']:,} learned; {remedy}")
        else:
            yield Finding("labels_waiting", f"{said}; one that waits is learned when its event comes")
    if sums["dead_letters"]:
        remedy = "`streambayes tail --dead-letters --from-beginning` says why"
        yield Finding("dead_letters", f"records that could not be used: {sums['dead_letters']:,} so far; {remedy}")


def _in_topics(seen: Readings) -> Iterator[Finding]:
    for topic in () if "kafka" in seen.failures else seen.topics:
        if Partition(topic, 0) not in seen.extents:
            yield Finding("no_topic", f"there is no topic {topic}; create it, or name the inputs with --input-topic")
    if others := sorted(seen.topics_read.difference(seen.topics)):
        remedy = "to check it too, name it with --input-topic or --label-topic"
        yield Finding("topic_unchecked", f"the model has also read {', '.join(others)}; {remedy}")


def _in_positions(seen: Readings) -> Iterator[Finding]:
    """A gap stops the workers, so it stands for the lag behind it too."""
    if seen.failures:
        return
    gaps = []
    for partition, extent in sorted(seen.extents.items()):
        try:
            locate(partition, extent, seen.committed.get(partition), seen.model)
        except Gap as gap:
            gaps.append(Finding("gap", str(gap)))
    yield from dict.fromkeys(gaps)
    if seen.replayed and not gaps:
        yield Finding(
            "replay",
            f"Redis lacks what was already read from {_named(seen.replayed)}. A worker that can write to Redis "
            "learns it again, and publishes nothing twice; see that one is running, and wait",
        )
    if seen.stalled and not gaps:
        yield Finding(
            "stalled",
            f"records wait in {_named(seen.stalled)}, and nothing was read for {WATCH_SECONDS:g} s; "
            "start a worker with `streambayes run`, or see what its log says it waits for",
        )


def _named(partitions: Iterable[Partition]) -> str:
    names = list(map(str, sorted(partitions)))
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")

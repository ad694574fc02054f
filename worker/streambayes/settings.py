"""Every setting, with its default and its help text."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from streambayes.errors import SettingsError

Layer = Mapping[str, Any]
"""Some settings, shaped like the TOML file."""

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
Probability = Annotated[float, Meta(ge=0, le=1)]


class Fields(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """How an event's fields become values. Paths are dotted, with * as a wildcard."""

    root: Annotated[str, Meta(description="Path of the event inside an envelope, such as payload.after.")] = ""
    include: Annotated[tuple[str, ...], Meta(description="Use only these fields.")] = ()
    ignore: Annotated[tuple[str, ...], Meta(description="Leave these fields out.")] = ()
    text: Annotated[tuple[str, ...], Meta(description="Fields that are always split into words.")] = ()
    category: Annotated[tuple[str, ...], Meta(description="Fields that are always one exact value.")] = ()
    number: Annotated[tuple[str, ...], Meta(description="Numbers with a decimal comma or grouped digits.")] = ()
    positional: Annotated[tuple[str, ...], Meta(description="Lists in which position matters.")] = ()
    missing: Annotated[tuple[str, ...], Meta(description="Markers for a missing value, such as ND.")] = ()
    digits: Annotated[
        dict[str, Annotated[int, Meta(ge=3, le=15)]],
        Meta(description="Significant digits of a number field, if not 3."),
    ] = {}
    pairs: Annotated[bool, Meta(description="Also count pairs of fields, for tabular events.")] = False


class ModelSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The settings that are stored with a model, so that all its workers agree."""

    label_field: Annotated[str, Meta(min_length=1, description="Path of the label.")] = "label"
    id_field: Annotated[str, Meta(min_length=1, description="Path of the id, or the name of its header.")] = "id"
    id_from: Annotated[Literal["value", "key", "header"], Meta(description="Where a record holds its id.")] = "value"
    label_topic_label_field: Annotated[str, Meta(description="Path of the label on the label topic.")] = ""
    label_topic_id_field: Annotated[str, Meta(description="Path of the id on the label topic.")] = ""
    alpha: Annotated[float, Meta(ge=0, le=1e9, description="Laplace pseudocount.")] = 1.0
    scoring: Annotated[Literal["weighted", "textbook"], Meta(description="How counts become scores.")] = "weighted"
    min_confidence: Annotated[Probability, Meta(description="Abstain below this probability.")] = 0.0
    thresholds: Annotated[dict[str, Probability], Meta(description="A class past its threshold wins.")] = {}
    remember: Annotated[str, Meta(description="Keep events by id this long, for late labels: 7d, 12h, 30m.")] = "0s"
    half_life: Annotated[int, Meta(ge=0, description="Halve the counts after this many labels; 0 never does.")] = 0
    max_counts: Annotated[int, Meta(ge=1000, description="Past this many counts, the rarest go.")] = 2_000_000
    fields: Fields = Fields()

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\d+(\.\d+)?[smhdw]", self.remember):
            raise ValueError('remember must be a number and a unit (s, m, h, d or w), such as "7d"')
        if 0 < self.half_life < 1000:
            raise ValueError("half_life must be 0 (never forget) or at least 1000")
        if self.label_field == self.id_field:
            raise ValueError("label_field and id_field must differ")

    @property
    def remember_ms(self) -> int:
        return round(float(self.remember[:-1]) * _SECONDS[self.remember[-1]] * 1000)

    def stored(self) -> dict[str, Any]:
        """These settings as plain JSON values."""
        plain = {name: getattr(self, name) for name in ModelSettings.__struct_fields__}
        return msgspec.json.decode(msgspec.json.encode(plain), type=dict[str, Any])


class Settings(ModelSettings, frozen=True, forbid_unknown_fields=True, kw_only=True):
    bootstrap_servers: Annotated[str, Meta(min_length=1, description="Kafka brokers, as host:port,host:port.")] = (
        "localhost:9092"
    )
    redis_url: Annotated[str, Meta(description="Where Redis is.")] = "redis://localhost:6379/0"
    model: Annotated[str, Meta(min_length=1, description="Names the Redis keys and the consumer group.")] = "default"
    input_topic: Annotated[tuple[str, ...], Meta(min_length=1, description="Topic of events.")] = ("events",)
    label_topic: Annotated[str, Meta(description="Topic whose records give only an id and a label.")] = ""
    output_topic: Annotated[str, Meta(min_length=1, description="Topic for predictions.")] = "predictions"
    dead_letter_topic: Annotated[str, Meta(description="Topic for unusable records.")] = ""
    kafka_client: Annotated[Literal["kafka-python", "confluent-kafka"], Meta(description="Kafka client library.")] = (
        "kafka-python"
    )
    delivery: Annotated[
        Literal["exactly-once", "at-least-once"], Meta(description="at-least-once needs no transactions.")
    ] = "exactly-once"
    batch_size: Annotated[int, Meta(ge=1, description="The most records in one batch.")] = 25_000
    include_event: Annotated[bool, Meta(description="Add the event to its prediction.")] = False
    evidence: Annotated[int, Meta(ge=0, le=100, description="Add this many of the strongest values.")] = 0
    metrics_address: Annotated[str, Meta(description="Serve metrics and probes on this port or host:port.")] = ""
    log_format: Annotated[Literal["text", "json"], Meta(description="Form of log lines.")] = "text"
    kafka: Annotated[dict[str, Any], Meta(description="A client property, under Kafka's dotted name.")] = {}
    schema_registry: Annotated[dict[str, Any], Meta(description="A Schema Registry property, such as url.")] = {}

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.dead_letter_topic:
            msgspec.structs.force_setattr(self, "dead_letter_topic", f"{self.output_topic}.dead-letters")
        topics = [*self.topics, self.output_topic, self.dead_letter_topic]
        for topic in topics:
            if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", topic):
                raise ValueError(f"{topic!r} is no topic name: Kafka allows letters, digits and . _ -")
            if topics.count(topic) > 1:
                raise ValueError(
                    f"topic {topic} is named twice: input, label, output and dead-letter topics must all differ, "
                    "or the model would learn from itself"
                )
        if self.label_topic and not self.remember_ms:
            raise ValueError("label_topic needs remember to be more than 0s")

    def __repr__(self) -> str:
        return f"Settings(model={self.model!r})"  # the rest may hold passwords

    @property
    def topics(self) -> tuple[str, ...]:
        """All that the worker reads."""
        return (*self.input_topic, self.label_topic) if self.label_topic else self.input_topic

    @property
    def group(self) -> str:
        return f"streambayes-{self.model}"


def merged(*layers: Layer) -> dict[str, Any]:
    """Later layers beat earlier ones, key by key inside [fields], [kafka] and [schema_registry]."""
    result: dict[str, Any] = {}
    for layer in layers:
        for name, value in layer.items():
            is_section = name in ("fields", "kafka", "schema_registry") and isinstance(value, Mapping)
            result[name] = {**result.get(name, {}), **value} if is_section else value
    return result


def resolve(given: Layer, stored: Layer | None = None) -> Settings:
    """What the user gave, over what is stored with the model, over the defaults."""
    chosen = merged(stored or {}, given)
    if chosen.get("label_topic") and "remember" not in given and chosen.get("remember", "0s") == "0s":
        chosen["remember"] = "7d"
    try:
        return msgspec.convert(chosen, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise SettingsError(f"bad setting: {str(error).replace('$.', '')}") from None

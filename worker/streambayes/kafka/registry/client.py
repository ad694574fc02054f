"""Fetching a schema, with those that it refers to, and making its decoder."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from uuid import UUID

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from streambayes.errors import BadEvent, SettingsError, Unavailable
from streambayes.kafka.registry.avro import avro_decoder
from streambayes.kafka.registry.protobuf import is_built_in, protobuf_decoder

T = TypeVar("T")

# The client waits for ever by default. Retrying is the worker's job, since it must keep polling meanwhile.
_DEFAULTS = {"timeout": 5, "max.retries": 0}
_NUMERIC = re.compile(r"timeout|max\.retries|cache\..*|.*\.ms")
# The registry's own codes for no such subject, version or schema. A bare 404 means a wrong url.
_NOT_FOUND = (40401, 40402, 40403)


class Schemas:
    def __init__(self, properties: Mapping[str, Any]) -> None:
        try:
            typed = {name: float(value) if _NUMERIC.fullmatch(name) else value for name, value in properties.items()}
            if not all(re.match(r"\s*https?://.", url) for url in str(typed["url"]).split(",")):
                raise ValueError("url must start with http:// or https://")
            self._client = SchemaRegistryClient(_DEFAULTS | typed)
        except Exception as error:
            cause = str(error)
            for value in map(str, properties.values()):
                cause = cause.replace(value, "…") if len(value) > 3 else cause
            raise SettingsError(f"bad schema_registry setting: {cause}") from None

    def decoder(self, schema_id: int | UUID, subject: str) -> Callable[[bytes], bytes]:
        schema = self._fetch(schema_id, subject, None)
        if schema.schema_type == "JSON":
            return bytes
        if schema.schema_type == "PROTOBUF":
            self._client.clear_caches()  # type: ignore[no-untyped-call]  # its cache ignores the format asked for
            schema = self._fetch(schema_id, subject, "serialized")  # a descriptor, so no protoc is needed
            return protobuf_decoder(schema.schema_str or "", self._references(schema, "serialized", {}))
        return avro_decoder(schema.schema_str or "", self._references(schema, None, {}).values())

    def close(self) -> None:
        self._client.close()

    def _fetch(self, schema_id: int | UUID, subject: str, form: str | None) -> Schema:
        with suppress(_NotFound):
            if isinstance(schema_id, UUID):
                return _ask(self._client.get_schema_by_guid, str(schema_id), form)
            if schema_id < 1 << 31:
                with suppress(_NotFound):  # the subject picks the right context, where a registry has several
                    return _ask(self._client.get_schema, schema_id, subject, form)
                return _ask(self._client.get_schema, schema_id, None, form)
        raise BadEvent(f"the Schema Registry has no schema {schema_id}: check that its url is the producer's")

    def _references(self, schema: Schema, form: str | None, found: dict[str, str]) -> dict[str, str]:
        """Schema texts by name, each after those that it needs."""
        for reference in schema.references or ():
            name = str(reference.name)
            if name in found or is_built_in(name):
                continue
            try:
                other = _ask(self._client.get_version, reference.subject, reference.version, True, form).schema
            except _NotFound:
                raise BadEvent(f"the Schema Registry lacks {reference.subject}, which the schema refers to") from None
            self._references(other, form, found)
            found[name] = other.schema_str or ""
        return found


class _NotFound(Exception):
    pass


def _ask(request: Callable[..., T], *arguments: Any) -> T:
    """Messages leave out the url and the reply, which may hold credentials."""
    try:
        return request(*arguments)
    except SchemaRegistryError as error:
        status = error.http_status_code
        if error.error_code in _NOT_FOUND:
            raise _NotFound from None
        if status in (401, 403):
            raise Unavailable(
                f"the Schema Registry refuses our credentials (HTTP {status}): check basic.auth.user.info"
            ) from None
        raise Unavailable(f"the Schema Registry answers HTTP {status}: check it, and schema_registry.url") from None
    except Exception as error:
        cause = "its certificate is not trusted" if "CERTIFICATE_VERIFY" in str(error) else type(error).__name__
        raise Unavailable(f"no answer from the Schema Registry ({cause}): check schema_registry.url") from None

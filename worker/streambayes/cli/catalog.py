"""The settings as a flat list, read from the `Settings` struct: the source of flags and variables."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

import msgspec

from streambayes.errors import SettingsError
from streambayes.settings import Fields, Settings

PREFIX = "STREAMBAYES_"
PROPERTIES = ("kafka", "schema_registry")
"""Tables of client properties. Their values may be secrets, and may hold commas."""


class Setting(NamedTuple):
    key: str  # as in TOML: alpha, fields.ignore
    annotation: Any
    default: Any

    @property
    def name(self) -> str:
        return self.key.replace(".", "_")

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def variable(self) -> str:
        return PREFIX + self.name.upper()

    @property
    def kind(self) -> Any:
        """str, int, float, bool, tuple, dict or Literal."""
        base = get_args(self.annotation)[0]
        return get_origin(base) or base

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(get_args(self.annotation)[0]) if self.kind is Literal else ()

    @property
    def description(self) -> str:
        return str(get_args(self.annotation)[-1].description)

    def from_texts(self, texts: tuple[str, ...], origin: str) -> Any:
        """The value of a variable, or of a flag that may repeat. Empty text stands for an empty list or table."""
        if self.kind not in (tuple, dict):
            return self.checked(texts[-1], origin)
        if self.key not in PROPERTIES:
            texts = tuple(part.strip() for text in texts for part in text.split(","))
        items = [text for text in texts if text]
        if self.kind is tuple:
            return self.checked(items, origin)
        pairs = [item.partition("=") if self.key in PROPERTIES else item.rpartition("=") for item in items]
        if not all(name and sign for name, sign, _ in pairs):
            raise SettingsError(f"{origin} takes NAME=VALUE")
        return self.checked({name.strip(): value for name, _, value in pairs}, origin)

    def checked(self, value: Any, origin: str) -> Any:
        """The value in this setting's type, as plain lists and dicts."""
        if self.choices and value not in self.choices:
            raise SettingsError(f"{origin} must be {' or '.join(self.choices)}")
        try:
            converted = msgspec.convert(value, self.annotation, strict=False)
        except msgspec.ValidationError as error:  # msgspec names types and bounds, never the value
            cause = str(error).replace("`$", f"`{self.key}")
            raise SettingsError(f"{origin}: {cause}. {self.description}") from None
        return list(converted) if self.kind is tuple else converted


def _settings_of(struct: type[msgspec.Struct], section: str = "") -> Iterator[Setting]:
    for field in msgspec.structs.fields(struct):
        if get_origin(field.type) is Annotated:
            default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
            yield Setting(section + field.name, field.type, default)
        else:
            yield from _settings_of(Fields, f"{field.name}.")


SETTINGS = {setting.key: setting for setting in _settings_of(Settings)}

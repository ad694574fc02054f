"""`@with_settings`: a flag for every setting, over the environment, over the TOML file."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, overload

import click

from streambayes.cli.catalog import PROPERTIES, SETTINGS, Setting
from streambayes.cli.sources import CONFIG_VARIABLE, from_environment, from_file
from streambayes.settings import ModelSettings, merged, resolve

Command = Callable[..., Any]

GROUPS = {
    "kafka": (
        *("bootstrap_servers", "input_topic", "label_topic", "output_topic", "dead_letter_topic"),
        *("kafka_client", "kafka", "schema_registry"),
    ),
    "redis": ("redis_url", "model"),
    "worker": ("delivery", "batch_size", "include_event", "evidence", "metrics_address", "log_format"),
    "model": tuple(key for key in SETTINGS if key.partition(".")[0] in ModelSettings.__struct_fields__),
}
# Stands in for what is stored with the model, which is not known yet, so that no default clashes with what was given.
_STORED = {"label_field": "(stored label)", "id_field": "(stored id)"}


@overload
def with_settings(command: Command, /) -> Command: ...
@overload
def with_settings(*shown: str) -> Callable[[Command], Command]: ...
def with_settings(*shown: Any) -> Any:
    """Passes a command `given`: only what the user set, checked, and shaped like the TOML file.

    Every flag works on every command, but `@with_settings("redis", "evidence", "--model")` shows only those in
    `--help`: groups of `GROUPS`, or single settings by key or flag. Used bare, it shows all.
    """
    if shown and callable(shown[0]):
        return with_settings(*GROUPS)(shown[0])
    by_flag = {setting.flag: key for key, setting in SETTINGS.items()}
    visible = [SETTINGS[key].key for name in shown for key in GROUPS.get(name.lower(), [by_flag.get(name, name)])]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_given(*arguments: Any, config: Path | None, **options: Any) -> Any:
            flags = {key: options.pop(f"setting_{setting.name}") for key, setting in SETTINGS.items()}
            return command(*arguments, given=_gather(config, flags), **options)

        for key in reversed(dict.fromkeys([*visible, *SETTINGS])):
            _option(SETTINGS[key], hidden=key not in visible)(with_given)
        return click.option(
            "--config",
            type=click.Path(path_type=Path, readable=False),
            envvar=CONFIG_VARIABLE,
            help="TOML file of settings.  [default: ./streambayes.toml]",
        )(with_given)

    return decorate


def _option(setting: Setting, hidden: bool) -> Callable[[Command], Command]:
    name = f"setting_{setting.name}"
    if setting.kind is bool:
        both = f"{setting.flag}/--no-{setting.flag[2:]}"
        return click.option(both, name, default=None, hidden=hidden, help=setting.description)

    def check(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...] | None:
        # Before click repeats stray arguments, which after `--kafka sasl.password` would be the password.
        if texts:
            setting.from_texts(texts, setting.flag)
        return texts or None

    default = ",".join(setting.default) if setting.kind is tuple else setting.default
    repeats = " Repeats." if setting.kind in (tuple, dict) else ""
    kinds = {dict: "NAME=VALUE", int: "N", float: "X"}
    return click.option(
        setting.flag,
        name,
        multiple=True,
        callback=check,
        hidden=hidden,
        metavar="|".join(setting.choices) or kinds.get(setting.kind, "TEXT"),
        help=setting.description + repeats + (f"  [default: {default}]" if default else ""),
    )


def _gather(config: Path | None, flags: dict[str, Any]) -> dict[str, Any]:
    layers = [from_file(config), from_environment(os.environ)]
    typed = {}
    for key, value in flags.items():
        if value is not None:
            typed[key] = value if isinstance(value, bool) else SETTINGS[key].from_texts(value, SETTINGS[key].flag)
        if key in PROPERTIES and "" in (value or ()):  # these tables add up, so emptying one takes the others away
            for layer in layers:
                layer.pop(key, None)
    given = merged(*map(_nested, [*layers, typed]))
    resolve(given, _STORED)
    return given


def _nested(flat: dict[str, Any]) -> dict[str, Any]:
    layer: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        (layer.setdefault(section, {}) if section else layer)[name] = value
    return layer

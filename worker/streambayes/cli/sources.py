"""Reading settings from the TOML file and the environment, each into a flat dict by key."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from streambayes.cli.catalog import PREFIX, PROPERTIES, SETTINGS
from streambayes.cli.terminal import note
from streambayes.errors import SettingsError

DEFAULT_FILE = Path("streambayes.toml")
CONFIG_VARIABLE = f"{PREFIX}CONFIG"
# The test suite's variables, and those that Kubernetes injects for a service named streambayes or streambayes-*.
_NOT_SETTINGS = re.compile(rf"{PREFIX}(TEST_.*|(.*_)?(SERVICE_HOST|SERVICE_PORT(_.*)?|PORT(_\d+_.*)?))")


def from_file(named: Path | None) -> dict[str, Any]:
    path = named or DEFAULT_FILE
    if not named and not path.exists():
        return {}
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None

    found = {}
    for key, value in _dotted(document, leaves=SETTINGS):
        if key not in SETTINGS:
            raise SettingsError(f"{path}: unknown setting {key}.{_hint(key)}")
        setting = SETTINGS[key]
        if setting.kind is dict and isinstance(value, dict):
            value = dict(_dotted(value))  # TOML reads an unquoted sasl.username as a table within a table
        elif setting.kind is tuple and isinstance(value, str):
            value = [value] if value else []
        elif setting.kind is str and type(value) is int:
            value = str(value)
        found[key] = setting.checked(value, f"{path}: {key}")
    # Whatever follows a table's heading falls into that table, and would pass as a client property.
    for table in PROPERTIES:
        for key in SETTINGS.keys() & found.get(table, {}).keys():
            raise SettingsError(f"{path}: {key} is under [{table}]. Move it above the first [table].")
    return found


def from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    """An empty variable counts as unset, since that is what Compose and Helm make of a value left out."""
    by_variable = {setting.variable: setting for setting in SETTINGS.values()}
    found: dict[str, Any] = {}
    for variable, text in sorted(environment.items()):
        if not (text and variable.startswith(PREFIX)) or variable == CONFIG_VARIABLE:
            continue
        if setting := by_variable.get(variable):
            found[setting.key] = setting.from_texts((text,), variable)
        elif _NOT_SETTINGS.fullmatch(variable):
            continue
        elif table := next((key for key in PROPERTIES if variable.startswith(f"{SETTINGS[key].variable}_")), None):
            name = variable.removeprefix(f"{SETTINGS[table].variable}_").lower().replace("_", ".")
            found.setdefault(table, {})[name] = text
        elif near := _nearest(variable.removeprefix(PREFIX).lower(), cutoff=0.75):
            raise SettingsError(f"unknown variable {variable}. Did you mean {SETTINGS[near].variable}?")
        else:  # may be the user's own, such as the tag of an image
            note(f"Warning: {variable} is not a setting, and is ignored.")
    return found


def _dotted(table: dict[str, Any], leaves: Iterable[str] = (), prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and prefix + name not in leaves:
            yield from _dotted(value, leaves, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _nearest(key: str, cutoff: float) -> str | None:
    misplaced = [known for known in SETTINGS if known.rpartition(".")[2] == key.rpartition(".")[2]]
    table = get_close_matches(key.partition(".")[0], PROPERTIES, cutoff=0.75) if "." in key else []
    return next(iter(table or misplaced or get_close_matches(key, SETTINGS, n=1, cutoff=cutoff)), None)


def _hint(key: str) -> str:
    near = _nearest(key, cutoff=0.6)
    if near is None:
        return " docs/settings.md lists them all."
    if "." in key and key.endswith(f".{near}"):
        return f" Move {near} above the first [table]."
    return f" Did you mean {near}?"

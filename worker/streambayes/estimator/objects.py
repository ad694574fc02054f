"""Python's objects, as they would be in a JSON event."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import asdict, is_dataclass
from datetime import date, time
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any

import numpy as np

from streambayes.core.features import check_level
from streambayes.errors import BadEvent

_SCALARS = frozenset({str, int, float, bool, type(None)})
_TEXT = frozenset({str})


def event_of(x: Any) -> dict[str, Any]:
    """A copy, which may be taken apart."""
    if type(x) is dict and _SCALARS.issuperset(map(type, x.values())) and _TEXT.issuperset(map(type, x)):
        return x.copy()
    if not isinstance(event := plain(x), dict):
        raise BadEvent(f"an event is a dict of fields, not a {type(x).__name__}: pass a text as {{'text': ...}}")
    return event


def plain(value: Any, level: int = 1) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Mapping) or type(value).__name__ == "Series":
        check_level(level)
        return {_key(key): plain(item, level + 1) for key, item in value.items()}
    if isinstance(value, np.ndarray) and not value.ndim:
        return plain(value[()], level)
    if isinstance(value, list | tuple | Set | np.ndarray):
        check_level(level)
        items = [plain(item, level + 1) for item in value]
        return sorted(map(str, items)) if isinstance(value, Set) else items  # as numbers, they would go by position
    if is_dataclass(value) and not isinstance(value, type):
        return plain(asdict(value), level)
    return _scalar(value)


def rows_of(frame: Any) -> Iterator[dict[Any, Any]]:
    """A DataFrame's rows. A sparse one's are without their empty cells."""
    if not hasattr(frame, "itertuples"):
        raise BadEvent(f"the _many methods take a pandas DataFrame, not a {type(frame).__name__}")
    names = list(frame.columns)
    if not names:
        return ({} for _ in frame.index)
    if not hasattr(frame, "sparse"):
        return (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))
    matrix = frame.sparse.to_coo().tolil()
    rows = zip(matrix.rows, matrix.data, strict=True)
    return (dict(zip(map(names.__getitem__, columns), cells, strict=True)) for columns, cells in rows)


def _key(key: Any) -> str:
    return " ".join(map(_key, key)) if isinstance(key, tuple) else str(plain(key))  # River's n-grams are tuples


def _scalar(value: Any) -> Any:
    if isinstance(value, Enum):
        return plain(value.value)
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas need not be installed
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, np.float32 | np.float16):
        return float(str(value))  # 0.35, not 0.3499999940395355, which rounds another way
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

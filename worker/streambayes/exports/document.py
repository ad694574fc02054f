"""Format 1 of an export, to and from a snapshot. Names are escaped as they are in Redis."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from streambayes.core.recollection import Recollection
from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import meta_of, stored_in
from streambayes.errors import StreambayesError
from streambayes.settings import ModelSettings

FORMAT = 1
_HEADING = "streambayes_export"

# The bounds keep sums of counts within 64 bits, totals exact in Lua, and scores finite.
_Count = Annotated[int, Meta(ge=0, le=10**12)]
_Total = Annotated[int, Meta(ge=0, le=2**53)]
_Weight = tuple[Annotated[float, Meta(ge=-1e9, le=1e9)], Annotated[float, Meta(ge=0, le=1e100)]]


class _Heading(Struct):
    streambayes_export: int | None = None


class _Document(Struct, forbid_unknown_fields=True):
    """Every section must be there: without its offsets, say, a model would learn everything twice."""

    streambayes_export: int
    settings: ModelSettings
    offsets: dict[str, _Total]
    partitions: dict[str, dict[str, Any]]
    repairs: dict[str, str]
    progress: dict[str, str]
    totals: dict[str, _Total]
    confusion: dict[str, _Count]
    classes: dict[str, _Count]
    counts: dict[str, dict[str, _Count]]
    weights: dict[str, _Weight]
    reservoir: dict[str, Annotated[list[Annotated[str, Meta(pattern=r"^[^\n]*\Z")]], Meta(min_length=1)]]
    remembered: dict[str, Recollection]
    history: dict[str, dict[str, int | float]]


_encode = msgspec.json.Encoder().encode


def chunks_of(snapshot: Snapshot) -> Iterator[bytes]:
    sections = {
        "settings": _table(stored_in(snapshot.meta)),
        "offsets": _table(snapshot.offsets, str.encode),
        "partitions": _table(snapshot.partitions, str.encode),
        "repairs": _table(snapshot.repairs),
        "progress": _table(snapshot.progress),
        "totals": _table(snapshot.totals),
        "confusion": _table(snapshot.confusion),
        "classes": _table(snapshot.classes),
        "counts": _table(snapshot.counts, lambda counts: b"".join(_table(counts, indent=b"    "))),
        "weights": _table(snapshot.weights, str.encode),
        "reservoir": _table(snapshot.reservoir, lambda text: _encode(text.split("\n"))),
        "remembered": _table(snapshot.remembered, str.encode),
        "history": _table(snapshot.history, str.encode),
    }
    yield f'{{\n  "{_HEADING}": {FORMAT}'.encode()
    for name, chunks in sections.items():
        yield f',\n  "{name}": '.encode()
        yield from chunks
    yield b"\n}\n"


def _table(
    entries: Mapping[str, Any], as_json: Callable[[Any], bytes] = _encode, indent: bytes = b"  "
) -> Iterator[bytes]:
    """Sorted, so that two exports can be compared."""
    yield b"{"
    yield b",".join([b"\n%s  %s: %s" % (indent, _encode(name), as_json(entries[name])) for name in sorted(entries)])
    yield b"\n%s}" % indent if entries else b"}"


def snapshot_in(text: bytes) -> Snapshot:
    document = _decode(text)
    return Snapshot(
        counts={name: kept for name, counts in document.counts.items() if (kept := _above_zero(counts))},
        classes=_above_zero(document.classes),
        totals=_above_zero(document.totals),
        confusion=_above_zero(document.confusion),
        history=_as_texts(document.history),
        weights=_as_texts(document.weights),
        reservoir={slot: "\n".join(lines) for slot, lines in document.reservoir.items()},
        remembered=_as_texts(document.remembered),
        progress=document.progress,
        repairs=document.repairs,
        partitions=_as_texts(document.partitions),
        offsets=_as_texts(document.offsets),
        meta=meta_of(document.settings),
    )


def _decode(text: bytes) -> _Document:
    try:
        found = msgspec.json.decode(text, type=_Heading).streambayes_export if _HEADING.encode() in text else None
        if found is None:
            raise StreambayesError(
                f"this is {'not an export' if text.strip() else 'empty'}; `streambayes export` makes one"
            )
        if found != FORMAT:
            raise StreambayesError(f"the export has format {found}, and this release reads {FORMAT}: upgrade it")
        return msgspec.json.decode(text, type=_Document)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        is_cut = "truncated" in str(error) or not text.rstrip().endswith(b"}")
        cause = "cut short" if is_cut else f"damaged ({str(error).replace('$.', '')})"
        raise StreambayesError(f"the export is {cause}; use another copy, or export again") from None


def _above_zero(counts: dict[str, int]) -> dict[str, int]:
    return counts if all(counts.values()) else {name: count for name, count in counts.items() if count}


def _as_texts(entries: Mapping[str, Any]) -> dict[str, str]:
    return {name: _encode(value).decode() for name, value in entries.items()}

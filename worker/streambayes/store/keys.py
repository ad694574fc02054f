"""A model's Redis keys. The hashes that hold the model itself are those of `Snapshot`; the rest are listed here."""

from streambayes.core.names import escape, unescape

PENDING = "pending"  # a list: the pieces of a committed change that are still to be applied
STAGED = "staged:"  # lists: the pieces of a change that is not yet committed
CHANGES = "changes"  # a stream of the latest pieces, which every worker's copy follows
HEAD = "head"  # a hash: the id and token of the last piece, and of the last that ended a change
LEASE = "lease"  # a string, while a repair or an export holds off other writers

META_PATTERN = "streambayes:{*}:meta"


def prefix_of(model: str) -> str:
    """The braces put all of a model's keys on one shard of a cluster."""
    return f"streambayes:{{{escape(model)}}}:"


def model_of(key: str) -> str:
    return unescape(key.partition("{")[2].partition("}")[0])

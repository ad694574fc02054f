"""How the hot loops are compiled.

Kernels allocate nothing: their callers make room first. That lets numba leave out reference counting, which would
otherwise cost more than the maths.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = ("jit", "names", "nametable", "vocabulary", "tables", "counting", "scoring", "judging", "weighting")
_EDITION = crc32(b"".join(Path(__file__).with_stem(name).read_bytes() for name in _SOURCES))


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own first sets up the whole compiler, and SciPy with it, which loading these kernels does not need."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            return self._load_overload(signature, context)


def kernel(function: _Function) -> _Function:
    """Called from Python, and kept on disk once compiled."""
    function.__qualname__ += f"_{_EDITION:08x}"  # names its file there; numba misses changes to what it imports
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _QuickCache(function)
    return cast(_Function, dispatcher)


def unchecked(dispatcher: _Function) -> _Function:
    """For a kernel whose arguments always have the same types: finding them out takes longer than scoring an event."""
    entry_points: list[Callable[..., Any]] = []

    def call(*arguments: Any) -> Any:
        if not entry_points:
            entry_points.append(cast(Any, dispatcher).compile(tuple(map(numba.typeof, arguments))))
        return entry_points[0](*arguments)

    return cast(_Function, call)


def routine(function: _Function) -> _Function:
    """Called only from compiled code."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: _Function) -> _Function:
    """A routine that runs once for every value, where a call would cost more than its body."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), context.get_value_type(numba.uint64).as_pointer())


def _eight_bytes(_: Any, text: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return numba.uint64(text, numba.int64), build


def _put_eight_bytes(_: Any, text: Any, index: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return numba.void(text, numba.int64, numba.uint64), build


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        read, keep, data = (context.get_constant(numba.int32, flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[read.type] * 3])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, read, keep, data]
        )
        return context.get_dummy_value()

    return numba.void(array, numba.int64), build


prefetch: Callable[[Array, int], None] = intrinsic(_prefetch)
"""Starts loading an element into the cache, so that the waits for many overlap. Any index is harmless."""
eight_bytes: Callable[[Array, int], np.uint64] = intrinsic(_eight_bytes)
"""Reads bytes `index` to `index + 7` as one number, so every text ends in `PADDING`."""
put_eight_bytes: Callable[[Array, int, np.uint64], None] = intrinsic(_put_eight_bytes)
PADDING = bytes(8)


@inline
def scramble(number: Any) -> np.uint64:
    """A well-mixed function of a 64-bit number, for hashing and for seeded chance."""
    mixed = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return mixed ^ (mixed >> np.uint64(32))


def enlarged(array: Array, *shape: int) -> Array:
    """The array itself if it is at least this large, else a copy that is, padded with zeros."""
    if all(has >= needs for has, needs in zip(array.shape, shape, strict=True)):
        return array
    sizes = [has if has >= needs else max(needs, has * 3 // 2) for has, needs in zip(array.shape, shape, strict=True)]
    larger = np.zeros(sizes, array.dtype)
    old, new = array.view(np.uint8), larger.view(np.uint8)  # numpy would copy records a field at a time
    new[tuple(map(slice, old.shape))] = old
    return larger

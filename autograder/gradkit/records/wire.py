"""Plain data between processes: MessagePack with arrays and tuples. Never pickle."""

import math
import numbers
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import DecodeError, Struct, msgpack

from gradkit.records.library_values import LibraryArray, Table, as_plain, as_real

MAX_DEPTH = 16
_ARRAY, _TUPLE, _RNG, _CODE, _OPAQUE, _THROWN, _LIBRARY_ARRAY, _TABLE = range(8)
_NUMERIC_TYPES = {np.dtype(code).str: np.dtype(code) for code in "?bBhHiIqQefdFD"}
_NUMERIC_DTYPES = frozenset(_NUMERIC_TYPES.values())
_PLAIN = frozenset({np.ndarray, int, float})
_ITEM_BYTES = 16  # charged for every value, so that a million empty lists also count


class Rng(Struct, frozen=True):
    """An argument that arrives as `np.random.default_rng(seed)`."""

    seed: int


class Code(Struct, frozen=True):
    """An argument that arrives as a function: a lambda, or source whose last `def` it is."""

    source: str


class Opaque(Struct, frozen=True):
    """Stands for a value that is not plain data."""

    type_name: str


class Thrown(Struct, frozen=True):
    """Stands for the result of a call that must raise this built-in exception."""

    name: str


class TooLarge(Exception):
    """A value does not fit the size that the receiver allows."""


class Malformed(Exception):
    """Bytes that `pack` cannot have written."""


def pack(value: Any, limit: float = math.inf) -> bytes:
    return msgpack.encode(_Packer(limit).plain(value, 0))


def unpack_real(data: bytes) -> Any:
    """For code that is about to be called: tensors and data frames come as such."""
    return _real(unpack(data))


def _real(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return type(value)([each if type(each) in _PLAIN else _real(each) for each in value])
    if isinstance(value, (LibraryArray, Table)):
        return as_real(value)
    return {key: _real(item) for key, item in value.items()} if isinstance(value, dict) else value


def unpack(data: bytes | memoryview) -> Any:
    try:
        return _DECODER.decode(data)
    except (DecodeError, RecursionError, TypeError, ValueError, OverflowError) as error:
        raise Malformed(str(error)) from None


# Cases are tiny and their shapes repeat, so headers would cost more than the numbers do.
@lru_cache(maxsize=1024)
def _write_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    """Empty for a type that cannot be sent as it is."""
    if dtype not in _NUMERIC_DTYPES:
        return b""
    header = msgpack.encode((dtype.str, shape))
    return bytes([len(header)]) + header


@lru_cache(maxsize=1024)
def _read_header(header: bytes) -> tuple[np.dtype[Any], tuple[int, ...]]:
    type_code, shape = _ARRAY_HEADER.decode(header)
    if type_code not in _NUMERIC_TYPES or math.prod(max(n, 1) for n in shape) > 2**31:
        raise ValueError("not an array of numbers")
    return _NUMERIC_TYPES[type_code], shape


class _Packer:
    def __init__(self, room: float) -> None:
        self.room = room

    def charge(self, size: int, what: str | np.ndarray) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge(what if isinstance(what, str) else f"an array of shape {what.shape}")

    def plain(self, value: Any, depth: int) -> Any:
        self.room -= _ITEM_BYTES  # `charge` is written out here, as this runs for every value
        if self.room < 0:
            raise TooLarge("a very long collection")
        kind = type(value)
        if kind is np.ndarray and depth <= MAX_DEPTH:
            return self.array(value, depth)
        if value is None or kind is float or kind is bool or (kind is int and abs(value) < 2**63):
            return value
        if depth > MAX_DEPTH:
            return msgpack.Ext(_OPAQUE, b"deeply nested value")
        if kind is list:
            return [self.plain(item, depth + 1) for item in value]
        if isinstance(value, tuple):
            return msgpack.Ext(_TUPLE, msgpack.encode(self.plain(list(value), depth)))
        return self.unusual(value, depth)

    def unusual(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if isinstance(value, (np.float64, np.integer, np.bool_)):
            return self.plain(value.item(), depth)
        if kind is LibraryArray:
            pair = [self.array(np.asarray(value), depth), value.origin]
            return msgpack.Ext(_LIBRARY_ARRAY, msgpack.encode(pair))
        if kind is Table:
            pair = self.plain([dict(value), value.layout], depth)
            return msgpack.Ext(_TABLE, msgpack.encode(pair))
        if isinstance(value, np.ndarray | np.generic):
            return self.array(np.asarray(value), depth)
        if isinstance(value, str):
            self.charge(len(value), "a very long text")
            return value.encode(errors="replace").decode()
        if isinstance(value, list | range | Iterator):
            return [self.plain(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return {str(key): self.plain(item, depth + 1) for key, item in value.items()}
        if isinstance(value, numbers.Real):
            return float(value)
        if kind is Rng:
            return msgpack.Ext(_RNG, msgpack.encode(value.seed))
        if kind is Code:
            return msgpack.Ext(_CODE, value.source.encode())
        if kind is Thrown:
            return msgpack.Ext(_THROWN, value.name.encode())
        if (converted := as_plain(value)) is not value:
            return self.plain(converted, depth)
        name = value.type_name if kind is Opaque else kind.__name__
        return msgpack.Ext(_OPAQUE, name[:80].encode(errors="replace"))

    def array(self, array: np.ndarray, depth: int) -> Any:
        if not (header := _write_header(array.dtype, array.shape)):
            self.charge(array.size, array)
            if array.dtype.kind not in "fiu":
                return self.plain(array.tolist(), depth + 1)
            return self.array(array.astype(float), depth)  # long doubles and foreign byte orders
        self.charge(array.nbytes, array)
        return msgpack.Ext(_ARRAY, header + array.tobytes())


def _from_extension(code: int, data: memoryview) -> Any:
    if code == _ARRAY and data:
        start = 1 + data[0]
        dtype, shape = _read_header(bytes(data[1:start]))
        # The bytes that arrived bound the size; the claimed shape allocates nothing.
        return np.frombuffer(data, dtype, -1, start).reshape(shape).copy()
    if code == _TUPLE:
        return tuple(_LIST_DECODER.decode(data))
    if code in (_LIBRARY_ARRAY, _TABLE):
        match _LIST_DECODER.decode(data):
            case [np.ndarray() as array, str(origin)]:
                return LibraryArray.of(array, origin)
            case [dict(columns), dict(about)] if all(isinstance(key, str) for key in columns):
                return Table(columns, about)
    if code == _RNG:
        return Rng(msgpack.decode(data, type=int))
    if code in _TEXTS:
        return _TEXTS[code](str(data, "utf-8"))
    raise ValueError(f"unknown extension {code}")


_TEXTS = {_CODE: Code, _OPAQUE: Opaque, _THROWN: Thrown}
_DECODER = msgpack.Decoder(ext_hook=_from_extension)
_LIST_DECODER = msgpack.Decoder(list, ext_hook=_from_extension)
_ARRAY_HEADER = msgpack.Decoder(tuple[str, tuple[int, ...]])

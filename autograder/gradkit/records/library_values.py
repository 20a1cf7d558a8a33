"""Tensors, sparse matrices and data frames as plain data, and back."""

import sys
from typing import Any

import numpy as np

INDEX = "the index"  # a table's key for its row labels, unless they only count the rows
VALUES = "the values"  # a series is a table of this one column
_TENSOR, _TRACKED, _PARAMETER = "tensor", "tracked tensor", "parameter"
_SPARSE_FORMATS = ("csr", "csc", "coo", "bsr", "dia", "dok", "lil")
_SPARSE = {f"{name}_{form}" for name in _SPARSE_FORMATS for form in ("array", "matrix")}


class LibraryArray(np.ndarray):
    """An array that remembers what it was, also through a copy or a rearrangement."""

    origin = ""

    def __array_finalize__(self, source: Any) -> None:
        self.origin = getattr(source, "origin", "")

    @classmethod
    def of(cls, array: np.ndarray, origin: str) -> "LibraryArray":
        if origin not in (_TENSOR, _TRACKED, _PARAMETER, *_SPARSE):
            raise ValueError("not a known kind of array")
        marked = array.view(cls)
        marked.origin = origin
        return marked

    @property
    def is_tensor(self) -> bool:
        return self.origin not in _SPARSE


class Table(dict[str, Any]):
    """Columns by name. `layout` is not compared: it only serves to make the real thing again."""

    def __init__(self, columns: dict[str, Any], layout: dict[str, Any]) -> None:
        super().__init__(columns)
        self.layout = layout

    @property
    def columns(self) -> list[str]:
        return [name for name in self if name != INDEX]

    @property
    def is_series(self) -> bool:
        return self.columns == [VALUES]


def as_plain(value: Any) -> Any:
    """The value itself, unless it belongs to one of these libraries."""
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        origin = _TRACKED if value.requires_grad else _TENSOR
        origin = _PARAMETER if isinstance(value, torch.nn.Parameter) else origin
        dense = value.detach().to_dense()
        dense = dense.float() if dense.dtype == torch.bfloat16 else dense
        return LibraryArray.of(dense.numpy(force=True), origin)
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(value):
        form = "array" if isinstance(value, sparse.sparray) else "matrix"
        return LibraryArray.of(value.toarray(), f"{value.format}_{form}")
    if pandas := sys.modules.get("pandas"):
        return _from_pandas(pandas, value)
    return value


def _from_pandas(pandas: Any, value: Any) -> Any:
    if value is pandas.NA or value is pandas.NaT:
        return None
    if isinstance(value, pandas.Timestamp | pandas.Timedelta | pandas.Period | pandas.Interval):
        return str(value)
    if isinstance(value, pandas.Index | pandas.api.extensions.ExtensionArray):
        return _entries(pandas, value)
    if isinstance(value, pandas.Series):
        labels, names, columns = [value.name], [VALUES], [value]
    elif isinstance(value, pandas.DataFrame):
        labels, columns = list(value.columns), [column for _, column in value.items()]
        names = [str(x) + "'" * labels[:at].count(x) for at, x in enumerate(labels)]
    else:
        return value
    index, types = value.index, [str(column.dtype) for column in columns]
    data = {name: _entries(pandas, column) for name, column in zip(names, columns, strict=True)}
    if any(index.names) or not index.equals(pandas.RangeIndex(len(index))):
        data[INDEX] = _entries(pandas, index)
    about_index = [list(index.names), str(index.dtype)]
    return Table(data, {"labels": labels, "types": types, "index": about_index})


def _entries(pandas: Any, column: Any) -> Any:
    """An array of numbers, or else a list, in which None stands for a missing entry."""
    items = column.tolist()
    is_missing = [
        not isinstance(item, list | tuple | np.ndarray) and pandas.isna(item) for item in items
    ]
    if column.dtype.kind in "biuf" and not any(is_missing):
        return np.array(column.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
    return [None if missing else item for item, missing in zip(items, is_missing, strict=True)]


def as_real(value: LibraryArray | Table) -> Any:
    if isinstance(value, Table):
        return _to_pandas(value)
    if not value.is_tensor:
        import scipy.sparse

        return getattr(scipy.sparse, value.origin)(np.asarray(value))
    import torch

    tensor = torch.tensor(np.asarray(value), requires_grad=value.origin == _TRACKED)
    return torch.nn.Parameter(tensor) if value.origin == _PARAMETER else tensor


def _to_pandas(table: Table) -> Any:
    import pandas

    labels, types = table.layout["labels"], table.layout["types"]
    levels, index_type = table.layout["index"]
    columns = [pandas.Series(table[n], dtype=t) for n, t in zip(table.columns, types, strict=True)]
    if table.is_series:
        real = columns[0].rename(labels[0])
    else:
        real = pandas.DataFrame(dict(enumerate(columns))).set_axis(pandas.Index(labels), axis=1)
    if len(levels) > 1:
        real.index = pandas.MultiIndex.from_tuples(table[INDEX], names=levels)
    elif INDEX in table:
        real.index = pandas.Index(table[INDEX], dtype=index_type, name=levels[0])
    return real

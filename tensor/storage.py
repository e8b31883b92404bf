"""Between numpy's strided arrays and a flat storage with a layout."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from math import gcd, prod
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from shapestride.layout.aliases import Mode
from shapestride.layout.composed import AnyLayout
from shapestride.layout.core import Layout, size_of
from shapestride.layout.errors import LayoutError, wrong_type
from shapestride.layout.flat import modes_of, scan
from shapestride.layout.limits import MAX_OFFSETS, check_limit
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import top_modes

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

_MAX_AXES = 64  # numpy's own limit.


def as_array(value: object, what: str) -> Array:
    """`value` as a numpy array, with no copy if it is one."""
    if isinstance(value, np.ma.MaskedArray):
        raise wrong_type(what, "a plain array, since a mask would be lost", value)
    if is_torch(value):
        return _from_torch(value, what)
    if isinstance(value, (list, tuple)) or hasattr(value, "__array__"):
        try:
            return np.asarray(value)
        except LayoutError:
            raise
        except (TypeError, ValueError):
            pass
    raise wrong_type(what, "a numpy array", value)


def is_torch(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def _from_torch(tensor: Any, what: str) -> Array:
    """A view of a tensor's memory. A type that numpy lacks is that of ml_dtypes, or else an unsigned integer."""
    name, torch = str(tensor.dtype).removeprefix("torch."), sys.modules["torch"]
    try:
        if not name.startswith(("bfloat", "float8")):
            return np.asarray(tensor.detach().numpy())
        bits = tensor.detach().view(getattr(torch, f"uint{8 * tensor.element_size()}")).numpy()
    except (RuntimeError, TypeError) as error:
        advice = "; layout_of gives its layout wherever it is"
        raise LayoutError(f"numpy cannot view {what}: {' '.join(str(error).split())[:160]}{advice}") from None
    with suppress(ImportError, AttributeError):
        bits = bits.view(getattr(import_module("ml_dtypes"), name))
    return np.asarray(bits)


def restrided(array: Array, shape: Sequence[int], byte_strides: Sequence[int]) -> Array:
    """A view from the first element of `array`."""
    check_limit(len(shape), _MAX_AXES, "axes in a numpy array")
    check_limit(prod(filter(None, shape)) * array.itemsize, 2**63 - 1, "bytes in a numpy array")
    if array.dtype.kind == "T":
        raise wrong_type("the data", "of a fixed-width type", array)
    if array.dtype.hasobject:
        return as_strided(array, shape, byte_strides)
    # as_strided cannot describe every type (float8 is one), but it can describe their bytes.
    return as_strided(array.view(f"V{array.itemsize}"), shape, byte_strides).view(array.dtype)


def unravel(array: Array) -> tuple[Array, Layout, int]:
    """The flat storage, layout and offset of a strided array. The storage is a view of the same memory."""
    if not array.size:
        return array.reshape(0), Layout(array.shape), 0
    moving = [stride for extent, stride in zip(array.shape, array.strides) if extent > 1]
    unit = gcd(array.itemsize, *moving) or 1  # Below the item size only for a field of a record.
    strides = tuple(stride // unit if extent > 1 else 0 for extent, stride in zip(array.shape, array.strides))
    lowest = array[(*(slice(None, None, -1 if stride < 0 else 1) for stride in strides), None)]
    offset = sum((1 - extent) * stride for extent, stride in zip(array.shape, strides) if stride < 0)
    length = 1 + sum((extent - 1) * abs(stride) for extent, stride in zip(array.shape, strides))
    return restrided(lowest, [length], [unit]), Layout(array.shape, strides), offset


def strided_view(data: Array, offset: int, modes: Sequence[Mode]) -> Array:
    """The view of `data` with an axis for each of `modes`, which must stay inside it."""
    strides = [stride * data.strides[0] if extent > 1 else 0 for extent, stride in modes]
    return restrided(data[offset:], [extent for extent, _ in modes], strides)


def apart(values: Array, destination: Array) -> Array:
    """`values`, copied if writing to `destination` could change them.

    numpy's own guard against overlap misses scatters, and one-dimensional views with unequal strides.
    """
    return values.copy("K") if np.may_share_memory(values, destination) else values


def read(data: Array, layout: AnyLayout, offset: int) -> tuple[Array, bool]:
    """The elements with an axis for each top-level mode, and whether that is a view."""
    sizes = mode_sizes(layout)
    if not size_of(layout):
        return strided_view(data, 0, [(size, 0) for size in sizes]), True
    if isinstance(layout, Layout):
        groups = [modes_of(scan(*mode)) for mode in zip(top_modes(layout._shape), top_modes(layout._stride))]
        is_view = all(len(group) <= 1 for group in groups)
        if not is_view:
            check_limit(prod(sizes), MAX_OFFSETS, "offsets enumerated")
        return strided_view(data, offset, [mode for group in groups for mode in group[::-1]]).reshape(sizes), is_view
    offsets = layout.offsets()
    first = int(offsets[0])
    steps = [int(offsets[prod(sizes[:axis])]) - first if size > 1 else 0 for axis, size in enumerate(sizes)]
    even = Layout(sizes, steps)
    if all(offsets[index] - first == even(index) for index in range(0, len(offsets), len(offsets) // 7 | 1)):  # noqa: SIM102
        if np.array_equal(offsets - first, even.offsets()):
            return read(data, even, offset + first)
    return data[offsets + offset if offset else offsets].reshape(sizes, order="F"), False

"""Between users' arrays and the little-endian bytes of buffers."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from shapestride.layout.core import Arranged
from shapestride.layout.errors import LayoutError, LayoutTypeError, brief
from shapestride.tensor.storage import Array, as_array

from .buffers import Buffer
from .dtypes import stand_in


def as_arrays(values: Sequence[Any], buffers: Sequence[Buffer], dtype: str) -> list[Array]:
    """Arrays of `dtype`. Types that numpy lacks may come as the unsigned integers of their width."""
    if any(buffer.flat and isinstance(value, Arranged) for buffer, value in zip(buffers, values)):
        raise LayoutTypeError("the kernel applies the layout itself, so it takes the flat storage and not a Tensor")
    arrays = [as_array(value, "each input") for value in values]
    for array in arrays:
        name = array.dtype.name
        if name not in (dtype, stand_in(dtype)) and not (dtype == "float8" and name.startswith("float8")):
            raise LayoutTypeError(f"the kernel moves {dtype}, but an array is {name}")
        if name != arrays[0].dtype.name:
            raise LayoutTypeError(f"the arrays mix {arrays[0].dtype.name} and {name}")
    return arrays


def packed(array: Array, buffer: Buffer) -> Array:
    """The bytes of `array` for `buffer`, with no copy if they are already in order."""
    if not buffer.flat:
        if array.shape != buffer.shape:
            raise LayoutError(f"{buffer.name} must have the shape {brief(buffer.shape)}, not {brief(array.shape)}")
    elif array.ndim > 1 and not array.flags.c_contiguous:
        raise LayoutError(
            f"a layout describes the memory of {buffer.name}, so give that as a flat or C-contiguous array"
        )
    elif array.size < buffer.shape[0] or (buffer.role == "output" and array.size > buffer.shape[0]):
        raise LayoutError(f"the layout of {buffer.name} needs a buffer of {buffer.shape[0]} elements, not {array.size}")
    words = array.view(np.dtype(f"u{array.itemsize}").newbyteorder(array.dtype.byteorder))
    return np.ascontiguousarray(words, f"<u{array.itemsize}").reshape(-1)[: prod(buffer.shape)].view(np.uint8)


def unpacked(outputs: Sequence[Array], manifest: dict[str, Any], dtype: np.dtype[Any]) -> list[Array]:
    """The bytes of each output as an array of its shape, in native byte order."""
    shapes = [buffer["shape"] for buffer in manifest["buffers"] if buffer["role"] == "output"]
    native = dtype if dtype.isnative else dtype.newbyteorder("=")
    return [
        data.view(f"<u{dtype.itemsize}")[: prod(shape)]
        .astype(f"u{dtype.itemsize}", copy=False)
        .view(native)
        .reshape(shape)
        for data, shape in zip(outputs, shapes)
    ]

"""copy: dst(i) = src(i), in numpy's own loops."""

from __future__ import annotations

from typing import Any

import numpy as np

from shapestride.layout.core import Layout, flat_of
from shapestride.layout.errors import LayoutError, LayoutTypeError, reports_call, wrong_type
from shapestride.layout.flat import modes_of
from shapestride.layout.modes import select

from .core import Tensor, as_tensor
from .pairing import common_modes
from .storage import Array, strided_view


@reports_call
def copy(src: Any, dst: Any) -> None:
    """Write element i of `src` to element i of `dst`, for two tensors or arrays of one size. They may overlap.

    A destination that aliases elements is refused, and so is a type that cannot hold every source value.

    >>> target = np.zeros(6, int)
    >>> copy(np.arange(6).reshape(2, 3), Tensor(target, Layout((2, 3))))
    >>> target
    array([0, 3, 1, 4, 2, 5])
    """
    if not isinstance(dst, (Tensor, np.ndarray)):
        raise wrong_type("the destination", "a Tensor or a numpy array", dst)
    source, target = as_tensor(src, "the source"), as_tensor(dst, "the destination")
    size = flat_of(source.core)[3]
    if size != flat_of(target.core)[3]:
        raise LayoutError(f"the source has {size} elements and the destination {flat_of(target.core)[3]}")
    if not np.can_cast(source.dtype, target.dtype):
        raise LayoutTypeError(f"{target.dtype} cannot hold every {source.dtype}; convert the source first")
    source.check_readable()
    target.check_writable()
    if not size:
        return
    if pair := common_modes(source.core, target.core):  # Then any order will do, and the target's is quickest.
        order = sorted(range(len(pair[1])), key=lambda mode: abs(pair[1]._stride[mode]))
        source, target = _over(source, select(pair[0], order)), _over(target, select(pair[1], order))
    values = _elements(source, merged=pair is None)
    if isinstance(target.layout, Layout):
        view = _elements(target, merged=pair is None)
        view[...] = _apart(values, view).reshape(view.shape)
    else:
        target.data[_positions(target)] = _apart(values, target.data).reshape(-1)


def _over(tensor: Tensor, core: Layout) -> Tensor:
    return tensor.rearranged(lambda _: core)


def _elements(tensor: Tensor, merged: bool) -> Array:
    """The elements, with C order as the index order. Of a plain layout they are a view."""
    layout = tensor.layout
    if not isinstance(layout, Layout):
        return tensor.data[_positions(tensor)]
    modes = (
        modes_of(flat_of(layout)) if merged else [mode for mode in zip(layout._shape, layout._stride) if mode[0] != 1]
    )
    return strided_view(tensor.data, tensor.offset, modes[::-1])


def _apart(values: Array, destination: Array) -> Array:
    """numpy's own guard against overlap misses scatters, and one-dimensional views with unequal strides."""
    return values.copy("K") if np.may_share_memory(values, destination) else values


def _positions(tensor: Tensor) -> Array:
    offsets = tensor.layout.offsets()
    return offsets + tensor.offset if tensor.offset else offsets

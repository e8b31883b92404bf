"""copy: dst(i) = src(i), in numpy's own loops."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from shapestride.algebra.pairs import coalesce_together, common_modes, mode_order
from shapestride.layout.core import Layout, leaf_modes, size_of
from shapestride.layout.errors import LayoutError, LayoutTypeError, reports_call, wrong_type
from shapestride.layout.modes import flatten, select

from .blocking import assign_in_tiles
from .core import Tensor, as_tensor
from .pairing import check_same_shape
from .storage import Array, DType, apart, is_torch, strided_view


@reports_call
def copy(src: Tensor | ArrayLike, dst: Tensor | Array) -> None:
    """Write element i of `src` to element i of `dst`, for two tensors or arrays of one size. They may overlap.

    Elements pair up in index order, with the first mode running fastest. numpy counts the other way, so two plain
    arrays must have one shape. A destination that aliases elements is refused, and so is a change of type that would
    alter a value.

    Args:
        src: A Tensor or an array.
        dst: A Tensor or an array of the same size.

    >>> target = np.zeros(6, int)
    >>> copy(np.arange(6).reshape(2, 3), Tensor(target, Layout((2, 3))))
    >>> target
    array([0, 3, 1, 4, 2, 5])
    """
    if not isinstance(dst, (Tensor, np.ndarray)) and not is_torch(dst):
        raise wrong_type("the destination", "a Tensor or a numpy array", dst)
    source, target = as_tensor(src, "the source"), as_tensor(dst, "the destination")
    size = size_of(source)
    if size != size_of(target):
        raise LayoutError(f"the source has {size} elements and the destination {size_of(target)}")
    if size and source is not src and target is not dst:
        check_same_shape(source.shape, target.shape)
    source.check_readable()
    target.check_writable()
    if not size:
        return
    try:
        cores = common_modes(source.core, target.core)
    except LayoutError:
        source_core, target_core = flatten(source.core), flatten(target.core)
    else:  # Any order of the modes will do then, and the target's is quickest.
        _, target_core = cores
        source_core, target_core = coalesce_together(*(select(core, mode_order(target_core)) for core in cores))
    values = _converted(_elements(source, source_core), target.dtype)
    if isinstance(target.layout, Layout):
        view = _elements(target, target_core)
        assign_in_tiles(view, apart(values, view).reshape(view.shape))
    else:
        target.data[_positions(target, target_core)] = apart(values, target.data).reshape(-1)


def _elements(tensor: Tensor, core: Layout) -> Array:
    """The elements, with C order as the index order of the flat layout `core`. Of a plain layout they are a view."""
    if not isinstance(tensor.layout, Layout):
        return tensor.data[_positions(tensor, core)]
    modes = [(extent, stride) for extent, stride in leaf_modes(core) if extent != 1]
    return strided_view(tensor.data, tensor.offset, modes[::-1])


def _converted(values: Array, dtype: DType) -> Array:
    """`values`, in a type from which `dtype` takes each exactly."""
    source = values.dtype
    if source == dtype or np.can_cast(source, dtype, "equiv") or _always_exact(source, dtype):
        return values
    numbers = _is_real(source) and (_is_real(dtype) or dtype.kind == "c")
    if numbers or source.kind == dtype.kind or np.can_cast(source, dtype):
        with np.errstate(all="ignore"), suppress(TypeError, ValueError, OverflowError):
            result = values.astype(dtype)
            held = result.real if numbers else result
            back = held.astype(source)
            kept = (back == values) | ((back != back) & (values != values))
            if kept.all() and (not numbers or ((held < 0) == (values < 0)).all()):  # -1 survives a trip through uint.
                return result
    raise LayoutTypeError(f"{dtype} cannot hold every one of these {source} values; convert the source first")


def _always_exact(source: DType, dtype: DType) -> bool:
    """numpy's "safe" casts include int64 to float64, which rounds, and years to nanoseconds, which overflows."""
    may_round = source.kind in "iu" and source.itemsize == 8 and dtype.kind in "fc"
    plain = all(issubclass(each.type, (np.number, np.bool_)) and each.kind in "biufc" for each in (source, dtype))
    return plain and np.can_cast(source, dtype) and not may_round


def _is_real(dtype: DType) -> bool:
    """Whether the values are real numbers. That includes types such as bfloat16, which numpy itself lacks."""
    return dtype.kind in "biuf" or (dtype.kind == "V" and np.can_cast(dtype, np.float64))


def _positions(tensor: Tensor, core: Layout) -> Array:
    offsets = tensor.layout.rearranged(lambda _: core).offsets()
    return offsets + tensor.offset if tensor.offset else offsets

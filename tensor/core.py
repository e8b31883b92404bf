"""Tensor: flat storage, seen through a layout."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapestride.algebra.predicates import is_injective
from shapestride.layout.composed import AnyLayout, along, as_concrete
from shapestride.layout.coordinates import natural_coordinate
from shapestride.layout.core import Arranged, Layout, Rearrangement, size_of
from shapestride.layout.errors import LayoutError, LayoutIndexError, brief, reports_call, wrong_type
from shapestride.layout.extent import loose_range, offset_range
from shapestride.layout.locate import locate
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import as_integer, leaves, top_modes

from .edges import Edge, Slicer, edges_of, tile_coordinates
from .slicing import KeyLike, Span, as_key, take
from .storage import Array, DType, apart, as_array, read, unravel


class Tensor(Arranged):
    """A view of `data`, whose element at a coordinate is `data[offset + layout(coord)]`.

    It prints as `storage o layout`. The `o` is composition: the layout turns a coordinate into an offset, and the
    storage turns the offset into an element.

    Args:
        data: The storage: a one-dimensional or C-contiguous array, which is not copied.
        layout: A layout with no symbols.
        offset: Where in the storage the layout's offset 0 lies.

    >>> t = Tensor(np.arange(24, dtype="int32"), Layout((4, 6), (6, 1)))
    >>> t[:, 2:3], int(t[1, 2])
    (ptr<int32>(data+2) o (4,1):(6,0), 8)
    """

    __slots__ = ("_data", "_edges", "_layout", "_offset")

    def __init__(self, data: ArrayLike, layout: AnyLayout, offset: int = 0) -> None:
        self._edges: list[Edge] = []
        try:
            array = as_array(data, "the data")
            if array.ndim != 1 and not array.flags.c_contiguous:
                raise LayoutError("the data must be one-dimensional or C-contiguous; from_numpy takes any strides")
            self._data = array.reshape(-1)
            self._layout = as_concrete(layout)
            self._offset = as_integer(offset, "the offset")
            self._check_bounds()
        except LayoutError as error:
            raise error.within("Tensor", data, layout, offset) from None

    @property
    def data(self) -> Array:
        """The flat storage."""
        return self._data

    @property
    def layout(self) -> AnyLayout:
        """The function from coordinates to offsets."""
        return self._layout

    @property
    def offset(self) -> int:
        """Where in the storage the layout's offset 0 lies."""
        return self._offset

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._data.dtype

    @property
    def core(self) -> Layout:
        return self._layout.core

    @property
    def mask(self) -> Array:
        """For each element, False if it is padding. It has the shape of `np.asarray(t)`."""
        inside = np.ones(size_of(self), bool)
        for edge in self._edges:
            inside &= edge.inside()
        return inside.reshape(mode_sizes(self), order="F")

    def __getitem__(self, key: KeyLike) -> Any:
        """Integers drop their modes, slices keep theirs, and None is `:`. A bare integer is CuTe's flat index."""
        coord = as_key(key, self.core._shape)
        view = self.select(coord)
        items: list[object] = leaves(coord)
        if any(item is None or isinstance(item, Span) for item in items):
            return view
        view.check_readable()
        return self._data[view._offset + view._layout(0)]

    def __setitem__(self, key: KeyLike, value: Tensor | ArrayLike) -> None:
        view = self.select(as_key(key, self.core._shape))
        view.check_writable()
        value = as_array(value, "the value") if hasattr(value, "__array__") and not np.isscalar(value) else value
        array, is_view = read(view._data, view._layout, view._offset)
        try:
            if not np.isscalar(value) and getattr(value, "dtype", None) is not array.dtype:
                converted = np.empty_like(array)  # A conversion can fail midway, and must then have changed nothing.
                converted[...] = value
                value = converted
            array[...] = apart(value, array) if isinstance(value, np.ndarray) else value
        except (TypeError, ValueError, OverflowError) as error:
            raise LayoutError(f"cannot assign {brief(value)} to {view}: {error}") from None
        if not is_view:
            self._data[view._layout.offsets() + view._offset] = array.ravel("F")

    def __iter__(self) -> Iterator[Any]:
        """The elements in index order."""
        return iter(np.asarray(self).ravel("F"))

    def slice(self, *coord: KeyLike) -> Tensor:
        """Slice and keep the rank: None keeps a mode whole, and a fixed mode stays in place with extent 1.

        Args:
            *coord: For each mode an integer, a slice, None, or a tuple of these for a nested mode.

        >>> from_numpy(np.zeros((16, 4, 16))).slice(None, 2, None).shape
        (16, 1, 16)
        """
        if len(coord) == 1 and isinstance(coord[0], (tuple, list)) and len(top_modes(self.core._shape)) > 1:
            coord = tuple(coord[0])
        return self.select(as_key(coord, self.core._shape), keepdims=True)

    def select(self, key: object, keepdims: bool = False) -> Tensor:
        """The view at a CuTe coordinate, in which None keeps a mode."""
        return self._derived(lambda layout: take(layout, key, keepdims))

    def rearranged(self, operation: Rearrangement, tiler: Any = None) -> Tensor:
        result = self._derived(lambda layout: (layout.rearranged(operation), 0))
        if tiler is not None and size_of(result):
            result._edges += filter(Edge.may_be_crossed, edges_of(operation, self.core._shape, tiler))
        return result

    def started_at(self, coord: object) -> Tensor:
        result = self._derived(
            lambda layout: layout.sliced(lambda core: (core, locate(coord, core._shape, core._stride)))
        )
        tops = top_modes(self.core._shape)
        indices, sizes = tile_coordinates(self.core._shape, (1,) * len(tops))
        index = locate(coord, self.core._shape, Layout(self.core._shape)._stride)
        starts = leaves(natural_coordinate(index, tuple(sizes)))
        edges = (Edge(along(indices, (mode,)), start, size) for mode, (start, size) in enumerate(zip(starts, sizes)))
        result._edges += filter(Edge.may_be_crossed, edges)  # What it reaches past the end of a mode is padding.
        return result

    def _derived(self, operation: Slicer) -> Tensor:
        """A view of the same storage. It may overhang, as a ragged tiling does, so it is checked when it is used."""
        result = object.__new__(Tensor)
        layout, offset = operation(self._layout)
        result._data, result._layout = self._data, as_concrete(layout)
        result._offset = self._offset + as_integer(offset, "a coordinate")
        if size_of(result) and not size_of(self):
            raise LayoutIndexError(f"{self} is empty, so there is nothing to select")
        edges = [edge.after(operation, self.core._shape) for edge in self._edges] if size_of(result) else []
        result._edges = list(filter(Edge.may_be_crossed, edges))
        return result

    def check_readable(self) -> None:
        """Refuse a view that holds padding or leaves its storage."""
        if self._edges and not (mask := self.mask).all():
            raise LayoutIndexError(
                f"{mask.size - mask.sum()} of the {mask.size} elements of {self} are padding, "
                "and belong to other elements or to none; slice off the part that `mask` shows"
            )
        self._check_bounds()

    def check_writable(self) -> None:
        """Refuse as `check_readable` does, and also read-only storage and layouts that alias."""
        self.check_readable()
        if not self._data.flags.writeable:
            raise LayoutError(f"the storage of {self} is read-only")
        if not is_injective(self._layout):
            raise LayoutError(f"{self._layout} gives several coordinates one element, so it cannot be written through")

    def _check_bounds(self) -> None:
        if not size_of(self):
            return
        for bounds in (loose_range, offset_range):
            least, greatest = (self._offset + bound for bound in bounds(self._layout))
            if least >= 0 and greatest < len(self._data):
                return
        raise LayoutIndexError(
            f"{self._layout} at offset {self._offset} reaches elements {least} to {greatest}, so it needs a buffer of "
            f"{greatest + 1 - min(least, 0)}{f' and an offset of {self._offset - least}' * (least < 0)}; "
            f"this one has {len(self._data)}"
        )

    def __array__(self, dtype: DType | None = None, copy: bool | None = None) -> Array:
        """An axis for each top-level mode. It is a view wherever numpy can express one, read-only if it aliases."""
        self.check_readable()
        array, is_view = read(self._data, self._layout, self._offset)
        converts = dtype is not None and np.dtype(dtype) != array.dtype
        if copy is False and (converts or not is_view):
            raise LayoutError(f"numpy cannot view {self} as {np.dtype(dtype or array.dtype)} without a copy")
        if converts or (copy and is_view):
            return np.array(array, dtype)
        if is_view and not is_injective(self._layout):
            array.flags.writeable = False
        return array

    def __repr__(self) -> str:
        return f"ptr<{self._data.dtype.name}>(data{f'{self._offset:+}' if self._offset else ''}) o {self._layout}"


@reports_call
def from_numpy(array: ArrayLike) -> Tensor:
    """A view of `array`, whatever its strides, with a mode for each axis.

    Args:
        array: A numpy array, which is not copied.

    >>> from_numpy(np.zeros((2, 3), "float32")[:, ::-1])
    ptr<float32>(data+2) o (2,3):(3,-1)
    """
    return Tensor(*unravel(as_array(array, "the argument")))


def as_tensor(value: object, what: str) -> Tensor:
    """`value` if it is a Tensor, and a view of it if it is an array."""
    if isinstance(value, Arranged) and not isinstance(value, Tensor):
        raise wrong_type(what, "a Tensor or an array", value)
    return value if isinstance(value, Tensor) else Tensor(*unravel(as_array(value, what)))

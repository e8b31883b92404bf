"""The buffers of a kernel, whose shapes may hold dynamic dimensions."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

from shapestride.layout.aliases import Items, Scalar, ScalarLike
from shapestride.layout.composed import AnyLayout, ComposedLayout, as_layout, own_layout
from shapestride.layout.core import Arranged, BaseLayout, Layout, size_of
from shapestride.layout.errors import LayoutError, wrong_type
from shapestride.layout.extent import offset_range, placement
from shapestride.layout.modes import row_major
from shapestride.layout.nested import as_extent, as_nested, as_scalar, leaves, top_modes
from shapestride.layout.symbols import ceil_div, evaluate, symbol
from shapestride.tensor.arithmetic import INTEGERS, Arithmetic
from shapestride.tensor.partitions import Piece

from .plan.views import Side
from .sizes import Sizes

if TYPE_CHECKING:
    from shapestride.tensor.core import Tensor

# A layout, a Piece, a Tensor, or a row-major shape in which a name is a dynamic dimension.
BufferLike: TypeAlias = Arranged | Piece | ScalarLike | Items[ScalarLike | str]


class Buffer(NamedTuple):
    """An entry of the manifest's `buffers`."""

    name: str
    role: str
    shape: tuple[Scalar, ...]
    layout: AnyLayout | None = None
    offset: Scalar | None = None  # Of a Piece or a Tensor, which lies somewhere in a longer buffer.

    @property
    def flat(self) -> bool:
        """Whether a layout describes the buffer."""
        return self.layout is not None

    def at(self, values: Mapping[str, int]) -> Buffer:
        """The buffer with values for its dynamic dimensions."""

        def value_of(scalar: Scalar) -> Scalar:
            return int(evaluate(scalar, values.__getitem__))

        layout = self.layout and self.layout.map_scalars(value_of)
        offset = None if self.offset is None else value_of(self.offset)
        return self._replace(shape=tuple(map(value_of, self.shape)), layout=layout, offset=offset)

    def bytes(self, width: int) -> Scalar:
        """The size to allocate: the data, rounded up to whole vectors."""
        return ceil_div(prod(self.shape) * width, 16) * 16


def as_dimensions(shape: object) -> tuple[Scalar, ...]:
    """A row-major shape, with a symbol for each name in it."""

    def dimension(value: object) -> Scalar:
        if not isinstance(value, str):
            return as_extent(value)
        if not value.isidentifier():
            raise wrong_type("a dynamic dimension", "named by an identifier", value)
        return symbol(value)

    dimensions = top_modes(as_nested(None if isinstance(shape, str) and shape.isidentifier() else shape, dimension))
    if any(type(extent) is tuple for extent in dimensions):
        raise LayoutError("a kernel's shape is flat; give a Layout for nested modes")
    return tuple(leaves(dimensions))


def described(name: str, role: str, shape_or_layout: BufferLike) -> tuple[Buffer, Side]:
    """The buffer for a row-major shape or a layout, and where its elements are.

    A layout's buffer is flat and starts at its least offset, so one with negative strides fits too. That of a Piece
    or a Tensor starts where its offset counts from.
    """
    if not isinstance(shape_or_layout, (Arranged, Piece)):
        dimensions = as_dimensions(shape_or_layout)
        return Buffer(name, role, dimensions), Side(name, row_major(dimensions))
    given = shape_or_layout
    layout = as_layout(given.layout if isinstance(given, Piece) else own_layout(given), f"the {role}")
    if layout.paths:
        raise LayoutError(f"the {role} {layout} gives coordinates, and offsets are needed here")
    origin, length = placement(layout)
    _check_forward(layout)
    if isinstance(given, BaseLayout):
        return Buffer(name, role, (length,), layout), Side(name, layout, origin)
    offset = _offset_of(given, role)
    if isinstance(offset - origin, int):  # Otherwise it is checked for each value of the symbols.
        check_start(INTEGERS, layout, offset, role)
    return Buffer(name, role, (length and length + offset - origin,), layout, offset), Side(name, layout, offset)


def check_start(math: Arithmetic, layout: AnyLayout, offset: Scalar, role: str) -> None:
    message = f"the {role} {layout} at {{}} reaches before the start of its buffer"
    math.require_at_most(placement(layout)[0], offset, message, offset)


def _offset_of(given: Piece | Arranged, role: str) -> Scalar:
    if isinstance(given, Piece):
        return as_scalar(given.offset, "the offset")
    tensor = cast("Tensor", given)
    if not tensor.mask.all():
        raise LayoutError(f"the {role} overruns the tensor that it was cut from; slice it to what lies inside")
    return tensor.offset


def _check_forward(layout: AnyLayout) -> None:
    """Shaders divide unsigned numbers, so they cannot evaluate a layout at a negative index."""
    while isinstance(layout, ComposedLayout) and size_of(layout):
        if isinstance(layout.outer, Layout) and offset_range(layout.inner).least + layout._offset < 0:
            raise LayoutError(f"in {layout}, {layout.outer} is given negative indices")
        layout = layout.inner


def dimensions_from(buffers: list[Buffer], shapes: list[tuple[int, ...]], sizes: Sizes) -> dict[str, int]:
    """The dynamic dimensions that arrays of `shapes` settle."""
    names: dict[Scalar, str] = {symbol(variable.name): name for name, variable in sizes.given.items()}
    return {
        names[dimension]: extent
        for buffer, shape in reversed(list(zip(buffers, shapes)))
        for dimension, extent in zip(buffer.shape, shape)
        if not buffer.flat and dimension in names
    }

"""from_triton and to_triton."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from shapestride.layout.aliases import ShapeLike
from shapestride.layout.composed import AnyLayout, as_concrete
from shapestride.layout.core import Layout
from shapestride.layout.errors import LayoutError, brief, reports_call
from shapestride.layout.limits import MAX_OFFSETS, check_limit
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import as_integer, text as text_of
from shapestride.layout.parsing.tokens import Tokens
from shapestride.layout.swizzle import log2

from ...compose import composition
from ..bit_matrices import from_bit_matrix, to_bit_matrix
from .attributes import DEFINITION, TYPE_HEAD, Attribute, Fields, read_attribute, read_type
from .distributed import DISTRIBUTED, spread_of
from .shared import SHARED, shared_layout


class TritonLayout(NamedTuple):
    """`lanes` is the number in a warp, or None for a layout of shared memory."""

    layout: AnyLayout
    lanes: int | None


@reports_call
def from_triton(text: str, shape: ShapeLike | None = None) -> AnyLayout:
    """The layout that a TTGIR attribute stands for at a shape.

    A distributed layout maps (thread, register) to a column-major index, with the lanes running fastest in the thread.
    A shared one maps a coordinate to an offset. An unknown kind or field, or more than one CTA, is refused.

    Args:
        text: An attribute, or a whole tensor or memdesc type. The lines that define its aliases may come first.
        shape: The tensor's shape, unless the text is a type.

    >>> from_triton("#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>", (64, 64))
    Sw<3,3,3> o 0 o (64,64):(64,1)
    """
    tokens, aliases, attribute = Tokens(text), dict[str, Attribute](), None
    given = whole = None if shape is None else _as_shape(shape)
    try:
        quote = tokens.take() if tokens.next in ("'", '"', "`") else None
        while definition := DEFINITION.match(tokens.plain, tokens.position):
            tokens.seek(definition.end())
            attribute = aliases[definition["alias"]] = read_attribute(tokens, aliases)
        if head := TYPE_HEAD.match(tokens.plain, tokens.position):
            own, _, attribute, _, whole = read_type(tokens, head, aliases)
        elif attribute is None or tokens.next == "#":
            attribute = read_attribute(tokens, aliases)
        elif _unused(aliases) > 1:
            raise LayoutError("several layouts are defined; end with the one that you mean, or use `read`")
        for closer in [quote] * bool(quote) + [""]:
            tokens.expect(str(closer))
    except LayoutError as error:
        raise tokens.pointing(error) from None
    if head and given not in (None, own):
        raise LayoutError(f"the type has the shape {text_of(own)}, and not {text_of(given)}")
    if not (given := own if head else given) or not whole:
        raise LayoutError("an attribute needs the tensor's shape; give that, or the whole type")
    return layout_at(attribute, given, whole).layout


def _unused(aliases: dict[str, Attribute]) -> int:
    """How many of the definitions are no other's parent."""
    parents = {value for attribute in aliases.values() for name, value in attribute.fields if name == "parent"}
    return len(set(aliases.values()) - parents)


def _as_shape(shape: ShapeLike) -> tuple[int, ...]:
    return mode_sizes(as_concrete(Layout(shape), "the shape"))


def layout_at(attribute: Attribute, shape: tuple[int, ...], whole: tuple[int, ...]) -> TritonLayout:
    """The layout of `attribute` at `shape`. In shared memory that may be the first corner of a `whole` allocation."""
    if attribute.kind not in (kinds := (*DISTRIBUTED, *SHARED)):
        raise LayoutError(f"{attribute.kind} is not a known kind of layout; those are {', '.join(kinds)}")
    whole = shape[: max(len(shape) - len(whole), 0)] + whole[-len(shape) :]
    if min(shape) < 1 or any(map(int.__gt__, shape, whole)):
        raise LayoutError(f"the shape {text_of(shape)} is empty, or larger than its allocation")
    check_limit(prod(whole), MAX_OFFSETS, "elements in a Triton tensor")
    if attribute.kind in SHARED:
        layout = shared_layout(Fields(attribute), whole)
        return TritonLayout(layout if whole == shape else composition(layout, shape), None)
    for extent in shape:
        log2(extent, "each extent")
    spread = spread_of(Fields(attribute), shape)
    layout = from_bit_matrix([spread.lane + spread.warp, spread.register], shape)
    _check_covers(layout, shape)
    return TritonLayout(layout, 1 << len(spread.lane))


def _check_covers(layout: AnyLayout, shape: tuple[int, ...]) -> None:
    bases = sorted(basis for mode in to_bit_matrix(layout).bases for basis in mode if basis)
    if bases != [1 << bit for bit in range(prod(shape).bit_length() - 1)]:
        raise LayoutError(
            f"in a Triton layout, each bit of an index in {text_of(shape)} is one bit of the thread or the register; "
            f"here those bits stand for {brief(bases)}"
        )


@reports_call
def to_triton(layout: AnyLayout, shape: ShapeLike, lanes: int = 32) -> str:
    """The `#ttg.linear` attribute of a thread-value layout, which `from_triton` reads back as the same function.

    Args:
        layout: A layout from (thread, value) to a column-major index. Any further modes are further values.
        shape: The shape of the tile, in powers of two.
        lanes: The threads in a warp.

    >>> to_triton(Layout((4, 2), (2, 1)), (2, 4), lanes=4)
    '#ttg.linear<{register = [[1, 0]], lane = [[0, 1], [0, 2]], warp = [], block = []}>'
    """
    matrix, sizes = to_bit_matrix(as_concrete(layout)), _as_shape(shape)
    bits = log2(as_integer(lanes, "lanes", 1), "lanes")
    _check_covers(layout, sizes)
    threads, *values = matrix.coordinates(sizes) or [[]]
    if len(threads) < bits:
        raise LayoutError(f"the layout has {1 << len(threads)} threads, which is less than a warp of {lanes}")
    registers = [basis for mode in values for basis in mode]
    return f"#ttg.linear<{{register = {registers}, lane = {threads[:bits]}, warp = {threads[bits:]}, block = []}}>"

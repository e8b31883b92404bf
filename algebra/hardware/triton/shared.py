"""Triton's layouts of shared memory, as a swizzle over a plain layout."""

from __future__ import annotations

from math import prod

from shapestride.layout.composed import AnyLayout, ComposedLayout
from shapestride.layout.core import Layout
from shapestride.layout.errors import LayoutError
from shapestride.layout.modes import make_layout, make_ordered_layout, row_major
from shapestride.layout.nested import text
from shapestride.layout.swizzle import Swizzle, log2

from ...merging import coalesce
from ...products import tile_to_shape
from ..copy_atoms import smem_atom
from .attributes import Fields

Shape = tuple[int, ...]

_BOX = 256  # The most elements that one TMA copy moves along a dimension.


def _tile_of(fields: Fields, shape: Shape, rank: int) -> Shape:
    if rank > len(shape):
        raise LayoutError(f"this {fields.kind} has rank {rank}, and the shape {text(shape)} has fewer dimensions")
    for extent in shape[len(shape) - rank :]:
        log2(extent, "each extent")
    return shape[len(shape) - rank :]


def _swizzled(fields: Fields, shape: Shape) -> AnyLayout:
    """Each `perPhase` rows have a phase, up to `maxPhase`, which is XORed into the number of each vector in the row."""
    order = fields.order(None)
    tile = _tile_of(fields, shape, len(order))
    plain = make_ordered_layout(tile, [order.index(each) for each in range(len(order))])
    vector, per_phase, phases = map(fields.power, ("vec", "perPhase", "maxPhase"))
    columns, rows = (*(tile[each] for each in order), 1)[:2]
    if (phases := min(phases, columns // vector, rows // per_phase)) < 2:
        return plain
    swizzle = Swizzle(*(each.bit_length() - 1 for each in (phases, vector, columns * per_phase // vector)))
    return ComposedLayout(swizzle, 0, plain)


def _nvmma(fields: Fields, shape: Shape) -> AnyLayout:
    """The atom of wgmma fills a TMA box, and boxes fill the tile."""
    width, transposed = fields.choice("swizzlingByteWidth", (0, 32, 64, 128)), fields.flag("transposed")
    size, rank = fields.choice("elementBitWidth", (8, 16, 32, 64)) // 8, fields.choice("rank", (1, 2, 3, 4, 5), 2)
    if fields.flag("fp4Padded", False) or (transposed and rank > 2):
        raise LayoutError("nvmma_shared is not read with fp4Padded, or transposed with a rank above 2")
    tile = _tile_of(fields, shape, rank)
    order = list(range(rank)) if transposed else list(range(rank))[::-1]
    box = [min(extent, _BOX) for extent in tile]
    if width:
        box[order[0]] = width // size
        if tile[order[0]] < width // size or prod(box) < 8 * width // size:
            raise LayoutError(
                f"a swizzle of {width} bytes needs 8 rows of {width // size}, and the tile is {text(tile)}"
            )
    ranks = [order.index(each) for each in range(rank)]
    plain = tile_to_shape(make_ordered_layout(box, ranks), tile, sorted(ranks, reverse=not width))
    atom = smem_atom(f"Layout_K_SW{width}_Atom", size) if width else None
    return ComposedLayout(atom.outer, 0, plain) if isinstance(atom, ComposedLayout) else plain


SHARED = {"swizzled_shared": _swizzled, "nvmma_shared": _nvmma}


def shared_layout(fields: Fields, shape: Shape) -> AnyLayout:
    """From a coordinate to an offset. Dimensions before those that the attribute knows of are stages."""
    tile = SHARED[fields.kind](fields, shape)
    fields.finish()
    stages = shape[: len(shape) - len(tile)]
    steps = list(row_major((*stages, prod(shape[len(stages) :]))))[:-1]

    def staged(core: Layout) -> Layout:
        return make_layout(*steps, *map(coalesce, core))

    return tile.rearranged(staged)

"""The two ways in which matrix instructions spread a tile over a warp. Atoms and Triton's layouts are made of these.

Each maps (thread, value) to a column-major index in `rows` by `columns`.
"""

from __future__ import annotations

from shapestride.layout.core import Layout
from shapestride.layout.flat import unzip
from shapestride.layout.modes import make_layout, row_major

from ..compose import composition
from ..merging import coalesce


def quad_fragment(rows: int, columns: int, pack: int, warps: int = 1, keep_unit: bool = False) -> Layout:
    """NVIDIA's, which mma.sync and wgmma share: each quad of lanes holds `4 * pack` columns of one row.

    A lane's values are `pack` neighbours in a row, then the same eight rows down, then further columns.
    """
    threads = [(4, pack * rows), (8, 1)] + [(warps, 16)] * (warps > 1)
    values = [(pack, rows), (rows // warps // 8, 8), (columns // (4 * pack), 4 * pack * rows)]
    shape, stride = unzip([(extent, step) for extent, step in values if extent > 1 or keep_unit])
    if pack == 8 and not isinstance(shape, tuple):  # CuTe's spelling, for 4-bit types alone.
        shape, stride = (shape,), (stride,)
    thread_shape, thread_stride = unzip(threads)
    return Layout((thread_shape, shape), (thread_stride, stride))


def row_fragment(rows: int, columns: int, pack: int, lanes: int) -> Layout:
    """AMD's: lane n holds part of row `n % rows`, and the lanes of one row take turns by `pack` columns.

    Where one turn is the whole row, as for gfx11's operands, each of those lanes holds all of it.
    """
    sharing = lanes // rows
    if pack == columns:
        return Layout(((rows, sharing), columns), ((1, 0), rows))
    values = Layout((pack, columns // (pack * sharing)), (rows, pack * sharing * rows))
    return make_layout(coalesce(Layout((rows, sharing), (1, pack * rows))), coalesce(values))


def column_fragment(side: int, pack: int, lanes: int) -> Layout:
    """AMD's square accumulator: the transpose of `row_fragment`."""
    return coalesce(composition(row_major((side, side)), row_fragment(side, side, pack, lanes)), (1, 1))

"""One line for each thing that was read."""

from __future__ import annotations

from shapestride.algebra.hardware.banks import BankConflicts
from shapestride.algebra.hardware.conversions import Conversion
from shapestride.algebra.hardware.copy_atoms import CopyAtom
from shapestride.algebra.hardware.mma_atoms import MmaAtom
from shapestride.algebra.hardware.tiled_copy import TiledCopy
from shapestride.algebra.hardware.tiled_mma import TiledMma
from shapestride.layout.composed import ComposedLayout, symbols_of
from shapestride.layout.core import Layout, size_of
from shapestride.layout.display import Displayed
from shapestride.layout.nested import text

_MOST_CELLS = 2**15  # For one of many pictures.


def summary_of(value: object) -> str:
    match value:
        case TiledMma():
            return f"a tiled MMA of {text(value.shape_mnk)} on {value.threads} threads; C is {value.c}"
        case MmaAtom():
            return f"an MMA atom of {text(value.shape_mnk)}; C is {value.c}"
        case TiledCopy():
            return f"a tiled copy of {text(value.tiler)} on {value.threads} threads; {value.tv}"
        case CopyAtom():
            return f"a copy atom of {value.element_bits}-bit elements, from {value.src} to {value.dst}"
        case Conversion():
            return value.verdict
        case BankConflicts():
            return f"{str(value).splitlines()[0]}, by {value.vector_bytes} bytes a thread"
    return str(value)


def has_picture(value: object) -> bool:
    if isinstance(value, (Layout, ComposedLayout)):
        return not symbols_of(value) and size_of(value) <= _MOST_CELLS
    return isinstance(value, Displayed)

"""Layouts as values: construction, evaluation, slicing, printing and parsing."""

from .basis import Basis
from .composed import ComposedLayout
from .coordinates import crd2idx, idx2crd, slice_and_offset
from .core import Layout
from .errors import LayoutError
from .extent import cosize
from .modes import (
    depth,
    flatten,
    group_modes,
    make_identity_layout,
    make_layout,
    make_ordered_layout,
    rank,
    row_major,
    select,
    size,
)
from .parser import parse, parse_tiler
from .swizzle import Swizzle

__all__ = [
    "Basis",
    "ComposedLayout",
    "Layout",
    "LayoutError",
    "Swizzle",
    "cosize",
    "crd2idx",
    "depth",
    "flatten",
    "group_modes",
    "idx2crd",
    "make_identity_layout",
    "make_layout",
    "make_ordered_layout",
    "parse",
    "parse_tiler",
    "rank",
    "row_major",
    "select",
    "size",
    "slice_and_offset",
]

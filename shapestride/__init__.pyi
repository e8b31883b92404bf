# The public names. Type checkers read this file, and lazy_loader reads it to load each name on first use.

from .algebra.compose import composition as composition
from .algebra.dealing import make_layout_tv as make_layout_tv
from .algebra.divides import (
    flat_divide as flat_divide,
    logical_divide as logical_divide,
    tiled_divide as tiled_divide,
    zipped_divide as zipped_divide,
)
from .algebra.explanation import explain as explain
from .algebra.fitting import infer_layout as infer_layout
from .algebra.gaps import complement as complement
from .algebra.hardware.banks import bank_conflicts as bank_conflicts, coalescing as coalescing
from .algebra.hardware.bit_matrices import from_bit_matrix as from_bit_matrix, to_bit_matrix as to_bit_matrix
from .algebra.hardware.copy_atoms import copy_atom as copy_atom, smem_atom as smem_atom
from .algebra.hardware.descriptors import smem_descriptor as smem_descriptor
from .algebra.hardware.mma_atoms import mma_atom as mma_atom
from .algebra.hardware.swizzle_search import find_swizzle as find_swizzle
from .algebra.hardware.tiled_copy import tile_copy as tile_copy
from .algebra.hardware.tiled_mma import tile_mma as tile_mma
from .algebra.inverses import (
    left_inverse as left_inverse,
    max_common_layout as max_common_layout,
    max_common_vector as max_common_vector,
    nullspace as nullspace,
    right_inverse as right_inverse,
)
from .algebra.likeness import coshape as coshape, domain_offset as domain_offset, make_layout_like as make_layout_like
from .algebra.merging import coalesce as coalesce, filter as filter
from .algebra.pairs import (
    alignment as alignment,
    coalesce_together as coalesce_together,
    common_modes as common_modes,
    mode_order as mode_order,
)
from .algebra.predicates import equivalent as equivalent, is_bijective as is_bijective, is_injective as is_injective
from .algebra.products import (
    blocked_product as blocked_product,
    flat_product as flat_product,
    logical_product as logical_product,
    raked_product as raked_product,
    tile_to_shape as tile_to_shape,
    tiled_product as tiled_product,
    zipped_product as zipped_product,
)
from .algebra.recast import downcast as downcast, upcast as upcast
from .kernels.code.layouts import index_code as index_code
from .kernels.frontends.concats import concat_kernel as concat_kernel
from .kernels.frontends.copies import copy_kernel as copy_kernel
from .kernels.frontends.fusing import fuse as fuse
from .kernels.frontends.onnx_models import onnx_chains as onnx_chains, onnx_kernel as onnx_kernel
from .kernels.frontends.splits import split_kernel as split_kernel
from .kernels.kernel import Kernel as Kernel
from .layout.basis import Basis as Basis
from .layout.composed import ComposedLayout as ComposedLayout
from .layout.coordinates import crd2idx as crd2idx, idx2crd as idx2crd, slice_and_offset as slice_and_offset
from .layout.core import Layout as Layout
from .layout.errors import LayoutError as LayoutError
from .layout.extent import cosize as cosize
from .layout.modes import (
    depth as depth,
    flatten as flatten,
    group_modes as group_modes,
    make_identity_layout as make_identity_layout,
    make_layout as make_layout,
    make_ordered_layout as make_ordered_layout,
    rank as rank,
    row_major as row_major,
    select as select,
    size as size,
)
from .layout.parsing.texts import parse as parse, parse_tiler as parse_tiler
from .layout.swizzle import Swizzle as Swizzle
from .layout.tuples import (
    append as append,
    compatible as compatible,
    congruent as congruent,
    dice as dice,
    inner_product as inner_product,
    prepend as prepend,
    product_each as product_each,
    replace as replace,
    shape_div as shape_div,
    unflatten as unflatten,
    weakly_congruent as weakly_congruent,
)
from .logs import read as read
from .pictures.drawing import draw as draw, table as table
from .tensor.copying import copy as copy
from .tensor.core import Tensor as Tensor, from_numpy as from_numpy
from .tensor.frameworks import layout_of as layout_of
from .tensor.partitions import Partition as Partition, Piece as Piece, partition as partition
from .tensor.rules import split_ranges as split_ranges
from .tensor.splitting import split as split
from .tensor.threads import thread_partition as thread_partition
from .tensor.tiles import local_partition as local_partition, local_tile as local_tile

__version__: str
from .algebra.hardware.conversions import conversion as conversion
from .algebra.hardware.triton.layouts import from_triton as from_triton, to_triton as to_triton

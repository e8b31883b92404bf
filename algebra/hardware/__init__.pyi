# The public names. Type checkers read this file, and lazy_loader reads it to load each name on first use.

from .banks import (
    BankConflicts as BankConflicts,
    Coalescing as Coalescing,
    Conflict as Conflict,
    bank_conflicts as bank_conflicts,
    coalescing as coalescing,
)
from .bit_matrices import BitMatrix as BitMatrix, from_bit_matrix as from_bit_matrix, to_bit_matrix as to_bit_matrix
from .conversions import Conversion as Conversion, Moves as Moves, conversion as conversion
from .copy_atoms import CopyAtom as CopyAtom, copy_atom as copy_atom, smem_atom as smem_atom
from .descriptors import SmemDescriptor as SmemDescriptor, smem_descriptor as smem_descriptor
from .mma_atoms import MmaAtom as MmaAtom, mma_atom as mma_atom, mma_atom_names as mma_atom_names
from .swizzle_search import NoSwizzleError as NoSwizzleError, find_swizzle as find_swizzle
from .tiled_copy import TiledCopy as TiledCopy, tile_copy as tile_copy
from .tiled_mma import TiledMma as TiledMma, tile_mma as tile_mma
from .triton.layouts import from_triton as from_triton, to_triton as to_triton

"""NVIDIA hardware as layouts: tensor-core atoms, memory banks and sectors. The core algebra needs none of it."""

from .banks import BankConflicts, Coalescing, Conflict, bank_conflicts, coalescing
from .bit_matrices import BitMatrix, from_bit_matrix, to_bit_matrix
from .copy_atoms import CopyAtom, copy_atom, smem_atom
from .mma_atoms import MmaAtom, mma_atom, mma_atom_names
from .swizzle_search import NoSwizzleError, find_swizzle
from .tiled_mma import TiledMma, tile_mma

__all__ = [
    "BankConflicts",
    "BitMatrix",
    "Coalescing",
    "Conflict",
    "CopyAtom",
    "MmaAtom",
    "NoSwizzleError",
    "TiledMma",
    "bank_conflicts",
    "coalescing",
    "copy_atom",
    "find_swizzle",
    "from_bit_matrix",
    "mma_atom",
    "mma_atom_names",
    "smem_atom",
    "tile_mma",
    "to_bit_matrix",
]

"""The CuTe algebra. Every result obeys its law, or the call raises LayoutError."""

from .compose import composition
from .divides import flat_divide, logical_divide, tiled_divide, zipped_divide
from .explanation import explain
from .fitting import infer_layout
from .gaps import complement
from .inverses import left_inverse, max_common_layout, max_common_vector, nullspace, right_inverse
from .merging import coalesce, filter
from .predicates import equivalent, is_bijective, is_injective
from .products import (
    blocked_product,
    flat_product,
    logical_product,
    raked_product,
    tile_to_shape,
    tiled_product,
    zipped_product,
)
from .recast import downcast, upcast

__all__ = [
    "blocked_product",
    "coalesce",
    "complement",
    "composition",
    "downcast",
    "equivalent",
    "explain",
    "filter",
    "flat_divide",
    "flat_product",
    "infer_layout",
    "is_bijective",
    "is_injective",
    "left_inverse",
    "logical_divide",
    "logical_product",
    "max_common_layout",
    "max_common_vector",
    "nullspace",
    "raked_product",
    "right_inverse",
    "tile_to_shape",
    "tiled_divide",
    "tiled_product",
    "upcast",
    "zipped_divide",
    "zipped_product",
]

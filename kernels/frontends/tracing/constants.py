"""Real numbers and arrays inside a traced function, converted as numpy would convert them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

import numpy as np

from shapestride.layout.errors import LayoutError, brief
from shapestride.tensor.storage import Array, DType

from ...dtypes import WIDTHS, stand_in
from .strided import Strided, Trace


def numpy_dtype(name: str) -> DType:
    """numpy's type of that name. One that it lacks comes from ml_dtypes, or else is plain bytes."""
    if stand_in(name) == name:
        return np.dtype(name)
    with suppress(ImportError, AttributeError):
        return np.dtype(getattr(import_module("ml_dtypes"), name))  # type: ignore[no-any-return]
    return np.dtype(f"V{WIDTHS[name]}")


def filled_by(trace: Trace, value: object, convert: Callable[[DType], Array]) -> Array:
    """What `convert` makes of `value`, given the type to make."""
    dtype = trace.dtype
    if dtype.type is np.void:
        if np.any(value) or np.any(np.signbit(value)):  # type: ignore[call-overload]
            raise LayoutError("a constant other than 0 needs the ml_dtypes package, and a type that it has")
        dtype = np.dtype(f"u{dtype.itemsize}")
    try:
        return convert(dtype).view(trace.dtype)
    except LayoutError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise LayoutError(f"the constant {brief(value)} is no {dtype.name}: {error}") from None


def constant(trace: Trace, value: object) -> Strided:
    """A number or an array, as assigning it to an array of the trace's type would leave it."""

    def assigned(dtype: DType) -> Array:
        if isinstance(value, np.ndarray) and value.dtype == dtype:
            return value
        result = np.empty(np.asarray(value).shape, dtype)
        result[...] = value
        return result

    return trace.constant(filled_by(trace, value, assigned))

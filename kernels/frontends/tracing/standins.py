"""StandIn: what a traced function gets for an array. numpy's dispatch protocols bring its calls here."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from math import prod
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from shapestride.layout.errors import LayoutError, LayoutTypeError
from shapestride.tensor.storage import DType

from .constants import constant
from .indexing import indexed
from .numbers import Number, shown
from .operations import JOINS, OPERATIONS, broadcast_to, reshape, swapaxes, transpose, unstack
from .strided import Strided, Trace

_FILLS: dict[str, object] = {"zeros": 0, "ones": 1, "full": None}
_QUESTIONS = ("shape", "ndim", "size")


class _AttributeRefusal(LayoutError, AttributeError):
    """So that `hasattr` works on a stand-in."""


def not_a_move(what: str, advice: str = "") -> LayoutError:
    return LayoutError(f"{what} is not a move, and a kernel only moves elements{advice and '; '}{advice}")


class StandIn(NDArrayOperatorsMixin):
    """An array with no data, which records how it was made."""

    __slots__ = ("_array",)

    def __init__(self, array: Strided) -> None:
        self._array = array

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` takes it for an array, which is how einops and others choose to call numpy on it."""
        return np.ndarray

    @property
    def shape(self) -> tuple[Number, ...]:
        return tuple(shown(extent, self._array.trace.sizes) for extent in self._array.shape)

    @property
    def ndim(self) -> int:
        return len(self._array.modes)

    @property
    def size(self) -> Number:
        return prod(self.shape)

    @property
    def dtype(self) -> DType:
        return self._array.trace.dtype

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def T(self) -> StandIn:
        return StandIn(transpose(self._array))

    @property
    def mT(self) -> StandIn:
        return StandIn(swapaxes(self._array, -2, -1))

    def reshape(self, *shape: object, **options: object) -> Any:
        return _called("reshape", self, shape[0] if len(shape) == 1 else shape, **options)

    def transpose(self, *axes: object) -> Any:
        return _called("transpose", self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, order: str = "C") -> StandIn:
        return StandIn(reshape(self._array, -1, order, copy=True))

    def astype(self, dtype: type, copy: bool = True) -> StandIn:
        _check_dtype(self._array.trace, dtype, "astype")
        return StandIn(self._array.copied()) if copy else self

    def fill(self, value: object) -> None:
        self[...] = value

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name in ("ravel", "swapaxes", "squeeze", "repeat", "take", "copy"):
            return lambda *args, **options: _called(name, self, *args, **options)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'numpy.ndarray' object has no attribute {name!r}")
        raise _AttributeRefusal(not_a_move(f"ndarray.{name}").reason)

    def __getitem__(self, key: object) -> StandIn:
        return StandIn(indexed(self._array, key))

    def __setitem__(self, key: object, value: object) -> None:
        trace = self._array.trace
        items = key if isinstance(key, tuple) else (key,)
        target = indexed(self._array, items if any(item is Ellipsis for item in items) else (*items, ...))
        if not target.writable:
            raise LayoutError(
                "only a slice of an argument can be assigned to, and this is a copy, a broadcast or a list of "
                "indices; np.concatenate and np.pad build new arrays"
            )
        source = strided(trace, value, converts=True)
        while len(source.modes) > len(target.modes) and source.shape[0] == 1:
            source = source.with_modes(source.modes[1:])
        trace.count(1)
        trace.writes.append((target, source.broadcast(target.shape, "assign")))

    def __len__(self) -> int:
        if not self.ndim or not isinstance(length := self._array.shape[0], int):
            raise LayoutTypeError("len() needs a first axis of a static length; x.shape[0] serves for any")
        return length

    def __iter__(self) -> Iterator[StandIn]:
        return map(StandIn, unstack(self._array))

    def __array_function__(
        self, function: Callable[..., object], types: object, args: Iterable[object], options: Mapping[str, object]
    ) -> object:
        name = function.__name__
        if name.removesuffix("_like") in _FILLS:
            return self._filled(name, args, options)
        if name in _QUESTIONS and not options and len(list(args)) == 1:
            return getattr(self, name)
        if name == "append":
            return _appended(*args, **options)
        if name not in OPERATIONS:
            raise not_a_move(f"np.{name}")
        return _called(name, *args, **options)

    def _filled(self, name: str, args: Iterable[object], options: Mapping[str, object]) -> StandIn:
        """np.zeros, np.ones and np.full with `like=`, and their `_like` forms."""
        value, like = _FILLS[name.removesuffix("_like")], name.endswith("_like")
        names = ["a" if like else "shape", *["fill_value"] * (value is None), "dtype", "order", "subok", "shape"]
        given, trace = {**dict(zip(names, args)), **options}, self._array.trace
        value = given["fill_value"] if value is None else value
        dtype = given.get("dtype")
        natural = trace.dtype if like else np.asarray(value).dtype if name == "full" else float
        _check_dtype(trace, natural if dtype is None else dtype, f"np.{name}")
        shape = self.shape if given.get("shape") is None else given["shape"]
        return StandIn(broadcast_to(strided(trace, value, converts=True), shape))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> NoReturn:
        raise not_a_move(f"np.{ufunc.__name__}" + f".{method}" * (method != "__call__"))

    def __array__(self, *args: object, **options: object) -> NoReturn:
        raise not_a_move(
            "making a real array of a traced one, or indexing with it,",
            "x.copy() can stand for np.array, np.asarray and np.ascontiguousarray",
        )

    def __bool__(self) -> NoReturn:
        raise not_a_move("reading the value of an element")

    __index__ = __int__ = __float__ = __complex__ = __bool__

    def __repr__(self) -> str:
        return f"traced {self.dtype.name} array of shape {self._array.trace.text(self._array.shape)}"


def is_traced(value: object) -> bool:
    """Whether `value` is a stand-in. `isinstance` would also take it for a real array."""
    return type(value) is StandIn


def _check_dtype(trace: Trace, dtype: Any, what: str) -> None:
    if np.dtype(dtype) != trace.dtype:
        raise not_a_move(f"{what} with the type {np.dtype(dtype).name}, among {trace.dtype.name} arrays,")


def strided(trace: Trace, value: object, converts: bool = False) -> Strided:
    """A stand-in's array, or a constant. Unless numpy `converts` it here, its type must not change the result's."""
    if type(value) is not StandIn:
        if not converts and (real := np.asarray(value)).dtype != trace.dtype:
            _check_dtype(trace, np.result_type(real, trace.dtype), "a constant")
        return constant(trace, value)
    if value._array.trace is not trace:
        raise LayoutError("an array was kept from tracing another kernel")
    return value._array


def _appended(arr: object, values: object, axis: object = None) -> object:
    return _called("concatenate", (arr, values), axis)


def _called(name: str, /, *args: Any, **options: object) -> Any:
    """The operation `name` on stand-ins."""
    operation, given = OPERATIONS[name], [*args, *options.values()]
    found = [each for value in given for each in (value if isinstance(value, (list, tuple)) else [value])]
    trace = next((each for each in found or args if type(each) is StandIn), args[0])._array.trace
    try:
        if (dtype := options.pop("dtype", None)) is not None:
            _check_dtype(trace, dtype, "joining")
        try:
            call = inspect.signature(operation).bind(
                *args, **{k: v for k, v in options.items() if k != "out" or v is not None}
            )
        except TypeError as error:
            raise LayoutTypeError(f"when traced, it {str(error).removeprefix('it ')}") from None
        first, value = next(iter(call.arguments.items()))
        if name not in JOINS and type(value) is not StandIn:
            raise not_a_move("taking from a constant by a traced array")
        call.arguments[first] = [strided(trace, each) for each in value] if name in JOINS else strided(trace, value)
        result = operation(*call.args, **call.kwargs)
    except LayoutError as error:
        raise type(error)(f"np.{name}: {error.reason}") from None
    return StandIn(result) if isinstance(result, Strided) else type(result)(map(StandIn, result))  # type: ignore[call-overload,call-arg]

"""Size: what a traced function sees for a dynamic dimension or a scalar."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

import numpy as np

from shapestride.layout.aliases import Scalar
from shapestride.layout.errors import LayoutError, R
from shapestride.layout.nested import as_integer
from shapestride.layout.symbols import Sym, proved_from_zero

from ...sizes import Sizes

Number: TypeAlias = "int | Size"


def _operator(compute: Callable[[Sizes, Scalar, Scalar], Scalar], reflected: bool = False) -> Callable[..., Number]:
    def method(self: Size, other: object) -> Number:
        if not isinstance(other, (int, np.integer, Size)):
            return NotImplemented  # type: ignore[no-any-return]
        operands = self.value, as_number(other, self.sizes, "a size") if isinstance(other, Size) else int(other)
        return shown(compute(self.sizes, *(operands[::-1] if reflected else operands)), self.sizes)

    return method


def _comparison(sign: str, holds: Callable[[Scalar], bool | None]) -> Callable[[Size, object], bool]:
    def method(self: Size, other: object) -> bool:
        if not isinstance(other, (int, np.integer, float, Size)):
            return NotImplemented  # type: ignore[no-any-return]
        if (known := holds(self.value - as_number(other, self.sizes, "what a size is compared with"))) is None:
            raise LayoutError(
                f"whether {self} {sign} {other} depends on the sizes, and a kernel takes one path for all of them; "
                "np.minimum and np.maximum work, and slices are clamped as in numpy"
            )
        return known

    return method


def _not_negative(value: Scalar) -> bool | None:
    return True if proved_from_zero(value) else False if proved_from_zero(-value - 1) else None


def _is_zero(value: Scalar) -> bool | None:
    return True if value == 0 else False if proved_from_zero(value - 1) or proved_from_zero(-value - 1) else None


def _quotient(sizes: Sizes, a: Scalar, b: Scalar) -> Scalar:
    a, b = (-a, -b) if proved_from_zero(-b) else (a, b)
    sizes.require_at_most(1, b, "a size is divided by {}", b)
    return sizes.divide(a, b)


def _remainder(sizes: Sizes, a: Scalar, b: Scalar) -> Scalar:
    sizes.require_at_most(1, b, "a size is divided by {}", b)
    return sizes.remainder(a, b)


class Size:
    """An integer that is known only at run time. It has integer arithmetic, and compares where that is provable."""

    __hash__ = None  # type: ignore[assignment]  # einops and others cache by shape, which must not outlive a trace.

    def __init__(self, value: Sym, sizes: Sizes) -> None:
        self.value, self.sizes = value, sizes

    __add__ = __radd__ = _operator(lambda _, a, b: a + b)
    __mul__ = __rmul__ = _operator(lambda _, a, b: a * b)
    __sub__, __rsub__ = _operator(lambda _, a, b: a - b), _operator(lambda _, a, b: b - a)
    __floordiv__, __rfloordiv__ = _operator(_quotient), _operator(_quotient, True)
    __mod__, __rmod__ = _operator(_remainder), _operator(_remainder, True)
    __ge__, __le__ = _comparison(">=", _not_negative), _comparison("<=", lambda gap: _not_negative(-gap))
    __gt__ = _comparison(">", lambda gap: _not_negative(gap - 1))
    __lt__ = _comparison("<", lambda gap: _not_negative(-gap - 1))
    __eq__ = _comparison("==", _is_zero)

    def __neg__(self) -> Number:
        return self * -1

    def __pos__(self) -> Number:
        return self

    def __abs__(self) -> Number:
        return shown(self.sizes.maximum(self.value, -self.value), self.sizes)

    def __divmod__(self, other: Number) -> tuple[Number, Number]:
        return self // other, self % other

    def __pow__(self, exponent: int) -> Number:
        return self * self ** (exponent - 1) if as_integer(exponent, "the power of a size", 0) else 1

    def __bool__(self) -> bool:
        return self != 0

    def __index__(self) -> NoReturn:
        raise LayoutError(
            f"{self} is known only at run time, so it cannot be a Python integer; "
            "for an array of a dynamic shape, give np.zeros or np.full `like=` an argument"
        )

    def __truediv__(self, other: object) -> NoReturn:
        raise LayoutError(f"{self} is a whole number, so it divides by // and not by /")

    __rtruediv__ = __truediv__

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> object:
        """`np.int64(2) * size` comes here, and so do `np.minimum` and `np.maximum`."""
        if any(not isinstance(each, (int, np.generic, np.ndarray, Size)) for each in inputs):
            return NotImplemented
        if ufunc in (np.minimum, np.maximum) and method == "__call__":
            extreme = self.sizes.minimum if ufunc is np.minimum else self.sizes.maximum
            return shown(extreme(*(as_number(each, self.sizes, "a size") for each in inputs)), self.sizes)
        return getattr(ufunc, method)(*(np.asarray(each).astype(object) for each in inputs), **options)

    def __repr__(self) -> str:
        return self.sizes.text(self.value)


def shown(value: Scalar, sizes: Sizes) -> Number:
    """A number as the traced function sees it."""
    return Size(value, sizes) if isinstance(value, Sym) else value


def as_number(value: object, sizes: Sizes, what: str) -> Scalar:
    """A number that the traced function gave."""
    if isinstance(value, Size) and value.sizes is not sizes:
        raise LayoutError(f"the size {value} was kept from tracing another kernel")
    return value.value if isinstance(value, Size) else as_integer(value, what)


def items_of(value: Any, convert: Callable[[object], R]) -> list[R]:
    """What numpy takes as either a sequence or a single item."""
    return list(map(convert, value if isinstance(value, (tuple, list, range)) or np.ndim(value) else [value]))


def require_equal(a: Number, b: Number, message: str) -> None:
    """Refuse unless `a == b`: now, or when the sizes arrive. The message has `{}` for each."""
    sizes = next((each.sizes for each in (a, b) if isinstance(each, Size)), Sizes())
    values = [as_number(each, sizes, "a size") for each in (a, b)]
    sizes.require_equal(values[0], values[1], message, *values)

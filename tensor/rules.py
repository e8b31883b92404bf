"""The split rules of ONNX, torch and numpy, each under a keyword of its own."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from itertools import accumulate
from typing import Any, NamedTuple, SupportsIndex

from shapestride.layout.aliases import Items, Scalar
from shapestride.layout.errors import LayoutError, LayoutTypeError, P, R, brief, reports_call, wrong_type
from shapestride.layout.limits import MAX_OUTPUTS, check_limit
from shapestride.layout.nested import as_integer, is_array
from shapestride.layout.symbols import ceil_div

from .arithmetic import INTEGERS, Arithmetic

Ranges = list[tuple[int, int]]


class Cuts(NamedTuple):
    """The number of outputs, and the start and length of each by its number."""

    outputs: Scalar
    piece: Callable[[Scalar], tuple[Scalar, Scalar]]


def _of_step(math: Arithmetic, length: Scalar, step: Scalar, count: Scalar) -> Cuts:
    def piece(number: Scalar) -> tuple[Scalar, Scalar]:
        start = math.minimum(number * step, length)
        return start, math.minimum(step, length - start)

    math.require_at_most(count, MAX_OUTPUTS, f"{{}} is past the limit of {MAX_OUTPUTS:,} outputs", count)
    return Cuts(count, piece)


def _sizes(math: Arithmetic, length: Scalar, sizes: list[int]) -> Cuts:
    total = sum(size for size in sizes if size != -1)
    require = math.require_at_most if -1 in sizes else math.require_equal
    require(total, length, f"the sizes {brief(sizes)} sum to {total}, but the axis has length {{}}", length)
    lengths = [length - total if size == -1 else size for size in sizes]
    return Cuts(len(sizes), list(zip(accumulate(lengths, initial=0), lengths)).__getitem__)


def _num_outputs(math: Arithmetic, length: Scalar, count: int) -> Cuts:
    step = math.divide_up(length, count)
    message = f"{count - 1} outputs of {{}} already overrun the length {{}}; parts={count} or chunks={count} would work"
    math.require_at_most(step * (count - 1), length, message, step, length)
    return _of_step(math, length, step, count)


def _chunk_size(math: Arithmetic, length: Scalar, size: int) -> Cuts:
    math.require_at_most(length * (size == 0), 0, "chunks of size 0 cannot cover the length {}", length)
    return _of_step(math, length, size, math.maximum(math.divide_up(length, size or 1), 1))


def _chunks(math: Arithmetic, length: Scalar, count: int) -> Cuts:
    step, empty = math.divide_up(length, count), math.less(length, 1)
    return _of_step(math, length, step, math.divide_up(length, step + empty) + empty * count)


def _parts(math: Arithmetic, length: Scalar, count: int) -> Cuts:
    least = math.divide(length, count)
    longer = length - least * count
    return Cuts(count, lambda n: (n * least + math.minimum(n, longer), least + math.less(n, longer)))


def _sections(math: Arithmetic, length: Scalar, count: int) -> Cuts:
    step = math.divide(length, count)
    as_onnx = isinstance(length, int) and ceil_div(length, count) * (count - 1) <= length
    others = " or ".join(f"{name}={count}" for name in ["parts", "chunks"] + ["num_outputs"] * as_onnx)
    advice = f"for unequal outputs use {others}, and for outputs of {count} use chunk_size={count}"
    math.require_equal(step * count, length, f"the length {{}} is no multiple of {count}; {advice}", length)
    return Cuts(count, lambda number: (number * step, step))


def _indices(math: Arithmetic, length: Scalar, cuts: list[Scalar]) -> Cuts:
    points = [0, *(math.clamped(cut, length) for cut in cuts), length]
    return Cuts(len(cuts) + 1, lambda n: (points[n], math.maximum(points[n + 1] - points[n], 0)))


RULES: dict[str, Callable[[Arithmetic, Scalar, Any], Cuts]] = {
    "sizes": _sizes,
    "num_outputs": _num_outputs,
    "chunk_size": _chunk_size,
    "chunks": _chunks,
    "parts": _parts,
    "sections": _sections,
    "indices": _indices,
}
LIST_RULES = ("sizes", "indices")


class Rule(NamedTuple):
    """A split rule's keyword, and its argument."""

    name: str
    argument: int | list[int]

    def cuts(self, length: Scalar, math: Arithmetic) -> Cuts:
        return RULES[self.name](math, length, self.argument)

    def ranges(self, length: int) -> Ranges:
        """The (start, stop) of each output along an axis of `length`."""
        outputs, piece = self.cuts(length, INTEGERS)
        return [(start, start + count) for start, count in map(piece, range(outputs))]


def _the_one(arguments: Mapping[str, Any]) -> tuple[str, Any]:
    given = {name: value for name, value in arguments.items() if name in RULES and value is not None}
    if len(given) != 1:
        raise LayoutError(
            f"give exactly one rule of {', '.join(RULES)}; got {len(given)}: {', '.join(given) or 'none'}"
        )
    return given.popitem()


def one_rule(arguments: Mapping[str, object]) -> Rule:
    """The one rule that is given among a call's `arguments`, checked as far as it can be without a length."""
    name, value = _the_one(arguments)
    if name not in LIST_RULES:
        number = as_integer(value, name, int(name != "chunk_size"))
        check_limit(number if name not in ("chunk_size", "chunks") else 0, MAX_OUTPUTS, "outputs")
        return Rule(name, number)
    if not isinstance(value, (list, tuple, range)) and not is_array(value):
        raise wrong_type(name, "a list of integers", value)
    check_limit(len(value[: 2**62]) + (name == "indices"), MAX_OUTPUTS, "outputs")
    numbers = [as_integer(item, f"each of {name}") for item in value]
    if name == "sizes" and (not numbers or min(numbers) < -1 or numbers.count(-1) > 1):
        raise LayoutError(f"the sizes {brief(numbers)} must be one or more, and none negative but one -1 for the rest")
    return Rule(name, numbers)


def takes_a_rule(function: Callable[P, R]) -> Callable[P, R]:
    """`reports_call`, which also refuses keywords that are not exactly one rule, with the list of rules."""
    parameters = inspect.signature(function).parameters

    @reports_call
    @wraps(function)
    def checking(*args: P.args, **keywords: P.kwargs) -> R:
        if unknown := [name for name in keywords if name not in parameters]:
            raise LayoutTypeError(f"{unknown[0]} is not a split rule; the rules are {', '.join(RULES)}")
        _the_one(keywords)
        return function(*args, **keywords)

    return checking


@takes_a_rule
def split_ranges(
    length: int,
    *,
    sizes: Items[SupportsIndex] | None = None,
    num_outputs: int | None = None,
    chunk_size: int | None = None,
    chunks: int | None = None,
    parts: int | None = None,
    sections: int | None = None,
    indices: Items[SupportsIndex] | None = None,
) -> Ranges:
    """The (start, stop) of each output, when an axis of `length` is split by exactly one rule.

    Args:
        length: The length of the axis.
        sizes: The length of each output. One may be -1, for the rest.
        num_outputs: This many outputs, as in ONNX: the last may be shorter.
        chunk_size: Outputs of this length, as in `torch.split`.
        chunks: At most this many outputs, as in `torch.chunk`.
        parts: This many outputs that differ by at most 1, as in `numpy.array_split`.
        sections: This many equal outputs, as in `numpy.split`.
        indices: The cut points, as in `numpy.split`.

    >>> split_ranges(10, chunk_size=4), split_ranges(10, sizes=[3, -1])
    ([(0, 4), (4, 8), (8, 10)], [(0, 3), (3, 10)])
    """
    return one_rule(locals()).ranges(as_integer(length, "the length", 0))

"""Regions: boxes of an output, each with element numbers that are layouts over it, and the two ways to cut them.

A layout cannot divide or compare. So a box is cut, and its modes are divided, until in each part the quotient is a
layout again, or the comparison has one answer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import gcd, prod
from typing import NamedTuple

from shapestride.layout.aliases import Scalar
from shapestride.layout.symbols import ceil_div, long_division, proved_from_zero

from ...index.nodes import Expr
from ...plan.views import View, coalesced, guess, span
from ...sizes import Sizes

_MOST_CARRIES = 8  # The parts that one division may cut a box into. More would be slivers.


class IrregularError(Exception):
    """No few boxes would do."""


class Region(NamedTuple):
    """Four views of one shape, whose modes are in the order of the target.

    Attributes:
        target: Where the elements go.
        number: Which they are, of the arrangement that has been reached. Its strides are not negative while it is cut.
        digit: The remainder from dividing that.
        total: What the digits so far make of the number in the next arrangement.
    """

    target: View
    number: View
    digit: View
    total: View

    @classmethod
    def of(cls, target: View, index: View) -> Region:
        target, index = coalesced([target, index])
        region = cls(target, index, scaled(index, 0), scaled(index, 0))
        for mode, stride in enumerate(index.strides):
            if not proved_from_zero(stride):
                if not proved_from_zero(-stride):
                    raise IrregularError
                region = region.each(lambda view: view.reversed(mode))  # noqa: B023
        return region

    def each(self, function: Callable[[View], View]) -> Region:
        return Region(*map(function, self))

    def restricted(self, mode: int, start: Scalar, count: Scalar) -> list[Region]:
        """The part with `count` coordinates of a mode, unless that is none."""
        return [self.each(lambda view: view.restricted(mode, start, count))] if count != 0 else []

    def divided(self, mode: int, inner: Scalar, outer: Scalar) -> Region:
        """With the first `inner * outer` coordinates of a mode as two modes."""

        def in_two(view: View) -> View:
            modes, stride = view.modes, view.strides[mode]
            return view.with_modes([*modes[:mode], (inner, stride), (outer, stride * inner), *modes[mode + 1 :]])

        return self.each(in_two)


def scaled(view: View, factor: Scalar, added: View | Scalar = 0) -> View:
    """`view * factor + added`."""
    strides, offset = (added.strides, added.offset) if isinstance(added, View) else ([0] * len(view.modes), added)
    modes = ((extent, stride * factor + more) for (extent, stride), more in zip(view.modes, strides))
    return view.with_modes(modes)._replace(offset=view.offset * factor + offset)


class Cutter:
    """Cuts regions. With symbols it assumes what it cannot prove, and the parts are right where `assumed` all hold."""

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.assumed: dict[Expr, None] = {}

    def assume(self, region: Region, condition: Expr) -> None:
        """Take it that `condition` holds, or that the region is empty."""
        if not condition.least:
            either = condition + self.sizes.at_most(prod(region.target.extents), 0) > 0
            if not condition.greatest:
                raise IrregularError
            self.assumed[either] = None

    def divide(self, region: Region, divisor: Scalar) -> list[Region]:
        """Parts of `region`, with the quotient of its number by `divisor` as theirs, and the rest as their digit."""
        parts = [each for part in self._in_periods(region, divisor, 0) for each in self._carried(part, divisor)]
        if len(parts) > _MOST_CARRIES:
            raise IrregularError
        return parts

    def _in_periods(self, region: Region, divisor: Scalar, first: int) -> Iterator[Region]:
        """Parts in which no mode from `first` on is longer than it takes its steps to add up to a multiple."""
        for mode, (extent, stride) in list(enumerate(region.number.modes))[first:]:
            period = _period(stride, divisor)
            if period is None or period == 1 or proved_from_zero(period - extent):
                continue
            whole, left = long_division(extent, period)
            if left and not isinstance(period, int):
                continue  # It is assumed to end within its first period.
            whole, left = self.sizes.extent(self.sizes.divide(extent, period)), self.sizes.remainder(extent, period)
            if whole != 0:
                yield from self._in_periods(region.divided(mode, period, whole), divisor, mode + 2)
            for rest in region.restricted(mode, whole * period, left):
                yield from self._in_periods(rest, divisor, mode + 1)
            return
        yield region

    def _carried(self, region: Region, divisor: Scalar) -> Iterator[Region]:
        """Divide each stride and the offset, and cut where the remainders add up to the divisor or more."""
        index, sizes = region.number, self.sizes
        pairs = [_quotient_and_rest(stride, divisor) if extent != 1 else (0, 0) for extent, stride in index.modes]
        quotient, rest = (index.with_modes(zip(index.extents, strides)) for strides in zip(*pairs))
        offsets = _quotient_and_rest(index.offset, divisor)
        if not (proved_from_zero(offsets[1]) and proved_from_zero(divisor - 1 - offsets[1], _extents(region, divisor))):
            offsets = sizes.divide(index.offset, divisor), sizes.remainder(index.offset, divisor)
        waiting = [region._replace(number=quotient._replace(offset=offsets[0]), digit=rest._replace(offset=offsets[1]))]
        last = offsets[1] + span(rest.modes)
        can_cut = isinstance(divisor, int) and isinstance(offsets[1], int) and (isinstance(last, int) or offsets[1])
        if not can_cut:
            self.assume(region, sizes.at_most(last + 1, divisor))
            yield from waiting
            return
        for _ in range(_MOST_CARRIES):
            below, above = self.compare(waiting, divisor)
            yield from below
            waiting = [
                each._replace(number=scaled(each.number, 1, 1), digit=scaled(each.digit, 1, -divisor)) for each in above
            ]
            if not waiting or not isinstance(last, int):
                for each in waiting:
                    self.assume(each, sizes.at_most(each.digit.offset + span(each.digit.modes) + 1, divisor))
                yield from waiting
                return
        raise IrregularError

    def compare(self, regions: list[Region], bound: Scalar) -> tuple[list[Region], list[Region]]:
        """The parts of `regions` in which the digit is below `bound`, and those in which it is not."""
        below: list[Region] = []
        above: list[Region] = []
        waiting = list(regions)
        while waiting:
            region = waiting.pop()
            digit, positive = region.digit, _extents(region)
            room, reach = bound - digit.offset, span(digit.modes)
            is_above = proved_from_zero(-room, positive)
            if is_above or proved_from_zero(room - reach - 1, positive):
                (above if is_above else below).append(region)
                continue
            mode = max(range(len(digit.modes)), key=lambda n: (digit.extents[n] != 1) * guess(digit.strides[n]))
            low, high = self._crossing(region, mode, room, reach)
            if len(waiting) + high - low > _MOST_CARRIES:
                raise IrregularError
            below += region.restricted(mode, 0, low)
            waiting += [each for step in range(high - low) for each in region.restricted(mode, low + step, 1)]
            above += region.restricted(mode, high, self.sizes.extent(digit.extents[mode] - high))
        return below, above

    def _crossing(self, region: Region, mode: int, room: Scalar, reach: Scalar) -> tuple[Scalar, Scalar]:
        """The coordinates of `mode` before which every digit has grown by less than `room`, and from which none has."""
        sizes, (extent, stride) = self.sizes, region.digit.modes[mode]
        if reach == 0:  # All have one digit, so one of the parts is empty.
            cut = sizes.extent(extent * sizes.less(0, room))
            return cut, cut
        others = reach - (extent - 1) * stride
        high = sizes.extent(sizes.minimum(sizes.extent(-sizes.divide(-room, stride)), extent))
        if all(isinstance(number, int) for number in (room, others, stride, high)):
            return min(max(ceil_div(room - others, stride), 0), high), high
        fits = sizes.at_most((high - 1) * stride + others + 1, room)
        self.assume(region, fits + sizes.at_most(high, 0) > 0)
        return high, high


def _extents(region: Region, *more: Scalar) -> set[str]:
    """The symbols that are not 0 if the region has any element."""
    monomials = [extent.terms for extent in (*region.target.extents, *more) if not isinstance(extent, int)]  # type: ignore[attr-defined]
    return {factor for terms in monomials if len(terms) == 1 for monomial in terms for factor in monomial}


def _period(stride: Scalar, divisor: Scalar) -> Scalar | None:
    """The fewest steps of `stride` that make a multiple of `divisor`, if that is known."""
    rest = _quotient_and_rest(stride, divisor)[1]
    if isinstance(rest, int) and isinstance(divisor, int):
        return divisor // gcd(rest, divisor)
    period, left = long_division(divisor, rest) if rest else (1, 0)
    return None if left else period


def _quotient_and_rest(number: Scalar, divisor: Scalar) -> tuple[Scalar, Scalar]:
    quotient, rest = long_division(number, divisor)
    return (quotient, rest) if proved_from_zero(rest) else (0, number)

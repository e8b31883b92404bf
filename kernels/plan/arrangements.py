"""Arrangements: where each element of a traced array comes from, as a function of its row-major index.

An arrangement is a graph. Its leaves are buffers and fills, and no step has a buffer of its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from math import gcd
from typing import NamedTuple

from shapestride.algebra.pairs import alignment
from shapestride.layout.aliases import Scalar
from shapestride.layout.symbols import content

from ..index.nodes import Expr
from .views import View, flat_layout

_serials = count()


@dataclass(frozen=True, eq=False)
class Arrangement:
    """`size` elements. One is always made after those that it takes from, so `serial` orders the graph."""

    size: Scalar
    serial: int = field(default_factory=_serials.__next__, init=False)

    @property
    def bases(self) -> tuple[Arrangement, ...]:
        return ()

    @property
    def grain(self) -> int:
        """Aligned runs of any divisor of this many elements stay aligned runs of one base. 0 stands for any number."""
        return 0

    def numbers(self) -> Iterator[Scalar]:
        yield self.size


@dataclass(frozen=True, eq=False)
class Stored(Arrangement):
    """A buffer or a Fill."""

    buffer: str


@dataclass(frozen=True, eq=False)
class Selected(Arrangement):
    """Element i is element `view.offset + view.layout(i)` of `base`. The view is coalesced."""

    base: Arrangement
    view: View

    @property
    def bases(self) -> tuple[Arrangement, ...]:
        return (self.base,)

    @property
    def grain(self) -> int:
        return grain_of(self.view)

    def numbers(self) -> Iterator[Scalar]:
        yield from (self.size, self.view.offset, *self.view.extents, *self.view.strides)


@dataclass(frozen=True, eq=False)
class Joined(Arrangement):
    """Rows that have `widths[k]` elements of `parts[k]` from `starts[k]` on. The last start is the length of a row."""

    parts: tuple[Arrangement, ...]
    widths: tuple[Scalar, ...]
    starts: tuple[Scalar, ...]

    @property
    def bases(self) -> tuple[Arrangement, ...]:
        return self.parts

    @property
    def grain(self) -> int:
        return gcd(*map(content, self.widths))

    @property
    def is_one_row(self) -> bool:
        return self.size == self.starts[-1]

    def numbers(self) -> Iterator[Scalar]:
        yield from (self.size, *self.widths, *self.starts)


@dataclass(frozen=True, eq=False)
class Listed(Arrangement):
    """The rows of `base` have `length` blocks of `block` elements, and these have the blocks at `indices`.

    A negative index counts from the end.
    """

    base: Arrangement
    block: Scalar
    length: Scalar
    indices: tuple[int, ...]

    @property
    def bases(self) -> tuple[Arrangement, ...]:
        return (self.base,)

    @property
    def grain(self) -> int:
        return content(self.block)

    def numbers(self) -> Iterator[Scalar]:
        yield from (self.size, self.block, self.length)


@dataclass(frozen=True, eq=False)
class Either(Arrangement):
    """The elements of `general`. Where `condition` holds, `simple` has the same ones in fewer pieces."""

    general: Arrangement
    simple: Arrangement
    condition: Expr

    @property
    def bases(self) -> tuple[Arrangement, ...]:
        return (self.general,)


class Lookup(NamedTuple):
    """Element i of `source` goes to element i of `target`, and each thread works out for itself where that is."""

    source: Arrangement
    target: View


def graph_of(root: Arrangement) -> list[Arrangement]:
    """`root` and all that it takes from, each before its bases."""
    found, waiting = {root}, [root]
    while waiting:
        waiting += (new := set(waiting.pop().bases) - found)
        found |= new
    return sorted(found, key=lambda each: -each.serial)


def buffers_of(root: Arrangement) -> list[str]:
    """The buffers and fills that `root` takes from."""
    return list(dict.fromkeys(each.buffer for each in reversed(graph_of(root)) if isinstance(each, Stored)))


def grain_of(view: View) -> int:
    """The `grain` of a coalesced view."""
    (extent, stride), *rest = view.modes
    return gcd(content(view.offset), content(extent) * bool(rest), alignment(flat_layout(rest))) if stride == 1 else 1

"""What a kernel is to do, before any schedule is chosen."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .buffers import Buffer
from .index.nodes import Expr, all_of
from .plan.arrangements import Lookup
from .plan.views import Move
from .sizes import Sizes


class Use(NamedTuple):
    """One application of a recipe's moves: the values of their symbols, and other names for their buffers."""

    values: Mapping[str, int]
    names: Mapping[str, str]


Instance = tuple[list[Buffer], list[Use]]


class Part(NamedTuple):
    """Work that writes no element twice. It is done where `condition` holds, and after the parts before it."""

    moves: Sequence[Move]
    lookups: Sequence[Lookup] = ()
    condition: Expr = all_of()


@dataclass(frozen=True)
class Recipe:
    """`instantiate`, where given, replaces plain substitution of the sizes."""

    title: str
    buffers: list[Buffer]
    parts: list[Part]
    sizes: Sizes
    instantiate: Callable[[Mapping[str, int]], Instance] | None = None
    arguments: list[Buffer] | None = None  # What `run` takes arrays for, if not just the inputs.
    keeps_output: bool = False  # Whether `run` may take the output too, which has bytes that the moves leave alone.

    def at(self, values: Mapping[str, int]) -> Instance:
        """The buffers and the uses of the moves, for these values of the symbols."""
        if self.instantiate:
            return self.instantiate(values)
        return [buffer.at(values) for buffer in self.buffers], [Use(values, {})]

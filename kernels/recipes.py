"""What a kernel is to do, before any schedule is chosen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .buffers import Buffer
from .index.nodes import Expr, all_of
from .plan.arrangements import Lookup
from .plan.launch import Name, Step
from .plan.views import Move
from .sizes import Sizes


class Part(NamedTuple):
    """Work that writes no element twice. It is done where `condition` holds, and after the parts before it."""

    moves: Sequence[Move]
    lookups: Sequence[Lookup] = ()
    condition: Expr = all_of()


class Repeat(NamedTuple):
    """The parts are done for each of several outputs, which are all like `output`. `around` makes the loop."""

    output: Buffer
    name: Name
    around: Callable[[list[Step]], Step]


@dataclass(frozen=True)
class Recipe:
    """What a front end makes."""

    title: str
    buffers: list[Buffer]
    parts: list[Part]
    sizes: Sizes
    repeat: Repeat | None = None
    checks: list[Step] = field(default_factory=list)  # Made once the buffers are known to fit the limits.
    arguments: list[Buffer] | None = None  # What `run` takes arrays for, if not just the inputs.
    keeps_output: bool = False  # Whether `run` may take the output too, which has bytes that the moves leave alone.

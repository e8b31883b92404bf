"""Atoms: the few elements that an invocation moves together. This file has the base and the sub-word atoms.

Every atom takes its addresses from the job's layouts, and moves u32 words, so no bit pattern is ever altered.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from shapestride.layout.coordinates import natural_coordinate
from shapestride.layout.errors import LayoutError
from shapestride.layout.symbols import ceil_div

from ..index.nodes import Const, Expr, all_of, maximum, minimum
from .body import TRUE, Body, Code, joined
from .jobs import Job


@dataclass(frozen=True)
class Atom:
    """`width` is that of an element, in bytes."""

    width: int

    @property
    def per_word(self) -> int:
        return 4 // self.width

    @property
    def cost(self) -> int:
        """The bytes that one atom writes or, if it takes more code than that suggests, a like figure."""
        return 32

    @property
    def period(self) -> int:
        """Atoms this far apart in any mode sit alike in their words."""
        return 1

    @property
    def vector(self) -> int:
        """The bytes of each move, if the atom is just one array element for each; otherwise 0."""
        return 0

    def describe(self) -> str:
        raise NotImplementedError

    def element_type(self, port: int) -> str:
        """What the port's array is declared to hold."""
        return "u32"

    def reach(self, port: int) -> int:
        """How many elements an atom spans in a port."""
        return 1

    def grain(self, port: int) -> int:
        """What the port's offset is always a multiple of."""
        return 1

    def passes(self, job: Job) -> list[Job]:
        """The dispatches that the job takes."""
        return [job]

    def grid(self, job: Job) -> tuple[Any, ...]:
        """The box of atoms that threads are dealt. It is computed alike from numbers and from expressions."""
        return job.extents

    def emit(self, body: Body, job: Job, coord: Sequence[Expr]) -> None:
        """Write the loads and stores of the atom at `coord` in the grid."""
        raise NotImplementedError

    def _element(self, body: Body, address: Expr) -> Code:
        """The source element at `address`, in the low bits of a word."""
        word = body.load(0, address // self.per_word)
        shift = body.simplest(address % self.per_word * (8 * self.width))
        shifted = Code("{}", word) if shift == Const(0) else Code("({} >> ({}))", word, shift)
        return Code("({} & {})", shifted, self._mask)

    @property
    def _mask(self) -> str:
        return f"{(1 << 8 * self.width) - 1:#x}u"


@dataclass(frozen=True)
class Scatter(Atom):
    """One element, for a target whose words also hold what is not the job's. Two atomics change only its bits."""

    def describe(self) -> str:
        return "one element, merged into its word"

    def element_type(self, port: int) -> str:
        return "atomic<u32>" if port else "u32"

    def emit(self, body: Body, job: Job, coord: Sequence[Expr]) -> None:
        source, target = (job.address(port, coord) for port in job.ports)
        word = body.element(1, target // self.per_word)
        shift = body.simplest(target % self.per_word * (8 * self.width))
        clear = Code("atomicAnd(&{}, ~({} << ({})));", word, self._mask, shift)
        body.write(Code("{} atomicOr(&{}, {} << ({}));", clear, word, self._element(body, source), shift))


@dataclass(frozen=True)
class Gather(Atom):
    """One word of an unbroken target, collected element by element. A word at either end keeps its other bytes."""

    def describe(self) -> str:
        return "one target word, gathered"

    def grid(self, job: Job) -> tuple[Any, ...]:
        return (ceil_div(job.ports[1].offset % self.per_word + job.size, self.per_word),)

    def emit(self, body: Body, job: Job, coord: Sequence[Expr]) -> None:
        self._gather(body, job, coord[0], TRUE)

    def _gather(self, body: Body, job: Job, word: Expr, condition: Expr) -> None:
        source, target = job.ports
        lead = body.simplest(target.offset % self.per_word)
        whole = body.is_zero(lead) and body.is_zero(job.size % self.per_word)
        parts, masks = [], []
        for place in range(self.per_word):
            position = word * self.per_word + place
            always_inside = whole and condition == TRUE
            index = position if always_inside else minimum(maximum(position, lead) - lead, job.size - 1)
            element = self._element(body, job.address(source, natural_coordinate(index, job.extents)))
            parts.append(Code("({} << {}u)", element, 8 * self.width * place) if place else element)
            inside = body.simplest(all_of(position >= lead, position < lead + job.size))
            mask = f"{((1 << 8 * self.width) - 1) << 8 * self.width * place:#x}u"
            masks.append(
                "0u" if inside == Const(0) else mask if inside == TRUE else Code("select(0u, {}, {})", mask, inside)
            )
        value = body.let(joined(" | ", parts))
        slot = body.element(1, target.offset // self.per_word + word)
        if whole:
            return body.write(Code("{} = {};", slot, value), condition)
        mask = body.let(joined(" | ", masks))
        merge = Code("{} = ({} & ~{}) | ({} & {});", slot, slot, mask, value, mask)
        body.write(Code("if {} == 0xffffffffu {{ {} = {}; }} else {{ {} }}", mask, slot, value, merge), condition)


@dataclass(frozen=True)
class GatherSeams(Gather):
    """Gather, for only the words in which a run starts or ends."""

    @property
    def cost(self) -> int:
        return 256

    def describe(self) -> str:
        return "the target word at the seam between two runs, gathered"

    def grid(self, job: Job) -> tuple[Any, ...]:
        return (prod(job.extents[1:]) + 1,)

    def emit(self, body: Body, job: Job, coord: Sequence[Expr]) -> None:
        seam = job.ports[1].offset % self.per_word + coord[0] * job.extents[0]
        self._gather(body, job, seam // self.per_word, seam % self.per_word > 0)


@dataclass(frozen=True)
class Funnel(Atom):
    """A whole target word inside a run that is not word-aligned, shifted out of two neighbouring source words.

    A second pass writes the ends of the runs, by `seams`.
    """

    seams: Atom

    @property
    def cost(self) -> int:
        return 8

    @property
    def period(self) -> int:
        return self.per_word

    def describe(self) -> str:
        return "one target word inside a run, shifted into place"

    @property
    def shortest(self) -> int:
        """The shortest run that surely holds a whole word."""
        return 2 * self.per_word

    def passes(self, job: Job) -> list[Job]:
        if job.extents[0] < self.shortest and job.size:
            raise LayoutError("the device limits are too small for even a few words of a run")
        if isinstance(self.seams, GatherSeams):
            return [job, job._replace(atom=self.seams)]
        end = self.per_word - 1
        strides = [(1, job.extents[0] - end, *port.strides[1:]) for port in job.ports]
        return [job, job._replace(atom=self.seams).with_modes((end, 2, *job.extents[1:]), strides)]

    def grid(self, job: Job) -> tuple[Any, ...]:
        return (job.extents[0] // self.per_word, *job.extents[1:])

    def emit(self, body: Body, job: Job, coord: Sequence[Expr]) -> None:
        source, target = (job.address(port, [0, *coord[1:]]) for port in job.ports)
        word = ceil_div(target, self.per_word) + coord[0]
        start = source + (self.per_word - 1 - (target + (self.per_word - 1)) % self.per_word)
        last = (source + job.extents[0] - 1) // self.per_word
        first = start // self.per_word + coord[0]
        low, high = body.load(0, first), body.load(0, minimum(first + 1, last))
        shift = body.simplest(start % self.per_word * (8 * self.width))
        # A shift by 32 would shift by nothing, hence the two steps.
        value = Code("({} >> ({})) | (({} << 1u) << ({}))", low, shift, high, body.simplest(31 - shift))
        body.store(1, word, value, word < (target + job.extents[0]) // self.per_word)

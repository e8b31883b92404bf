"""Atoms: the few elements that an invocation moves together. This file has the base and the sub-word atoms.

Every atom takes its addresses from the job's layouts, and moves u32 words, so no bit pattern is ever altered.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import Any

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
    def run(self) -> int:
        """The bytes that one atom writes to one buffer."""
        return 4

    @property
    def total(self) -> int:
        """The bytes that one atom writes in all."""
        return self.run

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

    def emit(self, body: Body, job: Job, index: Expr, grid: tuple[Any, ...]) -> None:
        """Write the loads and stores of atom `index` of `grid`."""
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


def padded(job: Job, grid: tuple[Any, ...]) -> Job:
    """The job with the extents of a grid that a schedule has padded."""
    return job._replace(extents=grid)


@dataclass(frozen=True)
class Scatter(Atom):
    """One element, for a target whose words also hold what is not the job's. Two atomics change only its bits."""

    @property
    def run(self) -> int:
        return self.width

    def describe(self) -> str:
        return "one element, merged into its word"

    def element_type(self, port: int) -> str:
        return "atomic<u32>" if port else "u32"

    def emit(self, body: Body, job: Job, index: Expr, grid: tuple[Any, ...]) -> None:
        source, target = (padded(job, grid).address(port, index) for port in job.ports)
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

    def emit(self, body: Body, job: Job, index: Expr, grid: tuple[Any, ...]) -> None:
        self._gather(body, job, index, TRUE)

    def _gather(self, body: Body, job: Job, word: Expr, condition: Expr) -> None:
        source, target = job.ports
        lead = body.simplest(target.offset % self.per_word)
        whole = body.is_zero(lead) and body.is_zero(job.size % self.per_word)
        parts, masks = [], []
        for place in range(self.per_word):
            position = word * self.per_word + place
            index = position if whole else minimum(maximum(position, lead) - lead, job.size - 1)
            element = self._element(body, job.address(source, index))
            parts.append(Code("({} << {}u)", element, 8 * self.width * place) if place else element)
            inside = body.simplest(all_of(position >= lead, position < lead + job.size))
            mask = f"{((1 << 8 * self.width) - 1) << 8 * self.width * place:#x}u"
            masks.append("0u" if inside == Const(0) else mask if inside == TRUE else Code("select(0u, {}, {})", mask, inside))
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

    def describe(self) -> str:
        return "the target word at the seam between two runs, gathered"

    def grid(self, job: Job) -> tuple[Any, ...]:
        return (prod(job.extents[1:]) + 1,)

    def emit(self, body: Body, job: Job, index: Expr, grid: tuple[Any, ...]) -> None:
        seam = job.ports[1].offset % self.per_word + index * job.extents[0]
        self._gather(body, job, seam // self.per_word, seam % self.per_word > 0)


@dataclass(frozen=True)
class Funnel(Atom):
    """Whole target words of a run that is not word-aligned, each shifted out of two neighbouring source words.

    A second pass writes the ends of the runs, by `seams`.
    """

    words: int
    seams: Atom

    @property
    def run(self) -> int:
        return 4 * self.words

    def describe(self) -> str:
        return f"{self.words} target word{'s' * (self.words > 1)} inside a run, shifted into place"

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
        return (ceil_div(job.extents[0] // self.per_word, self.words), *job.extents[1:])

    def emit(self, body: Body, job: Job, index: Expr, grid: tuple[Any, ...]) -> None:
        chunk, row = (index % grid[0], index // grid[0]) if len(grid) > 1 else (index, Const(0))
        runs = job.with_modes(job.extents[1:], [port.strides[1:] for port in job.ports])
        source, target = (runs.address(port, row) for port in runs.ports)
        length = job.extents[0]
        first = ceil_div(target, self.per_word) + chunk * self.words
        start = source + (self.per_word - 1 - (target + (self.per_word - 1)) % self.per_word)
        last = (source + length - 1) // self.per_word
        loaded = [body.load(0, minimum(start // self.per_word + chunk * self.words + n, last)) for n in range(self.words + 1)]
        shift = body.simplest(start % self.per_word * (8 * self.width))
        for n, (low, high) in enumerate(zip(loaded, loaded[1:])):
            # A shift by 32 would shift by nothing, hence the two steps.
            value = Code("({} >> ({})) | (({} << 1u) << ({}))", low, shift, high, body.simplest(31 - shift))
            body.store(1, first + n, value, first + n < (target + length) // self.per_word)

"""What a warp's access costs: bank conflicts in shared memory, and sectors in global memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapestride.layout.core import Arranged
from shapestride.layout.display import Displayed
from shapestride.layout.errors import LayoutError, reports_call, wrong_type
from shapestride.layout.limits import check_limit
from shapestride.layout.nested import as_integer, runs_text

from .accesses import Access, Integers, Vectors, vectors_of
from .architectures import WAVE_LANES, as_arch, service_of

WARP = 32

# Indexes an array by warp and lane, to give a row for each phase. A phase that is short repeats one of its lanes.
Phases = tuple[Integers, Integers]


class Banks(NamedTuple):
    """`number` banks, which take turns by words of `bytes`. `groups` lists the lanes of each phase, for AMD's.

    A wave of 64 lanes is served as two of 32 would be, so it needs no rule of its own.
    """

    number: int
    bytes: int
    groups: tuple[tuple[int, ...], ...] = ()

    def phases(self, vectors: Vectors) -> Phases:
        """The lanes that are served together. On NVIDIA's, those are as many as a word from each bank could satisfy."""
        active = WARP - (np.diff(vectors.by_warp(WARP), axis=1) == 0).sum(axis=1)
        if self.groups:
            groups = np.array(self.groups)
            warps, numbers = np.nonzero(groups[:, 0] < active[:, None])
            return warps[:, None], np.where(groups[numbers] < active[warps, None], groups[numbers], groups[numbers, :1])
        size = WARP if vectors.bytes <= self.bytes else max(1, min(WARP, self.number * self.bytes // vectors.bytes))
        sizes = np.full(len(active), size)
        if self == NVIDIA and size < WARP and not vectors.rows and not vectors.writes:
            sizes <<= _lanes_pair_up(vectors.addresses(WARP), active)
        lanes = np.arange(WARP)
        warps, firsts = np.nonzero((lanes % sizes[:, None] == 0) & (lanes < active[:, None]))
        lasts = np.minimum(firsts + sizes[warps], active[warps]) - 1
        return warps[:, None], np.minimum(firsts[:, None] + np.arange(sizes.max()), lasts[:, None])

    def words(self, vectors: Vectors, phases: Phases) -> Integers:
        """The words that are touched, by phase, thread and position."""
        addresses = vectors.addresses(WARP)[phases][:, :, None]
        within = [*range(0, vectors.bytes, self.bytes), vectors.bytes - 1]
        return (addresses + within[: len(within) - (self.bytes & (self.bytes - 1) == 0)]) // self.bytes

    def depths(self, words: Integers) -> Integers:
        """For each phase and bank, the number of different words. Threads that want the same word share it."""
        ordered = np.sort(words.reshape(len(words), -1), axis=1)
        fresh = np.ones(ordered.shape, bool)
        fresh[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
        slots = np.arange(len(words))[:, None] * self.number + ordered % self.number
        return np.bincount(slots[fresh], minlength=len(words) * self.number).reshape(-1, self.number)


NVIDIA = Banks(32, 4)


def _lanes_pair_up(addresses: Integers, active: Integers) -> NDArray[np.bool_]:
    """For each warp, whether every lane n has the address of lane n^1, or every lane that of lane n^2.

    Such a warp asks for half as many vectors, and its phases merge in pairs. An absent lane agrees with any.
    """
    lanes = np.arange(WARP)
    paired = np.zeros(len(addresses), bool)
    for partners in (lanes ^ 1, lanes ^ 2):
        absent = np.maximum(lanes, partners) >= active[:, None]
        paired |= ((addresses == addresses[:, partners]) | absent).all(axis=1)
    return paired


def directed(vectors: Vectors, write: object) -> Vectors:
    """`vectors`, as a store or a load if `write` says which."""
    if write is None:
        return vectors
    if not isinstance(write, (bool, np.bool_)):
        raise wrong_type("write", "True or False", write)
    if vectors.writes not in (None, write):
        raise LayoutError(f"the copy {'writes' if vectors.writes else 'reads'} shared memory, but write is {write}")
    return vectors._replace(writes=bool(write))


def banks_for(vectors: Vectors, arch: str | None, banks: int, bank_bytes: int) -> Banks:
    """The banks that serve `vectors`."""
    given = Banks(as_integer(banks, "banks", 1), as_integer(bank_bytes, "bank_bytes", 1))
    check_limit(max(given.number, given.bytes), 1024, "banks, or bytes in one")
    if arch is None and len(vectors.families) > 1:
        raise LayoutError(f"{' and '.join(vectors.families)} have this atom, and their banks differ, so give arch=")
    family = next(iter(vectors.families), "sm") if arch is None else as_arch(arch)
    family = family if family in WAVE_LANES else "sm"
    if vectors.families and family not in vectors.families:
        made_for = " and ".join(vectors.families).replace("sm", "NVIDIA's GPUs")
        raise LayoutError(f"the atom is made for {made_for}, and not for {arch}")
    if family == "sm":
        return given
    if given != NVIDIA:
        raise LayoutError(f"{family} has banks of its own, so leave out banks= and bank_bytes=")
    service = service_of(family, bool(vectors.writes), vectors.bytes)
    return Banks(service.banks, 4, service.groups)


class Conflict(NamedTuple):
    """`threads` want `ways` different words of one bank in one phase. Phases count through the whole access."""

    phase: int
    bank: int
    ways: int
    threads: tuple[int, ...]


@dataclass(frozen=True)
class BankConflicts(Displayed):
    """`ways` is the worst phase's number of passes, and 1 means no conflict. `passes` adds up all `phases`.

    `words` has the words that each thread of each phase touches, `threads` has those threads, and `banks` is the number
    of banks. Each thread moves `vector_bytes` at once.
    """

    ways: int
    phases: int
    passes: int
    conflicts: tuple[Conflict, ...] = field(repr=False)
    words: Integers = field(repr=False, compare=False)
    threads: Integers = field(repr=False, compare=False)
    banks: int = field(repr=False, compare=False)
    vector_bytes: int = field(repr=False, compare=False)

    def __str__(self) -> str:
        verdict = f"{self.ways}-way conflict" if self.ways > 1 else "no conflicts"
        lines = [f"{verdict} (phases: {self.phases}, passes: {self.passes})"]
        banks: dict[tuple[int, tuple[int, ...]], list[int]] = {}
        for conflict in self.conflicts:
            banks.setdefault((conflict.phase, conflict.threads), []).append(conflict.bank)
        for (phase, threads), shared in list(banks.items())[:8]:
            where = f"bank{'s' * (len(shared) > 1)} {runs_text(shared)}"
            lines.append(f"  phase {phase}: threads {runs_text(threads)} collide on {where}")
        return "\n".join(lines + [f"  and {len(banks) - 8} more"] * (len(banks) > 8))


@reports_call
def bank_conflicts(
    access: Access,
    element_bytes: float | None = None,
    *,
    memory: Arranged | None = None,
    arch: str | None = None,
    write: bool | None = None,
    banks: int = 32,
    bank_bytes: int = 4,
) -> BankConflicts:
    """How many passes shared memory needs for an access, and which threads collide on which bank.

    Threads that read one word share it. A wide access is served in phases, and only threads in one phase can conflict.
    NVIDIA's have 16 threads for 8 bytes and 8 for 16 bytes, and merge in pairs where neighbours load one address.
    AMD's are refused where they are not known.

    Args:
        access: A layout from (thread, value) to element offsets, in which a thread's values are one load or store and
            further modes are further instructions. Or a tiled copy, a thread partition or `(mma, "a")`, with `memory`.
        element_bytes: The size of an element, unless the copy gives it.
        memory: The layout or Tensor that the threads read or write.
        arch: Such as "gfx942". By default it is that of the access's atom, or else NVIDIA's.
        write: Whether the access is a store. It is a load, unless its atom says otherwise.
        banks: The number of banks, for a memory whose lanes are grouped as NVIDIA's are.
        bank_bytes: The width of a bank.

    >>> rows = Layout((32, 8), (64, 1))
    >>> bank_conflicts(rows, 2).ways, bank_conflicts(composition(Swizzle(3, 3, 3), rows), 2).ways
    (8, 1)
    """
    vectors = directed(vectors_of(access, element_bytes, memory), write)
    model = banks_for(vectors, arch, banks, bank_bytes)
    phases = model.phases(vectors)
    words, threads = model.words(vectors, phases), vectors.by_warp(WARP)[phases]
    depths = model.depths(words)
    passes = depths.max(axis=1)
    conflicts = []
    for phase in np.flatnonzero(passes > 1).tolist():
        users: dict[int, set[int]] = {}
        for thread, touched in zip(threads[phase].tolist(), (words[phase] % model.number).tolist()):
            for bank in touched:
                users.setdefault(bank, set()).add(thread)
        ways = depths[phase].tolist()
        conflicts += [
            Conflict(phase, bank, ways[bank], tuple(sorted(users[bank]))) for bank in sorted(users) if ways[bank] > 1
        ]
    counts = int(passes.max()), len(passes), int(passes.sum())
    return BankConflicts(*counts, tuple(conflicts), words, threads, model.number, vectors.bytes)


class Coalescing(NamedTuple):
    """The `sectors` that an access touches, summed over its warps, and the `fewest` that could hold its bytes."""

    sectors: int
    fewest: int

    @property
    def efficiency(self) -> float:
        return self.fewest / self.sectors

    def verdict(self, sector_bytes: int = 32) -> str:
        """The answer in words.

        Args:
            sector_bytes: The size of the sectors that were counted.
        """
        return f"{self.sectors} sectors of {sector_bytes} bytes, where {self.fewest} would do ({self.efficiency:.0%})"


@reports_call
def coalescing(
    access: Access, element_bytes: float | None = None, *, memory: Arranged | None = None, sector_bytes: int = 32
) -> Coalescing:
    """How well an access to global memory coalesces. Offset 0 is taken to start a sector.

    Args:
        access: A layout from (thread, value) to element offsets, in which a thread's values are one load or store and
            further modes are further instructions. Or a tiled copy, a thread partition or `(mma, "a")`, with `memory`.
        element_bytes: The size of an element, unless the copy gives it.
        memory: The layout or Tensor that the threads read or write.
        sector_bytes: The size of the aligned blocks in which memory is read.

    >>> coalescing(Layout(32, 1), 4), coalescing(Layout(32, 8), 4)
    (Coalescing(sectors=4, fewest=4), Coalescing(sectors=32, fewest=4))
    """
    vectors, sector = vectors_of(access, element_bytes, memory, 32), as_integer(sector_bytes, "sector_bytes", 1)
    check_limit(sector, 2**30, "bytes in a sector")
    if WAVE_LANES.keys() & vectors.families:
        raise LayoutError("sectors are counted as NVIDIA's warps meet them, and this MMA is AMD's")
    addresses = vectors.addresses(WARP)

    def distinct(values: Integers) -> Any:
        return 1 + np.count_nonzero(np.diff(np.sort(values.reshape(len(values), -1), axis=1), axis=1), axis=1)

    touched = (addresses[:, :, None] + [*range(0, vectors.bytes, sector), vectors.bytes - 1]) // sector
    return Coalescing(int(distinct(touched).sum()), int((-(-distinct(addresses) * vectors.bytes // sector)).sum()))

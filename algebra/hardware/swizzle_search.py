"""Searching for the swizzle, or else the row padding, that rids a set of accesses of bank conflicts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from shapestride.layout.core import Arranged, flat_of
from shapestride.layout.errors import LayoutError, reports_call, wrong_type
from shapestride.layout.flat import modes_of
from shapestride.layout.nested import as_integer
from shapestride.layout.swizzle import Swizzle

from .accesses import Access, Integers, vectors_of
from .banks import banks_for, directed


class NoSwizzleError(LayoutError):
    """No swizzle cures every access.

    `best` leaves `ways`-way conflicts. `padding` elements after every `row` cure them all, or both are None.
    """

    best: Swizzle
    ways: int
    row: int | None
    padding: int | None


class _Cost(NamedTuple):
    """The worst phase's passes, and then the passes in all."""

    ways: int
    passes: int


@reports_call
def find_swizzle(
    accesses: Access | Sequence[Access],
    element_bytes: float | None = None,
    *,
    memory: Arranged | None = None,
    arch: str | None = None,
    write: bool | Sequence[bool | None] | None = None,
    row: int | None = None,
    banks: int = 32,
    bank_bytes: int = 4,
) -> Swizzle:
    """The simplest swizzle of element offsets that keeps every vector whole and leaves no access a bank conflict.

    Simplest means fewest bits, then the least shift; `Sw<0,0,0>` means that none is needed. If there is none, a
    NoSwizzleError gives the best one and the least padding of a `row`, which by default is read off the strides.

    Args:
        accesses: The accesses to one tile, each as for `bank_conflicts`.
        element_bytes: The size of an element, unless the copies give it.
        memory: The tile's layout with no swizzle, for accesses that are not layouts.
        arch: As for `bank_conflicts`.
        write: Whether the accesses are stores, or a list that says so for each.
        row: The length of a row, for the advice on padding.
        banks: The number of banks.
        bank_bytes: The width of a bank.

    >>> find_swizzle([Layout((32, 8), (8, 1)), Layout((32, 8), (64, 1))], 2)
    Sw<3,3,3>
    """
    several = isinstance(accesses, (list, tuple)) and not any(isinstance(each, str) for each in accesses)
    listed: list[Any] = list(accesses) if several else [accesses]  # type: ignore[arg-type]
    if not listed:
        raise wrong_type("the accesses", "a list of one or more layouts", accesses)
    writes = write if isinstance(write, (list, tuple)) else [write] * len(listed)
    if len(writes) != len(listed):
        raise LayoutError(f"there are {len(listed)} accesses, and write has {len(writes)} entries")
    all_vectors = [directed(vectors_of(access, element_bytes, memory), each) for access, each in zip(listed, writes)]
    # An atom among the accesses tells the architecture for all.
    arch = (
        arch if arch is not None else next((each.families[0] for each in all_vectors if len(each.families) == 1), None)
    )
    models = [banks_for(vectors, arch, banks, bank_bytes) for vectors in all_vectors]
    if len(widths := {vectors.element_bits for vectors in all_vectors}) > 1:
        raise LayoutError("the accesses to one tile must have one size of element")
    # The elements in one word of each bank.
    line = max(8 * max(model.number * model.bytes for model in models) // widths.pop(), 1)
    # No move changes which lanes share an address.
    all_phases = [model.phases(vectors) for model, vectors in zip(models, all_vectors)]
    length = max(vectors.length for vectors in all_vectors)

    def cost(move: Callable[[Integers], Integers]) -> _Cost:
        """What the accesses cost once `move` has been applied to the offsets."""
        moved = [vectors._replace(starts=move(vectors.starts)) for vectors in all_vectors]
        passes = [
            model.depths(model.words(each, phases)).max(axis=1)
            for model, each, phases in zip(models, moved, all_phases)
        ]
        return _Cost(max(int(each.max()) for each in passes), sum(int(each.sum()) for each in passes))

    tried = {}
    highest = max(int(abs(vectors.starts).max()) for vectors in all_vectors)
    for swizzle in _candidates(length, highest, line):
        tried[swizzle] = cost(swizzle.at)
        if tried[swizzle].ways == 1:
            return swizzle
    best = min(tried, key=tried.__getitem__)
    strides = {
        abs(stride) for each in (listed if memory is None else [memory]) for _, stride in modes_of(flat_of(each.core))
    }
    rows = [as_integer(row, "the row", 1)] if row is not None else sorted(n for n in strides if n > length)
    cures = (
        (pitch, padding)
        for padding in range(length, line + 1, length)
        for pitch in rows
        if pitch % length == 0
        and pitch <= highest
        and cost(lambda starts: starts + starts // pitch * padding).ways == 1  # noqa: B023
    )
    pitch, padding = next(cures, (None, None))
    advice = (
        f"padding each row of {pitch} by {padding} elements cures them"
        if padding
        else "no row padding cures them either"
    )
    error = NoSwizzleError(
        f"no swizzle removes every conflict: the best, {best}, leaves {tried[best].ways}-way ones; {advice}"
    )
    error.best, error.ways, error.row, error.padding = best, tried[best].ways, pitch, padding
    raise error


def _candidates(length: int, highest: int, line: int) -> Iterator[Swizzle]:
    """Every swizzle that can matter, simplest first.

    Flipping a bit above those that choose the bank changes no bank, so shifts are positive and targets low.
    """
    yield Swizzle(0, 0, 0)
    lowest, top = length.bit_length() - 1, highest.bit_length()
    bank_bits = line.bit_length() - 1 if not line & (line - 1) else top
    for bits in range(1, bank_bits - lowest + 1):
        for shift in range(bits, top):
            for base in range(lowest, min(bank_bits, top - shift) - bits + 1):
                yield Swizzle(bits, base, shift)

"""Transposing narrow elements in registers when the target's rows do not start on whole words.

A few neighbouring rows start at different places in their words, and then the pattern repeats. So each of those rows
starts its tiles at its own first whole word, which makes the tile a staircase with constant loads, shifts and stores.
"""

from __future__ import annotations

from shapestride.layout.symbols import constant_of, content

from .methods.registers import Registers, in_registers
from .schedules import Schedule
from .views import VECTOR, WORD, Copy, View

_LEAST_WORDS = 8  # In a shorter row, the ends that the tiles leave would be most of the work.


def skewed(copy: Copy, schedule: Schedule) -> tuple[Registers, list[Copy]] | None:
    """The method for most of a transpose, and the copies that it leaves: the ends of the rows, and the last rows."""
    source, target = copy.views
    transposes = copy.is_plain and copy.ordered and target.strides[0] == 1 and 1 in source.strides[1:]
    if not transposes or copy.width >= WORD:
        return None
    across, per_word, start = source.strides.index(1, 1), WORD // copy.width, constant_of(target.offset)
    length, rows, pitch = copy.extents[0], copy.extents[across], target.strides[across]
    if not all(isinstance(n, int) for n in (length, rows, pitch)) or content(target.offset - start) % per_word:
        return None
    if length < _LEAST_WORDS * per_word or rows < per_word:
        return None
    stairs = VECTOR // copy.width if rows * copy.width >= _LEAST_WORDS * VECTOR else per_word
    count = (length - per_word + 1) // per_word * per_word

    def spaced(view: View) -> View:
        return view.with_modes((n, step * (stairs if m == across else 1)) for m, (n, step) in enumerate(view.modes))

    def stair(row: int) -> Copy:
        whole_words = copy.restricted(0, -(start + row * pitch) % per_word, count)
        return whole_words.restricted(across, row, rows // stairs).each(spaced)

    found = in_registers(list(map(stair, range(stairs))), schedule, WORD, VECTOR, schedule.tile_bytes)
    if found is None or found[1]:
        return None
    left = [copy.restricted(0, 0, per_word - 1), copy.restricted(0, count, length - count)]
    left += [copy.restricted(across, rows - rows % stairs, rows % stairs)] * bool(rows % stairs)
    return found[0], [each.coalesced() for each in left]

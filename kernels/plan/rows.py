"""Short rows of dynamic lengths that are split or joined: one staged tile of whole rows, whose shape is a uniform."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate

from shapestride.layout.aliases import Scalar
from shapestride.layout.core import Layout
from shapestride.layout.symbols import symbol

from ..index.nodes import Expr, Var, all_of, maximum, minimum
from ..limits import Limits
from .bundles import most_copies, shared_side
from .launch import Allocate, Step, Window
from .methods.padding import BANKS, Memory
from .methods.staged import Staged
from .methods.tiles import Runs
from .numbers import expression_of
from .programs import Program
from .schedules import Schedule
from .staging import GROUPS, LEAST_BYTES, largest_tile
from .statements import UNIFORM
from .views import VECTOR, WORD, Copy, View, guess


def are_rows(copies: Sequence[Copy], limits: Limits) -> bool:
    """Whether the copies are the columns of one matrix, and some have a dynamic width."""
    if not 1 < len(copies) <= most_copies(limits) or not all(copy.is_plain for copy in copies):
        return False
    shapes = [copy.with_run().extents for copy in copies]
    return (
        shared_side(copies) is not None
        and all(len(shape) == 2 and shape[1] == shapes[0][1] for shape in shapes)
        and not all(isinstance(length, int) for length, _ in shapes)
        and largest_tile(limits) >= LEAST_BYTES
    )


class RowsPlan:
    """The plan for copies that `are_rows`. It serves the sizes at which `condition` holds.

    Those are where no column is empty, they lie side by side, a few rows fit a tile, and the matrix fits a window.
    """

    def __init__(self, copies: Sequence[Copy], symbols: Mapping[str, Expr], schedule: Schedule, limits: Limits) -> None:
        number = partial(expression_of, symbols=symbols)

        def equal(a: Scalar, b: Scalar) -> Expr:
            return all_of() if a == b else all_of(number(a) <= number(b), number(b) <= number(a))

        copies = [copy.with_run() for copy in copies]
        width, budget, joins = copies[0].width, largest_tile(limits), copies[0].source.buffer != copies[1].source.buffer
        lengths = [copy.extents[0] for copy in copies]
        *starts, total = accumulate(lengths, initial=0)
        rows, row_bytes, grain = number(copies[0].extents[1]), number(total) * width, VECTOR // min(width, WORD)
        conditions = [rows > 0, row_bytes * grain <= budget, rows * row_bytes <= limits.window]
        for copy, start, length in zip(copies, starts, lengths):
            whole, own = copy.views[joins], copy.views[not joins]
            conditions += [number(length) > 0, equal(whole.offset, start), equal(whole.strides[1], total)]
            conditions += [equal(own.offset, 0), equal(own.strides[1], length)]
        self.condition = all_of(*conditions)

        wanted = minimum(maximum(rows * row_bytes // GROUPS, LEAST_BYTES), budget)
        self._values = {"rows": rows, "tile_rows": maximum(wanted // maximum(row_bytes * grain, 1), 1)}
        self._values |= {f"length{n}": number(length) * max(width // WORD, 1) for n, length in enumerate(lengths)}
        self._buffers = {"matrix": copies[0].views[joins].buffer}
        self._buffers |= {f"column{n}": copy.views[not joins].buffer for n, copy in enumerate(copies)}
        self._window = limits.window
        most = {"rows": limits.window} | dict.fromkeys(list(self._values)[1:], budget)
        variables = {name: Var(UNIFORM + name, 1, greatest) for name, greatest in most.items()}
        # The reads of a concat, or from rows of other lengths, are spread over the banks without padding.
        self._values["padding"], variables["padding"] = (
            row_bytes % (4 * min(width, WORD)) < (not joins),
            Var(UNIFORM + "padding", 0, 1),
        )
        self.programs = [Program(_method(len(copies), joins, min(width, WORD), budget), variables, schedule, limits)]

    def launch(self, first: int, buffers: Mapping[str, Allocate]) -> list[Step]:
        """The steps that run the program, whose shader has the number `first`."""
        windows = {array: (buffer, Window(0, self._window)) for array, buffer in self._buffers.items()}
        return self.programs[0].launch(first, self._values, windows, buffers)


def _method(count: int, joins: bool, width: int, budget: int) -> Staged:
    def runs(name: str, length: Scalar) -> Runs:
        return Runs(
            View(name, Layout((length, symbol("rows"))), 0),
            (length, symbol("tile_rows") * VECTOR // width),
            width,
            partial(guess, large=budget),
        )

    lengths = [symbol(f"length{number}") for number in range(count)]
    matrix, columns = [runs("matrix", sum(lengths))], [runs(f"column{n}", length) for n, length in enumerate(lengths)]
    sources, targets = (columns, matrix) if joins else (matrix, columns)
    bases = list(accumulate((each.length * width // WORD for each in sources[:-1]), initial=0))
    words = budget // WORD
    padded = Layout((BANKS, words // BANKS + 1), (1, BANKS + symbol("padding")))
    return Staged(sources, targets, Memory([0] * len(sources), bases, padded, words + words // BANKS))

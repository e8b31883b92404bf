"""Cutting a bundle into chunks that fit their bindings, with all the arithmetic as expressions of the sizes.

A window holds at most 2^30 bytes, and a shader counts from its start. That bounds every address and every number of
threads, so they fit in u32. Only the index that a composed layout is given can be larger, and that is checked.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import gcd, prod
from typing import NamedTuple

from shapestride.algebra.merging import coalesce
from shapestride.algebra.pairs import mode_order
from shapestride.layout.aliases import Scalar
from shapestride.layout.composed import stages_of
from shapestride.layout.core import Layout, leaf_modes, size_of
from shapestride.layout.errors import LayoutError
from shapestride.layout.extent import loose_range
from shapestride.layout.swizzle import Swizzle
from shapestride.layout.symbols import constant_of, content, evaluate, names_in, symbol

from ..index.nodes import Const, Expr, Var, all_of, as_expr, maximum, minimum
from ..limits import Limits
from .builder import MAX_INDEX
from .bundles import SLABS, Bundle, hulls
from .launch import Check, Dispatch, Each, Number, Step, When, Window, perform, walk
from .numbers import expression_of
from .views import SECTOR, VECTOR, View, flat_layout, span

_MAX_CHUNKS = 2**16


class Chunk(NamedTuple):
    """The values of the symbols of a bundle, and a window for each buffer."""

    values: Mapping[str, Number]
    windows: Mapping[str, Window]

    @property
    def chunk(self) -> Chunk:
        return self

    def around(self, body: list[Step]) -> list[Step]:
        """The steps that do `body` for each chunk. Of a known one there is just the one."""
        return body


def each_corner(loops: Sequence[tuple[str, Number, Number]], body: list[Step]) -> list[Step]:
    """The steps that do `body` in nested loops, each a name, a stop and a step."""
    count: Number = 1
    for name, stop, step in reversed(loops):
        count, body = count * ((stop + step - 1) // step), [Each(name, stop, step, body)]
    cause = f"{{}} is past the limit of {_MAX_CHUNKS:,} dispatches for one output; the device limits are too small"
    return [Check(count <= _MAX_CHUNKS, cause, (count,)), When(count > 0, body)] if loops else body


class _Stage(NamedTuple):
    """A function that gives `low` to `high` in its first `period`, and `advance` more in each one after."""

    period: int
    advance: int
    low: int
    high: int

    @classmethod
    def of(cls, function: Swizzle | Layout) -> _Stage:
        if isinstance(function, Swizzle):
            block = 1 << function.target.bit_length()
            return cls(block, block, 0, block - 1)
        *head, (_, stride) = leaf_modes(coalesce(function))
        return cls(size_of(flat_layout(head)), stride, *loose_range(flat_layout(head)))


def _stages(view: View) -> list[tuple[_Stage, int]]:
    return [(_Stage.of(function), offset) for function, offset in stages_of(view.then)] if view.then else []


def _through_stages(view: View, least: Expr, greatest: Expr) -> list[tuple[Expr, Expr]]:
    """Bounds on a view's index, given those; then on what each stage of a composed layout makes of it."""
    bounds = [(least, greatest)]
    for stage, offset in _stages(view):
        ends = [(bound + offset) // stage.period * stage.advance for bound in bounds[-1]]
        bounds.append((minimum(*ends) + stage.low, maximum(*ends) + stage.high))
    return bounds


def check_indices(view: View) -> None:
    """Refuse a concrete view if its composed layout works with numbers that a shader cannot hold."""
    if view.then:
        ends = (Const(bound + view.offset) for bound in loose_range(view.layout))
        perform([_fits_32_bits(bound) for pair in _through_stages(view, *ends) for bound in pair], {})


def _fits_32_bits(index: Expr) -> Check:
    cause = "a composed layout works with the index {:,}, which is past a shader's 32 bits"
    return Check(abs(index) <= MAX_INDEX, cause, (index,))


def _room(view: View, width: int, limits: Limits) -> int:
    """How far apart a view's indices may be, for its elements to fit a window wherever they start."""
    room = limits.room // width
    for stage, _ in reversed(_stages(view)):
        periods = (room - stage.high + stage.low) // abs(stage.advance) - 1 if stage.advance else MAX_INDEX
        room = periods * stage.period if room >= stage.high - stage.low else -1
    if room < 0:
        raise LayoutError(f"even one element's worth of work does not fit a binding of {limits.window} bytes")
    return room


def _evened(extent: Expr, step: Expr, grain: int) -> Expr:
    """A step up to `step` that cuts `extent` into like chunks, of whole cache lines if a step holds one."""
    share = (extent - 1) // (maximum(extent - 1, 0) // maximum(step, 1) + 1) + 1
    whole_lines = (share + 4 * grain - 1) // (4 * grain) * (4 * grain)
    return minimum(whole_lines, step - (step >= 4 * grain) * (step < extent) * (step % (4 * grain)))


def _is_factor(name: str, extent: Scalar) -> bool:
    """Whether the extent is 0 if the symbol is."""
    return bool(evaluate(extent, lambda each: 0 if each == name else symbol(each)) == 0)


class Uncut:
    """A plain bundle as one chunk, for the sizes at which `condition` says that it fits.

    It keeps what the symbols have to do with each other, such as that one mode starts where another ends.
    """

    def __init__(self, bundle: Bundle, symbols: Mapping[str, Expr], limits: Limits) -> None:
        number = partial(expression_of, symbols=symbols)
        views = hulls(bundle)
        numbers = [n for view in views.values() for n in (view.offset, *view.extents, *view.strides)]
        self.bundle, self._size = bundle, number(prod(bundle[0].extents))
        self.definitions = {name: symbols[name] for each in numbers for name in sorted(names_in(each))}
        positive = {name for extent in bundle[0].extents for name in names_in(extent) if _is_factor(name, extent)}
        self.variables = {
            name: Var(name, int(name in positive), min(value.greatest, limits.window))
            for name, value in self.definitions.items()
        }
        self.chunk = Chunk(self.definitions, dict.fromkeys(views, Window(0, limits.window)))
        ends = [number(view.offset + span(view.modes) + 1) * bundle[0].width for view in views.values()]
        self.condition = all_of(*(each <= limits.window for each in (*ends, *self.definitions.values())))

    def around(self, body: list[Step]) -> list[Step]:
        """The steps that do `body` for the chunk, unless it is empty."""
        return [When(self._size > 0, body)]


class Chunks:
    """A bundle as a loop over chunks. The leading modes that always fit are kept, and the others may be cut.

    Attributes:
        bundle: One chunk, with a symbol for each number that the sizes or the cuts may change.
        variables: The range of each of those symbols.
        definitions: Their values.
        loops: For each mode that may be cut, the variable for a chunk's start, the extent, and the step.
        windows: For each buffer, the first byte of its window and the byte after its last.
    """

    def __init__(self, bundle: Bundle, symbols: Mapping[str, Expr], sizes: Mapping[str, int], limits: Limits) -> None:
        self._symbols, self._width, self._limits = symbols, bundle[0].width, limits
        self.variables: dict[str, Var] = {}
        self.definitions: dict[str, Expr] = {}
        self.windows: dict[str, tuple[Expr, Expr]] = {}
        self._indices: list[Expr] = []
        views = hulls(bundle)
        whole = {name for name in views if sizes.get(name, limits.window + 1) <= limits.window}
        self._rooms = [(view, _room(view, self._width, limits)) for name, view in views.items() if name not in whole]
        extents = bundle[0].extents
        self._kept = next(
            (n for n in range(len(extents), 0, -1) if self._always_fits(extents[:n])), int(len(bundle) > 1)
        )
        self._grains = self._choose_grains(extents)
        steps = self._steps(extents)
        self.loops = {m: (Var(f"chunk.start{m}"), self._number(extents[m]), step) for m, step in steps.items()}
        self._counts = {mode: minimum(step, extent - start) for mode, (start, extent, step) in self.loops.items()}
        opened = {mode: self._extent(mode, extents[mode]) for mode in self.loops}
        placed = {name: self._placed(hull, sizes[name] if name in whole else None) for name, hull in views.items()}

        def in_chunk(view: View) -> View:
            start = placed[view.buffer]
            modes = zip((opened.get(mode, extent) for mode, extent in enumerate(view.extents)), start.strides)
            return start.with_modes(modes)._replace(offset=start.offset + view.offset - views[view.buffer].offset)

        self.bundle = tuple(copy.each(in_chunk) for copy in bundle)

    @property
    def chunk(self) -> Chunk:
        """Any chunk, in terms of the sizes and of where it starts."""
        return Chunk(
            self.definitions, {name: Window(first, end - first) for name, (first, end) in self.windows.items()}
        )

    def around(self, body: list[Step]) -> list[Step]:
        """The steps that do `body` for each chunk. There is none if the bundle is empty."""
        loops = [(start.name, extent, maximum(step, 1)) for start, extent, step in self.loops.values()]
        return each_corner(loops, [*map(_fits_32_bits, self._indices), *body])

    def known(self) -> Iterator[tuple[Chunk, dict[str, int]]]:
        """Each chunk of a bundle that has no symbols, and the values in it of the symbols of `bundle`."""
        values, windows = self.chunk
        for _, value_of in walk(self.around([Dispatch(0, 0, [], [])]), {}):
            own = {name: Window(*map(value_of, window)) for name, window in windows.items()}
            yield Chunk({}, own), {name: value_of(value) for name, value in values.items()}

    def _number(self, value: Scalar) -> Expr:
        return expression_of(value, self._symbols)

    def _define(self, value: Expr, scale: int, least: int, greatest: int) -> Scalar:
        """A symbol, times `scale`, that stands for `value`."""
        name = f"n{len(self.variables)}"
        self.variables[name] = Var(name, -(-least // scale), max(greatest // scale, 1))
        self.definitions[name] = value // scale
        return symbol(name) * scale

    def _always_fits(self, extents: Sequence[Scalar]) -> bool:
        spans = [(span(view.modes[: len(extents)]), room) for view, room in self._rooms]
        known = all(isinstance(number, int) for number in (*extents, *(distance for distance, _ in spans)))
        return known and all(distance * SLABS <= room for distance, room in spans)

    def _least_span(self, view: View, grains: Mapping[int, int]) -> Scalar:
        return span([*view.modes[: self._kept], *((grain, view.strides[mode]) for mode, grain in grains.items())])

    def _choose_grains(self, extents: Sequence[Scalar]) -> dict[int, int]:
        """Where there is room, a mode is cut at multiples of a vector, so that all chunks are aligned alike."""
        grain = VECTOR // self._width
        grains = dict.fromkeys(range(self._kept, len(extents)), 1)
        for mode in grains:
            spans = [(self._least_span(view, grains | {mode: grain}), room) for view, room in self._rooms]
            if all(isinstance(distance, int) and distance <= room for distance, room in spans):
                grains[mode] = grain
        return grains

    def _steps(self, extents: Sequence[Scalar]) -> dict[int, Expr]:
        """The extents of a chunk. In each buffer, the modes take what room is left in the order of their strides."""
        steps = {mode: self._number(extents[mode]) for mode in self._grains}
        for view, room in self._rooms:
            left = as_expr(room - self._least_span(view, self._grains))
            for mode in (mode for mode in mode_order(view.layout) if mode in steps):
                grain, stride = self._grains[mode], self._number(abs(view.strides[mode]))
                steps[mode] = minimum(steps[mode], (left // maximum(stride * grain, 1) + 1) * grain)
                left -= (steps[mode] - grain) * stride
        return {mode: _evened(self._number(extents[mode]), step, self._grains[mode]) for mode, step in steps.items()}

    def _extent(self, mode: int, extent: Scalar) -> Scalar:
        bounds = [room // step + 1 for view, room in self._rooms if (step := content(view.strides[mode]))]
        greatest = min([self._limits.window, *bounds, *([extent] if isinstance(extent, int) else [])])
        return self._define(self._counts[mode], gcd(content(extent), self._grains[mode]), 1, greatest)

    def _placed(self, hull: View, whole_size: int | None) -> View:
        """Enter the window of a buffer, and give its hull as the shader sees it."""
        most, strides = self._limits.window // self._width, list(hull.strides)
        corner = self._number(hull.offset) + sum(
            start * self._number(strides[m]) for m, (start, _, _) in self.loops.items()
        )
        ends = [corner, corner]
        for mode, (extent, stride) in enumerate(hull.modes):
            count, sign = self._counts[mode] if mode in self._counts else Const(extent), -1 if stride < 0 else 1
            ends[sign > 0] += (count - 1) * self._number(stride)
            if not isinstance(stride, int):  # Only a stride that is stepped along is bounded by the window.
                size = self._number(stride * sign) * (count > 1)
                strides[mode] = sign * self._define(size, content(stride), 0, MAX_INDEX if hull.then else most)
        bounds = _through_stages(hull, *ends)
        self._indices += [bound for pair in bounds for bound in pair] if hull.then else []
        least, greatest = (bound + self._number(hull.origin) for bound in bounds[-1])
        alignment = self._limits.alignment
        first = maximum(least, 0) * self._width // alignment * alignment if whole_size is None else Const(0)
        end = (greatest * self._width // VECTOR + 1) * VECTOR if whole_size is None else Const(whole_size)
        self.windows[hull.buffer] = first, end

        fixed = constant_of(hull.offset)
        moves = (grain * content(hull.strides[mode]) for mode, grain in self._grains.items())
        scale = gcd(min(SECTOR, alignment) // self._width, content(hull.offset - fixed), *moves)
        view, skipped = hull.with_modes(zip(hull.extents, strides)), first // self._width
        if hull.then is None:
            return view._replace(offset=self._define(corner - skipped, scale, 0, most) + fixed % scale)
        offset = self._define(corner, scale, -MAX_INDEX, MAX_INDEX) + fixed % scale
        grain = gcd(content(hull.origin), alignment // self._width)
        return view._replace(
            offset=offset, origin=self._define(self._number(hull.origin) - skipped, grain, -MAX_INDEX, MAX_INDEX)
        )

"""Kernel: what every front end returns."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING

from shapestride.algebra.trace import Step
from shapestride.layout.errors import LayoutError, LayoutTypeError, reports_call
from shapestride.layout.nested import as_choice

from .buffers import Buffer, dimensions_from
from .dtypes import DTypeLike, dtype_name
from .limits import LimitsLike, as_limits
from .manifest import Manifest
from .manifests import Compiled
from .plan.methods.base import Owners
from .plan.schedules import SCHEDULES
from .plan.views import View
from .recipes import Recipe
from .wgsl.printer import as_module, entry_point

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from shapestride.tensor.storage import Array

    from .runtime.binding import BoundKernel, Device
    from .runtime.places import Buffers


class Kernel:
    """A planned kernel. It holds no device state, and may be used from several threads.

    Attributes:
        dtype: The name of the element type.
        target: The schedule that was asked for, or None. Then `wgsl` and `manifest` are for "gpu", while `run` and
            `bind` go by the adapter.
        limits: The device limits that it keeps to.
    """

    def __init__(self, recipe: Recipe, dtype: DTypeLike, target: str | None, limits: LimitsLike) -> None:
        self.dtype = dtype_name(dtype)
        self.target = None if target is None else as_choice(target, "the target", SCHEDULES)
        self.limits = as_limits(limits)
        self._recipe = recipe
        self._compiled: dict[str, Compiled] = {}
        self._for(target)

    @property
    def dimensions(self) -> list[str]:
        """The names of the dynamic dimensions, and of the scalars."""
        return self._recipe.sizes.names

    @cached_property
    def wgsl(self) -> str:
        """All the shaders, as one valid module. The manifest says how to dispatch its entry points."""
        return as_module(repr(self), self._for(self.target).shaders)

    @cached_property
    def javascript(self) -> str:
        """An ES module with no imports. It exports `manifest(sizes)`, which gives what `manifest` does here."""
        from .javascript.printer import to_javascript

        compiled, sizes = self._for(self.target), self._recipe.sizes
        given = {name: sizes.given[name] for name in sizes.names}
        return to_javascript(repr(self), self.dtype, given, [*sizes.launch, *compiled.launch], compiled.shaders)

    def manifest(self, /, **sizes: int) -> Manifest:
        """Plain JSON data: the buffers, shaders and dispatches, for these sizes of the dynamic dimensions.

        Args:
            **sizes: The size of each dynamic dimension, by name.
        """
        return self._manifest(self.target, sizes)

    def run(self, /, *arrays: ArrayLike, **sizes: int) -> list[Array]:
        """The outputs for these inputs, computed on the default WebGPU adapter.

        Dynamic dimensions are read from the arrays where they show, and else given by name. A copy may be given
        its destination too, whose bytes outside the layout are then returned as they were.

        Args:
            *arrays: An array for each input.
            **sizes: The size of each dynamic dimension that the arrays do not show.
        """
        import numpy as np

        from .arrays import as_arrays, memory_of, packed, unpacked
        from .runtime import default_device, execute, schedule_for

        try:
            buffers, wanted = self._arguments, len(self._arguments) - self._recipe.keeps_output
            if not wanted <= len(arrays) <= len(buffers):
                raise LayoutTypeError(f"the kernel has {wanted} input{'s' * (wanted != 1)}, but got {len(arrays)}")
            given = as_arrays(arrays, buffers, self.dtype)
            known = self._sizes_from([array.shape for array in given]) | sizes
            values = self._recipe.sizes.values(known)
            memories = [memory_of(array, buffer.at(values)) for buffer, array in zip(buffers, given)]
            device = default_device()
            manifest = self._manifest(self.target or schedule_for(device), known)
            entries = {entry["name"]: entry for entry in manifest["buffers"]}
            data = {buffer.name: packed(memory, entries[buffer.name]) for buffer, memory in zip(buffers, memories)}
            outputs = unpacked(execute(device, manifest, data, self._recipe.keeps_output), manifest, given[0].dtype)
            if len(given) > wanted and memories[-1].size > outputs[0].size:  # The end of the last row was not sent.
                return [np.concatenate([outputs[0], memories[-1][outputs[0].size :]], dtype=outputs[0].dtype)]
            return outputs
        except LayoutError as error:
            raise error.within("run", *arrays, **sizes) from None

    @reports_call
    def bind(self, device: Device, buffers: Buffers, /, **sizes: int) -> BoundKernel:
        """Bind a wgpu device's buffers, given in the manifest's order or by name. Only the first call compiles.

        Args:
            device: A wgpu device.
            buffers: Its buffers, with STORAGE usage. Each may be `(buffer, offset)`, for a place in a pool.
            **sizes: The size of each dynamic dimension, by name.
        """
        from .runtime import BoundKernel, schedule_for

        return BoundKernel(device, self._manifest(self.target or schedule_for(device), sizes), buffers, ahead=True)

    def _for(self, target: str | None) -> Compiled:
        target = target or "gpu"
        if target not in self._compiled:
            self._compiled[target] = Compiled(self._recipe, self.dtype, SCHEDULES[target], self.limits)
        return self._compiled[target]

    @property
    def _arguments(self) -> list[Buffer]:
        recipe = self._recipe
        return recipe.arguments or [each for each in recipe.buffers if each.role == "input" or recipe.keeps_output]

    def _sizes_from(self, shapes: list[tuple[int, ...]]) -> dict[str, int]:
        return dimensions_from(self._arguments, shapes, self._recipe.sizes)

    def _manifest(self, target: str | None, sizes: Mapping[str, int]) -> Manifest:
        try:
            return self._for(target).manifest(self._recipe.sizes.values(sizes))
        except LayoutError as error:
            raise error.within("manifest", **sizes) from None

    def _derivation_(self) -> list[tuple[str, list[Step]]]:
        return [
            (
                f"{entry_point(number)}: {program.method.title}",
                [
                    Step(label, each.piece() if isinstance(each, View) else each)
                    for label, each in program.method.steps()
                ],
            )
            for number, program in enumerate(self._for(self.target).programs)
        ]

    def _owners_(self) -> list[Owners]:
        """What `draw` shows: the threads of the first shader."""
        programs = self._for(self.target).programs[:1]
        return [each for program in programs for each in program.method.owners(program.shader.lanes)]

    def __repr__(self) -> str:
        return f"Kernel: {self._recipe.title}, of {self.dtype}"

    def _repr_html_(self) -> str:
        count = len(self._for(self.target).shaders)
        summary = escape(f"{self!r}; {count} shader{'s' * (count != 1)} for {self.target or 'gpu'}")
        return f"<details><summary><code>{summary}</code></summary><pre>{escape(self.wgsl)}</pre></details>"

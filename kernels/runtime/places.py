"""Where a kernel's buffers lie among a device's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import wgpu

from shapestride.layout.errors import LayoutError, wrong_type
from shapestride.layout.nested import as_integer

from ..manifest import BufferEntry, Manifest
from .devices import ALIGNMENT

PlaceLike: TypeAlias = "wgpu.GPUBuffer | tuple[wgpu.GPUBuffer, int] | Mapping[str, wgpu.GPUBuffer | int] | None"
Buffers: TypeAlias = Sequence[PlaceLike] | Mapping[str, PlaceLike]


class Place(NamedTuple):
    buffer: wgpu.GPUBuffer
    offset: int = 0

    def window(self, offset: int, size: int) -> dict[str, object]:
        """A resource of a bind group."""
        return {"buffer": self.buffer, "offset": self.offset + offset, "size": size}


def places_of(device: wgpu.GPUDevice, manifest: Manifest, buffers: Buffers) -> dict[str, Place]:
    """The place of each buffer that is not empty."""
    names = [buffer["name"] for buffer in manifest["buffers"]]
    if isinstance(buffers, Sequence) and len(buffers) == len(names):
        buffers = dict(zip(names, buffers))
    if not isinstance(buffers, Mapping) or not set(buffers) <= set(names):
        raise wrong_type("the buffers", f"a list of {len(names)}, or a dict by the manifest's names", buffers)
    entries = (entry for entry in manifest["buffers"] if entry["bytes"])
    return {entry["name"]: _place(device, entry, buffers.get(entry["name"])) for entry in entries}


def _place(device: wgpu.GPUDevice, entry: BufferEntry, given: PlaceLike) -> Place:
    name, alignment = entry["name"], device.limits[ALIGNMENT]
    if isinstance(given, Mapping) and set(given) <= set(Place._fields):  # As host.js takes it.
        given = given.get("buffer"), given.get("offset", 0)
    buffer, offset = given if isinstance(given, (tuple, list)) and len(given) == 2 else (given, 0)
    if not isinstance(buffer, wgpu.GPUBuffer) or getattr(buffer, "_device", device) is not device:
        raise wrong_type(f"the buffer {name}", "a wgpu buffer of this device, or (buffer, offset)", buffer)
    if (offset := as_integer(offset, f"the offset of {name}", 0)) % alignment:
        raise LayoutError(f"the offset of {name} must be a multiple of the {ALIGNMENT}, {alignment}, not {offset}")
    if buffer.size < offset + entry["bytes"] or not buffer.usage & wgpu.BufferUsage.STORAGE:
        needed = offset + entry["bytes"]
        raise LayoutError(f"the buffer {name} needs STORAGE usage and {needed:,} bytes; it has {buffer.size:,}")
    return Place(buffer, offset)


def is_pooled(manifest: Manifest, places: Mapping[str, Place]) -> bool:
    """Whether an input shares a wgpu buffer with an output. Then nothing may overlap, and otherwise only inputs may."""
    tenants: dict[int, list[BufferEntry]] = defaultdict(list)
    for entry in (entry for entry in manifest["buffers"] if entry["bytes"]):
        tenants[id(places[entry["name"]].buffer)].append(entry)
    pooled = any(len({entry["role"] for entry in entries}) > 1 for entries in tenants.values())
    for entries in (entries for entries in tenants.values() if pooled or entries[0]["role"] == "output"):
        for a, b in pairwise(sorted(entries, key=lambda entry: places[entry["name"]].offset)):
            if places[a["name"]].offset + a["bytes"] > places[b["name"]].offset:
                raise LayoutError(f"the buffers {a['name']} and {b['name']} overlap")
    return pooled

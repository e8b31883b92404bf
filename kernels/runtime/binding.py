"""A manifest bound to the buffers of a device."""

from __future__ import annotations

import struct
import weakref
from typing import TypeAlias

import wgpu

from shapestride.layout.errors import LayoutError, wrong_type

from ..manifest import Manifest
from ..wgsl.printer import entry_point, with_writable_inputs
from .devices import check_device, pipeline_for, using_the_device
from .places import Buffers, is_pooled, places_of

Device: TypeAlias = wgpu.GPUDevice

_destroyed: weakref.WeakSet[wgpu.GPUBuffer] = weakref.WeakSet()


class BoundKernel:
    """A manifest, compiled for a device and bound to its buffers. Dispatching copies and compiles nothing."""

    def __init__(self, device: wgpu.GPUDevice, manifest: Manifest, buffers: Buffers, ahead: bool = False) -> None:
        check_device(device, manifest)
        places = places_of(device, manifest, buffers)
        shaders = manifest["shaders"]
        shaders = list(map(with_writable_inputs, shaders)) if is_pooled(manifest, places) else shaders
        self._device = device
        self._buffers = {name: _watched(place.buffer) for name, place in places.items()}
        self._steps = []
        with using_the_device():
            uniforms = _Uniforms(device, manifest)
            # Compiling `ahead` the shaders that these sizes leave unused means that no other sizes will have to.
            numbers = range(len(shaders)) if ahead else {dispatch["shader"] for dispatch in manifest["dispatches"]}
            pipelines = {number: pipeline_for(device, shaders[number], entry_point(number)) for number in numbers}
            for dispatch in manifest["dispatches"]:
                pipeline, layout = pipelines[dispatch["shader"]]
                entries = [
                    {
                        "binding": binding["binding"],
                        "resource": uniforms.take(binding["uniform"])
                        if "uniform" in binding
                        else places[binding["buffer"]].window(binding["offset"], binding["size"]),
                    }
                    for binding in dispatch["bindings"]
                ]
                group = device.create_bind_group(layout=layout, entries=entries)
                self._steps.append((pipeline, group, dispatch["workgroups"]))

    def record(self, compute_pass: wgpu.GPUComputePassEncoder) -> None:
        """Add the dispatches to a compute pass of the caller's.

        Args:
            compute_pass: What `begin_compute_pass` returned.
        """
        if not isinstance(compute_pass, wgpu.GPUComputePassEncoder):
            raise wrong_type("the pass", "what begin_compute_pass returns", compute_pass)
        for name, buffer in self._buffers.items():  # Submitting such a buffer would abort the process.
            if buffer in _destroyed or buffer.map_state != "unmapped":
                raise LayoutError(f"the buffer {name} is {'destroyed' if buffer in _destroyed else 'mapped'}")
        for pipeline, group, workgroups in self._steps:
            compute_pass.set_pipeline(pipeline)
            compute_pass.set_bind_group(0, group)
            compute_pass.dispatch_workgroups(*workgroups)

    def encode(self, encoder: wgpu.GPUCommandEncoder) -> None:
        """Add a compute pass with the dispatches to a command encoder.

        Args:
            encoder: What `create_command_encoder` returned.
        """
        compute_pass = encoder.begin_compute_pass()
        try:
            self.record(compute_pass)
        finally:
            compute_pass.end()

    def dispatch(self) -> None:
        """Submit the dispatches to the device's queue, without waiting for them."""
        with using_the_device():
            encoder = self._device.create_command_encoder()
            self.encode(encoder)
            self._device.queue.submit([encoder.finish()])


def _watched(buffer: wgpu.GPUBuffer) -> wgpu.GPUBuffer:
    """`buffer`, which will enter `_destroyed` when it is destroyed. wgpu-py keeps no record of that."""
    if "destroy" not in vars(buffer):
        reference = weakref.ref(buffer)  # A strong one would keep its memory until the next collection.

        def destroy() -> None:
            if (alive := reference()) is not None:
                _destroyed.add(alive)
                type(alive).destroy(alive)

        buffer.destroy = destroy
    return buffer


class _Uniforms:
    """All of a manifest's uniforms in one buffer, handed out in order."""

    def __init__(self, device: wgpu.GPUDevice, manifest: Manifest) -> None:
        self._alignment = device.limits["min-uniform-buffer-offset-alignment"]
        self._offset = 0
        words = [b["uniform"] for dispatch in manifest["dispatches"] for b in dispatch["bindings"] if "uniform" in b]
        data = b"".join(struct.pack(f"<{len(each)}I{-4 * len(each) % self._alignment}x", *each) for each in words)
        self._buffer = device.create_buffer_with_data(data=data, usage=wgpu.BufferUsage.UNIFORM) if data else None

    def take(self, words: list[int]) -> dict[str, object]:
        offset, size = self._offset, 4 * len(words)
        self._offset += size + -size % self._alignment
        return {"buffer": self._buffer, "offset": offset, "size": size}

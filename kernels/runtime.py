"""Running a manifest through wgpu. This is the only module that imports it."""

from __future__ import annotations

import struct
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from shapestride.layout.errors import LayoutError, wrong_type
from shapestride.tensor.storage import Array

from .limits import as_limits

_NO_ADAPTER = (
    "no WebGPU adapter was found. Install your GPU's Vulkan driver or, to run on the CPU under Debian or Ubuntu, "
    "`apt-get install mesa-vulkan-drivers`"
)
_KEPT_PIPELINES = 512
_lock = threading.RLock()  # wgpu-py reports errors through state that its threads share.
_latest: list[_Session] = []

try:
    import wgpu
except ImportError:
    raise LayoutError(
        "running a kernel needs wgpu: `pip install wgpu`, or install shapestride with its `gpu` extra"
    ) from None


def default_device() -> Any:
    """The device that `run` uses, which is requested once."""
    with _lock:
        return _request_device()


@cache
def _request_device() -> Any:
    try:
        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
    except RuntimeError:
        adapter = None
    if adapter is None:
        raise LayoutError(_NO_ADAPTER)
    return adapter.request_device_sync()


def schedule_for(device: Any) -> str:
    """The schedule that suits a device's adapter."""
    if not isinstance(device, wgpu.GPUDevice):
        raise wrong_type("the device", "a wgpu device", device)
    return "cpu" if device.adapter.info["adapter_type"] == "CPU" else "gpu"


class BoundKernel:
    """A manifest, compiled for a device and bound to its buffers. Dispatching copies and compiles nothing."""

    def __init__(self, device: Any, manifest: dict[str, Any], buffers: Any) -> None:
        _check_device(device, manifest)
        named = _named_buffers(device, manifest, buffers)
        self._device = device
        self._steps = []
        with _lock:
            uniforms = _Uniforms(device, manifest)
            for dispatch in manifest["dispatches"]:
                pipeline, layout = _pipeline(device, manifest["shaders"][dispatch["shader"]], dispatch["entry_point"])
                entries = [
                    {
                        "binding": binding["binding"],
                        "resource": uniforms.take(binding["uniform"])
                        if "uniform" in binding
                        else {"buffer": named[binding["buffer"]], "offset": binding["offset"], "size": binding["size"]},
                    }
                    for binding in dispatch["bindings"]
                ]
                self._steps.append(
                    (pipeline, device.create_bind_group(layout=layout, entries=entries), dispatch["workgroups"])
                )

    def record(self, compute_pass: Any) -> None:
        """Add the dispatches to a compute pass of the caller's."""
        if not isinstance(compute_pass, wgpu.GPUComputePassEncoder):
            raise wrong_type("the pass", "what begin_compute_pass returns", compute_pass)
        for pipeline, group, workgroups in self._steps:
            compute_pass.set_pipeline(pipeline)
            compute_pass.set_bind_group(0, group)
            compute_pass.dispatch_workgroups(*workgroups)

    def encode(self, encoder: Any) -> None:
        """Add a compute pass with the dispatches to a command encoder."""
        compute_pass = encoder.begin_compute_pass()
        self.record(compute_pass)
        compute_pass.end()

    def dispatch(self) -> None:
        """Submit the dispatches to the device's queue, without waiting for them."""
        with _lock:
            encoder = self._device.create_command_encoder()
            self.encode(encoder)
            self._device.queue.submit([encoder.finish()])


class _Uniforms:
    """All of a manifest's uniforms in one buffer, handed out in order."""

    def __init__(self, device: Any, manifest: dict[str, Any]) -> None:
        self._alignment = device.limits["min-uniform-buffer-offset-alignment"]
        self._offset = 0
        words = [b["uniform"] for dispatch in manifest["dispatches"] for b in dispatch["bindings"] if "uniform" in b]
        data = b"".join(struct.pack(f"<{len(each)}I{-4 * len(each) % self._alignment}x", *each) for each in words)
        self._buffer = device.create_buffer_with_data(data=data, usage=wgpu.BufferUsage.UNIFORM) if data else None

    def take(self, words: list[int]) -> dict[str, Any]:
        offset, size = self._offset, 4 * len(words)
        self._offset += size + -size % self._alignment
        return {"buffer": self._buffer, "offset": offset, "size": size}


def _pipeline(device: Any, source: str, entry_point: str) -> tuple[Any, Any]:
    """A pipeline and its bind group layout. The latest are kept on the device, so that they go when it does."""
    kept = device.__dict__.setdefault("_shapestride_pipelines", {})
    code = "\n".join(line for line in source.splitlines() if not line.startswith("//"))
    found: tuple[Any, Any] | None = kept.pop(code, None)
    if found is None:
        stage = {"module": device.create_shader_module(code=source), "entry_point": entry_point}
        pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
        found = pipeline, pipeline.get_bind_group_layout(0)
    kept[code] = found
    if len(kept) > _KEPT_PIPELINES:
        del kept[next(iter(kept))]
    return found


def _check_device(device: Any, manifest: dict[str, Any]) -> None:
    """Refuse what the driver would: a kernel planned for more than this device grants."""
    limits = as_limits(device.limits)
    dispatches = manifest["dispatches"]
    bound = [[binding for binding in dispatch["bindings"] if "buffer" in binding] for dispatch in dispatches]
    windows = [binding for bindings in bound for binding in bindings]
    lanes = [int(source.partition("@workgroup_size(")[2].partition(")")[0]) for source in manifest["shaders"]]
    for what, needs, granted in (
        ("bytes in a buffer", [buffer["bytes"] for buffer in manifest["buffers"]], limits.max_buffer_size),
        ("bytes in a binding", [window["size"] for window in windows], limits.max_storage_buffer_binding_size),
        ("storage buffers", map(len, bound), limits.max_storage_buffers_per_shader_stage),
        (
            "workgroups",
            [dispatch["workgroups"][0] for dispatch in dispatches],
            limits.max_compute_workgroups_per_dimension,
        ),
        ("invocations in a workgroup", lanes, limits.lanes),
        ("bytes of misalignment", [window["offset"] % limits.alignment for window in windows], 0),
    ):
        if (needed := max(needs, default=0)) > granted:
            raise LayoutError(
                f"the kernel needs {needed:,} {what}, and the device grants {granted:,}; plan with limits=device.limits"
            )


def _named_buffers(device: Any, manifest: dict[str, Any], buffers: Any) -> Mapping[str, Any]:
    names = [buffer["name"] for buffer in manifest["buffers"]]
    if isinstance(buffers, Sequence) and len(buffers) == len(names):
        buffers = dict(zip(names, buffers))
    if not isinstance(buffers, Mapping) or not set(buffers) <= set(names):
        raise wrong_type("the buffers", f"a list of {len(names)}, or a dict by the manifest's names", buffers)
    roles: dict[int, str] = {}
    for entry in (entry for entry in manifest["buffers"] if entry["bytes"]):
        name, buffer = entry["name"], buffers.get(entry["name"])
        if not isinstance(buffer, wgpu.GPUBuffer) or getattr(buffer, "_device", device) is not device:
            raise wrong_type(f"the buffer {name}", "a wgpu buffer of this device", buffer)
        if buffer.size < entry["bytes"] or not buffer.usage & wgpu.BufferUsage.STORAGE:
            raise LayoutError(
                f"the buffer {name} needs STORAGE usage and {entry['bytes']:,} bytes; it has {buffer.size:,}"
            )
        if id(buffer) in roles and "output" in (roles[id(buffer)], entry["role"]):
            raise LayoutError(f"the buffer given for {name} is given twice, and an output may share with nothing")
        roles[id(buffer)] = entry["role"]
    return buffers


class _Session:
    """A manifest with buffers of its own, and the staging buffers that bring its outputs back in few waits."""

    def __init__(self, device: Any, manifest: dict[str, Any]) -> None:
        _check_device(device, manifest)
        self.manifest, self._device = manifest, device
        usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
        entries = [entry for entry in manifest["buffers"] if entry["bytes"]]
        self._buffers = {entry["name"]: device.create_buffer(size=entry["bytes"], usage=usage) for entry in entries}
        self._bound = BoundKernel(device, manifest, self._buffers)
        self._places: dict[str, tuple[int, int]] = {}  # For each output: which staging buffer, and where in it.
        sizes: list[int] = []
        for entry in (entry for entry in entries if entry["role"] == "output"):
            if not sizes or sizes[-1] + entry["bytes"] > device.limits["max-buffer-size"]:
                sizes.append(0)
            self._places[entry["name"]] = len(sizes) - 1, sizes[-1]
            sizes[-1] += entry["bytes"]
        usage = wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.COPY_DST
        self._staging = [device.create_buffer(size=size, usage=usage) for size in sizes]

    def run(self, data: Mapping[str, Array], clear: bool) -> list[Array]:
        encoder = self._device.create_command_encoder()
        for name, buffer in self._buffers.items():
            if name in data:
                self._upload(buffer, data[name])
            elif clear:
                encoder.clear_buffer(buffer)
        self._bound.encode(encoder)
        for name, (number, start) in self._places.items():
            encoder.copy_buffer_to_buffer(
                self._buffers[name], 0, self._staging[number], start, self._buffers[name].size
            )
        self._device.queue.submit([encoder.finish()])
        for staging in self._staging:
            staging.map_sync(wgpu.MapMode.READ)
        mapped = [np.frombuffer(staging.read_mapped(copy=False), np.uint8) for staging in self._staging]
        results = {
            name: mapped[n][start : start + self._buffers[name].size].copy()
            for name, (n, start) in self._places.items()
        }
        del mapped
        for staging in self._staging:
            staging.unmap()
        outputs = [entry["name"] for entry in self.manifest["buffers"] if entry["role"] == "output"]
        return [results[name] if name in results else np.empty(0, np.uint8) for name in outputs]

    def _upload(self, buffer: Any, data: Array) -> None:
        whole = len(data) // 4 * 4  # Writes are in words.
        if whole:
            self._device.queue.write_buffer(buffer, 0, data[:whole])
        if whole < len(data):
            self._device.queue.write_buffer(buffer, whole, data[whole:].tobytes().ljust(4, b"\0"))


def execute(manifest: dict[str, Any], data: Mapping[str, Array], clear: bool) -> list[Array]:
    """Upload `data`, run the manifest, and return the bytes of each output. `clear` zeroes the outputs first.

    Allocating costs more than the work, so the buffers of the latest manifest are kept until another is run.
    """
    with _lock:
        session = _latest.pop() if _latest else None
        if session is None or session.manifest != manifest:
            del session  # Its memory goes before more is asked for.
            session = _Session(default_device(), manifest)
        results = session.run(data, clear)
        _latest.append(session)
        return results

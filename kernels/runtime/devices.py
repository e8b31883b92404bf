"""The default device, what a device grants, and the pipelines that it has compiled."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import wgpu

from shapestride.layout.errors import LayoutError, wrong_type

from ..manifest import Manifest
from ..wgsl.printer import lanes_of, scratch_of, without_notes

_NO_ADAPTER = (
    "no WebGPU adapter was found. Install your GPU's Vulkan driver or, to run on the CPU under Debian or Ubuntu, "
    "`apt-get install mesa-vulkan-drivers`"
)
ALIGNMENT = "min-storage-buffer-offset-alignment"
_KEPT_PIPELINES = 512
lock = threading.RLock()  # wgpu-py reports errors through state that its threads share.


def default_device() -> wgpu.GPUDevice:
    """The device that `run` uses. It is requested once, and again whenever it has been lost."""
    with lock:
        try:
            _request_device().create_buffer(size=4, usage=wgpu.BufferUsage.COPY_DST)  # wgpu-py has no other way to ask.
        except wgpu.GPUError:
            _request_device.cache_clear()
        return _request_device()


@contextmanager
def using_the_device() -> Iterator[None]:
    """Hold the lock, and turn wgpu's errors into refusals of one line."""
    with lock:
        try:
            yield
        except (wgpu.GPUError, MemoryError) as error:
            cause = str(error).strip().rpartition("\n")[2].strip()
            if isinstance(error, MemoryError) or "memory" in cause:
                raise LayoutError("there is not enough memory for the kernel's buffers") from None
            raise LayoutError(f"the WebGPU device refused the work: {cause}") from None


@cache
def _request_device() -> wgpu.GPUDevice:
    try:
        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
    except RuntimeError:
        adapter = None
    if adapter is None:
        raise LayoutError(_NO_ADAPTER)
    return adapter.request_device_sync()


def schedule_for(device: wgpu.GPUDevice) -> str:
    """The schedule that suits a device's adapter."""
    if not isinstance(device, wgpu.GPUDevice):
        raise wrong_type("the device", "a wgpu device", device)
    return "cpu" if device.adapter.info["adapter_type"] == "CPU" else "gpu"


def pipeline_for(
    device: wgpu.GPUDevice, source: str, entry_point: str
) -> tuple[wgpu.GPUComputePipeline, wgpu.GPUBindGroupLayout]:
    """A pipeline and its bind group layout. The latest are kept on the device, so that they go when it does."""
    kept = device.__dict__.setdefault("_shapestride_pipelines", {})
    code = without_notes(source)
    found: tuple[wgpu.GPUComputePipeline, wgpu.GPUBindGroupLayout] | None = kept.pop(code, None)
    if found is None:
        stage = {"module": device.create_shader_module(code=source), "entry_point": entry_point}
        pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
        found = pipeline, pipeline.get_bind_group_layout(0)
    kept[code] = found
    if len(kept) > _KEPT_PIPELINES:
        del kept[next(iter(kept))]
    return found


def check_device(device: wgpu.GPUDevice, manifest: Manifest) -> None:
    """Refuse what the driver would: a kernel planned for more than this device grants."""
    dispatches, shaders = manifest["dispatches"], manifest["shaders"]
    bound = [[binding for binding in dispatch["bindings"] if "buffer" in binding] for dispatch in dispatches]
    windows = [binding for bindings in bound for binding in bindings]
    uniforms = [
        binding["uniform"] for dispatch in dispatches for binding in dispatch["bindings"] if "uniform" in binding
    ]
    needs: dict[str, Iterable[int]] = {
        "max-buffer-size": (buffer["bytes"] for buffer in manifest["buffers"]),
        "max-storage-buffer-binding-size": (window["size"] for window in windows),
        "max-uniform-buffer-binding-size": (4 * len(words) for words in uniforms),
        "max-storage-buffers-per-shader-stage": map(len, bound),
        "max-compute-workgroups-per-dimension": (dispatch["workgroups"][0] for dispatch in dispatches),
        "max-compute-invocations-per-workgroup": map(lanes_of, shaders),
        "max-compute-workgroup-size-x": map(lanes_of, shaders),
        "max-compute-workgroup-storage-size": map(scratch_of, shaders),
    }
    advice = "plan with limits=device.limits"
    for limit, amounts in needs.items():
        if (needed := max(amounts, default=0)) > (granted := device.limits[limit]):
            raise LayoutError(f"the kernel needs a {limit} of {needed:,}, and the device grants {granted:,}; {advice}")
    if any(window["offset"] % device.limits[ALIGNMENT] for window in windows):
        raise LayoutError(f"the kernel is planned for a {ALIGNMENT} below the device's; {advice}")

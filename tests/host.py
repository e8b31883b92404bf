"""A WebGPU host for tests that knows only the manifest. Its device has exactly WebGPU's default limits."""

import json
from functools import cache
from math import prod

import numpy as np
import wgpu

import shapestride as ss

POISON = 0xA5
DEFAULT_LIMITS = {
    "max-storage-buffers-per-shader-stage": 8,
    "max-storage-buffer-binding-size": 128 << 20,
    "max-buffer-size": 256 << 20,
    "max-uniform-buffer-binding-size": 64 << 10,
    "max-uniform-buffers-per-shader-stage": 12,
    "max-compute-workgroups-per-dimension": 65535,
    "max-compute-invocations-per-workgroup": 256,
    "max-compute-workgroup-size-x": 256,
    "max-compute-workgroup-size-y": 256,
    "max-compute-workgroup-size-z": 64,
    "max-compute-workgroup-storage-size": 16 << 10,
    "min-storage-buffer-offset-alignment": 256,
    "min-uniform-buffer-offset-alignment": 256,
}
STORAGE = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
UNSIGNED = {1: "uint8", 2: "uint16", 4: "uint32", 8: "uint64"}


@cache
def device():
    return wgpu.gpu.request_adapter_sync().request_device_sync(required_limits=DEFAULT_LIMITS)


@cache
def pipeline(source, entry_point):
    stage = {"module": device().create_shader_module(code=source), "entry_point": entry_point}
    return device().create_compute_pipeline(layout="auto", compute=stage)


def random_array(shape, dtype, seed=0):
    """Random bytes, so that floats include NaN payloads and denormals."""
    dtype = np.dtype(dtype)
    data = np.random.default_rng(seed).bytes(prod(shape) * dtype.itemsize)
    array = np.frombuffer(data, np.uint8)
    return (array & 1 if dtype.kind == "b" else array).view(dtype).reshape(shape)


def initial_bytes(manifest, arrays):
    """Each buffer's contents before the run. What no array fills is poison."""
    contents = [np.full(buffer["bytes"], POISON, np.uint8) for buffer in manifest["buffers"]]
    for content, array in zip(contents, arrays):
        content[: array.nbytes] = np.frombuffer(array.tobytes(), np.uint8)
    return contents


def run(manifest, *arrays):
    """The bytes of each output buffer, whole."""
    manifest = json.loads(json.dumps(manifest))
    buffers = {
        buffer["name"]: device().create_buffer_with_data(data=content, usage=STORAGE)
        for buffer, content in zip(manifest["buffers"], initial_bytes(manifest, arrays))
        if buffer["bytes"]
    }
    encoder = device().create_command_encoder()
    compute_pass = encoder.begin_compute_pass()
    for dispatch in manifest["dispatches"]:
        entries = []
        for binding in dispatch["bindings"]:
            if "uniform" in binding:
                assert len(binding["uniform"]) % 4 == 0
                words = np.array(binding["uniform"], np.uint32)
                resource = {"buffer": device().create_buffer_with_data(data=words, usage=wgpu.BufferUsage.UNIFORM)}
            else:
                assert binding["size"] > 0
                resource = {"buffer": buffers[binding["buffer"]], "offset": binding["offset"], "size": binding["size"]}
            entries.append({"binding": binding["binding"], "resource": resource})
        compiled = pipeline(manifest["shaders"][dispatch["shader"]], dispatch["entry_point"])
        compute_pass.set_pipeline(compiled)
        compute_pass.set_bind_group(
            0, device().create_bind_group(layout=compiled.get_bind_group_layout(0), entries=entries)
        )
        compute_pass.dispatch_workgroups(*dispatch["workgroups"])
    compute_pass.end()
    device().queue.submit([encoder.finish()])
    return [
        bytes(device().queue.read_buffer(buffers[buffer["name"]])) if buffer["bytes"] else b""
        for buffer in manifest["buffers"]
        if buffer["role"] == "output"
    ]


def check(manifest, inputs, expected, runner=run):
    """Each output must hold the expected array, bit for bit, and its padding must be untouched."""
    outputs = [buffer for buffer in manifest["buffers"] if buffer["role"] == "output"]
    assert [buffer["shape"] for buffer in outputs] == [list(array.shape) for array in expected]
    for buffer, found, array in zip(outputs, runner(manifest, *inputs), expected, strict=True):
        assert buffer["bytes"] == -(-array.nbytes // 16) * 16
        matches = found == array.tobytes().ljust(buffer["bytes"], bytes([POISON]))
        assert matches, f"{buffer} is wrong"


def check_within(manifest, limits):
    for dispatch in manifest["dispatches"]:
        windows = [binding for binding in dispatch["bindings"] if "buffer" in binding]
        assert len(windows) <= limits["max-storage-buffers-per-shader-stage"]
        assert 0 < max(dispatch["workgroups"]) <= limits["max-compute-workgroups-per-dimension"]
        assert all(window["size"] <= limits["max-storage-buffer-binding-size"] for window in windows)


def numpy_split(array, axis, **rule):
    array, axis = (array.reshape(-1), 0) if axis is None else (array, axis)
    return [array.take(range(start, stop), axis) for start, stop in ss.split_ranges(array.shape[axis], **rule)]

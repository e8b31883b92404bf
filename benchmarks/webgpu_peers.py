"""The plain copy shaders, ONNX Runtime and tinygrad, each as (a run on resident data, a reader of its results)."""

import os
import tempfile
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from device_timing import USAGE, Work

DAWN = next(
    Path(find_spec("pydawn").submodule_search_locations[0]).rglob(f"libwebgpu_dawn*{os.uname().machine}*.so"), ""
)
os.environ.update(
    DEV="WEBGPU", WEBGPU_PATH=str(DAWN), ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER="1", ORT_DISABLE_TELEMETRY="1"
)

import onnx  # noqa: E402
import onnxruntime  # noqa: E402
import onnxruntime_ep_webgpu  # noqa: E402
import tinygrad  # noqa: E402
from onnx import TensorProto, helper, numpy_helper  # noqa: E402
from tinygrad.nn.onnx import OnnxRunner  # noqa: E402

onnxruntime.set_default_logger_severity(4)
onnxruntime.register_execution_provider_library("webgpu", onnxruntime_ep_webgpu.get_library_path())


def upload(device, data, size):
    return device.create_buffer_with_data(data=bytes(data).ljust(size, b"\0"), usage=USAGE)


LANES = 256
UNITS = {4: "u32", 8: "vec2<u32>", 16: "vec4<u32>"}
# The plain copies that set the limit: the bytes of a unit, the units for an invocation, and the lanes that together
# cover one unbroken range. None is all the lanes of the dispatch.
COPIES = [
    *((unit, total // unit, None) for unit in UNITS for total in (64, 128)),
    *((unit, 128 // unit, 8) for unit in UNITS),
    (16, 4, LANES),
    (16, 1, LANES),
]


def copy_shaders(device, nbytes):
    """A checked run of each plain copy of `nbytes`. In all of them, neighbouring lanes move neighbouring units."""
    data = np.random.default_rng(0).bytes(nbytes + -nbytes % (128 * LANES))
    x, y = (upload(device, content, len(data)) for content in (data, b""))
    runs = []
    for unit, count, team in COPIES:
        threads = len(data) // (unit * count)
        first = f"id.x / {team}u * {team * count}u + id.x % {team}u" if team else "id.x"
        places = [f"first + {n * (team or threads)}u" for n in range(count)]
        source = f"""
            @group(0) @binding(0) var<storage, read> x: array<{UNITS[unit]}>;
            @group(0) @binding(1) var<storage, read_write> y: array<{UNITS[unit]}>;
            @compute @workgroup_size({LANES}) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
                let first = {first};
                {" ".join(f"let v{n} = x[{place}];" for n, place in enumerate(places))}
                {" ".join(f"y[{place}] = v{n};" for n, place in enumerate(places))}
            }}"""
        if threads // LANES <= device.limits["max-compute-workgroups-per-dimension"]:
            runs.append(shader_run(device, source, [x, y], threads // LANES))
            device.queue.write_buffer(y, 0, bytes(len(data)))
            runs[-1]()
            assert device.queue.read_buffer(y) == data
    return runs


def shader_run(device, source, buffers, groups):
    pipeline = device.create_compute_pipeline(
        layout="auto", compute={"module": device.create_shader_module(code=source)}
    )
    entries = [{"binding": number, "resource": {"buffer": buffer}} for number, buffer in enumerate(buffers)]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

    def record(compute_pass):
        compute_pass.set_pipeline(pipeline)
        compute_pass.set_bind_group(0, group)
        compute_pass.dispatch_workgroups(groups)

    return Work(record)


def split_model(x, axis, sizes, expected):
    kind = helper.np_dtype_to_tensor_dtype(x.dtype)
    outputs = [helper.make_tensor_value_info(f"y{number}", kind, y.shape) for number, y in enumerate(expected)]
    node = helper.make_node("Split", ["x", "sizes"], [each.name for each in outputs], axis=axis)
    inputs, constants = (
        [helper.make_tensor_value_info("x", kind, x.shape)],
        [numpy_helper.from_array(np.array(sizes), "sizes")],
    )
    graph = helper.make_graph([node], "split", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


def onnx_runtime(original, inputs):
    model = deepcopy(original)
    # A one-element result that goes to the host makes each run wait for the queue.
    model.graph.node.append(helper.make_node("Neg", ["tick"], ["tock"]))
    model.graph.input.append(helper.make_tensor_value_info("tick", TensorProto.FLOAT, [1]))
    model.graph.output.append(helper.make_tensor_value_info("tock", TensorProto.FLOAT, [1]))
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    devices = [each for each in onnxruntime.get_ep_devices() if each.ep_name == onnxruntime_ep_webgpu.get_ep_name()]
    options.add_provider_for_devices(devices[:1], {})
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, enable_fallback=False)
    binding = session.io_binding()
    for each, x in zip(model.graph.input, [*inputs, np.ones(1, np.float32)]):
        binding.bind_cpu_input(each.name, x)  # It is uploaded once, here.
    for each in original.graph.output:
        binding.bind_output(each.name, "webgpu")
    binding.bind_output("tock", "cpu")
    return lambda: session.run_with_iobinding(binding), lambda: binding.copy_outputs_to_cpu()[:-1]


def tiny(model, inputs):
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(model, file.name)
        runner = OnnxRunner(file.name)
        resident = {each.name: tinygrad.Tensor(x.copy()).realize() for each, x in zip(model.graph.input, inputs)}
        runner(resident)  # It reads its constants from the file on first use.
    tick = tinygrad.Tensor([1.0]).realize()

    @tinygrad.TinyJit
    def graph(**tensors):
        outputs = [each.contiguous() for each in runner(tensors).values()]
        tinygrad.Tensor.realize(*outputs)
        return outputs

    def run():
        outputs = graph(**resident)
        tick.numpy()
        return outputs

    run()
    run()
    return run, lambda: [output.numpy() for output in run()]

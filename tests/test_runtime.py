import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import host
import ml_dtypes
import numpy as np
import pytest
import wgpu
from host import random_array

import shapestride as ss
from shapestride import Layout, LayoutError


def same(found, expected):
    return all(
        (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes()) for a, b in zip(found, expected, strict=True)
    )


INTEGERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]


@pytest.mark.parametrize(
    "dtype", ["bool", *INTEGERS, "float16", np.float32, float, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2]
)
def test_every_element_type(dtype):
    x = random_array((3, 7), dtype)
    assert same(ss.split_kernel(x.shape, dtype, 1, sizes=[3, 0, 4]).run(x), np.split(x, [3, 3], 1))


def test_types_that_numpy_lacks_may_come_as_bits():
    x = random_array((6,), "uint16")
    assert same(ss.split_kernel(6, "bf16", parts=2).run(x), np.split(x, 2))


def test_any_array_of_the_right_values():
    x = np.arange(24, dtype="float32").reshape(4, 6)
    kernel = pickle.loads(pickle.dumps(ss.split_kernel(("rows", "n"), "float32", 1, sections=2)))
    for array in (x.astype(">f4"), np.asfortranarray(x), np.repeat(x, 2, 1)[:, ::2], ss.from_numpy(x)):
        outputs = kernel.run(array)
        assert same(outputs, np.split(x, 2, 1)) and outputs[0].flags.writeable


def test_a_copy_keeps_the_bytes_outside_its_layout():
    kernel = ss.copy_kernel(Layout(3), Layout(3, 2), "uint8")
    x = np.array([1, 2, 3], "uint8")
    assert kernel.run(x, np.full(5, 9, "uint8"))[0].tolist() == [1, 9, 2, 9, 3]
    assert kernel.run(x)[0].tolist() == [1, 0, 2, 0, 3], "nothing is left of the run before"


@pytest.mark.parametrize(
    ("source", "arrays", "words"),
    [
        ((2, 4), [np.zeros((4, 2), "float32")], "must have the shape \\(2,4\\), not \\(4,2\\)"),
        ((2, 4), [np.zeros((2, 4))], "moves float32, but an array is float64"),
        ((2, 4), [], "1 input, but got 0"),
        (("n", "n"), [np.zeros((2, 4), "float32")], "must have the shape"),
        (Layout((2, 4), (5, 1)), [np.zeros(8, "float32")], "needs a buffer of 9 elements.*, not 8"),
        (ss.row_major((2, 4)), [np.zeros((4, 2), "float32").T], "flat or C-contiguous"),
        (Layout(4, -1), [np.zeros(8, "float32")[::2]], "flat or C-contiguous"),
        (ss.row_major((2, 4)), [np.zeros((2, 5), "float32")], "needs a buffer of 8 elements, not 10"),
        (ss.row_major((2, 4)), [np.zeros((4, 2), "float32")], "not those of an array of shape"),
        (Layout((2, 4)), [np.zeros((2, 4), "float32")], "not those of an array of shape"),
        (Layout((2, 4), (6, 1)), [np.zeros((2, 5), "float32")], "not those of an array of shape"),
        (Layout((2, 4)), [ss.Tensor(np.zeros(8, "float32"), Layout((2, 4)))], "flat storage"),
    ],
)
def test_wrong_arrays(source, arrays, words):
    with pytest.raises(LayoutError, match=words):
        ss.split_kernel(source, "float32", parts=2).run(*arrays)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.ravel()[:4][::-1],
        lambda x: x[::-1, ::-1],
        lambda x: x.T,
        lambda x: x[1:3, 2:5],
        lambda x: x[:, ::2],
        lambda x: np.broadcast_to(x[0], (3, 6)),
    ],
)
def test_the_kernel_of_a_views_layout_runs_on_that_view(view):
    v = view(np.arange(24, dtype="int16").reshape(4, 6))
    assert same(ss.copy_kernel(ss.from_numpy(v).layout, v.shape, "int16").run(v), [v])


@pytest.mark.parametrize(
    "view", [lambda x: x.reshape(4, 2, 3).transpose(1, 0, 2), lambda x: x.T, lambda x: x[::2, :5], np.ravel]
)
def test_it_also_runs_on_the_array_under_the_view(view):
    x = np.arange(24, dtype="int16").reshape(4, 6)
    assert same(ss.copy_kernel(ss.from_numpy(view(x)).layout, view(x).shape, "int16").run(x), [view(x)])


def test_a_block_goes_into_a_wider_array():
    y = np.arange(200, dtype="float16").reshape(2, 100)
    [result] = ss.copy_kernel((2, 2), Layout((2, 2), (100, 1)), "float16").run(np.zeros((2, 2), "float16"), y)
    y[:, :2] = 0
    assert same([result], [y.ravel()])


def test_a_mapped_or_destroyed_buffer_is_refused():
    device, kernel = host.device(), ss.split_kernel(8, "uint32", parts=2)
    buffers = [device.create_buffer(size=32, usage=host.STORAGE, mapped_at_creation=not n) for n in range(3)]
    bound = kernel.bind(device, buffers)
    with pytest.raises(LayoutError, match="the buffer x is mapped"):
        bound.dispatch()
    buffers[0].unmap()
    bound.dispatch()
    buffers[2].destroy()
    with pytest.raises(LayoutError, match="the buffer y1 is destroyed"):
        bound.dispatch()
    with pytest.raises(LayoutError, match="destroyed"):
        kernel.bind(device, buffers)


FAILING_DEVICES = """
import resource, numpy, shapestride as ss
from shapestride.kernels.runtime import default_device

small, x = ss.split_kernel(2, "int32", parts=1), numpy.zeros(60_000_000, "int32")
small.run(x[:2])
default_device().destroy()
print(small.run(x[:2] + 1)[0])
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + (200 << 20), -1))
try:
    ss.split_kernel(x.shape, "int32", parts=2, target="cpu").run(x)
except ss.LayoutError as error:
    print(error.reason)
print(small.run(x[:2] + 2)[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_run_outlives_a_lost_device_and_a_lack_of_memory():
    result = subprocess.run([sys.executable, "-c", FAILING_DEVICES], capture_output=True, text=True)
    assert result.stdout == "[1 1]\nthere is not enough memory for the kernel's buffers\n[2 2]\n", result.stderr


def test_bind_once_and_dispatch_many_times(monkeypatch):
    device = host.device()
    kernel = ss.split_kernel(("n", 6), "uint32", 1, sizes=[2, 0, 4], limits=device.limits)
    entries = kernel.manifest(n=4)["buffers"]
    buffers = [
        device.create_buffer(size=entry["bytes"], usage=host.STORAGE) if entry["bytes"] else None for entry in entries
    ]
    bound = kernel.bind(device, buffers, n=4)
    for forbidden in ("create_shader_module", "create_bind_group", "create_buffer_with_data"):
        monkeypatch.setattr(device, forbidden, None)
    for seed in range(3):
        x = random_array((4, 6), "uint32", seed)
        device.queue.write_buffer(buffers[0], 0, x)
        bound.dispatch()
        assert bytes(device.queue.read_buffer(buffers[3])) == x[:, 2:].tobytes()


def test_bind_refuses_what_the_driver_would():
    device = host.device()
    kernel = ss.split_kernel(8, "uint32", parts=2)
    x, y, z = (device.create_buffer(size=32, usage=host.STORAGE) for _ in range(3))
    small, plain = (
        device.create_buffer(size=4, usage=host.STORAGE),
        device.create_buffer(size=32, usage=wgpu.BufferUsage.COPY_DST),
    )
    for buffers in ([x, y], [x, x, y], [x, y, small], [x, y, plain], {"x": x, "y0": y}, [x, y, np.zeros(8)]):
        with pytest.raises(LayoutError):
            kernel.bind(device, buffers)
    with pytest.raises(LayoutError, match="the device grants"):
        ss.split_kernel(2**27, "uint32", parts=2, limits={"max-buffer-size": 2**30}).bind(device, [x, y, z])


def test_run_reuses_its_pipelines(monkeypatch):
    from shapestride.kernels.runtime import default_device

    x = random_array((5, 6), "int16")
    ss.split_kernel(x.shape, "int16", 1, parts=2).run(x)
    monkeypatch.setattr(default_device(), "create_shader_module", None)
    assert same(ss.split_kernel(x.shape, "int16", 1, parts=2).run(x), np.split(x, 2, 1))


def test_one_kernel_from_several_threads():
    kernel = ss.split_kernel(("n", 7), "float16", 1, sizes=[3, 4])
    arrays = [random_array((1 + seed, 7), "float16", seed) for seed in range(48)]
    with ThreadPoolExecutor(8) as pool:
        assert all(same(found, np.split(x, [3], 1)) for x, found in zip(arrays, pool.map(kernel.run, arrays)))


@pytest.mark.parametrize(
    ("prelude", "advice"),
    [("import sys; sys.modules['wgpu'] = None", "pip install wgpu"), ("", "mesa-vulkan-drivers")],
    ids=["no wgpu", "no adapter"],
)
def test_without_an_adapter_wgsl_is_emitted_and_run_says_what_to_install(prelude, advice):
    program = f"""{prelude}
import numpy, shapestride
kernel = shapestride.split_kernel(4, "int8", parts=2)
assert "@compute" in kernel.wgsl
try:
    kernel.run(numpy.zeros(4, "int8"))
except shapestride.LayoutError as error:
    print(error)
"""
    hidden = {"VK_ICD_FILENAMES": "none", "VK_DRIVER_FILES": "none", "__EGL_VENDOR_LIBRARY_FILENAMES": "none"}
    if not prelude and sys.platform != "linux":
        pytest.skip("drivers can be hidden only on Linux")
    result = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | hidden, capture_output=True, text=True, check=True
    )
    assert advice in result.stdout


@pytest.mark.parametrize("spelled", [lambda *place: place, lambda buffer, offset: {"buffer": buffer, "offset": offset}])
def test_one_pool_serves_new_sizes_with_no_compiling(spelled, monkeypatch):
    device, kernel = host.device(), ss.split_kernel((3, "n"), "uint8", 1, sizes=[1, -1], target="gpu")
    data = host.random_array((3072,), "uint8")
    pool = device.create_buffer_with_data(data=data, usage=host.STORAGE)
    used = set()
    for n in (64, 1, 301):
        kernel.bind(device, [spelled(pool, offset) for offset in (1024, 0, 2048)], n=n).dispatch()
        monkeypatch.setattr(device, "create_compute_pipeline", None)
        used.add(kernel.manifest(n=n)["dispatches"][0]["shader"])
        found = bytes(device.queue.read_buffer(pool))
        for offset, y in zip((0, 2048), np.split(data[1024 : 1024 + 3 * n].reshape(3, n), [1], 1)):
            assert found[offset : offset + y.size] == y.tobytes()
    assert len(used) > 1
    for offsets, cause in (((0, 256, 1024), "x and y0 overlap"), ((0, 1024, 1030), "offset of y1 must be a multiple")):
        with pytest.raises(ss.LayoutError, match=cause):
            kernel.bind(device, [spelled(pool, offset) for offset in offsets], n=100)
    with pytest.raises(ss.LayoutError, match="y1 needs STORAGE usage and 3,376 bytes"):
        kernel.bind(device, [spelled(pool, offset) for offset in (0, 1024, 3072)], n=100)

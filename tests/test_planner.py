"""What the planner promises beyond right bytes: its methods, its limits, one writer a word, and its explanation."""

import random
import re

import host
import numpy as np
import pytest
import sympy
from conftest import CASES
from host import numpy_split, random_array
from kernel_cases import MAKERS
from test_kernels import TARGETS, check, check_split

import shapestride as ss
from shapestride import Layout, LayoutError, Piece, parse

STORE = re.compile(r"^(.*?)\b((?:dst|column|matrix)\w*)\[(.*)\] = [^;]*;", re.MULTILINE)


def most_writers(manifest, inputs):
    """The most stores to one array element in one dispatch. Each store counts itself in a buffer of its own."""
    most = 0
    for dispatch in manifest["dispatches"]:
        source, bindings = manifest["shaders"][dispatch["shader"]], dispatch["bindings"]
        if "atomic" in source or sum("buffer" in binding for binding in bindings) > 7:
            continue
        names = sorted({name for _, name, _ in STORE.findall(source)})
        room = max(binding.get("size", 0) for binding in bindings) // 4

        def counted(found, names=names, room=room):
            # A store out of bounds counts twice.
            outside = f"u32(({found[3]}) >= arrayLength(&{found[2]}))"
            place = f"{names.index(found[2]) * room}u + min({found[3]}, {room - 1}u)"
            return f"{found[0]} atomicAdd(&counts[{place}], 1u + {outside});"

        source = "@group(0) @binding(15) var<storage, read_write> counts: array<atomic<u32>>;\n" + STORE.sub(
            counted, source
        )
        size = 4 * len(names) * room + 16
        counts = {"binding": 15, "buffer": "counts", "offset": 0, "size": size}
        alone = manifest | {
            "shaders": [source],
            "buffers": [*manifest["buffers"], {"name": "counts", "role": "output", "bytes": size}],
            "dispatches": [dispatch | {"shader": 0, "bindings": [*bindings, counts]}],
        }
        most = max(most, int(np.frombuffer(host.run(alone, *inputs)[-1], np.uint32).max()) - host.POISON * 0x01010101)
    return most


@pytest.mark.parametrize("kind", MAKERS)
def test_every_store_is_in_bounds_and_the_only_one_to_its_place(kind):
    cases = (MAKERS[kind](random.Random(seed).randrange) for seed in range(CASES // 50 or 15))
    assert max(most_writers(kernel.manifest(**sizes), inputs) for kernel, sizes, inputs, _ in cases) == 1


def test_a_second_writer_would_be_seen():
    manifest = ss.copy_kernel((64,), (64,), "uint32").manifest()
    manifest["shaders"] = [STORE.sub(r"\1\2[0] = v1;", source) for source in manifest["shaders"]]
    assert most_writers(manifest, []) > 1


def test_the_addresses_of_a_staged_kernel_follow_from_its_explanation():
    shape, lanes, sector = (203, 301), 128, 8
    source, target = ss.row_major(shape), Layout(shape)
    kernel = ss.copy_kernel(source, target, "uint32")
    steps = dict(ss.explain(kernel).steps)
    tile = steps["src tile"].shape

    def threads_by_address(side):
        """For each element of the buffer, the workgroup and lane that move it."""
        layout, offset = steps[side]
        assert tuple(ss.zipped_divide(layout, tile)) == (steps[f"{side} tile"], steps[f"{side} tiles"])
        runs, threads, tiles = (steps[f"{side} {label}"] for label in ("runs", "threads", "tiles"))
        coordinates = ss.zipped_divide(ss.make_identity_layout(layout.shape), tile)
        found = np.full(ss.size(layout), -1)
        for group in range(ss.size(tiles)):
            inside = {
                tiles(group) + steps[f"{side} tile"](index)
                for index in range(ss.size(tile))
                if all(np.less(coordinates(index, group), layout.shape))
            }
            for thread in range(ss.size(threads)):
                start = offset + tiles(group) + runs(0, thread // threads.shape[0])
                first = start // sector * sector + threads(thread)
                for address in range(max(first, start), min(first + threads.stride[0], start + runs.shape[0])):
                    if address in inside:
                        found[address] = group * lanes + thread % lanes
        return found

    def reported(pattern, replacement):
        manifest = kernel.manifest()
        manifest["shaders"] = [re.sub(pattern, replacement, shader) for shader in manifest["shaders"]]
        return np.frombuffer(host.run(manifest)[0], np.uint32)[: ss.size(source)]

    me = f"group.x * {lanes}u + lane"
    writers = reported(r"(dst\[.*\]) = .*;", rf"\1 = {me};")
    readers = reported(r"= (src\[.*\]);", rf"= \1 * 0u + vec4({me});")
    assert np.array_equal(writers, threads_by_address("dst"))
    assert np.array_equal(readers[target.offsets()], threads_by_address("src")[source.offsets()])


def test_a_kernel_is_drawn_with_its_threads_on_both_sides():
    picture = ss.draw(ss.copy_kernel(ss.row_major((256, 256)), Layout((256, 256)), "float32"))
    reads, writes = picture.text().split("the writes")
    assert "the reads of a tile of src" in reads
    assert re.search(r"T0\W+T0\W+T0\W+T0\W+T1\b", reads) and not re.search(r"T0\W+T0\W", writes)
    assert "T1" in ss.draw(ss.split_kernel(("n", 64), "float32", 1, parts=2)).text()
    with pytest.raises(LayoutError, match="empty"):
        ss.draw(ss.split_kernel((0,), "int8", parts=2))


@TARGETS
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
@pytest.mark.parametrize("offset", [0, 1, 2048, 2051])
def test_pieces_have_any_offset(offset, dtype, target):
    x, y = random_array((6000,), dtype), random_array((6000,), dtype, 1)
    expected = y.copy()
    expected[offset : offset + 3200].reshape(40, 80)[:, :64] = x[16 : 16 + 2560].reshape(40, 64)
    source, rows = Piece(ss.row_major((40, 64)), 16), Layout((40, 64), (80, 1))
    static = ss.copy_kernel(source, Piece(rows, offset), dtype, target=target)
    dynamic = ss.copy_kernel(source, Piece(rows, sympy.Symbol("at", integer=True, positive=True)), dtype, target=target)
    assert static.run(x, y)[0].tobytes() == dynamic.run(x, y, at=offset)[0].tobytes() == expected.tobytes()
    assert "atomic" not in static.wgsl + dynamic.wgsl
    if offset % 16 == 0:
        manifest = dynamic.manifest(at=offset)
        [shader] = [manifest["shaders"][dispatch["shader"]] for dispatch in manifest["dispatches"]]
        assert all("array<u32>" not in each for each in (shader, static.wgsl))


@TARGETS
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_swizzled_piece_at_a_dynamic_offset(dtype, target):
    layout, x = parse("Sw<2,4,2> o (64,8):(1,64)"), random_array((600,), dtype)
    piece = Piece(layout, sympy.Symbol("at", integer=True, positive=True))
    read, write = (
        ss.copy_kernel(piece, Layout(512), dtype, target=target),
        ss.copy_kernel(Layout(512), piece, dtype, target=target),
    )
    for at in (0, 5, 32):
        expected = x.copy()
        expected[at + layout.offsets()] = x[:512]
        assert read.run(x, at=at)[0].tobytes() == x[at + layout.offsets()].tobytes()
        assert write.run(x[:512], x, at=at)[0].tobytes() == expected.tobytes()


def test_kernels_take_the_pieces_of_a_partition_and_tensors():
    x = random_array((6, 10), "int16")
    left, right = ss.partition(ss.row_major(x.shape), 1, sizes=[3, 7])
    assert np.array_equal(ss.concat_kernel([right, left], "int16", 1).run(x, x)[0], np.roll(x, -3, 1))
    tensor = ss.from_numpy(x)[1:, 2:9]
    outputs = ss.split_kernel(tensor, "int16", 1, sizes=[3, 4]).run(tensor)
    assert np.array_equal(outputs[0], x[1:, 2:5]) and np.array_equal(outputs[1], x[1:, 5:9])
    with pytest.raises(LayoutError, match="not this Tensor"):
        ss.split_kernel(tensor, "int16", 1, sizes=[3, 4]).run(ss.from_numpy(x)[:5, :7])
    with pytest.raises(LayoutError, match="whole flat"):
        ss.split_kernel(right, "int16", parts=2).run(x[:, 3:])
    with pytest.raises(LayoutError, match="before the start"):
        ss.split_kernel(Piece(Layout(4, -1), 2), "int16", parts=2)
    with pytest.raises(LayoutError, match="overruns"):
        ss.split_kernel(ss.local_tile(ss.from_numpy(x), (4, 4), (0, 2)), "int16", parts=2)


def test_a_reversed_swizzle_larger_than_one_binding():
    layout, limits = parse("Sw<3,3,3> o (256,192):(-192,1)"), {"maxStorageBufferBindingSize": 1 << 15}
    x = random_array((ss.cosize(layout),), "float32")
    y = x[layout.offsets() - layout.offsets().min()].reshape(192, 256).T
    assert len(check(ss.copy_kernel(layout, (256, 192), "float32", limits=limits), {}, [x], [y])["dispatches"]) > 1
    assert ss.copy_kernel(parse("Sw<3,3,3> o (8192,6144):(-6144,1)"), (8192, 6144), "float32").manifest()["dispatches"]


def test_no_number_passes_32_bits():
    limits = {"maxBufferSize": 1 << 40}
    with pytest.raises(LayoutError, match="32 bits"):
        ss.copy_kernel(parse("Sw<3,4,3> o 0 o (1024,2):(1,4294967296)"), (1024, 2), "uint8", limits=limits)
    x = random_array((7,), "uint8")
    check(
        ss.copy_kernel(parse("(M,N):(ld,1)"), parse("(M,N):(N,1)"), "uint8"),
        {"M": 1, "N": 7, "ld": 2**33 + 1},
        [x],
        [x],
    )
    far = ss.copy_kernel(parse("(M,N):(ld,1)"), parse("(M,N):(N,1)"), "uint8", limits=limits).manifest(
        M=3, N=7, ld=2**33 + 1
    )
    assert {each["bindings"][0]["offset"] for each in far["dispatches"]} == {0, 2**33, 2**34}


def test_limits_that_json_emptied_are_refused():
    with pytest.raises(LayoutError, match=r"for \(const name in device.limits\)"):
        ss.split_kernel((4,), "int8", parts=2, limits={})


@pytest.mark.parametrize("memory", [64, 1024, 4096])
def test_a_tile_keeps_to_the_workgroup_memory(memory):
    x = random_array((611, 733), "uint8")
    kernel = ss.copy_kernel(
        ss.row_major(x.shape), Layout(x.shape), "uint8", limits={"maxComputeWorkgroupStorageSize": memory}
    )
    check(kernel, {}, [x], [x.T.ravel()])
    assert all(4 * int(words) <= memory for words in re.findall(r"var<workgroup> .*, (\d+)>", kernel.wgsl))


@TARGETS
def test_whole_runs_under_a_nested_mode_move_as_vectors(target):
    layout, x = parse("((3,5),64):((320,64),1)"), random_array((960,), "float16")
    kernel = ss.split_kernel(layout, "float16", 0, sizes=[7, 8], target=target)
    check(kernel, {}, [x], np.split(x[layout.offsets()].reshape(64, 15).T, [7]))
    assert "array<vec" in kernel.wgsl and "array<u32>" not in kernel.wgsl


def test_a_concat_of_hundreds_of_dynamic_lengths():
    sizes = {f"n{number}": number % 7 for number in range(300)}
    xs = [random_array((3, size), "int16", seed) for seed, size in enumerate(sizes.values())]
    manifest = check(ss.concat_kernel([(3, name) for name in sizes], "int16", 1), sizes, xs, [np.concatenate(xs, 1)])
    assert len(manifest["shaders"]) <= 16


@TARGETS
def test_short_odd_rows_take_little_code(target):
    sizes = [257, 257, 100, 2, 1, 15, 5]
    kernel, x = ss.split_kernel(("b", 637), "uint8", 1, sizes=sizes, target=target), random_array((50, 637), "uint8")
    check(kernel, {"b": 50}, [x], numpy_split(x, 1, sizes=sizes))
    assert target == "cpu" or len(kernel.wgsl) < 10_000


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
def test_short_rows_of_dynamic_length_take_one_dispatch(dtype):
    split = ss.split_kernel(("rows", "n"), dtype, 1, parts=3)
    concat = ss.concat_kernel([("rows", name) for name in "abc"], dtype, 1)
    for rows, n in ((5000, 3), (333, 100), (1, 7), (17, 450)):
        ys = numpy_split(x := random_array((rows, n), dtype), 1, parts=3)
        widths = dict(zip("abc", (y.shape[1] for y in ys)))
        assert len(check(split, {"rows": rows, "n": n}, [x], ys)["dispatches"]) == 1
        assert len(check(concat, {"rows": rows, **widths}, ys, [x])["dispatches"]) == 1


def test_a_small_tensor_still_has_many_workgroups():
    [dispatch] = ss.copy_kernel(ss.row_major((192, 192)), Layout((192, 192)), "float32").manifest()["dispatches"]
    assert dispatch["workgroups"][0] >= 64
    assert len(check_split((3, 1024), "uint8", 1, sections=1024)["shaders"]) <= 16


@pytest.mark.parametrize("dtype", ["uint8", "float16"])
@pytest.mark.parametrize("shape", [(37, 131), (35, 6), (3, 33, 140), (4, 67, 64)])
def test_a_ragged_transpose_of_narrow_elements_is_done_in_registers(dtype, shape):
    x = host.random_array(shape, dtype)
    y = x.swapaxes(-1, -2)
    kernel = ss.copy_kernel(ss.from_numpy(y).layout, y.shape, dtype, target="cpu")
    host.check(kernel.manifest(), [x], [y])
    assert "in registers" in kernel.manifest()["shaders"][0]


@pytest.mark.parametrize(("run", "unit"), [(32, "vec4"), (128, "vec4"), (1024, "vec2")])
def test_a_software_adapter_moves_runs_of_a_few_cache_lines_as_whole_vectors(run, unit):
    kernel = ss.fuse(lambda x: x.swapaxes(0, 1), [(24, 20, run)], "float16", target="cpu")
    x = np.arange(24 * 20 * run, dtype=np.uint16).view(np.float16).reshape(24, 20, run)
    assert set(re.findall(r"array<(vec\d)", kernel.wgsl)) == {unit}
    assert kernel.run(x)[0].tobytes() == x.swapaxes(0, 1).tobytes()

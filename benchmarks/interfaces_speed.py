"""Everything else, through the interfaces that users call.

Where no peer does the job, the baseline is the same job at a tenth of the size, which shows how the time grows.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from importlib.resources import files
from itertools import count, islice, permutations
from pathlib import Path

import numpy as np
import wgpu
from timing import Row, interleaved, progress, versus

import shapestride as ss
from shapestride.explorer.texts import evaluate
from shapestride.kernels.runtime import default_device

MMA = "SM80_16x8x16_F32F16F16F32_TN"


def process(*words):
    """A run of Python with bytecode caching on, as it is in an installed package."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True, env=environment)


def start_rows():
    yield versus("import shapestride", process("-c", "import shapestride"), "bare Python", process("-c", "pass"))
    for words in (
        ["logical_divide", "(12,32)", "4,8"],
        ["show", "32,32"],
        ["index", "(M,N):(ld,1)"],
        ["split", "--shape", "8,512,2304", "--dtype", "float16", "--axis", "-1", "--sections", "3"],
        ["eval", "A = (12,32):(1,12)", "zipped_divide(A, (4,8))"],
        ["conversion", "(32,2):(2,1)", "(32,2):(1,32)"],
        ["banks", "(32,8):(64,1)", "--element-bytes", "2"],
    ):
        command = process(Path(sys.executable).with_name("shapestride"), *words)
        yield versus(f"shapestride {words[0]}", command, "importing numpy", process("-c", "import numpy"))


def run_row(shape):
    """`run` beside the least that any host does: upload, dispatch a bound kernel, and read back."""
    device, x = default_device(), np.ones(shape, np.float16)
    kernel = ss.split_kernel(shape, "float16", -1, sections=3)
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
    sizes = [entry["bytes"] for entry in kernel.manifest()["buffers"]]
    buffers = [device.create_buffer(size=size, usage=usage) for size in sizes]
    bound = kernel.bind(device, buffers)

    def by_hand():
        device.queue.write_buffer(buffers[0], 0, x)
        bound.dispatch()
        return [device.queue.read_buffer(buffer) for buffer in buffers[1:]]

    return versus(f"kernel.run on {shape}", lambda: kernel.run(x), "transfers and dispatch", by_hand)


def record_rows():
    """host.js in Chromium at a new size each time, beside the same dispatch with its numbers worked out beforehand."""
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from browser import chromium_page, served

    def append(new, cache, pos):
        cache[:, pos : pos + new.shape[1]] = new

    kernels = {
        "a KV append": ss.fuse(append, [(8, "n", 128), (8, 4096, 128)], "float16", scalars=["pos"]),
        "a split of odd rows": ss.split_kernel(("pos", "n"), "float16", 1, parts=3),
    }
    with tempfile.TemporaryDirectory() as folder, served(folder) as address, chromium_page() as page:
        shutil.copy(files("shapestride.kernels") / "host.js", folder)
        shutil.copy(Path(__file__).with_name("record.js"), folder)
        page.goto(address)
        for number, (job, kernel) in enumerate(kernels.items()):
            Path(folder, f"{number}.js").write_text(kernel.javascript)
            ours, bare = page.evaluate("async (n) => (await import('/record.js')).time(`/${n}.js`)", number)
            yield Row(f"record, {job}", ours, "bare WebGPU calls", bare)


def bind_row():
    device, kernel = default_device(), ss.split_kernel(("n", 2304), "float16", 1, sections=3)
    buffers = [device.create_buffer(size=2**24, usage=wgpu.BufferUsage.STORAGE) for _ in range(4)]
    bound = kernel.bind(device, buffers, n=1)
    return versus(
        "bind at a new size", lambda: kernel.bind(device, buffers, n=next(fresh) + 2), "dispatch", bound.dispatch
    )


def a_log(lines):
    """What a kernel prints, of which no two layouts are alike. 13,500 lines are nearly 1 MB."""
    forms = (
        "tAgA : gmem_ptr[16b](0x7f2c4{n:07x}) o ((_8,_1),_8,_1,{n}):((_1,_0),{m},_0,_64)",
        "tAsA : Sw<3,4,3>_smem_ptr[16b](0x7f2c40000400) o ((_8,_16),_64,_{n}):((_64,_512),_1,_{m})",
        "[12:30:45] step {n} of {m}: loss 0.25 (rank 0, host:8080), nothing else to report",
        "mC: (_128,(_8,{n})):(_8,(_1,{m}))",
    )
    return "\n".join(forms[n % 4].format(n=n + 2, m=1024 * n) for n in range(lines))


def a_module(lines):
    """TTGIR in which no two conversions are alike."""
    blocked = (
        "#ttg.blocked<{{sizePerThread = [1, {}], threadsPerWarp = [{}, {}], warpsPerCTA = [4, 1], order = [1, 0]}}>"
    )
    types = [
        f"tensor<64x64xf16, {blocked.format(1 << run, 1 << rows, 32 >> rows)}>" for run in range(4) for rows in range(6)
    ]
    return "\n".join(f"%1 = ttg.convert_layout %0 : {a} -> {b}" for a, b in islice(permutations(types, 2), lines))


def partition_rows():
    mma = ss.tile_mma(MMA, (2, 2), (32, 32, 16))
    copy = mma.copy("a", "SM75_U32x4_LDSM_N", 2)
    shared = ss.tile_to_shape(ss.parse("Sw<3,3,3> o (8,(8,8)):(8,(1,64))"), (128, 64, 3))
    divide = partial(ss.zipped_divide, shared, (32, 16))
    for job, call in (("an MMA", partial(mma.partition, "a")), ("a copy", partial(copy.partition, "src"))):
        progress(job)
        calls = [lambda: [call(shared, thread) for thread in range(128)], lambda: [divide() for _ in range(128)]]  # noqa: B023
        ours, baseline = interleaved(calls)
        yield Row(f"{job}'s partition of swizzled stages", ours / 128, "one zipped_divide", baseline / 128)


def conversion_rows():
    accumulator = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 4], instrShape = [16, 8]}>"
    targets = {
        "rows": "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [4, 8], warpsPerCTA = [8, 1], order = [1, 0]}>",
        "an operand that four warps share": f"#ttg.dot_op<{{opIdx = 0, parent = {accumulator}, kWidth = 2}}>",
    }
    for name, text in targets.items():
        sides = [ss.from_triton(each, (256, 128)) for each in (accumulator, text)]
        job, peer = f"a 256 x 128 accumulator to {name}, printed", "a dict from elements to holders"
        yield versus(job, lambda: str(ss.conversion(*sides)), peer, partial(holders_by_dict, *sides), 9)  # noqa: B023


def holders_by_dict(src, dst):
    """Less than a conversion does: one holder for each value, and not the nearest."""
    holders = {element: index for index, element in enumerate(src.offsets().tolist())}
    return [holders[element] for element in dst.offsets().tolist()]


def tangled(modes):
    return ss.make_ordered_layout([2 + mode % 3 for mode in range(modes)], [mode * 7 % 11 for mode in range(modes)])


def symbolic(modes):
    return ss.parse(f"({','.join(f'4*n{mode}' for mode in range(modes))})")


def column_reads(rows):
    return ss.Layout((rows, 8, 8), (64, 1, 8))


fresh = count()
# For each job: its usual size, and what makes the call at a size.
SCALED = {
    "parse, {} modes": (6, lambda n: partial(ss.parse, str(tangled(n)))),
    "read, {} lines": (1350, lambda n: partial(ss.read, a_log(n))),
    "explain a divide, {} modes": (6, lambda n: partial(ss.explain, ss.zipped_divide, tangled(n), (2,) * n)),
    "is_injective, {} modes": (6, lambda n: partial(ss.is_injective, tangled(n))),
    "a refused composition of {} points": (
        400,
        lambda n: partial(
            ss.explain, ss.composition, ss.Layout((n, 3), (1, 2 * n)), ss.Layout((n // 4, 4), (3, n // 2))
        ),
    ),
    "symbolic divide, {} modes": (3, lambda n: partial(ss.zipped_divide, symbolic(n), (4,) * n)),
    "infer_layout of {} offsets": (
        100_000,
        lambda n: partial(ss.infer_layout, ss.row_major((n // 100, 100)).offsets()),
    ),
    "split into {} views": (100, lambda n: partial(ss.split, np.zeros((8, 4000)), 1, parts=n)),
    "table of {} cells": (1000, lambda n: partial(ss.table, ss.Layout((n // 20, 20)))),
    "notebook display of {} cells": (800, lambda n: ss.Layout((n // 40, 40))._repr_html_),
    "SVG of {} cells": (100_000, lambda n: lambda: ss.draw(ss.row_major((n // 1000, 1000))).svg),
    "tile picture of {} cells": (1000, lambda n: lambda: ss.draw(ss.Layout((n // 50, 50)), tile=(8, 8)).svg),
    "PNG of {} cells": (400, lambda n: lambda: ss.draw(ss.Layout((n // 20, 20))).png),
    "index_code, {} modes": (6, lambda n: partial(ss.index_code, tangled(n), "python")),
    "thread_partition and its code, {} rows": (
        1000,
        lambda n: lambda: ss.thread_partition(ss.row_major((n, 520)), (128, 64), 256, 8).code("wgsl"),
    ),
    "planning a QKV split, {} rows": (
        4096,
        lambda n: lambda: ss.split_kernel((n + next(fresh), 2304), "float16", 1, sections=3).manifest(),
    ),
    "planning an odd split, {} rows": (
        4099,
        lambda n: lambda: ss.split_kernel((n + next(fresh), 1001), "float16", 1, sizes=[333, 333, 335]).manifest(),
    ),
    "planning {} outputs": (100, lambda n: lambda: ss.split_kernel((64, 16 * n), "float32", 1, sections=n).manifest()),
    "a dynamic manifest, {} rows": (
        4096,
        lambda n: partial(ss.split_kernel(("n", 2304), "float16", 1, sections=3).manifest, n=n),
    ),
    "bank_conflicts, {} rows": (64, lambda n: partial(ss.bank_conflicts, column_reads(n), 2)),
    "find_swizzle, {} rows": (
        64,
        lambda n: partial(ss.find_swizzle, [ss.Layout((8 * n, 8), (8, 1)), column_reads(n)], 2),
    ),
    "conversion, {} values a thread": (
        128,
        lambda n: lambda: str(ss.conversion(ss.Layout((256, n)), ss.row_major((256, n)))),
    ),
    "read, {} conversions in TTGIR": (10, lambda n: partial(ss.read, a_module(n))),
    "eval, {} calls": (10, lambda n: partial(evaluate, "A = (12,32):(1,12)" + "\nzipped_divide(A, (4,8))" * n)),
    "HTML of {} cells": (100_000, lambda n: lambda: ss.draw(ss.row_major((n // 1000, 1000))).html),
    "fuse and plan a stack of {} slices": (
        10,
        lambda n: (
            lambda: ss.fuse(lambda x: np.stack([x[k::n].T for k in range(n)]), [(8 * n, 64)], "float32").manifest()
        ),
    ),
    "tile_mma, K = {}": (32, lambda n: partial(ss.tile_mma, MMA, (2, 2), (128, 128, n))),
}


def tables():
    yield "Starting up, and running a kernel", [*start_rows(), run_row((8, 48)), run_row((8, 512, 2304))]
    yield "Partitions", list(partition_rows())
    yield "Conversions", list(conversion_rows())
    yield "New sizes, for each dispatch", [*record_rows(), bind_row()]
    yield (
        "Ten times the size",
        [versus(job.format(f"{10 * n:,}"), make(10 * n), f"at {n:,}", make(n), 5) for job, (n, make) in SCALED.items()],
    )

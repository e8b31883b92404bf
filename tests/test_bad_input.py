"""Whatever is put in any argument of any public function, the result is an answer or a LayoutError."""

import subprocess
import sys
import traceback

import ml_dtypes
import numpy as np
import pytest
import sympy

import shapestride as ss
from shapestride import Layout, LayoutError, parse

L, T = Layout((4, 6)), ss.from_numpy(np.arange(24).reshape(4, 6))
ATOM = "SM80_16x8x16_F32F16F16F32_TN"
ACCESS = Layout((32, 2), (2, 1))
PLAN, MMA = ss.thread_partition(L, (2, 4), 4), ss.tile_mma(ATOM)
KERNEL = ss.split_kernel(("n", 2), "int64", parts=2)
DEEP = 1
for _ in range(2000):
    DEEP = (DEEP,)

ODD_VALUES = [
    *(
        None,
        True,
        0,
        -1,
        3,
        2**70,
        np.int8(2),
        np.uint64(2),
        2.0,
        float("nan"),
        1j,
        "",
        "x",
        "4:1",
        b"4",
        ...,
        object(),
        {},
        {1: 2},
        {2},
    ),
    *((), [], (0, 2), [2, [2]], (2.5, 2), (None, None), ((), 2), (-2, 2), (2, 2, 2, 2), [[]], range(2), slice(1), DEEP),
    *(
        np.array(2),
        np.array([2, 2]),
        np.array([2.0]),
        np.zeros((0, 2), int),
        np.ones((4, 6), ">i8")[::-1],
        np.broadcast_to(1, (4, 6)),
    ),
    *(sympy.Symbol("M"), sympy.Rational(1, 2), (sympy.Symbol("M"), 2), ss.Swizzle(1, 0, 1), ss.Basis(1, 0), Layout),
    *map(
        parse,
        [
            "():()",
            "0:1",
            "(0,3):(1,1)",
            "(3,0,2):(1,5,7)",
            "1:0",
            "(4,6):(0,-1)",
            "(M,N):(ld,1)",
            "(4,6):(1@0,1@1)",
            "((),2):((),1)",
        ],
    ),
    *map(
        parse,
        [
            "Sw<1,0,1> o 1 o (4,6)",
            "Sw<1,0,1> o 0:1",
            "Sw<1,0,1> o (M,2)",
            "(3,9):(1,64) o 1 o (4,6)",
            "(4,6):(1@0,1@1) o 0 o 5:1",
        ],
    ),
    *(Layout((2**40, 2**40)), T, T[:0], ss.from_numpy(np.array(1)), ss.zipped_divide(T, (3, 4))),
]

# A good call of each function. Each argument is then replaced in turn.
CALLS = [
    (ss.Layout, (4, 6), (1, 4)),
    (ss.Layout, (4, 6)),
    (ss.Swizzle, 1, 0, 1),
    (ss.Basis, 1, 0),
    (ss.ComposedLayout, ss.Swizzle(1, 0, 1), 0, L),
    (ss.Tensor, np.arange(30), L, 1),
    *(
        (function, L)
        for function in (ss.size, ss.cosize, ss.rank, ss.depth, ss.flatten, ss.make_layout, ss.filter, ss.coalesce)
    ),
    *(
        (function, L)
        for function in (ss.right_inverse, ss.left_inverse, ss.nullspace, ss.is_injective, ss.is_bijective)
    ),
    *((function, (4, 6)) for function in (ss.make_identity_layout, ss.row_major)),
    *((function, L) for function in (ss.mode_order, ss.alignment)),
    *((function, L, L) for function in (ss.common_modes, ss.coalesce_together)),
    (ss.infer_layout, (0, 6)),
    *((function, "4:1") for function in (ss.parse, ss.parse_tiler)),
    *(
        (function, L, (2, 2))
        for function in (ss.composition, ss.coalesce, ss.logical_divide, ss.zipped_divide, ss.tiled_divide)
    ),
    *(
        (function, L, Layout(2))
        for function in (ss.flat_divide, ss.logical_product, ss.zipped_product, ss.tiled_product, ss.flat_product)
    ),
    *(
        (function, L, L)
        for function in (ss.blocked_product, ss.raked_product, ss.equivalent, ss.max_common_vector, ss.make_layout_tv)
    ),
    *((function, L, 2) for function in (ss.complement, ss.upcast, ss.downcast)),
    *((function, T, (2, 4)) for function in (ss.composition, ss.flat_divide)),
    (ss.composition, parse("(3,5):(1,7)"), Layout(3)),
    (lambda a, b: ss.zipped_divide(a, b, keep_modes=True), L, 2),
    (ss.make_ordered_layout, (4, 6), (1, 0)),
    (ss.tile_to_shape, L, (8, 6), (1, 0)),
    (ss.idx2crd, 3, (4, 6)),
    (ss.crd2idx, (1, 1), (4, 6), (1, 4)),
    (ss.select, L, 1),
    (ss.group_modes, L, 0, 2),
    (ss.slice_and_offset, (None, 1), L),
    (ss.explain, ss.logical_divide, L, 2),
    *(
        (method, 1)
        for method in (
            L,
            L.__getitem__,
            ss.Swizzle(1, 0, 1),
            parse("Sw<1,0,1> o (4,6)"),
            parse("(M,N)"),
            T.__getitem__,
            T.slice,
        )
    ),
    (L.subs, {"M": 1}),
    (lambda value: parse("(M,N)").subs({"M": value}), 1),
    (ss.Swizzle(1, 2, 1).on_elements, 2),
    (ss.from_numpy(np.zeros((4, 6))).__setitem__, (0, 1), 1),
    (ss.from_numpy, np.zeros(2)),
    (lambda src: ss.copy(src, np.zeros(24)), T),
    (lambda dst: ss.copy(T, dst), np.zeros(24)),
    (ss.local_tile, T, (2, 2), (0, 1), (1, 1)),
    (ss.local_tile, L, (2, 2), (0, 1)),
    (ss.local_partition, L, Layout((2, 2)), 1, (1, None)),
    *((lambda n, value, rule=rule: ss.split_ranges(n, **{rule: value}), 4, [2, 2]) for rule in ("sizes", "indices")),
    *(
        (lambda n, value, rule=rule: ss.split_ranges(n, **{rule: value}), 4, 2)
        for rule in ("chunks", "chunk_size", "num_outputs")
    ),
    *((lambda x, axis, f=function: f(x, axis, parts=2), x, 0) for function, x in ((ss.partition, L), (ss.split, T))),
    (
        lambda x, dtype, axis, target, limits: ss.split_kernel(x, dtype, axis, target=target, limits=limits, parts=2),
        (4, 6),
        "int8",
        0,
        "cpu",
        None,
    ),
    (lambda x: ss.split_kernel(x, "int8", None, parts=2), (4, 6)),
    (ss.concat_kernel, [(4, 6), (4, 6)], "int8", 0),
    (lambda x: ss.concat_kernel([x, x], "int8"), (4, 6)),
    (ss.copy_kernel, L, L, "int16"),
    (lambda x: ss.copy_kernel(x, x, "int8"), L),
    (lambda n: KERNEL.manifest(n=n), 2),
    (KERNEL.run, np.zeros((2, 2), "int64")),
    (ss.index_code, L, "wgsl", "f"),
    (lambda x: ss.index_code(x, "c", by_mode=True), L),
    (lambda *args: ss.thread_partition(*args).code("c"), L, (2, 4), 2, 2),
    (lambda x: ss.thread_partition(x, 2, 2).addresses(0), L),
    *((method, 0, 0) for method in (PLAN.addresses, PLAN.mask)),
    (PLAN.owner, (1, 1)),
    (PLAN.code, "c", "a_"),
    (lambda x, title: (ss.draw(x, title).svg, ss.table(x, title)), L, "title"),
    *(
        (lambda x, value, name=name: ss.draw(x, **{name: value}).svg, L, good)
        for name, good in {
            "color": "none",
            "tile": (2, 2),
            "tv": L,
            "thread": 0,
            "highlight": 1,
            "element_bytes": 2,
        }.items()
    ),
    (ss.mma_atom, ATOM),
    (ss.copy_atom, "SM75_U32x4_LDSM_N", 2),
    (ss.smem_atom, "Layout_K_SW32_Atom", 2),
    (ss.tile_mma, ATOM, (2, 2), (32, 32, 16)),
    (MMA.fragment, "a", 1),
    (MMA.partition, "c", Layout((16, 8)), 1),
    (lambda x, width, banks, size: ss.bank_conflicts(x, width, banks=banks, bank_bytes=size), ACCESS, 4, 32, 4),
    (lambda x, width, size: ss.coalescing(x, width, sector_bytes=size), ACCESS, 4, 32),
    (ss.find_swizzle, [ACCESS], 4),
    (ss.to_bit_matrix, ACCESS),
    (ss.from_bit_matrix, [[[0, 1]]], (2, 2)),
    (ss.from_bit_matrix, [[1, 2]]),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: getattr(call[0], "__name__", "call"))
def test_an_answer_or_a_refusal(call):
    function, *good = call
    function(*good)
    crashes = []
    for position in range(len(good)):
        for number, value in enumerate(ODD_VALUES):
            try:
                repr(function(*good[:position], value, *good[position + 1 :]))
            except LayoutError:
                pass
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                shown = "DEEP" if value is DEEP else repr(value)[:40]
                crashes.append(f"argument {position}, value {number} {shown}: {error!r} in {place.name}:{place.lineno}")
    assert not crashes, "\n".join(crashes)


@pytest.mark.parametrize(
    "call",
    [
        lambda piece: ss.composition(L, piece),
        lambda piece: ss.zipped_divide(piece, 2),
        ss.size,
        ss.draw,
    ],
)
def test_a_piece_is_not_taken_for_a_tuple(call):
    with pytest.raises(LayoutError, match=r"not a Piece; that has a \.layout"):
        call(ss.partition(Layout(4), parts=2)[1])


def test_index_code_keeps_the_offset_of_a_piece():
    assert ss.index_code(ss.partition(Layout(4), parts=2)[1], "python", expression=True) == "i + 2"


def test_a_type_is_named_plainly():
    with pytest.raises(LayoutError, match=r"^split_kernel\(4, int4, parts=2\): the dtype must be .*, not type int4$"):
        ss.split_kernel(4, ml_dtypes.int4, parts=2)


PAST_THE_LIMITS = """
import resource, numpy, shapestride as ss
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
huge = ss.Layout((2**20, 2**20))
for call in (
    huge.offsets,
    ss.Layout(2**31).offsets,
    lambda: ss.draw(huge),
    lambda: ss.table(ss.Layout(4), tile=2**40),
    lambda: ss.parse("(" + "2," * 500_000 + ")"),
    lambda: ss.parse(" " * 2**21),
    lambda: ss.partition(huge, 0, chunk_size=1),
    lambda: ss.split_ranges(4, indices=range(10**12)),
    lambda: ss.split_kernel(huge, "int8", parts=2),
    lambda: ss.bank_conflicts(ss.Layout(2**40), 4),
    lambda: ss.infer_layout(range(2**40)),
    lambda: numpy.asarray(ss.Tensor(numpy.zeros(4), ss.Layout(((2**20, 2, 2**20),), ((0, 1, 0),)))),
):
    try:
        call()
    except ss.LayoutError as error:
        print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_input_past_the_limits_is_refused_under_a_memory_cap():
    result = subprocess.run([sys.executable, "-c", PAST_THE_LIMITS], capture_output=True, text=True)
    assert result.stdout == "refused\n" * 12, result.stderr

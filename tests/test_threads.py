import random

import brute
import numpy as np
import pytest
from compiled import RUNNERS

import shapestride as ss
from shapestride import Layout, LayoutError, parse


def functions_of(plan, **options):
    scope = {}
    exec(plan.code("python", **options), scope)
    return scope["offset"], scope["in_bounds"]


@pytest.mark.parametrize("rows", [1000, 1])
@pytest.mark.parametrize("symbolic", [False, True])
def test_every_element_is_owned_once_and_padding_is_masked(rows, symbolic):
    plan = ss.thread_partition(parse("(M,N):(N,1)") if symbolic else ss.row_major((rows, 520)), (128, 64), 256, 8)
    offset, in_bounds = functions_of(plan)
    blocks = -(-rows // 128) * 9
    point = [*np.meshgrid(np.arange(blocks), np.arange(256), np.arange(32), indexing="ij"), *(rows, 520) * symbolic]
    offsets, inside = offset(*point), in_bounds(*point)
    assert np.array_equal(np.sort(offsets[inside]), np.arange(rows * 520))
    assert rows == 1 or (offsets[~inside] < rows * 520).any(), "some padding lies inside the buffer"
    assert np.array_equal(np.diff(offsets.reshape(-1, 8)), np.ones((blocks * 1024, 7)))
    if not symbolic:
        for block in (0, blocks - 1):
            assert np.array_equal(plan.addresses(block), offsets[block]) and np.array_equal(
                plan.mask(block), inside[block]
            )
        assert plan.addresses(blocks - 1, 3).tolist() == offsets[-1, 3].tolist()
        assert offsets[plan.owner((rows - 1, 517))] == (rows - 1) * 520 + 517


def random_plans(count):
    draw = random.Random(0).randrange
    for _ in range(count):
        layout = brute.random_layout(draw, limit=120) if draw(3) else brute.random_swizzled(draw, limit=120)
        threads, values = (
            ss.make_ordered_layout([1 + draw(3) for _ in layout], [draw(9) for _ in layout]) for _ in "tv"
        )
        tile = [ss.size(a) * ss.size(b) * (1 + draw(2)) for a, b in zip(threads, values)]
        yield ss.thread_partition(layout, tile, threads, values)


def test_any_partition_covers_its_layout():
    for plan in random_plans(150):
        blocks = range(int(np.prod(plan.blocks)))
        owned = np.concatenate([plan.addresses(block)[plan.mask(block)] for block in blocks])
        assert sorted(owned) == sorted(brute.offsets(plan.layout))
        block, thread, value = plan.owner(last := ss.size(plan.layout) - 1)
        assert plan.addresses(block, thread)[value] == plan.layout(last)


@pytest.mark.parametrize("language", ["python", "c", "wgsl"])
def test_generated_guards_and_offsets(language, tmp_path):
    draw = random.Random(1).randrange
    programs, expected = [], []
    for plan in random_plans(40):
        block, thread, value = point = [draw(ss.size(mode)) for mode in plan.coordinates]
        programs.append((plan.code(language), [f"{name}{tuple(point)}" for name in ("offset", "in_bounds")]))
        expected += [plan.addresses(block)[thread, value], plan.mask(block)[thread, value]]
    assert RUNNERS[language](programs, tmp_path) == expected


def test_only_modes_that_can_overrun_are_tested():
    codes = [
        ss.thread_partition(ss.row_major(shape), (128, 64), 256, 8).code("c") for shape in ((256, 128), (256, 520))
    ]
    assert "return 1;" in codes[0] and codes[1].partition("in_bounds")[2].count(" < ") == 1
    offset, _ = functions_of(ss.thread_partition(ss.row_major((256, 520)), (128, 64), 256, 8), by_mode=True)
    assert offset(1, 2, 0, 0) == 128 * 520 + 128


def test_make_layout_tv_gives_each_thread_its_patch():
    tile, tv = ss.make_layout_tv(Layout((2, 3), (3, 1)), Layout((2, 2)))
    assert tile == (4, 6) and [ss.idx2crd(tv(4, value), tile) for value in range(4)] == [(2, 2), (3, 2), (2, 3), (3, 3)]


def test_local_partition_with_a_projection():
    for thread in (5, 21):
        assert ss.local_partition(Layout((128, 8)), Layout((16, 16)), thread, (1, None)) == (parse("(8,8):(16,128)"), 5)
    assert ss.local_tile(Layout((8, 6)), (4, 5, 2), (1, 3, None), (1, None, 1)) == (parse("(4,2,3):(1,8,16)"), 4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ss.thread_partition(Layout((64, 64)), (16, 16), 48, 4), "48 threads do not divide"),
        (lambda: ss.thread_partition(Layout((64, 64)), (16, 16), (8, 4), 4), "does not divide"),
        (lambda: ss.thread_partition(Layout((64, 64)), (16, 16), Layout((2, 2), (1, 4))), "each once"),
        (lambda: ss.local_partition(Layout((8, 6)), Layout((2, 3)), 7), "no coordinate"),
        (lambda: ss.local_partition(Layout((8, 6)), Layout((2, 3), (1, 0)), 1), "several coordinates"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(LayoutError, match=words):
        call()

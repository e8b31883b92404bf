"""CuTe's everyday vocabulary, each call beside its law, and the layouts of other frameworks."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
from brute import leaves, offsets
from conftest import CASES

import shapestride as ss
from shapestride import Basis, Layout, LayoutError, Swizzle, parse


def a_shape(rng, depth=2):
    if not depth or rng.random() < 0.4:
        return rng.choice((1, 2, 2, 3, 4))
    return tuple(a_shape(rng, depth - 1) for _ in range(rng.randint(1, 2)))


def like(shape, leaf):
    return tuple(like(mode, leaf) for mode in shape) if isinstance(shape, tuple) else leaf(shape)


def cases():
    for seed in range(CASES or 200):
        rng = random.Random(seed)
        shape = a_shape(rng), a_shape(rng)
        yield rng, Layout(shape, like(shape, lambda _: rng.choice((0, 1, 2, 5, 12, -7, 40))))  # noqa: B023


def takes(shape, coord):
    try:
        return Layout(shape)(coord) is not None
    except LayoutError:
        return False


def test_questions_about_shapes():
    answers = set()
    for rng, layout in cases():
        a, b = layout.shape, rng.choice([a_shape(rng), ss.product_each(layout), ss.size(layout), layout.shape])
        assert ss.congruent(layout, b) == (like(a, lambda _: 0) == like(b, lambda _: 0))
        assert not ss.weakly_congruent(b, a) or takes(a, like(b, lambda _: 0))
        wanted = ss.size(a) == ss.size(b) and all(takes(a, ss.idx2crd(i, b)) for i in range(ss.size(b)))
        assert ss.compatible(b, layout) == (wanted and ss.weakly_congruent(b, a))
        answers.add((ss.weakly_congruent(b, a), ss.compatible(b, a), ss.congruent(a, b)))
        assert ss.product_each(layout) == tuple(ss.size(layout, mode) for mode in range(2))
    assert len(answers) > 3 and not ss.weakly_congruent((1, (1, 1)), (4, 4)) and not ss.weakly_congruent((1,), (4, 4))
    with pytest.raises(LayoutError, match="cannot prove"):
        ss.compatible(parse("M"), parse("N"))


def test_rebuilding():
    for rng, layout in cases():
        index = rng.randrange(ss.size(layout))
        assert ss.inner_product(ss.idx2crd(index, layout), layout.stride) == layout(index)
        assert ss.unflatten(ss.flatten(layout), layout) == layout
        assert ss.unflatten(ss.flatten(layout.shape), layout.stride) == layout.shape
        item = Layout(3, 100)
        assert list(ss.append(layout, item)) == [*layout, item] and list(ss.prepend(layout, item)) == [item, *layout]
        assert list(ss.replace(layout, -2, item)) == [item, layout[1]] and ss.rank(ss.append(layout, rank=5)) == 5
        key = like(layout.shape, lambda _: rng.choice((None, 0)))  # noqa: B023
        sums = [a + b for a in offsets(ss.dice(key, layout)) for b in offsets(ss.slice_and_offset(key, layout)[0])]
        assert sorted(sums) == sorted(offsets(layout))


def test_shape_div_is_the_shape_of_a_strided_composition():
    for rng, layout in cases():
        spread = Layout(layout.shape, Layout(like(layout.shape, lambda n: n + 1)).stride)
        divisor = rng.choice([n for n in range(1, 65) if ss.size(layout) % n == 0])
        try:
            shape = ss.shape_div(layout.shape, divisor)
        except LayoutError:
            continue
        composed = ss.composition(spread, Layout(ss.size(layout) // divisor, divisor))
        assert ss.congruent(shape, layout) and [n for n in leaves(shape) if n > 1] == [
            n for n in leaves(composed.shape) if n > 1
        ]
    with pytest.raises(LayoutError, match="6 is a multiple of 4"):
        ss.shape_div((6, 2), 4)


def test_likeness():
    for rng, layout in cases():
        alike = ss.make_layout_like(layout)
        modes = [each for each in zip(leaves(layout.shape), leaves(layout.stride), leaves(alike.stride)) if each[0] > 1]
        assert alike.shape == layout.shape and ss.is_bijective(ss.filter(alike))
        assert all((old == 0) == (new == 0) for _, old, new in modes)
        assert all(a[2] < b[2] for a in modes for b in modes if abs(a[1]) < abs(b[1]))
        assert ss.coshape(layout) == max(offsets(layout)) - min(offsets(layout)) + 1
        coord = like(layout.shape, rng.randrange)
        assert ss.domain_offset(coord, layout) == (layout, layout(coord))


def test_domain_offset_of_a_tensor_guards_what_it_overhangs():
    x = np.arange(24).reshape(4, 6)
    moved = ss.domain_offset((1, 2), ss.from_numpy(x))
    assert np.array_equal(moved[:3, :4], x[1:, 2:]) and moved.mask.sum() == 12
    with pytest.raises(LayoutError, match="padding"):
        moved[0, 4]
    swizzled = parse("Sw<3,3,3> o (8,64):(64,1)")
    assert ss.domain_offset((1, 8), swizzled)[0](2, 3) == swizzled(3, 11)


def test_mode_paths():
    layout = parse("((2,(3,4)),5):((1,(2,7)),100)")
    assert (ss.size(layout, 0, 1), ss.rank(layout, 0, 1), ss.depth(layout.shape, 0), ss.cosize(layout, 0, 1, 1)) == (
        12,
        2,
        2,
        22,
    )
    assert layout[0, 1] == parse("(3,4):(2,7)")
    with pytest.raises(LayoutError, match="mode 2 is out of range"):
        ss.size(layout, 0, 2)


def test_coordinate_layouts_have_complements_inverses_and_divide():
    for seed in range(CASES or 60):
        rng = random.Random(seed)
        bits = [Basis(1 << bit, mode) for mode in range(2) for bit in range(3)]
        rng.shuffle(bits)
        count = rng.randint(1, 5)
        tiler, whole = Layout((2,) * count, tuple(bits[:count])), Layout((2,) * 6, tuple(bits))
        both = ss.make_layout(tiler, ss.complement(tiler, (8, 8)))
        assert sorted(map(both, range(ss.size(both)))) == list(np.ndindex(8, 8))
        assert all(whole(ss.right_inverse(whole)(c)) == c for c in np.ndindex(8, 8))
        assert all(ss.left_inverse(tiler)(tiler(i)) == i for i in range(ss.size(tiler)))
        matrix = Layout((8, 8), (20, 1))
        assert offsets(ss.logical_divide(matrix, tiler)) == [matrix(both(i)) for i in range(64)]
        assert list(ss.zipped_divide(ss.Tensor(np.arange(160), matrix), tiler)) == [matrix(both(i)) for i in range(64)]


def test_where_cute_has_an_answer():
    assert ss.composition(Layout(16, 2), Swizzle(2, 0, 2)) == parse("Sw<2,1,2> o 0 o 16:2")
    for text in ("16:3", "(4,4):(4,1)", "(2,8):(8,1)", "(4,4):(1,0)", "48:1", "Sw<1,0,1> o 32:1"):
        layout, swizzle = parse(text), Swizzle(2, 0, 2)
        assert offsets(ss.composition(layout, swizzle)) == [layout(swizzle(i)) for i in range(ss.size(layout))]
    swizzled = parse("Sw<3,3,3> o (64,8)")
    common = ss.max_common_layout(swizzled, swizzled)
    assert ss.max_common_vector(swizzled, swizzled) == 512 and all(swizzled(common(i)) == i for i in range(512))
    assert ss.max_common_vector(swizzled, swizzled.inner) == 8
    tiled = ss.tile_to_shape(parse("((32,4),(32,4)):((16,4),(0,1))"), (200, 256), (2, 1))
    assert tiled == parse("(((32,4),2),((32,4),2)):(((16,4),1024),((0,1),512))")
    for text in ("(2,2):(2,3)", "(3,2,2,3):(17,3,2,60)", "(2,3,2):(0,4,9)"):
        layout = parse(text)
        assert all(layout(ss.left_inverse(layout)(offset)) == offset for offset in offsets(layout))
    assert list(map(ss.left_inverse(parse("(2,2):(2,3)")), (0, 2, 3, 5))) == [0, 1, 2, 3]


def test_layout_of():
    view = np.zeros((4, 1, 6), "float16")[::-1, :, ::2]
    assert ss.layout_of(view) == ss.from_numpy(view).layout == ss.layout_of(ss.from_numpy(view))
    assert ss.layout_of(SimpleNamespace(shape=(2, 3), stride=lambda: (1, 2))) == Layout((2, 3))
    on_device = SimpleNamespace(shape=(2, 3), __cuda_array_interface__={"strides": (4, 8), "typestr": "<f4"})
    assert ss.layout_of(on_device) == Layout((2, 3))
    assert ss.layout_of(SimpleNamespace(shape=(2, 3), __dlpack__=None)) == ss.row_major((2, 3))
    for bad in ([1, 2], SimpleNamespace(shape=(2,)), np.zeros(3, "i1,i2")["f1"]):
        with pytest.raises(LayoutError, match="strides"):
            ss.layout_of(bad)


def test_torch_tensors_work_as_arrays_do():
    torch = pytest.importorskip("torch")
    assert ss.layout_of(torch.empty(4, 6, dtype=torch.bfloat16, device="meta").T[1:]) == parse("(5,4):(1,6)")
    for dtype in (torch.float32, torch.bfloat16, torch.float8_e4m3fn):
        x, y = torch.arange(6.0, requires_grad=True).reshape(2, 3).to(dtype), torch.zeros(3, 2).to(dtype)
        ss.copy(x.T, y)
        ss.from_numpy(y)[0, :] = x[:, 2]
        assert y.float().tolist() == [[2, 5], [1, 4], [2, 5]] and "5" in ss.table(x)
        [found] = ss.fuse(lambda a: a.T, [x.shape], dtype).run(x)
        assert found.astype("float32").tolist() == x.T.float().tolist() and len(ss.split(x, 1, parts=3)) == 3
    for bad, call in ((torch.zeros(2, device="meta"), ss.from_numpy), (torch.zeros(2).to_sparse(), ss.layout_of)):
        with pytest.raises(LayoutError):
            call(bad)

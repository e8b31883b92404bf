"""The law of fuse: the kernel gives what the function gives on real arrays, bit for bit, or refuses."""

import random

import einops
import ml_dtypes
import numpy as np
import pytest
from conftest import CASES
from fuse_cases import answers, dynamic_case, static_case, traced
from host import DEFAULT_LIMITS, random_array
from numpy.lib.stride_tricks import sliding_window_view
from test_kernels import TARGETS, check, reads_out_of_bounds

import shapestride as ss
from shapestride import LayoutError

LOOKUP = "follows an index"


def check_function(function, shapes, dtype="float16", target=None, limits=None, **sizes):
    """Fuse `function`, and run it at these sizes. Those that no shape names are its scalars."""
    scalars = {name: size for name, size in sizes.items() if not any(name in shape for shape in shapes)}
    kernel = ss.fuse(function, shapes, dtype, scalars=list(scalars), target=target, limits=limits)
    arrays = [random_array([sizes.get(n, n) for n in shape], dtype, seed) for seed, shape in enumerate(shapes)]
    result = function(*arrays, **scalars)
    check(kernel, sizes, arrays, [np.asarray(y) for y in (result if isinstance(result, (list, tuple)) else [result])])
    return kernel


def test_random_static_functions(either_way):
    for seed in range(CASES // 10 or 70):
        check(*static_case(random.Random(seed).randrange))


def test_random_dynamic_functions_at_other_sizes(either_way):
    runs = refusals = 0
    for seed in range(CASES // 10 or 40):
        rng = random.Random(seed)
        function, kernel, shapes, arrays, pos = traced(rng.randrange, True)
        check(kernel, *answers(function, kernel, shapes, arrays, pos))
        for _ in range(3):
            sizes = {n: rng.choice((0, 1, 2, 3, 4, 6, 8, 17)) for shape in shapes for n in shape if isinstance(n, str)}
            arrays = [random_array([sizes.get(n, n) for n in s], arrays[0].dtype, i) for i, s in enumerate(shapes)]
            try:
                function(*(array.copy() for array in arrays), pos=(pos := rng.randrange(6)))
            except (ValueError, IndexError, einops.EinopsError):
                continue
            try:
                expected = answers(function, kernel, shapes, arrays, pos)
            except LayoutError:
                refusals += 1
                continue
            check(kernel, *expected)
            runs += 1
    assert refusals < runs / 30


def test_no_read_is_out_of_bounds(either_way):
    for seed in range(12):
        kernel, sizes, inputs, _ = dynamic_case(random.Random(seed).randrange)
        assert not reads_out_of_bounds(kernel.manifest(**sizes), inputs)


def heads(qkv):
    q, k, v = (x.reshape(*x.shape[:2], 3, 16) for x in np.split(qkv, 3, axis=-1))
    return q.transpose(0, 2, 1, 3), k.transpose(0, 2, 3, 1), v.transpose(0, 2, 1, 3)


def append(new, cache, pos):
    cache[:, pos : pos + new.shape[1]] = new


@TARGETS
@pytest.mark.parametrize("sizes", [{"batch": 2, "seq": 37}, {"batch": 1, "seq": 0}, {"batch": 3, "seq": 64}])
def test_heads(target, sizes):
    assert LOOKUP not in check_function(heads, [("batch", "seq", 144)], target=target, **sizes).wgsl


def test_one_kernel_appends_at_any_position():
    kernel = ss.fuse(append, [(2, "seq", 8), (2, 20, 8)], "float16", scalars=["pos"])
    assert kernel.dimensions == ["pos", "seq"] and len(kernel.manifest(seq=1, pos=0)["shaders"]) == 1
    cache = random_array((2, 20, 8), "float16")
    for pos, seq in ((0, 5), (17, 1), (17, 3), (20, 0)):
        new, expected = random_array((2, seq, 8), "float16", 1), cache.copy()
        append(new, expected, pos)
        assert [y.tobytes() for y in kernel.run(new, cache, pos=pos)] == [expected.tobytes()]
    for pos, seq in ((20, 1), (18, 3), (2**40, 1)):
        with pytest.raises(LayoutError, match=rf"pos={pos}.*cannot assign the shape \(2,{seq},8\)"):
            kernel.manifest(pos=pos, seq=seq)
    for sizes, cause in (({"pos": -1}, "at least 0"), ({}, "dimensions are pos, seq"), ({"pos": 2**53}, "limit")):
        with pytest.raises(LayoutError, match=cause):
            kernel.manifest(seq=1, **sizes)


def test_assignments_come_after_results_and_in_order():
    def function(a, x, b):
        b.T[1:, ::2] = 7
        a[1:6] = x
        a.reshape(2, 4)[1, :2] = x[:1]
        return x[::-1]

    arrays = [random_array(shape, "uint8", seed) for seed, shape in enumerate([(8,), (5,), (3, 3)])]
    kernel, after = ss.fuse(function, [x.shape for x in arrays], "uint8"), [x.copy() for x in arrays]
    expected = [function(*after), after[0], after[2]]
    assert [each["name"] for each in kernel.manifest()["buffers"]] == ["x1", "y0", "x0", "x2"]
    assert [y.tolist() for y in kernel.run(*arrays)] == [y.tolist() for y in expected]


FORMS = [
    lambda x: (x.mT, np.matrix_transpose(x), np.permute_dims(x, (1, 2, 0)), np.moveaxis(x, [0, 1], [-1, 0])),
    lambda x: (np.fliplr(x), np.flipud(x), np.rot90(x, -1, (2, 0)), x.flatten("F"), x.copy(), x.astype(x.dtype)),
    lambda x: (*np.hsplit(x, 2), *np.vsplit(x, [1]), *np.dsplit(x, [-1, 9]), *np.hsplit(x[0, 0], 3)),
    lambda x: (np.hstack([x, x]), np.hstack([x[0, 0], x[0, 0, 0]]), np.vstack([x[0, 0], x[1]]), np.dstack([x[0]] * 2)),
    lambda x: (np.column_stack([x[0, :, 0], x[1]]), np.append(x, x[0]), np.concat([x, x], None), np.concatenate(x)),
    lambda x: (np.atleast_1d(x[0, 0, 0]), np.atleast_2d(x[0, 0]), np.atleast_3d(x[0, 0]), np.atleast_3d(x[0])),
    lambda x: (
        x[0, :, [1, -1]],
        x[:, 0, [1, -1]],
        x[..., np.arange(6) % 4 == 0],
        x[:, []],
        x[1, 2, 3],
        x[None, ..., 2],
    ),
    lambda x: (x.take([7, -30], 2, mode="wrap"), x.take([[9], [-3]], mode="clip"), x.take(-1, 1), x.repeat(2)),
    lambda x: (np.squeeze(x[:1, :, :1]), np.expand_dims(x, (0, -1)), *x, x.reshape(-1, len(x)), x.reshape(x.size)),
    lambda x: (np.roll(x, 1, (0, 0, 2)), sliding_window_view(x, (1, 2, 3)), sliding_window_view(x, (2, 2), (2, 2))),
    lambda x: (np.pad(x, [(1,), (0,), (2,)], constant_values=[(1, -0.0), (3, 4), (np.nan, np.inf)]), np.pad(x, 0)),
    lambda x: (np.full_like(x, 2.5), np.zeros((2, x.shape[0]), x.dtype, like=x), np.ones(3, "float16")),
    lambda x: np.concatenate([np.arange(6, dtype="uint8").reshape(1, 6), x[0], np.zeros((9, 6), "float16")]),
    lambda x: (einops.rearrange([x, x], "n a b c -> (a n) (c b)"), einops.repeat(x, "a b c -> b a r (c s)", r=2, s=3)),
]


@pytest.mark.parametrize("function", FORMS)
def test_every_way_to_say_it(function):
    check_function(function, [(2, 4, 6)])


@pytest.mark.parametrize(
    "function",
    [
        lambda x, k: (x[:, k:], x[:, -k:], x[:, :-k], x[:, k - 3 :: k + 1], x[:, ::-2], x[:, 2 : 2**63 - 1]),
        lambda x, k: (x[:, : np.minimum(k, 2)], x[:, : np.int64(2) * k], x[:, x.shape[1] // 2 :], x[:, (k - 9) // 4 :]),
        lambda x, k: (x.reshape(np.prod(x.shape)), np.tile(x, (k, 1)), np.roll(x, k**2 - 5, 1), x[:, abs(k - 4) % 3 :]),
        lambda x, k: (*np.split(x, [k, -2], 1), *np.array_split(x, 3, 1), np.pad(x, ((0, 0), (k, 0)))),
    ],
)
def test_arithmetic_on_sizes(function):
    for n, k in ((7, 0), (7, 3), (2, 5), (0, 1)):
        check_function(function, [(3, "n")], "float32", "cpu", n=n, k=k)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, "bool", "int64", "float64"])
def test_a_constant_has_its_types_bits(dtype):
    x = np.ones((3, 5), dtype)
    [y] = ss.fuse(lambda x: np.pad(x, 2, constant_values=-1.5), [x.shape], dtype).run(x)
    assert y.tobytes() == np.pad(x, 2, constant_values=-1.5).tobytes()


@TARGETS
def test_an_irregular_reshape_keeps_its_vectors(target):
    def function(x):
        return x.swapaxes(0, 1).reshape(x.shape).swapaxes(0, 1)

    for shape, sizes in (((37, 53, 16), {}), (("a", "b", 16), {"a": 37, "b": 53})):
        kernel = check_function(function, [shape], target=target, **sizes)
        [dispatch] = kernel.manifest(**sizes)["dispatches"]
        shader = kernel.manifest(**sizes)["shaders"][dispatch["shader"]]
        assert LOOKUP in shader and "array<u32>" not in shader


def test_lookups_past_one_binding_and_from_many_buffers():
    order = np.random.default_rng(0).permutation(360)
    limits = DEFAULT_LIMITS | {"max-storage-buffer-binding-size": 1024, "max-compute-workgroups-per-dimension": 2}
    for dtype in ("uint8", "float64"):
        for shapes in ([(9, 30)] * 12, [(9, 360)]):
            check_function(lambda *xs: np.hstack(xs)[:, order], shapes, dtype, limits=limits)


def test_like_pieces_share_a_dispatch():
    def focus(x):
        return np.concatenate([x[:, i::2, j::2] for j in (0, 1) for i in (0, 1)])

    assert len(check_function(focus, [(3, 64, 64)], "float32").manifest()["dispatches"]) == 1


@pytest.mark.parametrize(
    "function", [lambda x, k: np.roll(x, k, 1), lambda x, k: np.stack([x[:, ::2], x[:, 1::2]]), lambda x, k: x[:, -k]]
)
def test_common_dynamic_functions_need_no_lookup(function):
    manifest = check_function(function, [("b", "n", 8)], b=2, n=10, k=3).manifest(b=2, n=10, k=3)
    assert not any(LOOKUP in manifest["shaders"][each["shader"]] for each in manifest["dispatches"])


@TARGETS
def test_split_concat_and_copy_are_the_same_thing(target):
    shape, options = (50, 85), {"dtype": "float32", "target": target}
    pairs = [
        (ss.split_kernel(shape, axis=1, indices=[2, 4], **options), lambda x: np.split(x, [2, 4], 1), [shape]),
        (ss.concat_kernel([shape] * 3, axis=1, **options), lambda *xs: np.hstack(xs), [shape] * 3),
        (ss.copy_kernel(ss.Layout(shape[::-1]), shape[::-1], **options), lambda x: x.T, [shape]),
    ]
    for kernel, function, shapes in pairs:
        assert ss.fuse(function, shapes, **options).manifest()["shaders"] == kernel.manifest()["shaders"]


def assigning(key, change=lambda x: x):
    def function(x, y):
        change(y)[key] = x[0, 0]

    return function


def reading_what_it_wrote(x, y):
    y[0] = x[0]
    return y[1]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, y: x + y, "np.add is not a move"),
        (lambda x, y: -x, "np.negative is not a move"),
        (lambda x, y: x @ y, "np.matmul is not a move"),
        (lambda x, y: np.sort(x), "np.sort is not a move"),
        (lambda x, y: x.sum(), "ndarray.sum is not a move"),
        (lambda x, y: einops.reduce(x, "a b -> a", "max"), "ndarray.max is not a move"),
        (lambda x, y: x.astype("float32"), "astype with the type float32"),
        (lambda x, y: np.concatenate([x, np.zeros((1, 4))]), "a constant with the type float64"),
        (lambda x, y: np.ascontiguousarray(x), r"x.copy\(\) can stand for"),
        (lambda x, y: x[y], "depends on the data"),
        (lambda x, y: np.take(x, y), "depends on the data"),
        (lambda x, y: np.arange(9)[x[0]], "indexing with it"),
        (lambda x, y: x if x[0, 0] else y, "reading the value"),
        (lambda x, y: x[[0], [1]], "several arrays"),
        (lambda x, y: np.pad(x, 1, "mean"), "mode 'mean' is not a move"),
        (lambda x, y: np.pad(x, 1, "reflect", reflect_type="odd"), "reflect_type 'odd'"),
        (lambda x, y: np.pad(x, 1.5), "must be an integer"),
        (lambda x, y: np.concatenate([x, y], out=y), "np.concatenate: .*'out'"),
        (lambda x, y: x.ravel("K"), "the order must be"),
        (lambda x, y: x[:, 4], "index 4 is out of range"),
        (lambda x, y: x[:, ::0], "the step of a slice is 0"),
        (lambda x, y: y.reshape(5, -1), r"np.reshape: cannot reshape \(3,4\) to \(5,-1\)"),
        (lambda x, y: np.hstack([y, y.T]), r"cannot join the shapes \(3,4\) and \(4,3\)"),
        (lambda x, y: x if x.shape[0] == 1 else y, "whether n == 1 depends on the sizes"),
        (lambda x, y: x[: min(x.shape[0], 2)], "np.minimum and np.maximum work"),
        (lambda x, y: np.zeros(x.shape, x.dtype), "n is known only at run time"),
        (lambda x, y: list(x), "dynamic axis 0 cannot be taken apart|len"),
        (lambda x, y: None, "neither returns"),
        (lambda x, y: {"y": y}, "must be an array"),
        (lambda x: x, "does not take an array for each shape"),
        (reading_what_it_wrote, "x1 is assigned to, so it cannot also be read"),
        (assigning(0, np.copy), "only a slice of an argument"),
        (assigning(0, lambda y: y[:, 0].ravel()), "only a slice of an argument"),
        (assigning(0, lambda y: np.roll(y, 0)), "only a slice of an argument"),
        (assigning(0, lambda y: np.tile(y, 1)), "only a slice of an argument"),
        (assigning([0, 1]), "only a slice of an argument"),
        (lambda x, y: np.concatenate([x] * 10**6), "past the limit of 4,096 pieces"),
        (lambda x, y: np.array_split(x, 10**9), "past the limit of 4,096 pieces"),
        (lambda x, y: [np.stack([y] * 3000) for _ in range(10**9)], "past the limit of 4,096 pieces"),
        (lambda x, y: y.take(np.random.default_rng(0).integers(0, 12, 10**6)), "past the limit of 16,000 indices"),
    ],
)
def test_refusals(function, cause):
    with pytest.raises(LayoutError, match=cause):
        ss.fuse(function, [("n", 4), (3, 4)], "int32")


@pytest.mark.parametrize(
    ("function", "good", "bad", "cause"),
    [
        (lambda x: x[5], 6, 5, "the index 5 is out of range for an axis of length 5"),
        (lambda x: x.reshape(-1, 3), 3, 4, r"cannot reshape \(4,4\) to \(-1,3\)"),
        (lambda x: np.split(x, 2), 0, 3, "the length 3 is no multiple of 2"),
        (lambda x: np.squeeze(x), 2, 1, "its length cannot be 1"),
        (lambda x: np.pad(x, 1, "edge"), 1, 0, "an empty axis cannot be padded"),
        (lambda x: sliding_window_view(x, 3, 0), 3, 2, "a window of 3 is longer than its axis of 2"),
    ],
)
def test_what_is_not_proved_is_checked_when_the_sizes_arrive(function, good, bad, cause):
    kernel = check_function(function, [("n", 4)], "float32", "cpu", n=good)
    with pytest.raises(LayoutError, match=cause):
        kernel.manifest(n=bad)


def test_doubling_again_and_again_does_not_double_the_work():
    def function(x):
        for turn in range(40):
            x = np.concatenate([x, x.T])[turn % 3 :: 2][:9].reshape(9, -1)
            x = np.pad(x, ((0, 0), (0, 9 - x.shape[1])), "wrap")
        return x

    check_function(function, [(9, 9)], "float32")


def test_a_functions_name_stays_out_of_the_code():
    def function(x):
        return x

    function.__name__ = "f\nfn main() {}"
    assert "fn main() {}" not in check_function(function, [()]).wgsl

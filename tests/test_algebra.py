"""Particular values and refusals. The laws themselves are in test_laws."""

import threading

import brute
import pytest

import shapestride as ss
from shapestride import Layout, LayoutError, Swizzle, parse, parse_tiler


def call(operation, *texts):
    return getattr(ss, operation)(*map(parse_tiler, texts))


@pytest.mark.parametrize(
    ("operation", "operands", "result"),
    [
        ("composition", ("(4,2,8):(3,12,97)", "3:3"), "3:9"),
        ("composition", ("(4,3):(1,10)", "2:5"), "2:11"),
        ("composition", ("(2,2,2):(1,3,5)", "3:3"), "3:4"),
        ("composition", ("(4,3):(1,10)", "2:-5"), "2:-11"),
        ("composition", ("(1048576,1048576):(1,2000000)", "1048576:1048577"), "1048576:2000001"),
        ("composition", ("(4,3):(1,10)", "(0,5):(1,3)"), "(0,5):(0,0)"),
        ("logical_divide", ("(12,32):(1,12)", "(4,8):(1,4)"), "((4,8),12):((1,4),32)"),
        ("zipped_divide", ("(12,32):(1,12)", "(4,8)"), "((4,8),(3,4)):((1,12),(4,96))"),
        ("zipped_divide", ("(5,8):(1,5)", "(2,4)"), "((2,4),(3,2)):((1,5),(2,20))"),
        ("zipped_divide", ("(8,6):(1,8)", "(_,2)"), "((1,2),(8,3)):((0,8),(1,16))"),
        ("logical_divide", ("(4,1):(1,0)", "3"), "(3,2):(1,3)"),
        ("logical_divide", ("0:1", "4"), "(4,0):(1,4)"),
        ("zipped_divide", ("Sw<3,3,3> o 0 o (8,64):(64,1)", "(8,8)"), "Sw<3,3,3> o 0 o ((8,8),(1,8)):((64,1),(0,8))"),
        ("logical_product", ("4:1", "2"), "(4,2):(1,4)"),
        ("logical_product", ("(2,2):(2,7)", "4:1"), "((2,2),(2,2)):((2,7),(1,14))"),
        (
            "tile_to_shape",
            ("Sw<3,3,3> o 0 o (8,64):(64,1)", "(16,64)"),
            "Sw<3,3,3> o 0 o ((8,2),(64,1)):((64,512),(1,0))",
        ),
        ("complement", ("4:2", "8"), "2:1"),
        ("left_inverse", ("(4,8):(1,5)",), "(5,8):(1,4)"),
        ("left_inverse", ("(64,64):(72,1)",), "(72,64):(64,1)"),
        ("upcast", ("Sw<3,4,3> o 0 o (8,128):(128,1)", "2"), "Sw<3,3,3> o 0 o (8,64):(64,1)"),
        ("max_common_vector", ("Sw<3,3,3> o 0 o (8,64):(64,1)", "(8,64):(64,1)"), "8"),
        ("max_common_vector", ("(4,3):(1,5)", "(6,2):(1,7)"), "4"),
    ],
)
def test_values(operation, operands, result):
    assert str(call(operation, *operands)) == result


@pytest.mark.parametrize(
    ("operation", "operands", "words"),
    [
        ("composition", ("(4,6,8):(2,3,5)", "6:3"), "0,6,7,8,9,15 is no layout.*index 4"),
        ("composition", ("(6,2):(1,7)", "(3,2):(2,3)"), "index 5 the offset is 8, but the modes add up to 7"),
        ("composition", ("(4,4):(4,1)", "(2,3):(2,1)"), "carry.*index 5"),
        ("composition", ("(4,4):(1,10)", "6:1"), "index 4"),
        ("composition", ("(1048576,4):(1,2000000)", "(1048576,1048576):(1,1)"), "carry.*index 1099511627775"),
        ("complement", ("(2,2):(2,3)", "12"), "overlapping modes"),
        ("logical_divide", ("(6,4):(1,8)", "4"), "index .*sizes that work: 3, 6"),
        ("logical_divide", ("24:1", "(2,2):(1,3)"), "index 2 is never reached"),
        ("logical_divide", ("8:1", "2:-1"), "negative stride"),
        ("flat_divide", ("8:1", "(2,2)"), "has 2 modes, but .* only 1"),
        ("logical_divide", ("8:1", "0"), "at least 1"),
        ("tile_to_shape", ("(2,0):(1,2)", "(5,4)"), "an empty block"),
        ("upcast", ("(3,2):(1,2)", "4"), "carry"),
    ],
)
def test_refusals_give_the_call_and_the_cause(operation, operands, words):
    with pytest.raises(LayoutError, match=f"^{operation}\\(.*{words}"):
        call(operation, *operands)


@pytest.mark.parametrize("divide", [ss.logical_divide, ss.zipped_divide])
def test_keep_modes_leaves_the_rest_unmerged(divide):
    a, tiler = parse("((2,2),2,16):((1,2),4,8)"), parse("((2,2),(1),(1)):((1,2),(0),(0))")
    assert str(divide(a, tiler, keep_modes=True)[1]) == "(2,16):(4,8)"
    assert str(divide(a, tiler)[1]) == "32:4"


def test_padding_aliases_real_elements_so_masks_come_from_coordinates():
    offsets = ss.zipped_divide(Layout((5, 8)), (2, 4)).offsets()
    padding = ss.zipped_divide(ss.make_identity_layout((5, 8)), (2, 4)).offsets()[:, 0] >= 5
    assert padding.sum() == 8 and (offsets[padding] < 40).sum() == 7


def test_predicates_on_huge_layouts():
    n = 2**20
    swizzled = ss.composition(Swizzle(3, 3, 3), ss.row_major((n, n)))
    assert ss.is_bijective(ss.row_major((n, n))) and ss.is_bijective(swizzled)
    assert ss.is_injective(Layout((n, n), (n + 1, n))) and not ss.is_injective(Layout((n, n), (n - 1, n - 2)))
    assert not ss.is_injective(Layout((2**13, 2**13, 2**14), (10**9 + 7, 10**9 + 9, 10**9 + 21)))
    assert ss.equivalent(Layout((n, n)), Layout(n * n)) and not ss.equivalent(swizzled, swizzled.inner)
    assert ss.equivalent(ss.composition(Swizzle(3, 3, 3), swizzled), swizzled.inner)


def test_injectivity_of_interleaved_modes():
    for strides in [(a, b, c) for a in (3, 5, 7) for b in (8, 11) for c in range(9, 40)]:
        layout = Layout((3, 3, 4), strides)
        assert ss.is_injective(layout) == brute.injective(layout)


def test_infer_layout_names_the_index():
    with pytest.raises(LayoutError, match="index 3 it gives 11, not 12"):
        ss.infer_layout([0, 1, 10, 12])
    with pytest.raises(LayoutError, match="starts at 0"):
        ss.infer_layout([5, 6])


def test_explain_reports_the_real_steps():
    a = Layout((12, 32))
    explanation = ss.explain(ss.logical_divide, a, Layout((4, 8)))
    steps = dict(explanation.steps)
    assert explanation.result == ss.make_layout(steps["tile"], steps["rest"]) == ss.logical_divide(a, Layout((4, 8)))
    assert "12:32" in explanation and "complement in 384" in explanation
    assert "rest" in ss.explain("blocked_product", Layout((2, 2)), Layout((3, 4)))
    refused = ss.explain(ss.composition, parse("(4,4):(1,10)"), 6)
    assert refused.result is None and "refused: uneven stride" in refused


def test_explain_hears_only_its_own_thread():
    other = threading.Thread(target=lambda: [ss.complement(Layout(4, 2), 64) for _ in range(20000)])
    other.start()
    texts = {str(ss.explain(ss.composition, Layout(8, 2), 4)) for _ in range(2000)}
    other.join()
    assert len(texts) == 1

"""Symbolic results are checked by substituting integers and comparing functions."""

import operator
import random

import brute
import laws
import pytest
import sympy
from conftest import CASES

import shapestride as ss
from shapestride import Layout, LayoutError, parse
from shapestride.layout.symbols import ceil_div, evaluate, symbol

M, N, K, ld = sympy.symbols("M N K ld")


def test_users_get_their_own_symbols_back():
    layout = Layout((M, N), (ld, 1))
    assert (layout.shape, layout.stride, ss.size(layout), layout(2, 3)) == ((M, N), (ld, 1), M * N, 2 * ld + 3)
    assert layout == parse("(M,N):(ld,1)") and layout.subs({M: 2, "N": 3, ld: 4}) == Layout((2, 3), (4, 1))
    assert sympy.expand(ss.cosize(layout) - ((M - 1) * ld + N)) == 0
    assert layout(7).subs({M: 3, ld: 10}) == 12


def test_equal_polynomials_merge_however_they_are_written():
    assert ss.coalesce(Layout((N, M + 1, 2), (1, N, N * M + N))) == Layout(2 * N * (M + 1))


@pytest.mark.parametrize(
    ("operation", "operands", "result"),
    [
        (
            ss.zipped_divide,
            ("(M,N):(ld,1)", "(128,64)"),
            "((128,64),(ceil_div(M,128),ceil_div(N,64))):((ld,1),(128*ld,64))",
        ),
        (ss.logical_divide, ("(4*K,N):(1,ld)", "4"), "(4,(K,N)):(1,(4,ld))"),
        (ss.right_inverse, ("(M,N):(N,1)",), "(N,M):(M,1)"),
        (ss.left_inverse, ("(M,N):(N+P,1)",), "(N+P,M):(M,1)"),
        (ss.logical_product, ("(M,N):(N,1)", "K"), "((M,N),K):((N,1),M*N)"),
        (ss.complement, ("M:1", "M*N"), "N:M"),
        (ss.is_injective, ("(M,N):(N+P,1)",), "True"),
        (ss.is_bijective, ("(M,N):(N,1)",), "True"),
    ],
)
def test_values(operation, operands, result):
    assert str(operation(*map(ss.parse_tiler, operands))) == result


def test_a_refusal_names_the_assumption():
    with pytest.raises(LayoutError, match="cannot prove that ld >= N"):
        ss.complement(Layout((M, N), (ld, 1)))
    with pytest.raises(LayoutError, match="cannot prove that M is a multiple of 4"):
        ss.logical_divide(Layout((M, N), (1, ld)), 4)
    for bad in (M / 2, sympy.Symbol("x", negative=True), M - N):
        with pytest.raises(LayoutError):
            Layout(bad)


def random_polynomial(rng):
    names = [symbol("a"), symbol("b"), 1, 1]
    return sum(rng.randint(-2, 6) * rng.choice(names) * rng.choice(names) for _ in range(rng.randint(1, 3)))


def test_arithmetic_and_proofs_hold_for_every_value():
    rng = random.Random(0)
    proved = 0
    for _ in range(CASES or 1500):
        x, y, z = (random_polynomial(rng) for _ in range(3))
        first = rng.choice([operator.floordiv, operator.mod, ceil_div, operator.sub])
        second = rng.choice([operator.floordiv, operator.mod, operator.lt, operator.ge, operator.mul])
        if any(isinstance(divisor, int) and divisor < 1 for divisor in (y, z)):
            continue
        if (result := laws.attempt(lambda: second(first(x, y), z))) is None:  # noqa: B023
            continue
        proved += 1
        for values in ({"a": a, "b": b} for a in (1, 2, 5) for b in (1, 3, 8)):
            at = [evaluate(each, values.__getitem__) for each in (x, y, z, result)]
            assert second(first(at[0], at[1]), at[2]) == at[3]
    assert proved > 200


def symbolic_layout(rng, most):
    extents = [rng.choice([2, 4, 1, M, N, 2 * M, 4 * N, M + 1]) for _ in range(rng.randint(1, most))]
    strides, step = [0] * len(extents), 1
    for position in rng.sample(range(len(extents)), len(extents)):
        step *= rng.choice([1, 1, 1, 2, K])
        strides[position], step = step, step * extents[position]
    return Layout(extents, strides)


def check_composition(a, b, result):
    assert brute.offsets(result) == [brute.at(a, index) for index in brute.offsets(b)]


def divide_with_its_indices(a, b):
    return ss.make_layout(ss.logical_divide(a, b), ss.make_layout(b, ss.complement(b, ss.size(a))))


def check_divide(a, b, result):
    found, indices = map(brute.offsets, result)
    reached = {index: value for value, index in zip(found, indices, strict=True) if index < ss.size(a)}
    assert reached == dict(enumerate(brute.offsets(a)))


def check_product(a, b, result):
    assert result[0] == a and brute.size(result) == brute.size(a) * brute.size(b) and brute.injective(result)


@pytest.mark.parametrize(
    ("operation", "check"),
    [
        (ss.composition, check_composition),
        (divide_with_its_indices, check_divide),
        (ss.logical_product, check_product),
        (lambda a, b: ss.coalesce(a), lambda a, b, r: check_composition(a, Layout(ss.size(a)), r)),
        (lambda a, b: ss.right_inverse(a), lambda a, b, r: check_composition(a, r, Layout(ss.size(r)))),
        (lambda a, b: ss.left_inverse(a), lambda a, b, r: check_composition(r, a, Layout(ss.size(a)))),
    ],
)
def test_laws_hold_after_substitution(operation, check):
    rng = random.Random(1)
    answered = 0
    for _ in range(CASES or 150):
        a, b = symbolic_layout(rng, 3), symbolic_layout(rng, 2)
        if (result := laws.attempt(operation, a, b)) is not None:
            answered += 1
            assert parse(str(result)) == result
            values = {name: rng.randint(1, 3) for name in "MNK"}
            check(*(layout.subs(values) for layout in (a, b, result)))
    assert answered > 30

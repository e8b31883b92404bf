import random

import pytest
from brute import offsets, random_layout, size
from conftest import CASES
from hypothesis import given
from hypothesis import strategies as st
from laws import LAWS

import shapestride as ss


@pytest.mark.parametrize("law", LAWS)
@given(data=st.data())
def test_law_holds_as_a_property(law, data):
    check, operands = LAWS[law]
    check(*operands(lambda count: data.draw(st.integers(0, count - 1))))


@pytest.mark.parametrize("law", LAWS)
def test_law_holds_against_brute_force(law):
    check, operands = LAWS[law]
    draw = random.Random(law).randrange
    cases = CASES or 600
    answered = sum(check(*operands(draw)) for _ in range(cases))
    print(f"{law}: {answered} answered and {cases - answered} refused")
    assert answered > cases / 5


def test_right_inverse_of_a_swizzled_layout():
    draw = random.Random(0).randrange
    for _ in range(300):
        a = ss.composition(ss.Swizzle(1 + draw(2), draw(2), (2 + draw(2)) * (1, -1)[draw(2)]), random_layout(draw))
        inverse = ss.right_inverse(a)
        assert [a(index) for index in offsets(inverse)] == list(range(size(inverse)))

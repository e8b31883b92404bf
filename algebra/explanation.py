"""explain: the steps that an operation really took."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

from shapestride.layout.core import Arranged
from shapestride.layout.errors import LayoutError, LayoutTypeError, brief, wrong_type

from . import compose, divides, gaps, products
from .trace import Step, recording

OPERATIONS: dict[str, Callable[..., Arranged]] = {
    operation.__name__: operation
    for operation in (
        *(compose.composition, gaps.complement),
        *(divides.logical_divide, divides.zipped_divide, divides.tiled_divide, divides.flat_divide),
        *(products.logical_product, products.zipped_product, products.tiled_product, products.flat_product),
        *(products.blocked_product, products.raked_product, products.tile_to_shape),
    )
}


class Explanation(str):
    """The text of an explanation.

    It has the `operation`'s name, its named `operands`, its `steps`, and the `result` or else the `refusal`.
    """

    operation: str = ""
    operands: list[tuple[str, object]]
    steps: tuple[Step, ...]
    result: Arranged | None
    refusal: LayoutError | None

    def __repr__(self) -> str:
        return str(self)


@runtime_checkable
class Derived(Protocol):
    """What has steps of its own, in sections under headings: a kernel."""

    def _derivation_(self) -> list[tuple[str, list[Step]]]: ...


def explain(operation: Callable[..., object] | str | Derived, *args: object, **keywords: object) -> Explanation:
    """Run a composition, complement, divide or product, and report its intermediate layouts.

    A refusal is reported after the steps that led to it. For a kernel, it reports the layouts behind each shader.

    Args:
        operation: The function or its name, or a kernel.
        *args: Its arguments.
        **keywords: Its keyword arguments.

    >>> explain(logical_divide, Layout(24, 2), 4)
    logical_divide(24:2, 4)
      T = (tiler, its complement)  (4,6):(1,4)
      A, coalesced                 24:2
      the leaf 4:1 through A       4:2
      the leaf 6:4 through A       6:8
      tile                         4:2
      rest                         6:8
    = (4,6):(2,8)
    """
    if isinstance(operation, Derived) and not args and not keywords:
        sections = operation._derivation_()
        lines = [line for heading, steps in sections for line in (heading, *_table(steps))]
        return _explanation([repr(operation), *lines], [step for _, steps in sections for step in steps])
    name = operation if isinstance(operation, str) else getattr(operation, "__name__", "")
    if name not in OPERATIONS:
        raise wrong_type("the operation to explain", "a kernel, or one of " + ", ".join(OPERATIONS), operation)
    result = refusal = None
    with recording() as steps:
        try:
            result = OPERATIONS[name](*args, **keywords)
        except LayoutTypeError:
            raise
        except LayoutError as error:
            refusal = error
        except TypeError as error:
            raise LayoutTypeError(str(error)) from None
    ending = f"= {result}" if refusal is None else f"refused: {refusal.reason}"
    explanation = _explanation([f"{name}({', '.join(map(brief, args))})", *_table(steps), ending], steps)
    explanation.operation, explanation.operands = name, list(zip("ABC", args))
    explanation.result, explanation.refusal = result, refusal
    return explanation


def _table(steps: Sequence[Step]) -> list[str]:
    width = max((len(step.label) for step in steps), default=0)
    return [f"  {step.label:{width}}  {step.layout}" for step in steps]


def _explanation(lines: list[str], steps: Sequence[Step]) -> Explanation:
    explanation = Explanation("\n".join(lines))
    explanation.operands, explanation.steps, explanation.result, explanation.refusal = [], tuple(steps), None, None
    return explanation

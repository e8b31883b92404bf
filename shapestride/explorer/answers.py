"""What the page shows for a request: the text's values, and one view of one of them."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import lru_cache, partial
from typing import Any

from shapestride.algebra.explanation import explain
from shapestride.algebra.hardware.accesses import Vectorised
from shapestride.algebra.hardware.banks import bank_conflicts, coalescing
from shapestride.algebra.hardware.conversions import Conversion
from shapestride.algebra.hardware.copy_atoms import CopyAtom
from shapestride.algebra.hardware.mma_atoms import Fragments
from shapestride.algebra.hardware.tiled_copy import TiledCopy
from shapestride.kernels.code.layouts import index_code
from shapestride.kernels.kernel import Kernel
from shapestride.layout.composed import as_concrete, as_layout, shifted
from shapestride.layout.core import BaseLayout, Layout, size_of
from shapestride.layout.errors import LayoutError, wrong_type
from shapestride.layout.modes import mode_sizes, row_major
from shapestride.layout.nested import as_choice
from shapestride.pictures.drawing import draw
from shapestride.pictures.interactive import Data, picture_data
from shapestride.pictures.picture import FORMATS, Picture, file_bytes
from shapestride.tensor.threads import ThreadPartition

from .pictured import picture_of
from .texts import Entry, evaluate

_LISTED = 1000
_LONGEST = 20_000


@dataclass(frozen=True)
class Request:
    """`pick` is the number of an entry, or -1 for the usual one. `save` is a file's suffix, or empty."""

    text: str = ""
    pick: int = -1
    view: str = "picture"
    language: str = "cuda"
    bits: int = 16
    arch: str = ""
    save: str = ""

    @classmethod
    def of(cls, body: bytes) -> Request:
        try:
            request = cls(**json.loads(body))
        except (ValueError, TypeError, RecursionError):
            raise LayoutError("the request is not the JSON that the page sends") from None
        for each in fields(cls):
            if type(value := getattr(request, each.name)) is not type(each.default):
                raise wrong_type(each.name, f"of type {each.type}", value)
        return request

    @property
    def element_bytes(self) -> float:
        return self.bits // 8 if self.bits % 8 == 0 else self.bits / 8


_evaluate = lru_cache(maxsize=1)(evaluate)  # A change of view sends the same text again.


def answer(body: bytes) -> bytes:
    """The JSON that answers a request's."""
    try:
        data = _answer(Request.of(body))
    except LayoutError as error:
        data = {"problem": str(error)}
    return json.dumps(data, separators=(",", ":")).encode()


def _answer(request: Request) -> Data:
    outcome = _evaluate(request.text)
    entries = outcome.entries[:_LISTED] if outcome.is_log else outcome.entries[-_LISTED:]
    pick = request.pick if 0 <= request.pick < len(entries) else 0 if outcome.is_log else len(entries) - 1
    data: Data = {
        "entries": [{"label": entry.label, "text": _cut(entry.text)} for entry in entries],
        "unlisted": len(outcome.entries) - len(entries) + max(len(outcome.refusals) - _LISTED, 0),
        "refusals": [refusal._asdict() for refusal in outcome.refusals[:_LISTED]],
        "isLog": outcome.is_log,
        "pick": pick,
        "sections": [],
    }
    view = _VIEWS[as_choice(request.view, "the view", _VIEWS)]
    if outcome.steps and view is _steps:
        return data | {"sections": [_section("", "\n\n".join(outcome.steps))]}
    if not entries or (outcome.refusals and not outcome.is_log):
        return data
    try:
        sections, picture = view(entries[pick], request)
        if picture and request.save:
            content = file_bytes(picture, as_choice(request.save, "the format", FORMATS))
            return {"file": b64encode(content).decode()}
    except LayoutError as error:
        sections, picture = [_section("", error.reason, False)], None
    return data | {"sections": sections, "picture": picture and picture_data(picture.boards, picture.title)}


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}... and {len(text) - _LONGEST:,} more characters"


def _section(title: str, text: str, is_code: bool = True) -> Data:
    return {"title": title, "text": text, "isCode": is_code}


def _attempted(title: str, make: Callable[[], object]) -> Data:
    try:
        return _section(title, str(make()))
    except LayoutError as error:
        return _section(title, error.reason, False)


View = tuple[list[Data], Picture | None]


def _picture(entry: Entry, request: Request) -> View:
    return [], picture_of(entry)


def _steps(entry: Entry, request: Request) -> View:
    steps = [*entry.steps, *([explain(entry.value)] if isinstance(entry.value, Kernel) else [])]
    if not steps:
        raise LayoutError("No call made this value, so it has no steps.")
    return [_section("", "\n\n".join(steps))], None


def _layouts_in(value: object) -> dict[str, Any]:
    """The layouts of a value, by name."""
    match value:
        case BaseLayout():
            return {"offset": value}
        case (BaseLayout() as layout, offset) if not isinstance(offset, (BaseLayout, tuple)):
            return {"offset": shifted(as_layout(layout), offset)}
        case Fragments():
            return {name: getattr(value, name) for name in "abc"}
        case TiledCopy() | CopyAtom():
            return {"src": value.src, "dst": value.dst}
        case Conversion() if value.source is not None:
            return {"source": value.source}
    return {}


def _code(entry: Entry, request: Request) -> View:
    if isinstance(entry.value, Kernel):
        return [_section("A kernel is always WGSL.", entry.value.wgsl)], None
    if isinstance(entry.value, ThreadPartition):
        return [_attempted("", partial(entry.value.code, request.language))], None
    if not (layouts := _layouts_in(entry.value)):
        raise LayoutError("This value holds no layout to print as code.")
    code = partial(index_code, language=request.language, by_mode=True)
    return [_attempted("", partial(code, layout, name=name)) for name, layout in layouts.items()], None


def _accesses(entry: Entry, request: Request) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """A title, an access and the keywords that it needs, for each way in which threads use the value."""
    value, sized = entry.value, {"element_bytes": request.element_bytes}
    if isinstance(value, ThreadPartition):
        yield "Each thread moves its vectors.", value, sized
    elif isinstance(value, CopyAtom):
        yield "The atom's own rows, one after another.", value, {}
    elif isinstance(value, TiledCopy):
        yield (
            "On a row-major tile. For another, call this check with memory=.",
            value,
            {"memory": row_major(value.tiler)},
        )
    elif isinstance(value, Fragments):
        for operand in "abc":
            memory = row_major(value.tile(operand))
            yield f"{operand.upper()}, by plain loads from {memory}.", (value, operand), {**sized, "memory": memory}
    elif (layout := _layouts_in(value).get("offset")) is not None:
        sizes = mode_sizes(as_concrete(layout))
        if not sizes or not size_of(layout):
            raise LayoutError("The layout has no threads.")
        tv = Layout((sizes[0], size_of(layout) // sizes[0]))
        title = "Each row is a thread, which moves its elements in the widest vectors that it can."
        yield title, Vectorised(layout, sizes, tv, size_of(tv[1])), sized
    else:
        raise LayoutError("This value is no access to memory.")


def _banks(entry: Entry, request: Request) -> View:
    sections, reports = [], []

    def report(access: Any, keywords: dict[str, Any]) -> str:
        reports.append(found := bank_conflicts(access, arch=request.arch or None, **keywords))
        return f"{found.vector_bytes} bytes a thread: {found}"

    for title, access, keywords in _accesses(entry, request):
        sections.append(_attempted(title, partial(report, access, keywords)))
    with suppress(LayoutError):
        return sections, draw(reports)
    return sections, None


def _coalescing(entry: Entry, request: Request) -> View:
    def report(access: Any, keywords: dict[str, Any]) -> str:
        return coalescing(access, **keywords).verdict()

    return [
        _attempted(title, partial(report, access, keywords)) for title, access, keywords in _accesses(entry, request)
    ], None


_VIEWS = {"picture": _picture, "steps": _steps, "code": _code, "banks": _banks, "coalescing": _coalescing}

"""Triton's GPU IR: each layout at each shape, what each conversion needs, and each use of shared memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from shapestride.algebra.hardware.accesses import Vectorised
from shapestride.algebra.hardware.banks import BankConflicts, bank_conflicts
from shapestride.algebra.hardware.conversions import Conversion, conversion
from shapestride.algebra.hardware.tiled_copy import TiledCopy, sized
from shapestride.algebra.hardware.triton.attributes import (
    DEFINITION,
    TYPE_HEAD,
    Attribute,
    Type,
    read_attribute,
    read_type,
)
from shapestride.algebra.hardware.triton.layouts import TritonLayout, layout_at
from shapestride.algebra.merging import filter
from shapestride.layout.core import size_of
from shapestride.layout.errors import LayoutError
from shapestride.layout.modes import make_layout
from shapestride.layout.parsing.tokens import Tokens

_IS_IR = re.compile(r"#\w|%\w|!tt|\b(?:tt|ttg|ttng|scf|arith|cf)\.[\"a-z]|\bloc\(")
_TARGET = re.compile(r"\.target\"? = \"([^\"]{1,40})\"")
_OPERATION = re.compile(r"\b(?:ttg|ttng|amdg|amdgpu|triton_gpu)\.(convert_layout|\w{0,40}local\w{0,40})")
_CONTIGUITY = re.compile(r"\bcontiguity = ([1-9][0-9]{0,3})\b")
_ELEMENT_BITS = re.compile(r"(?:[us]?i|b?f|tf)([0-9]{1,2})(?![0-9])")
# Whether each operation on shared memory writes it.
_WRITES = {
    "local_load": False,
    "local_store": True,
    "local_alloc": True,
    "async_copy_global_to_local": True,
    "buffer_load_to_local": True,
}


class Module:
    """What the lines so far have said: the aliases, the target, and the layouts that were listed."""

    def __init__(self, text: str) -> None:
        self.aliases: dict[str, Attribute | LayoutError] = {}
        self.unused: dict[str, int] = {}  # The line of each alias that no type or other alias has used yet.
        self.target = "nvidia" if "nvidia_mma<" in text or "nvmma_shared<" in text else None
        self.listed: set[tuple[Attribute, tuple[int, ...], tuple[int, ...]]] = set()
        # A kernel has the same few types on most of its lines.
        self.layout_at, self.conversion, self.conflicts = cache(layout_at), cache(conversion), cache(_conflicts)

    def takes(self, line: str) -> bool:
        return _IS_IR.search(line) is not None

    def read_line(self, line: str, number: int) -> Iterator[tuple[str, object]]:
        """Each thing in the line with its label. A LayoutError stands for one that cannot be read."""
        if target := _TARGET.search(line):
            self.target = target[1]
        if "#" not in line:
            return
        for name in re.findall(r"#(\w+)", line):
            self.unused.pop(name, None)
        tokens, types = Tokens(line), []
        try:
            if definition := DEFINITION.search(tokens.plain):
                self._define(tokens, definition, number)
            while head := TYPE_HEAD.search(tokens.plain, tokens.position):
                types.append(read_type(tokens, head, self.aliases))
        except LayoutError as error:
            raise tokens.pointing(error) from None
        if not types and not definition and re.search(r"#(?:ttg|triton_gpu)\.\w+<", line):
            raise LayoutError("this layout is in no tensor type, so its shape is not known")
        for each in types:
            if (key := (each.attribute, each.shape, each.whole)) not in self.listed:
                self.listed.add(key)
                yield self._listed(each)
        if (operation := _OPERATION.search(line)) and operation[1] != "local_dealloc" and len(types) > 1:
            try:
                yield f"{operation[1]} at line {number}", self._cost(operation[1], types, line)
            except LayoutError as error:
                raise LayoutError(f"{operation[1]}: {error.reason}") from None

    def _define(self, tokens: Tokens, definition: re.Match[str], number: int) -> None:
        name = definition["alias"]
        tokens.seek(definition.end())
        try:
            self.aliases[name] = attribute = read_attribute(tokens, self.aliases)
        except LayoutError:
            self.aliases[name] = LayoutError(f"#{name} could not be read at line {number}")
            raise
        if attribute.fields:
            self.unused[name] = number

    def _layout(self, each: Type) -> TritonLayout:
        return self.layout_at(each.attribute, each.shape, each.whole)

    def _listed(self, each: Type) -> tuple[str, object]:
        shapes = dict.fromkeys("x".join(map(str, shape)) for shape in (each.shape, each.whole))
        label = f"{each.spelled} {' of '.join(shapes)}"
        try:
            return label, self._layout(each).layout
        except LayoutError as error:
            return label, LayoutError(f"{label[:120]}: {error.reason}")

    def _cost(self, operation: str, types: list[Type], line: str) -> Conversion | BankConflicts:
        layouts = [self._layout(each) for each in types]
        if operation == "convert_layout":
            src, dst = layouts[0], layouts[-1]
            if not src.lanes or src.lanes != dst.lanes or types[0].shape != types[-1].shape:
                raise LayoutError("its two types differ in their shape, or in the lanes of a warp")
            return self.conversion(src.layout, dst.layout, src.lanes, tile=types[0].shape)
        if operation not in _WRITES:
            raise LayoutError("its use of the banks is not modelled")
        if self.target is None:
            raise LayoutError("the banks depend on the target; include the `module` line, which has ttg.target")
        by_kind = {bool(layout.lanes): (layout.layout, each) for layout, each in zip(layouts, types)}
        if len(by_kind) < 2 or by_kind[True][1].shape != by_kind[False][1].shape:
            raise LayoutError("it needs a tensor and a memdesc of one shape")
        (tv, _), (memory, stored) = by_kind[True], by_kind[False]
        tv = make_layout(tv.core[0], filter(tv.core[1]))  # A value that a thread holds twice is moved once.
        limit = _CONTIGUITY.search(line)
        access = Vectorised(memory, stored.shape, tv, int(limit[1]) if limit else size_of(tv[1]))
        return self.conflicts(access, _element_bytes(stored.element), self.target, operation)


def _element_bytes(element: str) -> int:
    if element.startswith("!tt.ptr"):
        return 8
    if not (bits := _ELEMENT_BITS.match(element)) or int(bits[1]) not in (1, 8, 16, 32, 64):
        raise LayoutError(f"the size of a {element} in memory is not known")
    return -(-int(bits[1]) // 8)


def _conflicts(access: Vectorised, size: int, target: str, operation: str) -> BankConflicts:
    """As Triton does, take ldmatrix or stmatrix where the layouts allow one, and otherwise the widest vectors."""
    write, atoms = _WRITES[operation], []
    if operation.startswith("local") and (nvidia := re.fullmatch("nvidia|cuda:([0-9]{1,3})", target)):
        since, name = (90, "SM90_{}_STSM_{}") if write else (75, "SM75_{}_LDSM_{}")
        atoms = [name.format("U32x1", "N"), name.format("U16x2", "T")] * (int(nvidia[1] or 80) >= since)
    for atom in atoms:
        with suppress(LayoutError):
            return bank_conflicts(TiledCopy(sized(atom, size), access.tile, access.tv), memory=access.layout)
    return bank_conflicts(access, size, memory=access.layout, arch=target, write=write)

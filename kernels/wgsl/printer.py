"""A shader's statements as WGSL, with each shared subexpression named just before its first use."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import count

from ..index.functors import nodes_of
from ..index.languages import U32, WGSL
from ..index.nodes import Const, Expr, Var
from ..index.printer import Printer
from ..index.simplifier import common_subexpressions, newly_needed
from ..plan import statements as s

_TYPES = {1: "u32", 2: "vec2<u32>", 4: "vec4<u32>"}
_BUILTINS = {
    s.GROUP: "@builtin(workgroup_id) group: vec3<u32>",
    s.LANE: "@builtin(local_invocation_index) lane: u32",
    s.THREAD: "@builtin(global_invocation_id) id: vec3<u32>",
}
_LANES = "@workgroup_size("
_READ, _WRITE = "storage, read", "storage, read_write"
_INDENT = "  "


def entry_point(number: int) -> str:
    """The name of a kernel's shader. With these, all its shaders can share a module."""
    return "main" + _suffix(number)


def _suffix(number: int) -> str:
    return f"_{number}" if number else ""


def lanes_of(source: str) -> int:
    """The invocations in a workgroup of a shader that `to_wgsl` printed."""
    return int(source.partition(_LANES)[2].partition(")")[0])


def scratch_of(source: str) -> int:
    """The bytes of workgroup memory in a shader that `to_wgsl` printed."""
    return 4 * sum(map(int, re.findall(r"^var<workgroup>.*, (\d+)>;", source, re.M)))


def with_writable_inputs(source: str) -> str:
    """A printed shader for inputs that lie in one buffer with an output, which may not be read-only too."""
    return source.replace(f"var<{_READ}>", f"var<{_WRITE}>")


@lru_cache(maxsize=512)  # Each `bind` asks again.
def without_notes(source: str) -> str:
    """A printed shader with no comments, so that two that do the same are equal."""
    return "\n".join(line for line in source.splitlines() if not line.startswith("//"))


def as_module(title: str, sources: list[str]) -> str:
    """Printed shaders as one module, under a title of one line."""
    return "\n".join([f"// {title}", *(sources or ["// Every output is empty, so there is nothing to run.\n"])])


def to_wgsl(shader: s.Shader, number: int) -> str:
    """The source of the shader that is at the position `number` in its kernel."""
    suffix = _suffix(number)
    lines = [f"// {note}" for note in shader.notes]
    bound = [array for array in shader.arrays if array.access != "workgroup"]
    for binding, (name, words, access, _) in enumerate(bound):
        space = _READ if access == "read" else _WRITE
        element = "atomic<u32>" if access == "atomic" else _TYPES[words]
        lines.append(f"@group(0) @binding({binding}) var<{space}> {name}{suffix}: array<{element}>;")
    members = [f"{name}: u32" for name in shader.fields]
    members += [f"table: array<{_TYPES[4]}, {len(shader.table) // 4}>"] * bool(shader.table)
    if members:
        lines.append(f"struct Sizes{suffix} {{ {', '.join(members)} }}")
        lines.append(f"@group(0) @binding({len(bound)}) var<uniform> sizes{suffix}: Sizes{suffix};")
    for name, words, _, length in (array for array in shader.arrays if array not in bound):
        lines.append(f"var<workgroup> {name}{suffix}: array<{_TYPES[words]}, {length}>;")
    used = {node.name for node in nodes_of(*_expressions(shader.body)) if isinstance(node, Var)}
    builtins = ", ".join(parameter for name, parameter in _BUILTINS.items() if name in used)
    lines += ["", f"@compute {_LANES}{shader.lanes})", f"fn {entry_point(number)}({builtins}) {{"]
    body = _Body(shader.body, suffix).block(shader.body, set())
    lines += [line.replace(s.UNIFORM, f"sizes{suffix}.") for line in body]
    return "\n".join([*lines, "}", ""])


def _expressions(statements: Iterable[object]) -> list[Expr]:
    return [each for each in s.parts_of(statements) if isinstance(each, Expr)]


class _Body:
    def __init__(self, body: list[s.Statement], suffix: str) -> None:
        roots = _expressions(body)
        definitions, named = common_subexpressions(roots, (f"t{number}" for number in count()))
        self._definitions, self._named = dict(definitions), dict(zip(roots, named))
        self._printer, self._suffix = Printer(WGSL, U32), suffix

    def block(self, body: list[s.Statement], outer: set[Var]) -> list[str]:
        """The indented lines of `body`, where the subexpressions `outer` are already named."""
        lines: list[str] = []
        defined = set(outer)

        for statement in body:
            for root in _expressions(statement[:1] if isinstance(statement, (s.When, s.Loop)) else statement):
                for node in newly_needed(self._named[root], self._definitions, defined):
                    lines.append(f"let {node.name} = {self._printer.visit(self._definitions[node]).text};")
            lines += self._statement(statement, defined)
        return [_INDENT + line for line in lines]

    def _statement(self, statement: s.Statement, defined: set[Var]) -> list[str]:
        match statement:
            case s.Let(name, value):
                return [f"let {name} = {self._number(value)};"]
            case s.Load(name, array, index):
                return [f"let {name} = {self._element(array, index)};"]
            case s.Constant(name, words):
                return [f"let {name} = {_TYPES[len(words)]}({', '.join(f'{word:#x}u' for word in words)});"]
            case s.Entry(name, index):
                return [f"let {name} = {s.UNIFORM}table[{self._number(index)} >> 2u][{self._number(index)} & 3u];"]
            case s.Extract(name, vector, position):
                return [f"let {name} = {vector.name}[{self._number(position)}];"]
            case s.Declare(vector):
                return [f"var {vector.name} = {_TYPES[vector.words]}();"]
            case s.Insert(vector, position, word):
                part = f"[{self._number(position)}]" if vector.words > 1 else ""
                return [f"{vector.name}{part} |= {self._number(word)};"]
            case s.Store(array, index, stored):
                return [f"{self._element(array, index)} = {self._value(stored)};"]
            case s.Merge():
                return self._merge(statement)
            case s.Require(condition):
                return [f"if !({self._condition(condition)}) {{ return; }}"]
            case s.When(condition, body):
                lines, head = self.block(body, defined), f"if {self._condition(condition)} {{"
                return [f"{head} {lines[0].strip()} }}"] if len(lines) == 1 else [head, *lines, "}"]
            case s.Loop(counter, body, unrolled=True):
                lines, turns = self.block(body, defined), range(int(counter.greatest) + 1)
                return [line for turn in turns for line in (f"{{ let {counter.name} = {turn}u;", *lines, "}")]
            case s.Loop(counter, body):
                head = f"for (var {counter.name} = 0u; {counter.name} <= {counter.greatest}u; {counter.name}++) {{"
                return [head, *self.block(body, defined), "}"]
        return ["workgroupBarrier();"]

    def _merge(self, merge: s.Merge) -> list[str]:
        slot, value, mask = self._element(merge.array, merge.at), self._value(merge.value), self._value(merge.mask)
        if merge.array.access == "atomic":
            return [f"atomicAnd(&{slot}, ~({mask}));", f"atomicOr(&{slot}, ({value}) & ({mask}));"]
        if merge.partial == Const(0):
            return [f"{slot} = {value};"]
        keep = f"if {self._condition(merge.partial)} {{ merged ^= (merged ^ {slot}) & ~({mask}); }}"
        return ["{", *(_INDENT + line for line in (f"var merged = {value};", keep, f"{slot} = merged;")), "}"]

    def _number(self, node: Expr) -> str:
        return self._printer.number(self._named[node]).text

    def _condition(self, node: Expr) -> str:
        return self._printer.condition(self._named[node]).text

    def _element(self, array: s.Array, index: Expr) -> str:
        return f"{array.name}{self._suffix}[{self._number(index)}]"

    def _value(self, value: s.Value) -> str:
        if isinstance(value, s.Vector):
            return value.name
        words = ", ".join(map(self._number, value))
        return f"{_TYPES[len(value)]}({words})" if len(value) > 1 else words

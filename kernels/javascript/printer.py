"""A launch as JavaScript. It counts in BigInt, which has Python's integers, and makes Numbers only of the results."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from itertools import count
from string import Formatter

from ..index.brackets import Printed, joined
from ..index.functors import Functor, nodes_of
from ..index.nodes import Binary, Const, Expr, Var
from ..index.ranges import CONDITIONS
from ..index.simplifier import Simplifier, common_subexpressions, newly_needed
from ..manifest import FORMAT
from ..plan import launch
from ..plan.launch import Name, Number, Step
from ..wgsl.printer import entry_point

_INDENT = "  "
_PLAIN = re.compile("[A-Za-z_][A-Za-z0-9_]*")  # With a $ before it, such a name means nothing else in JavaScript.


def to_javascript(title: str, dtype: str, given: Mapping[str, Var], steps: Sequence[Step], shaders: list[str]) -> str:
    """The module for a launch, whose sizes are `given` by these names."""
    names = {
        each.name: "$" + (name if _PLAIN.fullmatch(name) else str(n)) for n, (name, each) in enumerate(given.items())
    }
    body = _Body(steps, names)
    targets = ", ".join(name if variable in body.used else "" for variable, name in names.items()).rstrip(", ")
    wanted = ", ".join(f"[{_quoted(name)}, {each.least}]" for name, each in given.items())
    main = [
        "/** The buffers, shaders and dispatches for these sizes. It throws for sizes that the kernel refuses. */",
        "export function manifest(sizes = {}) {",
        f"{_INDENT}{targets and f'const [{targets}] = '}read(sizes, [{wanted}]);",
        f"{_INDENT}const buffers = [], dispatches = [];",
        *body.block(steps, set()),
        f"{_INDENT}return {{ format: {FORMAT}, buffers, shaders: [...manifest.shaders], dispatches }};",
        "}",
    ]
    sources = "".join(f"`{_in_template(source)}`,\n" for source in shaders)
    sections = [
        f"// {' '.join(title.split())}\nconst dtype = {_quoted(dtype)};",
        function := "\n".join(main),
        *_helpers_of(function),
        f"/** So that a host can compile before it has any sizes. */\nmanifest.shaders = [\n{sources}];\n",
    ]
    return "\n\n".join(sections)


def _helpers_of(code: str) -> Iterator[str]:
    """The functions in helpers.js that `code` calls."""
    _, *helpers = files(__package__).joinpath("helpers.js").read_text(encoding="utf-8").strip().split("\n\n")
    called = set(re.findall(r"(\w+)\(", code))
    return (each for each in helpers if each.partition("function ")[2].partition("(")[0] in called)


def _quoted(text: str) -> str:
    """A string that is safe inside a script element too."""
    return json.dumps(text).replace("<", "\\u003c")


def _in_template(text: str) -> str:
    return re.sub(r"[`\\]|\$(?=\{)", r"\\\g<0>", text)


def _numbers(parts: Iterable[object]) -> Iterator[Expr]:
    for part in parts:
        if isinstance(part, Expr):
            yield part
        elif isinstance(part, (list, tuple)):
            yield from _numbers(part)


def _own_numbers(step: Step) -> Iterator[Expr]:
    """The expressions of a step, without those of the steps inside it."""
    return _numbers(value for field, value in zip(step._fields, step) if field not in ("body", "otherwise"))


class _Expressions(Functor[Printed]):
    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names

    def number(self, node: Expr) -> Printed:
        is_condition = isinstance(node, Binary) and node.op in CONDITIONS
        return Printed(f"BigInt({self.visit(node).text})") if is_condition else self.visit(node)

    def name(self, name: str) -> str:
        return self._names.get(name, name.replace("derived.n", "d").replace(".", "_"))

    def visit_const(self, node: Const) -> Printed:
        return Printed(f"{node.value}n")

    def visit_var(self, node: Var) -> Printed:
        return Printed(self.name(node.name))

    def visit_binary(self, node: Binary) -> Printed:
        a, b = map(self.visit if node.op == "and" else self.number, (node.left, node.right))
        if node.op in ("min", "max") or (node.op in ("//", "%") and node.left.least < 0):
            function = {"//": "floorDiv", "%": "floorMod"}.get(node.op, node.op)
            return Printed(f"{function}({a.text}, {b.text})")
        return joined(a, node.op, b, {"//": "/", "and": "&&"}.get(node.op, node.op))


class _Body:
    """Prints steps, with each shared subexpression named just before its first use."""

    def __init__(self, steps: Sequence[Step], names: Mapping[str, str]) -> None:
        roots = list(dict.fromkeys(_numbers(steps)))
        definitions, named = common_subexpressions(list(map(Simplifier(), roots)), (f"t.n{n}" for n in count()))
        self._definitions, self._named = dict(definitions), dict(zip(roots, named))
        self._printer = _Expressions({**names, **{each.name: f"t{each.name[3:]}" for each in self._definitions}})
        self.used = {node.name for node in nodes_of(*named, *self._definitions.values()) if isinstance(node, Var)}

    def block(self, steps: Sequence[Step], outer: set[Var]) -> list[str]:
        lines: list[str] = []
        defined = set(outer)

        for step in steps:
            if not isinstance(step, launch.Let) or step.name in self.used:
                for root in _own_numbers(step):
                    for node in newly_needed(self._named[root], self._definitions, defined):
                        value = self._printer.number(self._definitions[node]).text
                        lines.append(f"const {self._printer(node).text} = {value};")
                lines += self._step(step, defined)
        return [_INDENT + line for line in lines]

    def _step(self, step: Step, defined: set[Var]) -> list[str]:
        match step:
            case launch.Let(name, value):
                return [f"const {self._printer.name(name)} = {self._number(value)};"]
            case launch.Check(holds, message, values):
                test = self._condition(holds)
                return (
                    [] if test == "1n" else [f"if (!({test})) throw new RangeError({self._message(message, values)});"]
                )
            case launch.Injective(extents, strides, message):
                layout = f"{self._list(extents)}, {self._list(strides)}"
                return [f"if (!isInjective({layout})) throw new RangeError({self._message(message, ())});"]
            case launch.When(condition, body, otherwise):
                if (test := self._condition(condition)) in ("0n", "1n"):
                    return ["{", *self.block(body if test == "1n" else otherwise, defined), "}"]
                rest = ["} else {", *self.block(otherwise, defined)] if otherwise else []
                return [f"if ({test}) {{", *self.block(body, defined), *rest, "}"]
            case launch.Each(name, stop, stride, body):
                own = self._printer.name(name)
                head = f"for (let {own} = 0n; {own} < {self._number(stop)}; {own} += {self._number(stride)}) {{"
                return [head, *self.block(body, defined), "}"]
            case launch.Rows(names, rows, body):
                head = f"for (const [{', '.join(map(self._printer.name, names))}] of ["
                return [
                    head,
                    *(f"{_INDENT}{self._list(row)}," for row in rows),
                    "]) {",
                    *self.block(body, defined),
                    "}",
                ]
            case launch.Allocate(name, role, shape, size):
                return [
                    f'buffers.push(buffer({self._name(name)}, "{role}", {self._list(shape)}, {self._number(size)}));'
                ]
        shader, groups, bindings, uniform = step
        windows = [
            f"[{self._name(name)}, {self._number(offset)}, {self._number(size)}]," for name, (offset, size) in bindings
        ]
        head = f'dispatches.push(dispatch({shader}, "{entry_point(shader)}", {self._number(groups)}, ['
        return [head, *(_INDENT + line for line in windows), f"], {self._list(uniform)}));"]

    def _number(self, value: Number) -> str:
        return f"{int(value)}n" if isinstance(value, int) else self._printer.number(self._named[value]).text

    def _condition(self, value: Number) -> str:
        return f"{int(value)}n" if isinstance(value, int) else self._printer(self._named[value]).text

    def _list(self, values: Iterable[Number]) -> str:
        return f"[{', '.join(map(self._number, values))}]"

    def _name(self, name: Name) -> str:
        return _quoted(name.text) if name.number is None else self._message(f"{name.text}{{}}", [name.number])

    def _message(self, message: str, values: Sequence[Number]) -> str:
        shown, text = iter(values), ""
        for literal, field, _, _ in Formatter().parse(message):
            text += re.sub(r"[`$]", r"\\\g<0>", _quoted(literal)[1:-1].replace('\\"', "\\x22"))
            value = "" if field is None else self._number(next(shown))
            text += value[:-1] if re.fullmatch("-?[0-9]+n|", value) else f"${{{value}}}"
        return f"`{text}`"

"""Write docs/reference.md from the signatures and docstrings in the source: python tools/reference.py"""

import functools
import importlib
import inspect
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
PACKAGES = ("shapestride", "shapestride.algebra.hardware", "shapestride.kernels.index")
# Users get these as results, and never name them.
RESULTS = (
    "shapestride.tensor.threads.ThreadPartition",
    "shapestride.kernels.runtime.binding.BoundKernel",
    "shapestride.pictures.picture.Picture",
)
# These are how the library's folders talk to each other.
INTERNAL = {"at", "check_readable", "check_writable", "core", "map_scalars", "paths", "rearranged", "rescaled"}
INTERNAL |= {"result", "select", "sliced", "started_at", "for_elements", "reads_memory", "within"}
INTRODUCTION = """# Reference

Every public name, with its signature and the first line of its docstring. `help(name)` explains each parameter.
`make reference` writes this page from the source.

| Type | Means |
|---|---|
| `AnyLayout`, `L` | A `Layout` or a `ComposedLayout` |
| `Arranged`, `A` | Either of those, or a `Tensor`. A result typed `A` or `L` has the type of the argument. |
| `ShapeLike` | An integer or a sympy expression, or a nested tuple or list of them |
| `CoordLike` | The same with `None`, arrays and index expressions too |
| `Tiler` | A layout, an integer, `None`, or a nested tuple of them |
| `BufferLike` | A layout, or a row-major shape in which a name is a dynamic dimension |
| `Items[T]` | A tuple, list, range or array of `T` |
"""


def public_names():
    """For each section, the (name, value) pairs in it."""
    seen = set()
    for package in map(importlib.import_module, PACKAGES):
        values = [(name, getattr(package, name)) for name in sorted(package.__all__, key=str.lower)]
        yield package.__name__, [(name, value) for name, value in values if id(value) not in seen]
        seen.update(id(value) for _, value in values)
    homes = [name.rpartition(".") for name in RESULTS]
    yield "Results", [(name, getattr(importlib.import_module(module), name)) for module, _, name in homes]


def members(cls):
    """The documented methods and properties that `cls` has from this library."""
    found = {}
    for base in reversed(cls.__mro__):
        for name, member in vars(base).items() if base.__module__.startswith("shapestride") else ():
            is_public = name == "__call__" or not (name.startswith("_") or name in INTERNAL)
            is_code = inspect.isfunction(member) or isinstance(member, (property, functools.cached_property))
            if is_public and is_code and member.__doc__:
                found[name] = member
    return sorted(found.items())


def signature(value):
    """The parameters and result of a function or class, as the source spells them."""
    if not callable(value) or (inspect.isclass(value) and not has_own_constructor(value)):
        return ""
    parts, star = [], False
    for name, parameter in inspect.signature(value).parameters.items():
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        parts += ["*"] * (parameter.kind == parameter.KEYWORD_ONLY and not star)
        star = star or parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_POSITIONAL)
        default = repr(parameter.default) if len(repr(parameter.default)) < 40 else "..."
        if name != "self":
            parts.append(
                f"{stars}{name}: {parameter.annotation}" + f" = {default}" * (parameter.default is not parameter.empty)
            )
    result = "" if inspect.isclass(value) else f" -> {inspect.signature(value).return_annotation}"
    return f"({', '.join(parts)}){result}"


def has_own_constructor(cls):
    return "Args:" in (cls.__doc__ or "")


def entry(name, value, indent=""):
    is_data = not callable(value) and not indent
    summary = "The built-in rules, in order." if is_data else " ".join(inspect.getdoc(value).split("\n\n")[0].split())
    return f"{indent}- `{name}{signature(value)}`<br>{summary}"


def page():
    lines = [INTRODUCTION]
    for section, names in public_names():
        lines += [f"## {section}", ""]
        for name, value in names:
            lines.append(entry(name, value))
            if inspect.isclass(value):
                lines += [entry(f".{member}", code, "  ") for member, code in members(value)]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

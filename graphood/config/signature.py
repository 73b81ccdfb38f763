"""The arguments of a `_target_`, read from its source. Importing it would import torch, which takes seconds."""

import ast
import typing
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from graphood import options

# Annotations that name anything else are parts, not options, and are not checked.
VOCABULARY = {**vars(options), "Any": Any, "Literal": typing.Literal}


@cache
def arguments(target: str) -> dict[str, Any] | None:
    """The type of each argument of a class, or None if the source alone does not tell."""
    module, _, name = target.rpartition(".")
    path = _source_file(module)
    for node in ast.parse(path.read_bytes()).body if path else ():
        if isinstance(node, ast.ClassDef) and node.name == name:
            return _of_class(node, module)
        if isinstance(node, ast.ImportFrom) and not node.level and name in (alias.name for alias in node.names):
            return arguments(f"{node.module}.{name}")
    return None


def _of_class(definition: ast.ClassDef, module: str) -> dict[str, Any] | None:
    """A constructor that takes `**inherited` has its base's arguments too."""
    inherited = arguments(f"{module}.{ast.unparse(definition.bases[0])}") if definition.bases else {}
    for node in definition.body:
        if isinstance(node, ast.FunctionDef) and node.name == "__init__":
            own = {one.arg: _type(one.annotation) for one in (*node.args.args[1:], *node.args.kwonlyargs)}
            if not node.args.kwarg:
                return own
            return inherited | own if inherited is not None and node.args.kwarg.arg == "inherited" else None
    if inherited is None or not any("dataclass" in ast.unparse(node) for node in definition.decorator_list):
        return inherited
    fields = (node for node in definition.body if isinstance(node, ast.AnnAssign))
    return inherited | {ast.unparse(field.target): _type(field.annotation) for field in fields}


def _type(annotation: ast.expr | None) -> Any:
    try:
        return Any if annotation is None else eval(ast.unparse(annotation), dict(VOCABULARY))
    except NameError:
        return Any


def _source_file(module: str) -> Path | None:
    package, *rest = module.split(".")
    spec = find_spec(package) if package else None  # of the top package alone, which imports nothing
    if spec is None or spec.origin is None:
        return None
    path = Path(spec.origin).parent.joinpath(*rest).with_suffix(".py") if rest else Path(spec.origin)
    return path if path.suffix == ".py" and path.is_file() else None

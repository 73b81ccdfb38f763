"""Hashes of data and of code, which tell whether an earlier result can stand for a new one."""

import ast
import hashlib
import json
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from torch import Tensor

from graphood.data.dataset import Dataset, Nodes
from graphood.graph import Graph
from graphood.graph.sparse import SparseMatrix
from graphood.jobs.provenance import versions

LIBRARY_FOLDERS = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
LIBRARIES = {"lightning", "torch", "torch_geometric"}
SHOWING = ("graphood.report", "graphood.study", "graphood.jobs.logs", "graphood.jobs.wandb_run")
_of_graphs: WeakKeyDictionary[Graph, str] = WeakKeyDictionary()


def digest(*parts: Any) -> str:
    """Of plain values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def data_hash(dataset: Dataset) -> str:
    """Of the graphs and labels, what they are called, and all that decides how they are split."""
    groups = [dataset.sources, dataset.validation, *dataset.targets.values()]
    ids = [[None if nodes.graph.ids is None else nodes.graph.ids.tolist() for nodes in group] for group in groups]
    parts = [*dataset.public_split.items(), *dataset.domains.items(), ("time", dataset.time)]
    division = [(name, _of_tensors([tensor])) for name, tensor in parts]
    names = (ids, dataset.class_names, list(dataset.targets))
    return digest([*map(nodes_hash, groups)], names, division, dataset.periods, dataset.metric)


def nodes_hash(group: Sequence[Nodes]) -> list[str]:
    for graph in {nodes.graph for nodes in group} - set(_of_graphs):
        _of_graphs[graph] = _of_tensors(_tensors(graph))
    return [_of_graphs[nodes.graph] + _of_tensors([nodes.index, nodes.y]) for nodes in group]


def _tensors(graph: Graph) -> list[Tensor | None]:
    x = graph.x
    features = [x.pattern.crow, x.pattern.col, x.values] if isinstance(x, SparseMatrix) else [x]
    return [*features, graph.edges.index, graph.edges.weight, graph.given]


def _of_tensors(tensors: Iterable[Tensor | None]) -> str:
    hashed = hashlib.sha256()
    for tensor in tensors:
        if tensor is not None:
            hashed.update(tensor.contiguous().numpy().data)
    return hashed.hexdigest()


def code_hash(config: Any, *modules: str) -> str:
    """Of the files that define the config's `_target_`s and our `modules`, and all that they import.

    Libraries count by version. What only shows results does not count.
    """
    waiting = [target.rpartition(".")[0] for target in _targets(config)] + [f"graphood.{name}" for name in modules]
    own, files = {name.partition(".")[0] for name in waiting} - LIBRARIES, dict[str, str]()
    while waiting:
        if (name := waiting.pop()) not in files and not name.startswith(SHOWING) and (path := _source(name, own)):
            files[name], imported = _read(path, name, path.stat().st_mtime_ns)
            waiting += imported
    return digest(files, versions())


def _targets(node: Any) -> Iterator[str]:
    for key, value in node.items() if isinstance(node, dict) else ():
        yield from [value] if key == "_target_" else _targets(value)


def _source(name: str, own: set[str]) -> Path | None:
    """An installed package counts as a library, unless the config names a part of it."""
    package, *rest = name.split(".")
    if not (origin := getattr(sys.modules.get(package), "__file__", None)):
        return None
    if package not in own | {"graphood"} and any(map(Path(origin).is_relative_to, LIBRARY_FOLDERS)):
        return None
    stem = Path(origin).parent.joinpath(*rest)
    candidates = [stem.with_suffix(".py"), stem / "__init__.py"] if rest else [Path(origin)]
    return next((path for path in candidates if path.suffix == ".py" and path.is_file()), None)


@cache
def _read(path: Path, name: str, _modified: int) -> tuple[str, list[str]]:
    """The hash of a module's syntax, which comments do not change, and the modules that it may import."""
    tree, imported = ast.parse(path.read_bytes()), []
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            imported += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return digest(ast.dump(tree)), imported

"""Training again, with `previous=` and `answers=`: the split stays, answers join the labels, and the models meet."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
import yaml

from graphood.data.answers import read_answers
from graphood.data.dataset import UNKNOWN, Dataset, Nodes, Source
from graphood.errors import GraphoodError, reading
from graphood.jobs.folder import ANSWERS, CONFIG
from graphood.model.file import load_model
from graphood.model.model import Model
from graphood.trust.quality import Z


@dataclass
class Earlier:
    """The model of an earlier run of `train` or `score`, and the answers that were given since it was first trained."""

    model: Model
    answers: list[Path]

    @classmethod
    def of(cls, folder: Path) -> Self:
        path = folder / "model.ckpt"
        if not path.is_file() and (folder / CONFIG).is_file():
            with reading(folder / CONFIG):
                path = Path(yaml.safe_load((folder / CONFIG).read_bytes())["checkpoint"] or path)
        if not path.is_file():
            raise GraphoodError(f"previous={folder} must be the folder of a run, and its model {path} is not there")
        return cls(
            load_model(path), [one / ANSWERS for one in {folder: 0, path.parent: 0} if (one / ANSWERS).is_file()]
        )


@dataclass
class Answered:
    """A source whose blank labels are filled from answers. The table's own labels win, and then the newest answers."""

    source: Source
    given: Path | None
    kept: list[Path]

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        dataset, used = self.source.load(data_dir, rng), []
        nodes, names = dataset.only_source, list(dataset.class_names)
        y = nodes.y.clone()
        for path in filter(None, (self.given, *self.kept)):
            for answers in read_answers(path, [nodes.graph], names, dataset.schema, path != self.given).values():
                blank, names = answers.nodes[y[answers.nodes.index] == UNKNOWN], answers.class_names
                y[blank.index] = blank.y
                used.append(replace(answers, nodes=blank).frame())
        return replace(
            dataset,
            sources=(replace(nodes, y=y),),
            class_names=tuple(names),
            schema=dataset.schema and replace(dataset.schema, class_names=names),
            answers=pd.concat(used) if sum(map(len, used)) else None,
            notes=(*dataset.notes, f"{sum(map(len, used))} answers have joined the labels"),
        )


def compared(
    old: Model, new: Model, source: Source, data_dir: Path, trained: Nodes
) -> tuple[dict[str, Any] | None, str]:
    """On the labelled nodes that the old model never saw, against the new one's held-out predictions. And in words."""
    assert new.held_out
    held, logits = new.held_out.of(trained.graph)
    try:
        unseen, _ = old.read(source, data_dir)
    except GraphoodError as error:
        return None, f"the previous model cannot read this data, so the two were not compared: {error}"
    rows = torch.from_numpy(pd.Index(unseen.graph.node_ids).get_indexer(held.graph.node_ids[held.index.numpy()]))
    fair = torch.isin(rows, unseen.index)
    if fair.sum() < 2:
        return None, "the previous model saw all of the held-out labels, so the two cannot be compared fairly"
    truth = np.array(new.class_names)[held.y[fair]]
    before = np.array(old.class_names)[old.predict(unseen.graph).argmax(dim=1)[rows[fair]]] == truth
    after = np.array(new.class_names)[logits[fair].argmax(dim=1)] == truth
    gains = after.astype(float) - before
    margin = Z * (gains.var() * len(gains) + 1) ** 0.5 / len(gains)
    figures = {"old": before.mean(), "new": after.mean(), "gain": gains.mean()}
    figures |= {"low": gains.mean() - margin, "high": gains.mean() + margin}
    word = "better" if figures["low"] > 0 else "worse" if figures["high"] < 0 else "not clearly different"
    text = (
        "the new model is {}: on {:,} labels that neither saw, it has {new:.1%} right, and the previous one {old:.1%}"
        " (a gain of {low:+.1%} to {high:+.1%}, at 90%)"
    ).format(word, len(gains), **figures)
    return {"nodes": len(gains)} | {name: float(value) for name, value in figures.items()}, text

"""Accuracy, trust and adaptation on real shifts, through the API with its defaults, beside simple rivals.

python -m benchmarks.real_shifts design --seeds 0 1 2
python -m benchmarks.real_shifts confirmation --parts trust adapt rivals retrain

A model is fitted on nine tenths of the source, with four fifths of its labels. It scores the whole source, as a sound
export that has grown, and each target. A figure is the mean over a family's targets, and then over the families.
"""

import argparse
import os
import warnings
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score
from tqdm import tqdm

from benchmarks.families import Real, families
from graphood import Monitor
from graphood.detect.energy import Energy
from graphood.detect.propagate import Propagate
from graphood.graph import Graph
from graphood.monitor import _source
from graphood.nn.backbones import Forward

Figures = dict[str, float | str]
ANSWERS = 50
RIVALS = ("none", "auto", "align", "tsa", "tent", "gtrans", "goat")


@dataclass
class Trial:
    """One source's models, on one graph."""

    committee: Monitor
    gcn: Monitor
    gpr: Monitor | None
    source: Real
    known: np.ndarray
    real: Real
    counted: np.ndarray  # a mask of the nodes that the figures are of

    def ordered(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.iloc[np.argsort(frame["node"].astype(int).to_numpy())]

    def right(self, classes: pd.Series) -> np.ndarray:
        return classes.to_numpy(str) == self.real.truth

    def graph(self) -> Graph:
        return self.gcn.model.read(_source(*(*self.real.given(), None)[:2]))[0].graph

    def asked(self) -> tuple[dict[object, str], np.ndarray]:
        """The answers, and a mask of the other nodes."""
        rows = {node: int(node) - self.real.first for node in self.committee.ask(*self.real.given(), count=ANSWERS)}
        others = ~np.isin(np.arange(len(self.counted)), list(rows.values()))
        return {node: self.real.truth[row] for node, row in rows.items()}, others

    def trust(self) -> Figures:
        scores = self.ordered(self.committee.score(*self.real.given(), options={"probabilities": True}))
        right, verdict = self.right(scores["prediction"])[self.counted], scores.attrs["verdict"]
        model, chances = self.committee.model, scores.filter(like="probability_").to_numpy()
        with torch.no_grad():
            forward = Forward(model.backbone, self.graph())
            gnnsafe = Propagate(Energy(), steps=2, alpha=0.5, isolated="keep").score(forward)
        rankings = {
            "risk": scores["risk"],
            "confidence": -scores["confidence"],
            "entropy": -(chances * np.log(chances + 1e-12)).sum(axis=1),
            "fusion's score": scores["score"],
            "GNNSafe": gnnsafe,
        }
        held, stated = model.held_out.logits.softmax(dim=1).amax(dim=1).numpy(), scores["confidence"][self.counted]
        source = verdict["accuracy"]["source"]
        estimates = {
            "ours": verdict["accuracy"]["estimate"],
            "the source's accuracy": source,
            "mean confidence": stated.mean(),
            "ATC": (stated > np.quantile(held, 1 - source)).mean(),
            "difference of confidences": source + stated.mean() - held.mean(),
        }
        chance = 1 - scores["risk"].to_numpy()[self.counted]
        fifths = np.array_split(chance.argsort(), 5)
        return {
            "accuracy: committee": right.mean(),
            "accuracy: GCN": self.right(self.ordered(self.gcn.score(*self.real.given()))["prediction"])[
                self.counted
            ].mean(),
            **{f"finds errors: {name}": _auroc(right, np.asarray(one)[self.counted]) for name, one in rankings.items()},
            "calibration error": np.mean([abs(right[rows].mean() - chance[rows].mean()) for rows in fifths]),
            **{f"estimate error: {name}": abs(value - right.mean()) for name, value in estimates.items()},
            **self._covers(scores, right.mean(), self.counted),
            "status": verdict["status"],
            "fall": source - right.mean(),
        }

    def adapt(self) -> Figures:
        given, (answers, others) = self.real.given(), self.asked()
        scores = self.ordered(self.committee.score(*given, answers=answers))
        right = self.right(scores["prediction"])
        answered = {
            "adapted": self.right(scores["adapted_prediction"])[others].mean(),
            "finds errors": _auroc(right[others], scores["risk"].to_numpy()[others]),
            "estimate error": abs(scores.attrs["verdict"]["accuracy"]["estimate"] - right.mean()),
            **self._covers(scores, right.mean(), others),
        }
        after = self.right(self.ordered(self.committee.adapt(*given))["after"]).mean()
        return {"adapted": after, "gain": after - right.mean()} | {f"50: {k}": v for k, v in answered.items()}

    def rivals(self) -> Figures:
        """On one network, as they were made for."""
        cases = {f"GCN, {name}": (self.gcn, name) for name in RIVALS}
        cases |= {f"GPR, {name}": (self.gpr, name) for name in ("none", "matcha", "auto")}
        return {
            case: self.right(self.ordered(model.adapt(*self.real.given(), adapter=name))["after"]).mean()
            for case, (model, name) in cases.items()
        }

    def retrain(self) -> Figures:
        """Other uses of the same fifty labels."""
        (answers, others), graph = self.asked(), self.graph()
        names = self.gcn.model.class_names
        y = torch.tensor(pd.Index(names).get_indexer(self.real.truth))
        taught, backbone = torch.from_numpy(~others) & (y >= 0), deepcopy(self.gcn.model.backbone).eval()
        optimiser = torch.optim.Adam(backbone.parameters(), lr=1e-3)
        for _ in range(30):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(backbone(graph)[taught], y[taught]).backward()
            optimiser.step()
        both = self.source.beside(self.real)
        again = replace(self, real=both).ordered(_fit(both, np.append(self.known, ~others), 0).score(*both.given()))
        own = self.ordered(self.gcn.adapt(*self.real.given(), answers=answers))["after"]
        return {
            "50: GCN, ours": self.right(own)[others].mean(),
            "50: GCN, fine-tuned": (backbone(graph).argmax(dim=1) == y).numpy()[others].mean(),
            "50: committee, retrained": self.right(again["prediction"][len(self.known) :])[others].mean(),
        }

    def _covers(self, scores: pd.DataFrame, accuracy: float, rows: np.ndarray) -> Figures:
        stated, pairs = scores.attrs["verdict"]["accuracy"], zip(self.real.truth, scores["candidates"], strict=True)
        return {
            "interval covers": float(stated["low"] <= accuracy <= stated["high"]),
            "interval's width": stated["high"] - stated["low"],
            "candidates cover": np.array([name in names for name, names in pairs])[rows].mean(),
        }


def _auroc(right: np.ndarray, risk: np.ndarray) -> float:
    return roc_auc_score(~right, risk) if 0 < right.mean() < 1 else np.nan


def _fit(real: Real, known: np.ndarray, seed: int, **options: object) -> Monitor:
    label = "label" if isinstance(real.features, pd.DataFrame) else None
    return Monitor.fit(*real.given(known), label=label, seed=seed, **options)


def measure(source: Real, targets: dict[str, Real], seed: int, parts: list[str]) -> Iterator[Figures]:
    size = len(source.truth)
    source, known = source.part(np.random.default_rng(seed).permutation(size)), np.arange(size) < 0.8 * size
    earlier, labelled = source.part(np.arange(int(0.9 * size))), known[: int(0.9 * size)]
    committee = _fit(earlier, labelled, seed)
    gcn = _fit(earlier, labelled, seed, classifier="backbone")
    gpr = _fit(earlier, labelled, seed, method="erm", backbone="gpr") if "rivals" in parts else None
    trial = Trial(committee, gcn, gpr, earlier, labelled, source, ~known)
    if "trust" in parts:
        yield {"graph": "source"} | trial.trust()
    for name, real in targets.items():
        trial = replace(trial, real=real, counted=np.ones(len(real.truth), bool))
        yield {"graph": name} | {key: value for part in parts for key, value in getattr(trial, part)().items()}


def show(rows: pd.DataFrame) -> None:
    for side, own in rows.groupby(np.where(rows["graph"] == "source", "source", "targets")):
        numbers = own.drop(columns=["graph", "status"], errors="ignore").dropna(axis=1, how="all")
        by_seed = 100 * numbers.groupby(["seed", "family"]).mean()
        table, overall = by_seed.groupby("family").mean().T.round(1), by_seed.groupby("seed").mean()
        table["mean"] = overall.mean().map("{:.1f}".format) + overall.std().map(" ± {:.1f}".format)
        print(f"\n{side}\n{table.to_string()}")
    if "status" in rows:
        kind = np.select(
            [rows["graph"] == "source", rows["fall"] >= 0.1, rows["fall"] <= 0.02],
            ["grown source", "fell 10 points", "fell at most 2"],
            "between",
        )
        print(f"\n{pd.crosstab(kind, rows['status']).rename_axis(index=None, columns=None)}")
    if "gain" in rows:
        gains = 100 * rows.groupby(["family", "graph"])["gain"].mean()
        print(f"\nthe worst target's gain: {gains.min():.1f} ({', '.join(gains.idxmin())})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=["design", "confirmation"])
    parser.add_argument(
        "--parts", nargs="+", choices=["trust", "adapt", "rivals", "retrain"], default=["trust", "adapt"]
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", default="", help="run the families whose name holds this text")
    parser.add_argument("--csv", type=Path, help="write every row here")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if "GRAPHOOD_DATA" not in os.environ:
        parser.error("set GRAPHOOD_DATA to the folder of the data sets")
    chosen = families(Path(os.environ["GRAPHOOD_DATA"]), options.suite)
    rows = []
    for name in tqdm([name for name in chosen if options.only in name], disable=None):
        family = chosen[name]()
        for seed in options.seeds:
            rows += [
                row | {"family": name.split("/")[0], "seed": seed} for row in measure(*family, seed, options.parts)
            ]
    if options.csv:
        pd.DataFrame(rows).to_csv(options.csv, index=False)
    show(pd.DataFrame(rows))


if __name__ == "__main__":
    main()

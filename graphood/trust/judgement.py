"""How far to trust a classifier on one graph: node by node, and as a whole."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from graphood.adapt.answered import Taught, learn
from graphood.adapt.auto import Opinion, second_opinion
from graphood.adapt.change import Change, Usual
from graphood.data.dataset import Nodes
from graphood.data.split import lots
from graphood.graph import Graph
from graphood.nn.convex import log_odds, picked
from graphood.trust.draw import draw, drawn_part
from graphood.trust.estimate import FALL, UNEVEN, Estimate
from graphood.trust.risk import Risk, candidates, levelled, odds
from graphood.trust.scores import Scores

FEW_NEW = 20  # with fewer new nodes, all nodes show how the graph has changed
SECOND = 0.85  # on a changed graph, the weight of the second opinion in the order of the risks


@dataclass(frozen=True, eq=False)
class Judgement:
    """`graph` is on the model's device, and all else on the CPU. `labels` bear on the estimate alone."""

    graph: Graph
    scores: Scores
    usual: Usual
    calibrated: Risk
    new: Tensor  # a mask of the nodes whose labels the classifier did not see
    shifted: bool | None  # None if the graph is only a part, whose changes mean nothing
    coverage: float
    labels: Nodes
    answers: Nodes | None = None

    @cached_property
    def risk(self) -> Tensor:
        if self.answers is None:
            return (1 - self._unaided).where(self.scores.covered, torch.nan)
        ordering = log_odds(picked(self._taught.chances.cpu(), self._predicted))
        known = (self._predicted[self.answers.index] == self.answers.y).float()
        rest = self._population.index_fill(0, self.answers.index, False)
        left = self._with_answers.value * self._population.sum() - known[self._population[self.answers.index]].sum()
        right = levelled(ordering, rest, min(0.99, max(0.01, float(left / rest.sum().clamp(min=1)))))
        return (1 - right.index_copy(0, self.answers.index, known)).where(self.scores.covered, torch.nan)

    @cached_property
    def candidates(self) -> Tensor:
        """A mask, nodes x classes."""
        if self.answers is not None and self._answers_calibrate:
            held_out = self._taught.held_out.cpu()[self._drawn[self.answers.index]]
            sets = candidates(self._taught.pooled.cpu(), held_out, self.coverage)
        else:  # misses are taken to grow as the errors do
            growth = max(1, (1 - self._unlabelled.value) / (1 - self._stated_at_source)) ** self._size
            sets = candidates(self._chances, self.calibrated.true_chances, 1 - (1 - self.coverage) / growth)
        if self.answers is None:
            return sets
        certain = self._taught.chances.cpu()[self.answers.index] == 1
        return torch.cat([sets, sets.new_ones(len(sets), certain.shape[1] - sets.shape[1])], dim=1).index_copy(
            0, self.answers.index, certain
        )

    def verdict(self) -> dict[str, Any]:
        estimate, source = self._with_answers, self.calibrated.accuracy
        if len(fresh := self._fresh):
            every = fresh.joined(self._drawn_answers) if self.answers is not None else fresh
            whole = len(every) == self._population.sum()
            estimate = self._given(estimate, every if whole else fresh, drawn=False)
        low, high = estimate.interval(self.coverage)
        if estimate is self._unlabelled:  # then it and the source's accuracy err together
            status = self._without_labels(0).status(source, 1e-3)
        else:
            status = estimate.status(source, self._source_noise)
        figures = {"estimate": estimate.value, "low": low, "high": high, "source": source}
        return {
            "status": status,
            "accuracy": figures | {"answers": int(self._drawn.sum()), "labels": len(fresh)},
            "candidates_hold": self._answers_calibrate or self._size < 0.5,
        }

    @property
    def is_measured(self) -> bool:
        return int(self._drawn.sum()) + len(self._fresh) >= FEW_NEW

    @property
    def all_are_labelled(self) -> bool:
        known = self.labels if self.answers is None else self.labels.joined(self.answers)
        return not self._population.index_fill(0, known.index, False).any()

    @property
    def adapting_will_do(self) -> bool:
        """With answers, if those that were held out show it. Without, if our second opinion changes enough."""
        if self.answers is None:
            changed = (self.opinion.chances.argmax(dim=1).cpu() != self._predicted)[self._population].float().mean()
            enough = changed >= 0.7 * (self.calibrated.accuracy - self._unlabelled.value)
            return (
                bool(enough)
                and not self.is_measured
                and (self.opinion.action == "refitted" or self.scores.second is not None)
            )
        known = int(self.answers.y.max()) < len(self.usual.shares)
        return known and self._taught.accuracy >= self.calibrated.accuracy - FALL

    @cached_property
    def ignores_labels(self) -> bool:
        """Whether the nodes with new labels are plainly unlike the others, and so say nothing of them."""
        if not len(fresh := self._new_labels):
            return False
        signs = torch.stack([self._unaided, self.scores.flagged / 2], dim=1)
        everyone, gap = signs[self._population], signs[fresh.index].mean(dim=0)
        beyond_chance = (gap - everyone.mean(dim=0)).abs() - 2 * everyone.std(dim=0, correction=0) / len(fresh) ** 0.5
        return bool(beyond_chance.max() > UNEVEN)

    @property
    def _new_labels(self) -> Nodes:
        return self.labels[self.new[self.labels.index] & ~self._drawn[self.labels.index]]

    @property
    def _fresh(self) -> Nodes:
        return self.labels[:0] if self.ignores_labels else self._new_labels

    def ask(self, count: int) -> Tensor:
        """The nodes to label, among those whose labels the classifier did not see."""
        return self._population.nonzero().flatten()[draw(*self._strata, count)]

    @cached_property
    def _chances(self) -> Tensor:
        return self.usual.chances(self.scores.belief)

    @property
    def _predicted(self) -> Tensor:
        return self.scores.predicted

    @cached_property
    def _population(self) -> Tensor:
        return self.new if self.new.any() else self.scores.covered

    @cached_property
    def _change(self) -> Change:
        if self.shifted is None:
            return Change(0, 0)
        return Change.of(self._chances[self.new] if self.new.sum() >= FEW_NEW else self._chances, self.usual)

    @property
    def _size(self) -> float:
        return 1.0 if self.shifted else self._change.size

    @property
    def _stated_at_source(self) -> float:
        return min(self.calibrated.accuracy, 1 - 1 / self.usual.count)

    @property
    def _source_noise(self) -> float:
        return (self._stated_at_source * (1 - self._stated_at_source) / self.usual.count + 1e-6) ** 0.5

    def _odds(self, chances: Tensor, line: Tensor) -> Tensor:
        return odds(log_odds(picked(chances, self._predicted))[:, None], line)

    @cached_property
    def _own_odds(self) -> Tensor:
        return self._odds(self._chances, self.calibrated.own)

    @cached_property
    def opinion(self) -> Opinion:
        return second_opinion(
            self._chances.to(self.graph.device), self.graph, self.usual, self._change, bool(self.shifted)
        )

    @cached_property
    def _unlabelled(self) -> Estimate:
        return self._without_labels(self._source_noise)

    def _without_labels(self, source_noise: float) -> Estimate:
        """The mean stated chance, less the errors that confidence does not show."""
        stated, source = self._own_odds[self._population].sigmoid(), self.calibrated.accuracy
        value = float(stated.mean()) - self._change.hidden_errors
        # A gain in confidence is not believed on a changed graph, nor on nodes whose labels were seen.
        value -= (self._size if self.new.any() else 1) * max(0, value - source)
        value = max(value, min(source, 1 / len(self.usual.shares)))
        noise = (float((stated * (1 - stated)).mean()) / len(stated) + source_noise**2) ** 0.5
        return Estimate.unlabelled(value, noise, self._size, self._change.hidden_errors)

    @cached_property
    def _unaided(self) -> Tensor:
        """Each node's chance of being right, with no label."""
        ordering, opinion = self._own_odds, self.opinion
        if opinion.action:
            line = self.calibrated.refitted if opinion.action == "refitted" else None
            second = self._odds(opinion.chances.cpu(), self.calibrated.own if line is None else line)
            ordering = ordering.lerp(second, SECOND * self._size)
        if not self.new.any() or self.shifted is None:
            return ordering.sigmoid()
        return levelled(ordering, self.new, self._unlabelled.value)

    @cached_property
    def _strata(self) -> tuple[Tensor, Tensor]:
        """The places of the population by predicted class and risk, and their lots."""
        index = self._population.nonzero().flatten()
        key = self._predicted[index].double() + self._unaided[index].double() / 2
        return key.argsort(stable=True).argsort(), lots(self.graph.node_ids[index.numpy()], self.usual.count)

    @cached_property
    def _drawn(self) -> Tensor:
        """A mask of the answered nodes that are our draw."""
        mask = torch.zeros_like(self.new)
        if self.answers is None:
            return mask
        answered = mask.index_fill(0, self.answers.index, True)[self._population]
        return mask.masked_scatter(self._population, drawn_part(answered, *self._strata))

    @property
    def _drawn_answers(self) -> Nodes:
        assert self.answers is not None
        drawn = self.answers[self._drawn[self.answers.index]]
        return drawn[(self._predicted[drawn.index] + self._unaided[drawn.index] / 2).argsort()]

    @property
    def _answers_calibrate(self) -> bool:
        return bool(self._drawn.sum() >= self.coverage / (1 - self.coverage) - 1e-9)

    @cached_property
    def _with_answers(self) -> Estimate:
        return self._given(self._unlabelled, self._drawn_answers, True) if self._drawn.any() else self._unlabelled

    def _given(self, estimate: Estimate, nodes: Nodes, drawn: bool) -> Estimate:
        right, stated = self._predicted[nodes.index] == nodes.y, self._unaided[self._population]
        estimate = estimate.doubted() if estimate is self._unlabelled else estimate
        return estimate.given(right, self._unaided[nodes.index], float(stated.mean()), len(stated), drawn)

    @cached_property
    def _taught(self) -> Taught:
        assert self.answers is not None
        device = self.graph.device
        return learn(self._chances.to(device), self.opinion.chances, self.answers.to(device), self.usual)

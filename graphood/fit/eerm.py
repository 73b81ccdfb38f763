"""EERM (Wu et al., 2022): one loss in all environments, which editors of the edges try to make differ."""

from typing import Any, cast

import torch
from torch import Tensor, nn

from graphood.data.dataset import Nodes
from graphood.data.sampling import Batches
from graphood.data.scenario import Development
from graphood.errors import GraphoodError
from graphood.fit.supervised import Supervised
from graphood.graph.edges import Edges
from graphood.options import Count, Positive, Several, Weight


class Editors(nn.Module):
    """Each picks, for every node, senders whose edge to it is flipped.

    The paper's editors choose among all nodes, with N x N logits. These choose among a few fixed, random candidates.
    """

    senders: Tensor  # N x candidates
    present: Tensor  # the position of each one's edge, or the number of edges if it has none

    def __init__(self, edges: Edges, count: int, candidates: int) -> None:
        super().__init__()
        size, receivers = edges.num_nodes, torch.arange(edges.num_nodes)[:, None]
        senders = (receivers + torch.randint(1, max(2, size), (size, candidates))) % size
        keys, order = torch.cat([edges.index[0] * size + edges.index[1], torch.tensor([size * size])]).sort()
        found = torch.searchsorted(keys, senders * size + receivers)
        self.register_buffer("senders", senders, persistent=False)
        self.register_buffer(
            "present", order[found].where(keys[found] == senders * size + receivers, len(edges)), False
        )
        self.logits = nn.Parameter(torch.rand(count, size, candidates))

    def forward(self, edges: Edges, edits: int) -> tuple[list[Edges], Tensor]:
        """Each editor's graph, and the log probability of all their picks."""
        gumbel = -torch.empty_like(self.logits).exponential_().log()
        picks = (self.logits.detach() + gumbel).topk(edits, sorted=False).indices
        receivers = torch.arange(edges.num_nodes, device=picks.device).repeat_interleave(edits)

        def edited(pick: Tensor) -> Edges:
            senders, present = (table.gather(1, pick).flatten() for table in (self.senders, self.present))
            kept = nn.functional.pad(edges.weights, (0, 1)).index_fill(0, present, 0)[:-1]
            index = torch.cat([edges.index, torch.stack([senders, receivers])], dim=1)
            return Edges(index, edges.num_nodes, torch.cat([kept, (present == len(edges)).float()]))

        return [edited(pick) for pick in picks], self.logits.log_softmax(dim=2).gather(2, picks).sum()


class Eerm(Supervised):
    """`conf/method/eerm.yaml` explains the settings."""

    takes_samples = False

    def __init__(
        self,
        *given: Any,
        environments: Several,
        edits: Count,
        candidates: Count,
        beta: Weight,
        last_beta: Weight,
        editor_steps: Count,
        editor_lr: Positive,
        **inherited: Any,
    ) -> None:
        super().__init__(*given, **inherited)
        if edits > candidates:
            raise GraphoodError(f"method.edits={edits} is above method.candidates={candidates}")
        self.passes, self.edits, self.candidates = environments, edits, candidates
        self.beta, self.last_beta, self.editor_steps, self.editor_lr = beta, last_beta, editor_steps, editor_lr

    def attach(self, development: Development) -> None:
        self.editors = nn.ModuleList(Editors(n.graph.edges, self.passes, self.candidates) for n in development.train)

    def configure_optimizers(self) -> Any:
        model = self.optimizer_type(self.backbone.parameters(), self.lr, weight_decay=self.weight_decay, fused=True)
        return self.scheduled(model, torch.optim.AdamW(self.editors.parameters(), self.editor_lr, fused=True))

    def step(self, batches: Batches, epoch: int) -> dict[str, Tensor]:
        of_model, of_editors = cast(list[Any], self.optimizers())
        beta, graphs = (
            self.beta + (self.last_beta - self.beta) * min(1, epoch / self.epochs),
            list(batches.take(batches.per_epoch)),
        )
        for turn in range(self.editor_steps):
            each = [
                self.risks(nodes, editors, learn=turn == 0) for nodes, editors in zip(graphs, self.editors, strict=True)
            ]
            risks, log_probability = (torch.stack(column) for column in zip(*each, strict=True))
            variance, mean = torch.var_mean(risks.mean(dim=0))
            if turn == 0:
                self.descend(of_model, variance + beta * mean)
            self.descend(of_editors, -variance.detach() * log_probability.sum())
        return {"classification": mean.detach(), "variance": variance.detach()}

    def risks(self, nodes: Nodes, editors: nn.Module, learn: bool) -> tuple[Tensor, Tensor]:
        """The loss in each environment, and the log probability of those environments."""
        views, log_probability = editors(nodes.graph.edges, self.edits)
        with torch.set_grad_enabled(learn):
            projected = self.backbone.project(nodes.graph.x)
            logits = (self.backbone.predict_projected(projected, nodes.graph.on(view)) for view in views)
            return torch.stack([self.loss(one[nodes.index], nodes.y) for one in logits]), log_probability

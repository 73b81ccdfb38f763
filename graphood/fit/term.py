"""A loss that is added to the supervised one."""

from dataclasses import dataclass

from torch import Tensor, nn

from graphood.nn.backbones import Backbone, Forward


@dataclass
class Side:
    """A pass over a graph, and the nodes of it that a step trains on."""

    forward: Forward
    index: Tensor

    @property
    def logits(self) -> Tensor:
        return self.forward.logits[self.index]

    @property
    def hidden(self) -> Tensor:
        return self.forward.hidden[self.index]


@dataclass
class Step:
    """What a `Term` sees of one training step."""

    source: Side
    other: Side  # the exposure or the target nodes, if a term needs them; else the source's
    epoch: int
    progress: float  # from 0 to 1


class Term(nn.Module):
    """Gives one number for a `Step`, already weighted."""

    needs_exposure = False
    needs_target = False

    def attach(self, backbone: Backbone) -> None:
        """Make any weights whose shape follows from the backbone."""

    def forward(self, step: Step) -> Tensor:
        raise NotImplementedError

"""DeePSD (Bertiche et al., ICCV 2021), for any skeleton. cloth/features.py explains rows and turns."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from autoskin_addon.core.correctives.cloth.features import NODE_FEATURES, ROW_FEATURES, SWING, VECTORS

from ..layers import gather_mean, mlp

Inputs = dict[str, Tensor]


@dataclass(frozen=True)
class Architecture:
    node: int = 32
    node_blocks: int = 2
    row: int = 40
    message: int = 12
    trunk_blocks: int = 2
    physics_blocks: int = 2


class Convolution(nn.Module):
    """A residual graph convolution over the mesh's edges."""

    def __init__(self, width: int, message: int, context: int) -> None:
        super().__init__()
        self.norm, self.message = nn.LayerNorm(width), nn.Linear(width, message)
        self.update = mlp(width + message + context, width, width)

    def forward(self, states: Tensor, ring: Tensor, context: list[Tensor]) -> Tensor:
        normed = self.norm(states)
        messages = self.message(normed)
        return states + self.update(torch.cat([normed, gather_mean(messages, ring) - messages, *context], dim=1))


class RowBlock(nn.Module):
    """Each row hears the same turn's rows around it, and a descriptor of that turn's whole region."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.describe = mlp(shape.row, shape.row, shape.message)
        self.convolution = Convolution(shape.row, shape.message, shape.message)

    def forward(self, rows: Tensor, inputs: Inputs) -> Tensor:
        turns = self.describe(gather_mean(rows, inputs["turn_rows"]))
        return self.convolution(rows, inputs["row_ring"], [turns.index_select(0, inputs["row_turns"])])


class PhysicsHead(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.reread = nn.Linear(ROW_FEATURES, shape.row)
        self.blocks = nn.ModuleList(RowBlock(shape) for _ in range(shape.physics_blocks))
        self.gains = _silent_linear(shape.row, 2 * VECTORS)

    def forward(self, rows: Tensor, inputs: Inputs) -> Tensor:
        rows = rows + self.reread(inputs["row_features"])
        for block in self.blocks:
            rows = block(rows, inputs)
        return _shapes(self.gains(rows), inputs)


class DeePSD(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        self.node_input, self.row_input = mlp(NODE_FEATURES, shape.node, shape.node), mlp(ROW_FEATURES, 64, shape.row)
        self.node_blocks = nn.ModuleList(Convolution(shape.node, shape.node, 0) for _ in range(shape.node_blocks))
        self.descriptor = mlp(2 * shape.node, shape.node, shape.row)
        self.node_to_row = nn.Linear(shape.node, shape.row)
        self.trunk = nn.ModuleList(RowBlock(shape) for _ in range(shape.trunk_blocks))
        self.weights_head = _silent_linear(shape.row, 1)
        self.supervised_head = _silent_linear(shape.row, 2 * VECTORS)
        self.physics_head = PhysicsHead(shape)

    def forward(self, inputs: Inputs) -> Tensor:
        """(rows, 2, 3): the offsets of each row's near key and far key."""
        nodes = self.node_input(inputs["node_features"])
        for block in self.node_blocks:
            nodes = block(nodes, inputs["ring"], [])
        nodes = self.node_to_row(nodes) + self.descriptor(torch.cat([nodes.mean(0), nodes.amax(0)])[None])
        rows = self.row_input(inputs["row_features"]) + nodes.index_select(0, inputs["row_nodes"])
        for block in self.trunk:
            rows = block(rows, inputs)

        # A joint has one blend weight for all its turns. The near keys carry the motion that a change of it
        # would make.
        weight_changes = gather_mean(self.weights_head(rows), inputs["joint_rows"])
        moved = weight_changes[:, None] * inputs["vectors"][:, SWING : SWING + 1] * rows.new_tensor([[1.0], [0.0]])
        shapes = moved + _shapes(self.supervised_head(rows), inputs)
        return shapes + self.physics_head(rows, inputs)


def _silent_linear(before: int, after: int) -> nn.Sequential:
    """Starts at zero, so that an untrained head changes nothing."""
    linear = nn.Linear(before, after)
    nn.init.zeros_(linear.weight)
    nn.init.zeros_(linear.bias)
    return nn.Sequential(nn.LayerNorm(before), linear)


def _shapes(gains: Tensor, inputs: Inputs) -> Tensor:
    return 0.3 * gains.reshape(-1, 2, VECTORS) @ inputs["vectors"]

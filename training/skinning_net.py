"""SkinningNet, as a residual on the bone heat.

The paper's head gives k weights from one vector for each vertex. Here each (node, candidate bone) pair
also keeps a state of its own, so that a bone's weight can be compared with the same bone's next door.
"""

from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from autoskin_addon.core.network import bone_features, node_features, pair_features
from autoskin_addon.core.network.candidates import CANDIDATES
from autoskin_addon.core.network.features import UNUSABLE
from autoskin_addon.core.skeleton.roles import ROLE_FEATURES

from .graphs import Batch, Graph, Inputs, Single
from .layers import Aggregation, LayerNorm, Magc, ResidualMagc, mean_of_slots, mlp, on_rows, with_none

HEARD = 8  # messages to a pair: the ring, the near nodes, three kin, two pools, and across the limb


@dataclass(frozen=True)
class Architecture:
    mesh: tuple[int, ...] = (48,)
    skeleton: tuple[int, ...] = (64, 64)
    descriptor: int = 32
    mixed: int = 64
    head: tuple[int, ...] = (64,)
    message_share: float = 1 / 3  # of a convolution's width
    pair: int = 64
    pair_message: int = 24
    pair_blocks: int = 6
    candidates: int = CANDIDATES
    multiple_aggregators: bool = True
    screen: bool = True
    # The screened weights over which a pair fades out, so that no rounding makes a step.
    fade: tuple[float, float] = (0.007, 0.02)
    # There are few rigs to learn from, and the network would otherwise learn to recognise them.
    dropout: float = 0.1
    bone_dropout: float = 0.25
    bone_noise: float = 0.2


ARCHITECTURES = {
    "default": Architecture(),
    "small": Architecture(
        mesh=(32,),
        skeleton=(48, 48),
        descriptor=16,
        mixed=32,
        head=(32,),
        pair=32,
        pair_message=12,
        pair_blocks=4,
        fade=(0.025, 0.05),
        dropout=0.02,
        bone_dropout=0.15,
    ),
    "paper": Architecture((128, 256, 512), (128, 256, 512), 256, 512, (256, 128, 64), 1, 64, 32, 1, 5, screen=False),
    "one-aggregator": Architecture(multiple_aggregators=False),
    "no-skeleton-stream": Architecture(skeleton=()),
}


class Logits(NamedTuple):
    weights: Tensor  # (nodes, k)
    screened: Tensor  # the same, as the screen estimated them
    use: Tensor  # for each bone, that an artist would use it


def _pool(messages: Tensor, shares: Tensor, graph: Graph) -> Tensor:
    """For each pair, the mean of its bone's messages over its loose part, and over the skin that the bone carries."""
    inputs, width = graph.inputs, messages.shape[1]
    areas = inputs["areas"][:, None].index_select(0, inputs["pair_nodes"])
    by_group, by_bone = graph.sums(messages, areas * torch.cat([inputs["presence"], shares], dim=1))
    group_means = by_group[:, :width] / (by_group[:, -2:-1] + 1e-2)
    bone_means = by_bone[:, width:-2] / (by_bone[:, -1:] + 1e-2)
    means = torch.cat([group_means, bone_means.index_select(0, inputs["group_bones"])], dim=1)
    return means.index_select(0, inputs["part_groups"])


class PairBlock(nn.Module):
    """Refines each pair from the same bone's pairs around it, and from the node's other candidates."""

    def __init__(self, shape: Architecture, node_width: int) -> None:
        super().__init__()
        width, message, hidden = shape.pair, shape.pair_message, shape.pair * 3 // 2
        self.dropout = shape.dropout
        self.norm = LayerNorm(width)
        self.message = nn.Linear(width, message)
        self.share = nn.Linear(1, message, bias=False)
        self.own = nn.Linear(width + HEARD * message, hidden)
        self.context = nn.Linear(width + node_width, hidden, bias=False)
        self.update = nn.Linear(hidden, width)

    def forward(self, pairs: Tensor, weights: Tensor, nodes: Tensor, graph: Graph) -> Tensor:
        """`weights` is (nodes, k), the estimate so far."""
        normed, shares = self.norm(pairs), graph.of_pairs(weights)
        messages = self.message(normed) + self.share(shares)
        ring, near, kin, across = graph.hear(messages * graph.inputs["presence"])
        around = [mean_of_slots(slots) - messages for slots in (ring, near)]
        hidden = self.own(torch.cat([normed, *around, *kin.unbind(0), _pool(messages, shares, graph), across], dim=1))
        context = self.context(torch.cat([graph.blend(normed, weights), nodes], dim=1))
        hidden = graph.drop_channels(hidden + context.index_select(0, graph.inputs["pair_nodes"]), "pair", self.dropout)
        return pairs + self.update(torch.relu(hidden))


class Screen(nn.Module):
    """A quick estimate of the weights, by which the pairs that will get none are spared the blocks."""

    def __init__(self, shape: Architecture, node_width: int) -> None:
        super().__init__()
        self.own, self.context = nn.Linear(shape.pair, shape.pair // 2), nn.Linear(node_width, shape.pair // 2)
        self.score = nn.Linear(shape.pair // 2, 1, bias=False)
        nn.init.zeros_(self.score.weight)

    def forward(self, pairs: Tensor, nodes: Tensor) -> Tensor:
        """What to add to the (nodes, k) logits."""
        return self.score(torch.relu(on_rows(self.own, pairs) + self.context(nodes)[:, None]))[..., 0]


class SkinningNet(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        options = (shape.message_share, shape.multiple_aggregators)

        def stream(first: int, widths: tuple[int, ...], graphs: int) -> nn.ModuleList:
            befores = (first, *widths)
            return nn.ModuleList(ResidualMagc(a, b, graphs, *options) for a, b in zip(befores, widths, strict=False))

        node_width, bone_width = shape.mesh[-1], (shape.pair, *shape.skeleton)[-1]
        message = round(shape.mixed * shape.message_share)
        self.node_input = mlp(node_features.SHAPE_WIDTH + node_features.FLESH_WIDTH, shape.pair, shape.pair)
        self.bone_input = mlp(bone_features.SHAPE_WIDTH + bone_features.HEAT_WIDTH, shape.pair, shape.pair)
        self.pair_input = mlp(pair_features.PLACEMENT_WIDTH + pair_features.HEAT_WIDTH, shape.pair, shape.pair)
        self.role_input = nn.Linear(ROLE_FEATURES, shape.pair, bias=False)
        self.side_input = nn.Linear(pair_features.SIDES_WIDTH, shape.pair, bias=False)
        self.mesh_stream = stream(shape.pair, shape.mesh, 1)
        self.skeleton_stream = stream(shape.pair, shape.skeleton, 1)
        self.mesh_descriptor = mlp(node_width, shape.descriptor, shape.descriptor)
        self.skeleton_descriptor = mlp(bone_width, shape.descriptor, shape.descriptor)
        self.mesh_to_bones = Magc(bone_width, shape.pair, bone_width, *options)
        self.bind_node, self.bind_bone = nn.Linear(node_width, shape.pair), nn.Linear(bone_width, shape.pair)
        self.bone_use = nn.Linear(bone_width, 1)
        self.pair_to_node = nn.Linear(shape.pair, message)
        self.bones_to_mesh = Aggregation(message, shape.mixed, shape.multiple_aggregators)
        self.head = stream(node_width + shape.mixed + 2 * shape.descriptor, shape.head, 2)
        self.blocks = nn.ModuleList(PairBlock(shape, shape.head[-1]) for _ in range(shape.pair_blocks))
        if shape.screen:
            self.screen = Screen(shape, shape.head[-1])
        self.score = nn.Linear(shape.pair, 1, bias=False)
        # From zero, the network starts at the heat, and a skinning-2 model, which lacks the last two, where it was.
        for layer in (self.score, self.role_input, self.side_input):
            nn.init.zeros_(layer.weight)

    def weights(self, inputs: Inputs) -> Tensor:
        """(nodes, k) weights of one character."""
        return torch.softmax(self._logits(Single(inputs)).weights, dim=1)

    def forward(self, batch: Inputs) -> Logits:
        return self._logits(Batch(batch, self.training))

    def _logits(self, graph: Graph) -> Logits:
        inputs = graph.inputs
        usable = (inputs["prior_logits"] > UNUSABLE / 2).float()
        prior = inputs["heat_logits"] + UNUSABLE * (1 - usable)
        ring, near = (inputs["ring"], inputs["node_degrees"][0]), (inputs["near"], inputs["node_degrees"][1])
        nodes, bones, pairs = self._embed(inputs)
        for layer in self.mesh_stream:
            nodes = layer(nodes, ring)
        for layer in self.skeleton_stream:
            bones = layer(bones, (inputs["joints"], inputs["bone_degrees"][0]))
        descriptor = graph.describe(self.mesh_descriptor(nodes), self.skeleton_descriptor(bones))

        # The mesh-skeleton convolution: from the skin to each joint, and from its k joints to each node.
        pairs = pairs + self.bind_node(nodes)[:, None]
        skin = with_none(pairs.reshape(-1, self.shape.pair))
        bones = bones + self.mesh_to_bones(bones, skin, inputs["bone_pairs"], inputs["bone_degrees"][1])
        bones = graph.drop_channels(bones, "bone", self.shape.bone_dropout)
        pairs = pairs + self.bind_bone(bones).index_select(0, inputs["candidates"].reshape(-1)).reshape(
            -1, *pairs.shape[1:]
        )
        messages = (torch.relu(on_rows(self.pair_to_node, pairs)) * usable[..., None]).transpose(0, 1)
        mixed = self.bones_to_mesh(messages, torch.log(1 + usable.sum(1)))

        nodes = torch.cat([nodes, mixed, graph.drop_channels(descriptor, "node", 2 * self.shape.bone_dropout)], dim=1)
        for layer in self.head:
            nodes = layer(nodes, ring, near)
        weights, screened = self._refine(pairs, nodes, prior, graph)
        return Logits(weights, screened, self.bone_use(bones)[:, 0])

    def _refine(self, pairs: Tensor, nodes: Tensor, prior: Tensor, graph: Graph) -> tuple[Tensor, Tensor]:
        screened, presence = prior, torch.ones_like(prior)
        if self.shape.screen:
            screened, (low, high) = prior + self.screen(pairs, nodes), self.shape.fade
            presence = ((torch.softmax(screened.detach(), dim=1) - low) / (high - low)).clamp(0, 1)
        pairs = pairs.reshape(-1, self.shape.pair).index_select(0, graph.keep(presence))
        logits = prior = torch.where(presence > 0, prior + torch.log(presence + 1e-9), UNUSABLE)
        for block in self.blocks:
            pairs = block(pairs, torch.softmax(logits, dim=1), nodes, graph)
            logits = prior + graph.by_node(self.score(pairs))
        return logits, screened

    def _embed(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        """Pairs are rows of one matrix, so that ONNX Runtime fuses each product with its bias."""
        nodes, bones = (
            torch.cat([inputs[f"{kind}_features"], inputs[f"{kind}_heat"]], -1) for kind in ("node", "bone")
        )
        if self.training:
            bones = bones + self.shape.bone_noise * torch.randn_like(bones)
        first, sides = cast(nn.Linear, self.pair_input[0]), self.side_input
        pairs = torch.cat([inputs[f"pair_{kind}"] for kind in ("features", "heat", "sides")], dim=-1).flatten(0, 1)
        pairs = functional.linear(pairs, torch.cat([first.weight, sides.weight], dim=1), first.bias)
        bones = self.bone_input(bones) + self.role_input(inputs["bone_roles"])
        return (
            self.node_input(nodes),
            bones,
            self.pair_input[1:](pairs).reshape(-1, self.shape.candidates, self.shape.pair),
        )

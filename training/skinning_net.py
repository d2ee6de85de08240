"""SkinningNet, as a residual on the cut-cell prior.

The paper's head gives k weights from one vector for each vertex. Here each (node, candidate bone) pair
also keeps a state of its own, so that a bone's weight can be compared with the same bone's next door.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from autoskin_addon.core.network.features import BONE_FEATURES, CANDIDATES, NODE_FEATURES, PAIR_FEATURES
from autoskin_addon.core.network.heat_features import BONE_HEAT, NODE_HEAT, PAIR_HEAT

from .layers import Aggregation, Magc, ResidualMagc, gather, gather_mean, gather_sum, mlp, with_none

Inputs = dict[str, Tensor]
# There are few rigs to learn from, and the network would otherwise learn to recognise them.
DROPOUT, BONE_DROPOUT, BONE_NOISE = 0.1, 0.25, 0.2
LEAST_TRUST, MOST_TRUST, TRUST_GAIN = 0.35, 0.9, 0.4


@dataclass(frozen=True)
class Architecture:
    mesh: tuple[int, ...] = (32,)
    skeleton: tuple[int, ...] = (48, 48)
    descriptor: int = 16
    mixed: int = 48
    head: tuple[int, ...] = (48,)
    message_share: float = 1 / 3  # of a convolution's width
    pair: int = 48
    pair_message: int = 16
    pair_blocks: int = 4
    candidates: int = CANDIDATES
    multiple_aggregators: bool = True
    heat: bool = True  # false for models of format skinning-1
    hedged: bool = True  # see `SkinningNet.weights`; false once fine-tuned, when small corrections are the point


ARCHITECTURES = {
    "default": Architecture(),
    "paper": Architecture((128, 256, 512), (128, 256, 512), 256, 512, (256, 128, 64), 1, 64, 32, 1, 5),
    "one-aggregator": Architecture(multiple_aggregators=False),
    "no-skeleton-stream": Architecture(skeleton=()),
}


def _drop_channels(rows: Tensor, share: float, training: bool) -> Tensor:
    """Dropout with one mask for the whole character, so that it does not roughen the weights."""
    return rows * functional.dropout(rows.new_ones(rows.shape[-1]), share) if training else rows


def _pool(messages: Tensor, weights: Tensor, inputs: Inputs) -> Tensor:
    """For each pair, the mean of its bone's messages over its loose part, and over the skin that the bone carries."""
    areas, chunks = inputs["areas"][:, None], inputs["chunk_pairs"]
    shares = torch.stack([areas * weights.new_ones(1, weights.shape[1]), areas * weights], dim=2).reshape(-1, 2)
    shares, members = gather(with_none(shares), chunks), gather(messages, chunks)
    sums = [(members * shares[..., kind, None]).sum(0) for kind in range(2)]
    group_sums = gather_sum(torch.cat([*sums, shares.sum(0)], dim=1), inputs["group_chunks"])
    bone_sums, width = gather_sum(group_sums, inputs["bone_groups"]), messages.shape[1]
    group_means = group_sums[:, :width] / (group_sums[:, -2:-1] + 1e-2)
    bone_means = bone_sums[:, width:-2] / (bone_sums[:, -1:] + 1e-2)
    means = torch.cat([group_means, bone_means.index_select(0, inputs["group_bones"])], dim=1)
    return means.index_select(0, inputs["part_groups"])


class PairBlock(nn.Module):
    """Refines each pair from the same bone's pairs around it, and from the node's other candidates."""

    def __init__(self, shape: Architecture, node_width: int) -> None:
        super().__init__()
        width, message, hidden = shape.pair, shape.pair_message, shape.pair * 3 // 2
        self.hears_across = shape.heat
        self.norm = nn.LayerNorm(width)
        self.message = nn.Linear(width, message)
        self.share = nn.Linear(1, message, bias=False)
        self.own = nn.Linear(width + (7 + shape.heat) * message, hidden)
        self.context = nn.Linear(width + node_width, hidden, bias=False)
        self.update = nn.Linear(hidden, width)

    def forward(self, pairs: Tensor, weights: Tensor, nodes: Tensor, inputs: Inputs) -> Tensor:
        """`pairs` is (nodes * k, channels) and `weights` (nodes, k), the estimate so far."""
        width = weights.shape[1]
        normed, shares = self.norm(pairs), weights.reshape(-1, 1)
        messages = self.message(normed) + self.share(shares)
        padded = with_none(messages)
        heard = [
            normed,
            gather_mean(padded, inputs["ring_pairs"]) - messages,
            gather_mean(padded, inputs["near_pairs"]) - messages,
            *gather(padded, inputs["kin_pairs"]).unbind(0),
            _pool(padded, weights, inputs),
        ]
        if self.hears_across:
            heard.append(padded.index_select(0, inputs["across_pairs"]))
        chosen = (normed * shares).reshape(-1, width, normed.shape[1]).sum(1)
        hidden = self.own(torch.cat(heard, dim=1))
        hidden = hidden.reshape(-1, width, hidden.shape[1]) + self.context(torch.cat([chosen, nodes], dim=1))[:, None]
        hidden = _drop_channels(hidden, DROPOUT, self.training)
        return pairs + self.update(torch.relu(hidden).reshape(-1, hidden.shape[2]))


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
        self.node_input = mlp(NODE_FEATURES + shape.heat * NODE_HEAT, shape.pair, shape.pair)
        self.bone_input = mlp(BONE_FEATURES + shape.heat * BONE_HEAT, shape.pair, shape.pair)
        self.pair_input = mlp(PAIR_FEATURES + shape.heat * PAIR_HEAT, shape.pair, shape.pair)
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
        self.score = nn.Linear(shape.pair, 1, bias=False)
        nn.init.zeros_(self.score.weight)

    def weights(self, inputs: Inputs) -> Tensor:
        """On new artists' work the network's small corrections are often wrong and its large ones mostly right."""
        logits, prior = self(inputs)[0], self._prior_logits(inputs)
        if self.shape.hedged:
            change = (torch.softmax(logits, dim=1) - torch.softmax(prior, dim=1)).abs().sum(1, keepdim=True)
            logits = prior + (LEAST_TRUST + TRUST_GAIN * change).clamp(max=MOST_TRUST) * (logits - prior)
        return torch.softmax(logits, dim=1)

    def _prior_logits(self, inputs: Inputs) -> Tensor:
        unusable = (inputs["prior_logits"] < -100).float()
        return inputs["heat_logits"] - 1e4 * unusable if self.shape.heat else inputs["prior_logits"]

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """(nodes, k) logits of the weights, and for each bone the logit that an artist would use it."""
        candidates, prior = inputs["candidates"], self._prior_logits(inputs)
        ring, near = (inputs["ring"], inputs["node_degrees"][0]), (inputs["near"], inputs["node_degrees"][1])
        usable = (prior > -100).float()
        nodes, bones, pairs = (inputs[f"{kind}_features"] for kind in ("node", "bone", "pair"))
        if self.shape.heat:
            nodes, bones = torch.cat([nodes, inputs["node_heat"]], 1), torch.cat([bones, inputs["bone_heat"]], 1)
            pairs = torch.cat([pairs, inputs["pair_heat"]], 2)
        nodes = self.node_input(nodes)
        bones = self.bone_input(bones + BONE_NOISE * torch.randn_like(bones) if self.training else bones)
        pairs = self.pair_input(pairs)
        for layer in self.mesh_stream:
            nodes = layer(nodes, ring)
        for layer in self.skeleton_stream:
            bones = layer(bones, (inputs["joints"], inputs["bone_degrees"][0]))
        descriptor = torch.cat([self.mesh_descriptor(nodes).mean(0), self.skeleton_descriptor(bones).mean(0)])

        # The mesh-skeleton convolution: from the skin to each joint, and from its k joints to each node.
        pairs = pairs + self.bind_node(nodes)[:, None]
        skin = with_none(pairs.reshape(-1, self.shape.pair))
        bones = bones + self.mesh_to_bones(bones, skin, inputs["bone_pairs"], inputs["bone_degrees"][1])
        bones = _drop_channels(bones, BONE_DROPOUT, self.training)
        descriptor = _drop_channels(descriptor, 2 * BONE_DROPOUT, self.training)
        pairs = pairs + self.bind_bone(bones).index_select(0, candidates.reshape(-1)).reshape(-1, *pairs.shape[1:])
        messages = (torch.relu(self.pair_to_node(pairs)) * usable[..., None]).transpose(0, 1)
        mixed = self.bones_to_mesh(messages, torch.log(1 + usable.sum(1)))

        nodes = torch.cat([nodes, mixed, descriptor + 0 * nodes[:, :1]], dim=1)
        for layer in self.head:
            nodes = layer(nodes, ring, near)
        pairs, logits = pairs.reshape(-1, self.shape.pair), prior
        for block in self.blocks:
            pairs = block(pairs, torch.softmax(logits, dim=1), nodes, inputs)
            logits = prior + self.score(pairs).reshape(-1, self.shape.candidates)
        return logits, self.bone_use(bones)[:, 0]

"""How SkinningNet's messages travel: within one character for export, or within many at once for training.

The two give the same result. ONNX Runtime's scatter adds in no fixed order, so the exported graph only gathers.
A GPU trains far quicker on scatters, and on characters concatenated into one graph.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.nn import functional

from .layers import gather, gather_sum, look_up, sum_by, with_none

Inputs = dict[str, Tensor]
# For each list of indices: what they count. The index one past the last pair means "none".
INDEXED = {
    **dict.fromkeys(("ring", "near", "edges"), "nodes"),
    **dict.fromkeys(("joints", "candidates", "group_bones"), "bones"),
    **dict.fromkeys(("bone_pairs", "ring_pairs", "near_pairs", "kin_pairs", "across_pairs"), "pairs"),
    "part_groups": "groups",
}
SLOT_FIRST = {"ring", "near", "joints", "bone_pairs", "ring_pairs", "near_pairs", "kin_pairs"}
SLOT_FIRST |= {"node_degrees", "bone_degrees"}
COUNTED_BY = {"nodes": "areas", "bones": "bone_features", "pairs": "part_groups", "groups": "group_bones"}
PAIR_LISTS = ("ring_pairs", "near_pairs", "kin_pairs", "across_pairs")  # the pairs that each pair hears
SUM_TREE = ("chunk_pairs", "group_chunks", "bone_groups")  # only `Single` needs these


class Graph(ABC):
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = dict(inputs)

    def keep(self, presence: Tensor) -> Tensor:
        """Gives the pairs whose presence, of shape (nodes, k), is above 0. From now on only those have rows."""
        inputs, width = self.inputs, presence.shape[1]
        nodes, slots = (presence > 0).nonzero().int().unbind(1)
        rows, kept = nodes * width + slots, presence.reshape(-1) > 0
        counts = kept.float().cumsum(0)  # WebGPU does little with integers
        numbers = torch.where(kept, counts - 1, counts[-1:])
        renumbering = torch.cat([numbers, counts[-1:]]).int()
        inputs |= {name: inputs[name].index_select(-1, rows) for name in (*PAIR_LISTS, "part_groups")}
        for name in sorted(inputs.keys() & {*PAIR_LISTS, "chunk_pairs"}):
            inputs[name] = look_up(renumbering[:, None], inputs[name])
        inputs |= {"pair_rows": rows, "pair_nodes": nodes, "node_pairs": numbers.int().reshape(-1, width)}
        inputs["presence"] = self.of_pairs(presence)
        return rows

    def of_pairs(self, table: Tensor) -> Tensor:
        """A column with a row for each pair, from a table of (nodes, k)."""
        return table.reshape(-1, 1).index_select(0, self.inputs["pair_rows"])

    def by_node(self, column: Tensor) -> Tensor:
        """The reverse, with 0 for the pairs that were dropped."""
        return look_up(with_none(column), self.inputs["node_pairs"])

    @abstractmethod
    def hear(self, messages: Tensor) -> list[Tensor]:
        """For each of `PAIR_LISTS`, the messages of those pairs."""

    @abstractmethod
    def blend(self, pairs: Tensor, weights: Tensor) -> Tensor:
        """For each node, the sum of its pairs under the (nodes, k) weights."""

    @abstractmethod
    def sums(self, messages: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        """The messages under each of two shares, and the shares: summed by loose part and bone, and by bone."""

    @abstractmethod
    def describe(self, nodes: Tensor, bones: Tensor) -> Tensor:
        """For each node, the means of both over its character."""

    def drop_channels(self, rows: Tensor, kind: str, share: float) -> Tensor:
        """Dropout with one mask for a whole character, so that it does not roughen the weights."""
        return rows


class Single(Graph):
    def hear(self, messages: Tensor) -> list[Tensor]:
        padded = with_none(messages)
        return [functional.embedding(self.inputs[name], padded) for name in PAIR_LISTS]

    def blend(self, pairs: Tensor, weights: Tensor) -> Tensor:
        return (weights[:, None] @ functional.embedding(self.inputs["node_pairs"], with_none(pairs)))[:, 0]

    def sums(self, messages: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        chunks = self.inputs["chunk_pairs"].T
        shares, members = (functional.embedding(chunks, with_none(rows)) for rows in (shares, messages))
        by_chunk = torch.cat([(shares.mT @ members).reshape(-1, 2 * messages.shape[1]), shares.sum(1)], dim=1)
        by_group = gather_sum(by_chunk, self.inputs["group_chunks"])
        return by_group, gather_sum(by_group, self.inputs["bone_groups"])

    def describe(self, nodes: Tensor, bones: Tensor) -> Tensor:
        return torch.cat([nodes.mean(0), bones.mean(0)]) + 0 * nodes[:, :1]


class Batch(Graph):
    """`inputs` are from `concatenate`."""

    def __init__(self, inputs: Inputs, training: bool) -> None:
        super().__init__(inputs)
        self._training, self._size = training, len(inputs["node_counts"])

    def hear(self, messages: Tensor) -> list[Tensor]:
        # A "none" reads the pair itself and is masked: the backward pass would queue on one shared row of zeros.
        own, heard = torch.arange(len(messages), device=messages.device), []
        for pairs in (self.inputs[name] for name in PAIR_LISTS):
            present = pairs < len(messages)
            rows = gather(messages, torch.where(present, pairs, own).reshape(-1, len(own)))
            heard.append(rows.reshape(*pairs.shape, -1) * present[..., None])
        return heard

    def blend(self, pairs: Tensor, weights: Tensor) -> Tensor:
        return sum_by(self.inputs["pair_nodes"], pairs * self.of_pairs(weights), len(weights))

    def sums(self, messages: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        rows = torch.cat([messages * shares[:, :1], messages * shares[:, 1:], shares], dim=1)
        by_group = sum_by(self.inputs["part_groups"], rows, len(self.inputs["group_bones"]))
        return by_group, sum_by(self.inputs["group_bones"], by_group, len(self.inputs["bone_owners"]))

    def describe(self, nodes: Tensor, bones: Tensor) -> Tensor:
        means = [
            sum_by(self.inputs[f"{kind}_owners"], rows, self._size) / self.inputs[f"{kind}_counts"][:, None]
            for kind, rows in (("node", nodes), ("bone", bones))
        ]
        return torch.cat(means, dim=1).index_select(0, self.inputs["node_owners"])

    def drop_channels(self, rows: Tensor, kind: str, share: float) -> Tensor:
        if not self._training:
            return rows
        owners = self.inputs["bone_owners" if kind == "bone" else "node_owners"]
        owners = owners[self.inputs["pair_nodes"]] if kind == "pair" else owners
        return rows * functional.dropout(rows.new_ones(self._size, rows.shape[-1]), share)[owners]


def concatenate(samples: list[Inputs]) -> Inputs:
    """Several characters as one graph. Tables with a column for each bone are padded to the widest."""
    counts = {kind: torch.tensor([len(sample[name]) for sample in samples]) for kind, name in COUNTED_BY.items()}
    batch = {}
    for name in samples[0].keys() - set(SUM_TREE):
        blocks = [sample[name] for sample in samples]
        if name in INDEXED:
            sizes = counts[INDEXED[name]]
            starts = zip(blocks, sizes, sizes.cumsum(0) - sizes, strict=True)
            blocks = [torch.where(block < size, block + start, sizes.sum()) for block, size, start in starts]
        elif name.endswith("_by_bone"):
            blocks = [functional.pad(block, (0, int(counts["bones"].max()) - block.shape[1])) for block in blocks]
        batch[name] = torch.cat(blocks, dim=int(name in SLOT_FIRST))
    for kind in ("node", "bone"):
        batch[f"{kind}_counts"] = counts[f"{kind}s"]
        batch[f"{kind}_owners"] = torch.repeat_interleave(counts[f"{kind}s"])
    return batch

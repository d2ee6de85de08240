"""Graph layers of SkinningNet (Mosella-Montoro and Ruiz-Hidalgo, CVPR 2022).

No layer asks for the number of nodes: in ONNX that would put shape arithmetic on the CPU, between GPU steps.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

TYPICAL_LOG_DEGREE = 1.8


def gather(rows: Tensor, lists: Tensor) -> Tensor:
    """(slots, owners, channels), from lists that are (slots, owners)."""
    return rows.index_select(0, lists.reshape(-1)).reshape(lists.shape[0], -1, rows.shape[1])


def look_up(column: Tensor, indices: Tensor) -> Tensor:
    return functional.embedding(indices, column).squeeze(-1)


def gather_mean(rows: Tensor, lists: Tensor) -> Tensor:
    return mean_of_slots(gather(rows, lists))


def mean_of_slots(slots: Tensor) -> Tensor:
    """Exported as a product, which ONNX Runtime does several times as quickly as a reduction over the first axis."""
    if not torch.onnx.is_in_onnx_export():
        return slots.mean(0)
    count = slots.shape[0]
    return (slots.new_full((1, count), 1 / count) @ slots.reshape(count, -1)).reshape(-1, slots.shape[2])


def gather_sum(rows: Tensor, lists: Tensor) -> Tensor:
    """For lists of any width, padded with "none"."""
    return functional.embedding(lists, with_none(rows)).sum(0)


def sum_by(groups: Tensor, rows: Tensor, count: int) -> Tensor:
    return rows.new_zeros(count, rows.shape[1]).index_add(0, groups, rows)


def with_none(rows: Tensor) -> Tensor:
    """Appends the row of zeros that the index for "none" points at."""
    return torch.cat([rows, rows.new_zeros(1, rows.shape[1])])


def on_rows(layer: nn.Linear, table: Tensor) -> Tensor:
    """For three axes. ONNX Runtime fuses a product with its bias only on two."""
    return layer(table.flatten(0, 1)).reshape(-1, table.shape[1], layer.out_features)


def mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


class LayerNorm(nn.LayerNorm):
    def forward(self, rows: Tensor) -> Tensor:
        """On narrow rows, products are several times as quick as ONNX Runtime's own operator."""
        if not torch.onnx.is_in_onnx_export():
            return super().forward(rows)
        mean = rows.new_full((rows.shape[1], 1), 1 / rows.shape[1])
        centred = rows - rows @ mean
        return centred * torch.rsqrt((centred * centred) @ mean + self.eps) * self.weight + self.bias


class Aggregation(nn.Module):
    """Max, min, mean and standard deviation of the messages, each under three degree scalers, fused."""

    def __init__(self, message_width: int, width: int, multiple: bool) -> None:
        super().__init__()
        self.multiple = multiple
        self.fuse = nn.Linear((12 if multiple else 1) * message_width, width)

    def forward(self, messages: Tensor, log_degrees: Tensor) -> Tensor:
        """`messages` is (neighbours, nodes, channels)."""
        mean = mean_of_slots(messages)
        if not self.multiple:
            return self.fuse(mean)
        centred = messages - mean
        deviation = torch.sqrt(mean_of_slots(centred * centred) + 1e-3)
        summary = torch.cat([messages.amax(0), messages.amin(0), mean, deviation], dim=1)
        gain = log_degrees[:, None] / TYPICAL_LOG_DEGREE
        return self.fuse(torch.cat([summary, summary * gain, summary / gain], dim=1))


class Magc(nn.Module):
    """The multi-aggregator graph convolution. An edge's message comes from both of its ends."""

    def __init__(self, centre_width: int, source_width: int, width: int, message_share: float, multiple: bool) -> None:
        super().__init__()
        message_width = round(width * message_share)
        self.from_centre = nn.Linear(centre_width, message_width)
        self.from_source = nn.Linear(source_width, message_width, bias=False)
        self.aggregation = Aggregation(message_width, width, multiple)

    def forward(self, centres: Tensor, sources: Tensor, lists: Tensor, log_degrees: Tensor) -> Tensor:
        messages = torch.relu(gather(self.from_source(sources), lists) + self.from_centre(centres))
        return self.aggregation(messages, log_degrees)


class ResidualMagc(nn.Module):
    """Convolutions over one graph, or over several at once, with a short cut."""

    def __init__(self, before: int, width: int, graphs: int, message_share: float, multiple: bool) -> None:
        super().__init__()
        self.norm = LayerNorm(before)
        self.convolutions = nn.ModuleList(Magc(before, before, width, message_share, multiple) for _ in range(graphs))
        self.shortcut = nn.Identity() if before == width else nn.Linear(before, width)

    def forward(self, nodes: Tensor, *graphs: tuple[Tensor, Tensor]) -> Tensor:
        normed, result = self.norm(nodes), self.shortcut(nodes)
        for convolution, (lists, log_degrees) in zip(self.convolutions, graphs, strict=True):
            result = result + convolution(normed, normed, lists, log_degrees)
        return result

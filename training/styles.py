"""Lets the network put each artist's taste down to the artist.

Two artists weight the same shape differently. A network that must explain that from the shape learns to recognise
the characters, and then takes a new one for one of them. So in training each source and each character has a free
vector, which the network is given. The model that is exported has their mean built in.
"""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from .records import source_of
from .samples import SamplePool
from .skinning_net import Inputs, SkinningNet

PACE = 8  # how much faster than the network the vectors learn, since each is seen so seldom


class StyledNet(nn.Module):
    def __init__(self, network: SkinningNet, pool: SamplePool) -> None:
        super().__init__()
        self.network, self.shape = network, network.shape
        names, sources = np.unique(list(map(source_of, pool.paths)), return_inverse=True)
        self.sources = nn.Buffer(torch.from_numpy(sources))
        self.shares = nn.Buffer(torch.tensor(pool.painted_chances, dtype=torch.float32))
        # Flat, so that the optimiser does not take them for matrices.
        self.by_source = nn.Parameter(torch.zeros(len(names) * self.shape.pair))
        self.by_character = nn.Parameter(torch.zeros(len(sources) * self.shape.pair))

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        features = {name: tensor for name, tensor in inputs.items() if name != "character"}
        return self.network(features, self._styles()[inputs["character"]])

    @torch.no_grad()
    def typical(self) -> SkinningNet:
        network = copy.deepcopy(self.network)
        network.adopt(self.shares @ self._styles())
        return network

    def _styles(self) -> Tensor:
        width = self.shape.pair
        return PACE * (self.by_source.view(-1, width)[self.sources] + self.by_character.view(-1, width))

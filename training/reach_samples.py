"""Samples for the reach network: the borders that a rigger would move, and what the artist has there."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.geometry.meshes import cells_within, cut_by
from autoskin_addon.core.job import Job, Settings
from autoskin_addon.core.models import PARTS_MODEL
from autoskin_addon.core.network.reach_features import (
    BANDS,
    NEIGHBOUR_FEATURES,
    PAIR_FEATURES,
    PAIR_INPUTS,
    reach_features,
)
from autoskin_addon.core.pipeline import skin
from autoskin_addon.core.repairs.border import FAINT, Border, margin_for, measure_border, territory
from autoskin_addon.core.repairs.cropping import bounding_frame, surroundings
from autoskin_addon.core.repairs.region import Region
from autoskin_addon.core.skeleton.rig import Rig, prepare_rig
from autoskin_addon.core.skeleton.roles import ROLE_FEATURES
from autoskin_addon.core.weights.influences import Influences

from .records import Record
from .trainer import Sample

BORDERS, VERTICES = 6, 160  # of one character, and of one border
LEAST_LACK = 1e-3  # of a character's weight
NAMELESS_CHANCE = 0.1  # of a border, beside the characters that have lost their names
# Each array of indices, with an array that has a row for each thing that it counts.
INDICES = {"groups": "standing", "vertices": "shares", "neighbour_borders": "lacks", "vertex_borders": "lacks"}
WIDTHS = {"pair_features": PAIR_FEATURES, "bands": BANDS, "neighbour_features": NEIGHBOUR_FEATURES}
WIDTHS |= {"roles": 2 * ROLE_FEATURES}
COLUMNS = (
    "levels",
    "proportions",
    "standing",
    "other_truth",
    "truth",
    "shares",
    "steps",
    "rigid",
    "importance",
    "lacks",
)
EMPTY = {name: torch.zeros(0, width) for name, width in WIDTHS.items()} | dict.fromkeys(COLUMNS, torch.zeros(0))
EMPTY |= dict.fromkeys(INDICES, torch.zeros(0, dtype=torch.int32))


@dataclass(frozen=True)
class Draft:
    """A character after one click, in the repairs' space."""

    vertices: Array
    triangles: Array
    rig: Rig
    weights: Influences
    truth: Array

    @classmethod
    def of(cls, record: Record, settings: Settings) -> "Draft":
        centre, scale = bounding_frame(record.vertices)
        rig, vertices = prepare_rig(record.character.skeleton, centre, scale), (record.vertices - centre) * scale
        weights = rig.own_weights(skin(Job(record.character, settings)).weights).normalised()
        return cls(vertices.astype(np.float32), record.triangles, rig, weights, record.weights[:, rig.bones])

    @property
    def lacks(self) -> Array:
        """The share of all the weight that each of the artist's bones lacks, or has too much if it is negative."""
        return (self.truth - self.weights.dense(len(self.rig))).mean(0) * self.truth.any(0)

    def border(self, bone: int) -> tuple[Border, Array]:
        """As Adjust measures it, and the vertices of its region."""
        bones = np.arange(len(self.rig)) == bone
        seeds, radius = territory(self.vertices, self.weights.only(bones).totals >= FAINT, self.rig, bones)
        near = surroundings(self.vertices, self.triangles, seeds, margin_for(radius))
        mesh = self.vertices[near], cells_within(self.triangles, near)
        region = replace(Region.unrestricted(*mesh, self.rig, self.weights[near]), cut=cut_by(self.triangles, near))
        return measure_border(region, bones, radius), np.flatnonzero(near)


@dataclass(frozen=True)
class ReachSampler:
    model: Path

    @property
    def models(self) -> tuple[Path, ...]:
        return self.model, PARTS_MODEL

    def collate(self, samples: list[Sample]) -> Sample:
        return concatenate_borders(samples)

    def __call__(self, record: Record, rng: np.random.Generator) -> dict[str, Array]:
        draft = Draft.of(record, Settings(device="CPU", model=self.model))
        lacks = draft.lacks
        bones = [bone for bone in np.argsort(-np.abs(lacks))[:BORDERS].tolist() if abs(lacks[bone]) > LEAST_LACK]
        whole = concatenate_borders([EMPTY, *(sample_border(draft, bone, lacks[bone], rng) for bone in bones)])
        return {name: tensor.numpy() for name, tensor in whole.items()}


def sample_border(draft: Draft, bone: int, lack: float, rng: np.random.Generator) -> Sample:
    border, region = draft.border(bone)
    if not (features := reach_features(border, bone)):
        return EMPTY
    chances = np.minimum(VERTICES * features.counts / features.counts.sum(), 1)
    drawn, truth = rng.random(len(chances)) < chances, draft.truth[region[border.rows]]
    kept = drawn[features.rows]
    rows, slots = features.rows[kept], features.slots[kept]
    arrays = features.inputs | {name: features.inputs[name][kept] for name in PAIR_INPUTS}
    arrays |= {
        "bands": arrays["bands"] / chances[rows, None],
        "roles": arrays["roles"] * (rng.random() > NAMELESS_CHANCE),
        "vertices": (np.cumsum(drawn, dtype=np.int32) - 1)[rows],
        "neighbour_borders": np.zeros(len(arrays["standing"]), np.int32),
        "vertex_borders": np.zeros(drawn.sum(), np.int32),
        "other_truth": truth[rows, border.others.bones[rows, slots]],
        "truth": truth[drawn, bone],
        "shares": border.shares[drawn],
        "steps": (border.even_levels - border.levels)[drawn],
        "rigid": border.rigid[drawn].astype(np.float32),
        "importance": 1 / chances[drawn] / len(draft.vertices),
        "lacks": np.array([lack]),
    }
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def concatenate_borders(samples: list[Sample]) -> Sample:
    whole = {name: torch.cat([sample[name] for sample in samples]) for name in EMPTY.keys() - INDICES}
    for name, counted in INDICES.items():
        starts = np.cumsum([0, *(len(sample[counted]) for sample in samples)]).tolist()
        whole[name] = torch.cat([sample[name] + start for sample, start in zip(samples, starts, strict=False)])
    return whole

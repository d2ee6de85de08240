"""Samples for the part network: each loose part's inputs, and what each of its answers would cost."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from autoskin_addon.core.geometry.arrays import Array, mean_by, norm, reduce_by
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.job import Settings, no_progress
from autoskin_addon.core.models import PARTS_MODEL
from autoskin_addon.core.network.part_features import CHOICE_FEATURES, CHOICES, PART_FEATURES, PartFeatures
from autoskin_addon.core.network.predictor import Predictor
from autoskin_addon.core.pipeline import skin_figure
from autoskin_addon.core.skeleton.rig import Rig
from autoskin_addon.core.weights.painted import paint_of

from .records import Record
from .trainer import Sample
from .variations import accessories, gear, hair, headgear, machinery, sheets
from .variations.rig import forget_names

DETAIL = 0.4  # of the body's usual nodes; parts see little of the difference, and samples come twice as fast
MOST_PARTS = 60  # of one character
POINTS_PER_PART, POINTS_PER_ASSEMBLY = 40, 200
PLAIN_CHANCE = 0.4  # that a character gets no more gear, which would drown out what its artist made
NAMELESS_CHANCE = 0.3  # once it has its gear, most of which is placed by the bones' names
ASSEMBLY_CHANCE = 0.35  # that a sample is of a character's assemblies, and not of its parts
# Beside the summed difference in weights, which costs 1.
DEFORMATION_COST, BENT_COST, STIFFENED_COST = 3.0, 0.4, 0.25
BROKEN_COST = 0.3  # of leaving a rigid assembly in pieces
SIZE_POWER = 0.5  # a part counts by this power of its share of the vertices
WARDROBE = (
    *(hair.add_hair_cards, accessories.add_plates, accessories.add_held_prop, accessories.add_layer),
    *(accessories.add_decals, accessories.add_studs, accessories.add_armour, sheets.add_loose_sheet),
    sheets.add_loose_sheet,
)
GEAR_CHANCES = {
    gear.add_back_gear: 0.7,
    gear.add_belt_gear: 0.55,
    gear.add_holster: 0.25,
    gear.add_shield: 0.35,
    headgear.add_collar: 0.2,
    headgear.add_braids: 0.3,
    headgear.add_headgear: 0.2,
    machinery.add_joints: 0.35,
    hair.add_hair_shell: 0.2,
    machinery.add_hinges: 0.25,
}
EMPTY = {
    "part_features": np.zeros((0, PART_FEATURES), np.float32),
    "choice_features": np.zeros((0, CHOICES, CHOICE_FEATURES), np.float32),
    "offered": np.zeros((0, CHOICES), np.float32),
    "costs": np.zeros((0, CHOICES + 1), np.float32),
    "importance": np.zeros(0, np.float32),
}


class _Recorder(Predictor):
    """Keeps what it is asked of parts, or of assemblies, and leaves those as they are."""

    def __init__(self, model: Path, of_assemblies: bool) -> None:
        super().__init__(Settings(device="CPU", model=model), no_progress)
        self.of_assemblies, self.asked = of_assemblies, list[PartFeatures]()

    def judge_parts(self, features: PartFeatures, biases: Array | float = 0) -> Array:
        if self.of_assemblies and features.figure.pieces is None:
            return super().judge_parts(features, biases)
        if not np.any(biases):  # or it is a machine's second question about the same parts
            self.asked.append(features)
        return np.full(len(features.parts), -1)


@dataclass(frozen=True)
class PartSampler:
    model: Path

    @property
    def models(self) -> tuple[Path, ...]:
        return self.model, PARTS_MODEL

    def collate(self, samples: list[Sample]) -> Sample:
        return {name: torch.cat([sample[name] for sample in samples]) for name in EMPTY}

    def __call__(self, record: Record, rng: np.random.Generator) -> dict[str, Array]:
        record = record if rng.random() < PLAIN_CHANCE else _outfitted(record, rng)
        mesh, rig = weld_character(record.character)
        figure = find_figures(mesh, rig)[0]
        if figure.mesh.part_count == 1:
            return EMPTY
        recorder = _Recorder(self.model, rng.random() < ASSEMBLY_CHANCE)
        unpainted = paint_of(mesh, rig, []).of(figure, rig)
        bent = skin_figure(figure, unpainted, recorder, Settings(symmetry=False), DETAIL)[figure.seeds]
        truth = record.weights[mesh.point_vertices[figure.rows[figure.seeds]]][:, figure.rig.bones]
        blocks, most = [EMPTY], POINTS_PER_ASSEMBLY if recorder.of_assemblies else POINTS_PER_PART
        for features in recorder.asked:
            parts = features.figure.mesh.parts
            chosen = np.sort(rng.permutation(len(features.parts))[:MOST_PARTS])
            members = [np.flatnonzero(parts == part) for part in features.parts[chosen]]
            rows = np.concatenate([_draw(figure.mesh.parts, rows, most, rng) for rows in members])
            owners = np.searchsorted(features.parts[chosen], parts[rows])
            answers = [np.eye(len(figure.rig), dtype=np.float32)[bones[owners]] for bones in features.choices[chosen].T]
            answers.append(bent[rows].dense(len(figure.rig)))
            shares = np.array([len(rows) for rows in members]) / len(parts)
            broken = BROKEN_COST * recorder.of_assemblies
            blocks.append(
                {name: array[chosen] for name, array in features.inputs.items()}
                | {"costs": _costs(figure.rig, figure.mesh.points[rows], owners, truth[rows], answers, broken)}
                | {"importance": shares**SIZE_POWER / max((shares**SIZE_POWER).sum(), 1) ** 0.5}
            )
        return {name: np.concatenate([block[name] for block in blocks]) for name in EMPTY}


def _outfitted(record: Record, rng: np.random.Generator) -> Record:
    for number in rng.permutation(len(WARDROBE))[: rng.integers(3)]:
        record = WARDROBE[number](record, rng)
    for add_gear, chance in GEAR_CHANCES.items():
        record = add_gear(record, rng) if rng.random() < chance else record
    return forget_names(record, rng) if rng.random() < NAMELESS_CHANCE else record


def _draw(parts: Array, rows: Array, most: int, rng: np.random.Generator) -> Array:
    """Some of the rows. An assembly's small pieces get more than their share, or a brow would be lost in the hair."""
    chances = np.bincount(parts[rows])[parts[rows]] ** (SIZE_POWER - 1)
    return rng.choice(rows, most, p=chances / chances.sum())


def _costs(rig: Rig, points: Array, owners: Array, truth: Array, answers: list[Array], broken: float) -> Array:
    """(parts, answers). The last answer is to bend, which costs `broken` more where the artist's part is rigid."""
    count, levers = int(owners.max()) + 1, norm(points[:, None] - rig.heads)

    def over_part(values: Array) -> Array:
        return mean_by(owners, values, np.ones(len(owners)), count)

    leaders = (np.arange(len(owners)), over_part(truth).argmax(1)[owners])
    is_rigid, columns = reduce_by(np.minimum, owners, truth[leaders]) > 0.99, []
    for answer in answers:
        errors = np.abs(answer - truth).sum(1) + DEFORMATION_COST * norm(rig.carried(answer - truth) * levers)
        missed = is_rigid & (reduce_by(np.minimum, owners, answer[leaders]) < 0.95)
        columns.append(
            over_part(errors) + BENT_COST * missed + STIFFENED_COST * ~is_rigid * (answer is not answers[-1])
        )
    return np.column_stack([*columns[:-1], columns[-1] + broken * is_rigid])

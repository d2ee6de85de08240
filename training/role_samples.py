"""Samples for the role network: a rig with most of its names hidden, and what those said."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.network.role_features import main_bones, role_features
from autoskin_addon.core.network.role_guesses import GUESSES, known_roles

from .records import Record
from .trainer import Sample

ALL_HIDDEN = 0.6  # the chance; otherwise some roles keep their names
WELL_NAMED, NO_ROLE = 0.7, 0.3  # in a rig with this share of known names, the others count so much as having no role


@dataclass(frozen=True)
class RoleSampler:
    models: tuple[Path, ...] = ()

    def collate(self, samples: list[Sample]) -> Sample:
        return {name: torch.cat([sample[name] for sample in samples]) for name in samples[0]}

    def __call__(self, record: Record, rng: np.random.Generator) -> dict[str, Array]:
        shown = rng.random(len(GUESSES)) < rng.uniform(0, 0.8) * (rng.random() > ALL_HIDDEN)
        return role_sample(record, shown)


def role_sample(record: Record, shown: Array) -> dict[str, Array]:
    """The names of the guesses in the mask are not hidden."""
    figure = find_figures(*weld_character(record.character))[0]
    rig = figure.rig.subset(main_bones(figure.rig))
    known = known_roles(rig)
    has_role, inputs = known.any(1), role_features(figure, rig, known * shown)
    answers = np.where(has_role, known.argmax(1), len(GUESSES))
    # Thirty fingers tell little more than one.
    importance = np.where(has_role, 1, NO_ROLE * (has_role.mean() > WELL_NAMED)) / np.bincount(answers)[answers] ** 0.5
    targets = {"answers": answers, "importance": importance * ~inputs["known"].any(1), "counts": np.array([len(rig)])}
    return inputs | targets | {"is_ancestor": inputs["is_ancestor"].ravel()}

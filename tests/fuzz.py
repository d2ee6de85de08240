"""Feeds every kernel generated meshes, for tools/sanitise.py: python fuzz.py COUNT"""

import sys
from contextlib import suppress

import numpy as np
from characters import skeleton_of
from soups import random_bones, random_creature, random_soup

from autoskin_addon.core.character import Character, PaintedMesh
from autoskin_addon.core.correctives.cloth import features, problem
from autoskin_addon.core.correctives.cloth.physics import Physics
from autoskin_addon.core.correctives.cloth.weights import WeightFit
from autoskin_addon.core.correctives.descent import Schedule
from autoskin_addon.core.correctives.flesh import solve as flesh
from autoskin_addon.core.correctives.job import ClothJob, ClothSettings, FleshJob, FleshSettings, Joints
from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.job import Job
from autoskin_addon.core.network.features import compute_features
from autoskin_addon.core.network.role_guesses import GUESSES
from autoskin_addon.core.pipeline import skin
from autoskin_addon.core.weights.influences import Influences


class WithoutNetworks:
    """Computes all of their inputs. ONNX Runtime is not built for the sanitisers."""

    def __init__(self, grid):
        self.grid, self.device, self.notes = grid, "CPU", []

    def guess_roles(self, inputs):
        assert all(np.isfinite(array).all() for array in inputs.values())
        answers = np.random.default_rng(self.grid).integers(len(GUESSES), size=len(inputs["heads"]))
        return np.log(np.eye(len(GUESSES) + 1)[answers] + 1e-6)

    def correct(self, heat):
        assert all(np.isfinite(array).all() for array in compute_features(heat).inputs.values())
        return Influences.from_dense(heat.weights)

    def judge_parts(self, features, biases=0):
        assert all(np.isfinite(array).all() for array in features.inputs.values())
        return np.where(features.parts % 2, features.choices[:, 0], -1)


def fit_keys(character, weights, rng):
    count, body = len(character.skeleton.heads), PaintedMesh("", character.vertices, character.triangles, weights)
    joints = Joints(np.tile(np.eye(3), (count, 1, 1)), np.tile((-3.0, 3.0), (count, 3, 1)), np.zeros(count, bool))
    cloth = Character(character.vertices * rng.uniform(0.9, 1.1), character.triangles, character.skeleton)
    job = ClothJob(cloth, weights, np.zeros(len(weights)), joints, None, [body], True, ClothSettings(max_keys=4))
    with suppress(AutoSkinError):
        posed = problem.pose_problem(job, [body])
        inputs = features.compute_features(posed)
        start = inputs.key_offsets(inputs.inputs["vectors"][:, :2])
        physics = Physics(posed.outfit, job.settings)
        fit = WeightFit(physics, problem.freedom(physics))
        assert np.isfinite(problem.fit_keys(posed, physics, start, Schedule(2, 0.02), fit_weights=fit.step)).all()
    with suppress(AutoSkinError):
        result = flesh.solve(FleshJob(character, weights, joints, None, FleshSettings(max_keys=4, steps=2)))
        assert all(np.isfinite(key.offsets).all() for key in result.keys)


def exercise(seed):
    rng = np.random.default_rng(seed)
    # One in 100 is large enough for every kernel to use threads. Coarse grids keep the others quick.
    large = seed % 100 == 0
    mesh, bones = random_creature(rng, 5 if large else 1) if seed % 4 == 0 else (random_soup(rng), random_bones(rng))
    character = Character(*mesh, skeleton_of(bones))
    weights = skin(Job(character), predictor=WithoutNetworks(64 if large else rng.integers(2, 12))).weights
    assert np.allclose(weights.totals, 1, atol=1e-5)
    assert kernels.radius_neighbours(mesh[0], 0.1, 5).max() < len(mesh[0])
    if seed % 25 == 0:
        fit_keys(character, weights, rng)


if __name__ == "__main__":
    kernels.set_threads(3)
    for seed in range(int(sys.argv[1])):
        try:
            exercise(seed)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    print(f"{sys.argv[1]} meshes passed with {kernels.files('autoskin_native').parent.name}")

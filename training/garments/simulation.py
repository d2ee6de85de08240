"""Makes the training data: dresses bodies, and lets the add-on's solver find each outfit's keys."""

import pickle
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from autoskin_addon.core.character import Character, PaintedMesh
from autoskin_addon.core.correctives.cloth.outfit import coarsen
from autoskin_addon.core.correctives.cloth.physics import Physics
from autoskin_addon.core.correctives.cloth.problem import PLANNING_POSES, Problem, descend, pose_problem
from autoskin_addon.core.correctives.job import FABRICS, ClothJob, ClothSettings, Joints
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, normalise_rows, unit
from autoskin_addon.core.job import Job, Settings
from autoskin_addon.core.pipeline import skin
from autoskin_addon.core.weights.influences import Influences

from .. import augment_mesh, augment_rig
from ..records import Record, load_record, source_of
from .bodies import Body, anny_record, as_biped
from .wardrobe import dress


@dataclass(frozen=True)
class Simulation:
    problem: Problem
    keys: Array  # (keys, nodes, 3)


def generate(records: list[Path], folder: Path, count: int, steps: int, anny_share: float) -> None:
    """Outfits that are already in the folder are kept, so a rerun resumes."""
    folder.mkdir(parents=True, exist_ok=True)
    bodies = [path for path in records if as_biped(load_record(path))]
    sizes = Counter(map(source_of, bodies))
    chances = normalise_rows(np.array([sizes[source_of(path)] ** -0.5 for path in bodies]))
    for number in tqdm(range(count), mininterval=5):
        if (path := folder / f"{number:04}.outfit").exists():
            continue
        rng = np.random.default_rng(number)
        if not bodies or rng.random() < anny_share:
            record = anny_record(rng)
        else:
            record = load_record(bodies[rng.choice(len(bodies), p=chances)])
        body = as_biped(_varied(record, rng)) or as_biped(record)
        assert body
        path.with_suffix(".partial").write_bytes(pickle.dumps(simulate(body, steps, rng)))
        path.with_suffix(".partial").replace(path)


def load_simulations(folder: Path) -> list[Simulation]:
    return [pickle.loads(path.read_bytes()) for path in sorted(folder.glob("*.outfit"))]


def simulate(body: Body, steps: int, rng: Generator) -> Simulation:
    vertices, triangles = dress(body, rng)
    garments = Character(vertices, triangles, body.record.character.skeleton)
    beneath = _collider(body, rng.uniform(0.012, 0.025))
    if rng.random() < 0.8:
        weights = skin(Job(garments, Settings("GEODESIC"), [beneath], painted_is_body=True)).weights
    else:  # as the Data Transfer modifier leaves them
        weights = beneath.weights.mixed(*kernels.closest_points(beneath.vertices, beneath.triangles, vertices)[0])
    settings = ClothSettings(max_keys=int(rng.choice([24, 64, 64, 64])))
    if rng.random() < 0.6:
        settings = ClothSettings(str(rng.choice(list(FABRICS))), rng.random(), settings.max_keys)
    job = ClothJob(garments, weights, np.zeros(len(vertices)), _joints(body.record, rng), None, [], True, settings)
    problem = pose_problem(job, [beneath], PLANNING_POSES)
    nothing = np.zeros((*problem.plan.regions.shape, 3), np.float32)
    keys = descend(problem, Physics(problem.outfit, settings), nothing, steps)
    return Simulation(problem, keys.astype(np.float16))


def _varied(record: Record, rng: Generator) -> Record:
    while len(record.vertices) < 4000:  # a garment is cut from the skin, and needs more faces than a game's body has
        record = augment_mesh.subdivide(record, rng)
    return augment_rig.merge_bones(record, rng) if rng.random() < 0.3 else record


def _collider(body: Body, spacing: float) -> PaintedMesh:
    seeds, spanning, _ = coarsen(body.skin.points, body.skin.triangles, spacing)
    return PaintedMesh("body", body.skin.points[seeds], spanning, Influences.from_dense(body.record.weights[seeds]))


def _joints(record: Record, rng: Generator) -> Joints:
    """Y runs along each bone, as in Blender. Some rigs have any roll, and some have limits."""
    count = len(record.heads)
    aims = Rotation.concatenate([Rotation.align_vectors(y, (0, 1, 0))[0] for y in unit(record.tails - record.heads)])
    rolls = Rotation.from_rotvec(np.outer(rng.uniform(-np.pi, np.pi, count) * (rng.random() < 0.5), (0, 1, 0)))
    limits = np.tile((-np.pi, np.pi), (count, 3, 1))
    if rng.random() < 0.25:
        limits = np.where(rng.random(limits.shape) < 0.4, limits * rng.uniform(0, 0.4, limits.shape), limits)
    return Joints((aims * rolls).as_matrix(), limits, np.zeros(count, bool))

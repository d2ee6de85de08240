"""Makes the training data: dresses bodies, and lets the add-on's solver find each outfit's keys."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from autoskin_addon.core.character import Character, PaintedMesh, Skeleton
from autoskin_addon.core.correctives.cloth.physics import Physics
from autoskin_addon.core.correctives.cloth.problem import Problem, fit_keys, pose_problem
from autoskin_addon.core.correctives.descent import Schedule
from autoskin_addon.core.correctives.job import FABRICS, ClothJob, ClothSettings, Joints
from autoskin_addon.core.correctives.skinned import coarsen
from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, normalise_rows, unit
from autoskin_addon.core.job import Job, Settings
from autoskin_addon.core.pipeline import skin
from autoskin_addon.core.weights.influences import Influences

from ..records import Record, load_record, source_of
from ..variations.mesh import subdivide
from ..variations.rig import merge_bones
from .bodies import Body, anny_record, as_biped
from .wardrobe import dress

SUFFIX = ".outfit.npz"
RATE = 0.02  # of the solver, which starts from nothing here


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
        if (path := folder / f"{number:04}{SUFFIX}").exists():
            continue
        rng = np.random.default_rng(number)
        if not bodies or rng.random() < anny_share:
            record = anny_record(rng)
        else:
            record = load_record(bodies[rng.choice(len(bodies), p=chances)])
        body = as_biped(_varied(record, rng)) or as_biped(record)
        assert body
        _save(_dressed(body, rng), steps, path)


def load_simulations(folder: Path) -> list[Simulation]:
    return list(map(_load, tqdm(sorted(folder.glob(f"*{SUFFIX}")), mininterval=5)))


def _save(job: ClothJob, steps: int, path: Path) -> None:
    """Plain arrays: the job, and the solver's keys with the plan that they were solved for."""
    problem, (body,), skeleton = pose_problem(job, job.painted), job.painted, job.garments.skeleton
    keys = fit_keys(problem, Physics(problem.outfit, job.settings), problem.plan.zeros(), Schedule(steps, RATE))
    arrays = {"keys": keys.astype(np.float16), "plan": _plan_table(problem)}
    for name, mesh, weights in (("cloth", job.garments, job.weights), ("body", body, body.weights)):
        arrays |= {f"{name}_vertices": mesh.vertices, f"{name}_triangles": mesh.triangles}
        arrays |= {f"{name}_bones": weights.bones, f"{name}_weights": weights.weights}
    arrays |= {name: getattr(skeleton, name) for name in ("heads", "tails", "parents", "deform")} | vars(job.joints)
    arrays |= {name: np.array(getattr(job.settings, name)) for name in ("fabric", "tightness", "max_keys")}
    with path.with_suffix(".partial").open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
    path.with_suffix(".partial").replace(path)


def _load(path: Path) -> Simulation:
    saved = dict(np.load(path))
    skeleton = Skeleton(saved["heads"], saved["tails"], saved["parents"], saved["deform"])
    garments = Character(saved["cloth_vertices"], saved["cloth_triangles"], skeleton)
    weights, body_weights = (Influences(saved[f"{n}_bones"], saved[f"{n}_weights"]) for n in ("cloth", "body"))
    body = PaintedMesh("body", saved["body_vertices"], saved["body_triangles"], body_weights)
    joints = Joints(saved["axes"], saved["limits"], saved["constrained"])
    settings = ClothSettings(str(saved["fabric"]), float(saved["tightness"]), int(saved["max_keys"]))
    job = ClothJob(garments, weights, np.zeros(len(weights)), joints, None, [body], True, settings)
    problem = pose_problem(job, [body])
    if problem.plan.zeros().shape != saved["keys"].shape or not np.allclose(
        _plan_table(problem), saved["plan"], atol=5e-3
    ):
        raise AutoSkinError(f'"{path}" was solved by other code. Delete the outfits, and generate them again.')
    return Simulation(problem, saved["keys"])


def _plan_table(problem: Problem) -> Array:
    return np.array([(ramp.bone, *ramp.direction, ramp.start, ramp.end) for ramp in problem.plan.ramps])


def _dressed(body: Body, rng: Generator) -> ClothJob:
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
    return ClothJob(
        garments, weights, np.zeros(len(vertices)), _joints(body.record, rng), None, [beneath], True, settings
    )


def _varied(record: Record, rng: Generator) -> Record:
    while len(record.vertices) < 4000:  # a garment is cut from the skin, and needs more faces than a game's body has
        record = subdivide(record, rng)
    return merge_bones(record, rng) if rng.random() < 0.3 else record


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

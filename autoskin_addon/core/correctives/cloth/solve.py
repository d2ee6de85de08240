"""Pose-space shape keys for one outfit: the network's answer, the solver's, and a check on fresh poses."""

from dataclasses import replace

import numpy as np

from ...errors import AutoSkinError
from ...geometry.arrays import Array
from ...geometry.kernels import combine, prolong
from ...geometry.layering import meshes_beneath
from ...job import Progress, no_progress
from ...network.runtime import GARMENT_FORMATS, NETWORK_STAGE, load_network
from ..descent import Schedule
from ..job import ClothJob, ClothResult
from ..keys import for_vertices, values_of
from .backing_off import back_off, shows_more
from .features import compute_features
from .physics import Physics
from .problem import Problem, evaluate_keys, fit_keys, freedom, pose_problem
from .weights import WeightFit

# Steps times points, so that any outfit takes about the same time and any machine gives the same result.
REFINED_WORK, QUICK_WORK = 1.2e6, 0.035e6
REFINED_STEPS, QUICK_STEPS = (100, 400), (6, 40)  # the fewest and the most
REFINED_RATE, QUICK_RATE = 0.018, 0.012
CAUTION, CAUTIOUS_STEPS = 6, 60  # for a second try, if the first keys uncover skin


def solve(job: ClothJob, progress: Progress = no_progress) -> ClothResult:
    progress(0, "Finding poses")
    body = job.painted if job.painted_is_body else meshes_beneath(job.garments, job.painted)
    if not body:
        raise AutoSkinError(
            "No skinned body lies beneath the garments. Skin the body and leave it unselected, or pick it."
        )
    settings, problem = job.settings, pose_problem(job, body)
    outfit, features, physics = problem.outfit, compute_features(problem), Physics(problem.outfit, settings)

    progress(0.02, NETWORK_STAGE)
    answer = load_network(settings.model, GARMENT_FORMATS).run(features.inputs, settings.device)
    start = (features.key_offsets(answer.values) + _following_the_body(problem)) * freedom(physics)[:, None]
    before, schedule = evaluate_keys(problem, physics, problem.plan.zeros(), problem.held_out), _schedule(problem)
    free = np.ones(len(job.pins)) if job.fixed_weights is None else ~job.fixed_weights
    weights = WeightFit(physics, freedom(physics) * free[outfit.node_vertices]) if settings.fit_weights else None
    keys = fit_keys(problem, physics, start, schedule, progress, weights.step if weights else None)

    progress(1, "Checking")
    after = evaluate_keys(problem, physics, keys, problem.held_out)
    if shows_more(physics, after, before):
        cautious = Physics(replace(outfit, cloth_weights=weights.on_nodes) if weights else outfit, settings, CAUTION)
        keys = fit_keys(problem, cautious, keys, replace(schedule, steps=min(schedule.steps, CAUTIOUS_STEPS)), progress)
        after = evaluate_keys(problem, physics, keys, problem.held_out)
    keys, after = back_off(problem, physics, keys, after, before)
    if not keys.any():
        raise AutoSkinError("Correctives would show more skin than the weights alone do, so none were added.")
    return ClothResult(
        for_vertices(outfit.space, problem.plan.ramps, keys, outfit.vertices, job.pins < 1),
        weights.for_vertices(job.weights, free * (job.pins < 1)) if weights else None,
        [mesh.name for mesh in body],
        (100 * physics.share_showing(before.showing), 100 * physics.share_showing(after.showing)),
        (100 * float(before.strain.mean()), 100 * float(after.strain.mean())),
        answer.notes,
    )


def _schedule(problem: Problem) -> Schedule:
    settings, size = problem.settings, len(problem.outfit.cloth.points) + len(problem.outfit.body.points) / 3
    if settings.refine:
        return Schedule(settings.steps or int(np.clip(REFINED_WORK / size, *REFINED_STEPS)), REFINED_RATE)
    return Schedule(int(np.clip(QUICK_WORK / size, *QUICK_STEPS)), QUICK_RATE)


def _following_the_body(problem: Problem) -> Array:
    """The keys that best move close cloth as the body's own correctives move the skin beneath it."""
    outfit, turns = problem.outfit, problem.for_fitting.turns
    if not outfit.body_keys:
        return problem.plan.zeros()
    ramps, own = [key.ramp for key in outfit.body_keys], problem.plan.values(turns).astype(float)
    same_joint = np.array([ramp.bone for ramp in problem.plan.ramps])[:, None] == [ramp.bone for ramp in ramps]
    shares = np.linalg.solve(own.T @ own + 0.1 * np.eye(own.shape[1]), own.T @ values_of(ramps, turns)) * same_joint
    on_skin = combine(shares, np.array([key.offsets for key in outfit.body_keys]))
    return prolong(outfit.beneath, on_skin) * (1 - outfit.looseness)[:, None]

"""Makes sure, on poses that they were not fitted to, that the keys show no more skin than the weights alone."""

import numpy as np

from ...geometry import kernels
from ...geometry.arrays import Array, smoothstep, sum_by
from ...geometry.meshes import all_in
from ..shell import Evaluation
from ..skinned import coarsen
from .physics import Physics
from .problem import Problem, evaluate_keys

PATCH = 0.12  # the size of the patches of skin that are judged one by one, in the outfit's space
NOTICEABLE = 2e-4  # of the covered skin, as the mean over the poses
ROUNDS = 3


def shows_more(physics: Physics, found: Evaluation, plain: Evaluation) -> bool:
    return physics.share_showing(found.showing) > physics.share_showing(plain.showing) + NOTICEABLE


def back_off(
    problem: Problem, physics: Physics, keys: Array, found: Evaluation, plain: Evaluation
) -> tuple[Array, Evaluation]:
    """The keys, weakened around any patch of skin that they uncover, and how they then do."""
    for _ in range(ROUNDS):
        if not (uncovered := _uncovered(physics, found.showing.mean(0) - plain.showing.mean(0))).any():
            break
        weaker = keys * (1 - _around(physics, uncovered) / 2)[:, None]
        then = evaluate_keys(problem, physics, weaker, problem.held_out)
        if physics.share_showing(then.showing) >= physics.share_showing(found.showing):
            break
        keys, found = weaker, then
    for scale in (0.6, 0.5, 0):
        if not shows_more(physics, found, plain):
            break
        keys = keys * scale
        found = evaluate_keys(problem, physics, keys, problem.held_out)
    return keys, found


def _uncovered(physics: Physics, growth: Array) -> Array:
    """A mask of the skin's points that show more, in the patches that noticeably do."""
    body, covered = physics.outfit.body, physics.covered
    seeds, _, embedding = coarsen(body.points, body.triangles, PATCH)
    patches, areas = embedding.nearest_corners()[covered], body.areas[covered]
    worse = sum_by(patches, growth * areas, len(seeds)) > NOTICEABLE * areas.sum()
    uncovered = np.zeros(len(body.points), bool)
    uncovered[covered] = worse[patches] & (growth > 0)
    return uncovered


def _around(physics: Physics, uncovered: Array) -> Array:
    """For each node, from 1 over that skin to 0 well away from it."""
    cloth, over = physics.surface, np.zeros(len(physics.surface.points), bool)
    over[kernels.closest_points(cloth.points, cloth.triangles, physics.outfit.body.points[uncovered])[0].corners] = True
    # Through the air, so that all the layers there are weakened alike.
    distances = kernels.closest_points(cloth.points, cloth.triangles[all_in(cloth.triangles, over)], cloth.points)[1]
    return 1 - smoothstep(PATCH / 3, 2 * PATCH, distances)

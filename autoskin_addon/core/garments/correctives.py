"""Minimises the physics losses over pose-space shape keys, for one outfit."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, norm, smoothstep
from ..body import meshes_beneath
from ..errors import AutoSkinError
from ..job import Progress, no_progress
from .job import ClothJob, ClothResult, Corrective
from .keys import KeyPlan, plan_keys
from .outfit import Outfit, prepare_outfit
from .physics import Physics
from .poses import training_poses
from .shapes import Shapes

POSES, HELD_OUT, BATCH = 3000, 32, 4
WORK = 11e6  # steps times points
UNNOTICED = 2e-4  # offsets below this are dropped, so that a key touches only what it corrects


def solve(job: ClothJob, progress: Progress = no_progress) -> ClothResult:
    progress(0, "Finding poses")
    body = job.context if job.context_is_body else meshes_beneath(job.garments, job.context)
    if not body:
        raise AutoSkinError(
            "No skinned body lies beneath the garments. Skin the body and leave it unselected, or pick it."
        )
    outfit = prepare_outfit(job, body)
    poses = training_poses(outfit, job.joints, job.recorded, HELD_OUT + POSES)
    plan = plan_keys(outfit, poses.turns, job.settings.max_keys)
    if not plan.ramps:
        raise AutoSkinError("No joint bends these garments, so there is nothing to correct.")
    physics, shapes, values = (
        Physics(outfit, job.settings),
        Shapes(outfit.cloth, plan.regions, outfit.pins),
        plan.values(poses.turns),
    )

    def held_out_figures() -> Array:
        return 100 * physics.evaluate(poses.matrices[:HELD_OUT], shapes.blend(values[:HELD_OUT]))[1].mean(0)

    before, steps, rng = held_out_figures(), job.settings.steps or _steps_for(outfit), np.random.default_rng(0)
    for step in range(1, steps + 1):
        batch = HELD_OUT + rng.integers(POSES, size=BATCH)
        gradient, _ = physics.evaluate(poses.matrices[batch], shapes.blend(values[batch]))
        shapes.descend(values[batch], gradient, min(step / 20, (1 - (step - 1) / steps) ** 2), step)
        if step % 20 == 0:
            progress(step / steps, "Fitting the cloth")
    (_, strain, inside) = zip(before.tolist(), held_out_figures().tolist(), strict=True)
    return ClothResult(_keys_for_vertices(job, outfit, plan, shapes), [mesh.name for mesh in body], strain, inside)


def _steps_for(outfit: Outfit) -> int:
    """About the same time for any outfit, and the same result on any machine."""
    return int(min(2000, WORK / (len(outfit.cloth.points) + len(outfit.body.points) / 4)))


def _keys_for_vertices(job: ClothJob, outfit: Outfit, plan: KeyPlan, shapes: Shapes) -> list[Corrective]:
    keys = []
    for ramp, on_nodes in zip(plan.ramps, shapes.blend(np.eye(len(plan.ramps), dtype=np.float32)), strict=True):
        offsets = outfit.vertices.interpolate(on_nodes)
        offsets *= (smoothstep(UNNOTICED / 2, UNNOTICED, norm(offsets)) * (job.pins < 1) / outfit.scale)[:, None]
        if offsets.any():
            keys.append(Corrective(replace(ramp, bone=int(outfit.rig.bones[ramp.bone])), offsets))
    return keys

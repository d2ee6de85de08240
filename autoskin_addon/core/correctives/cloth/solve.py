"""Pose-space shape keys for one outfit: the network's answer, and then the solver's."""

from dataclasses import replace

from ...errors import AutoSkinError
from ...geometry.arrays import Array, norm, smoothstep
from ...geometry.kernels import prolong
from ...geometry.layering import meshes_beneath
from ...job import Progress, no_progress
from ...network.runtime import GARMENT_FORMATS, NETWORK_STAGE, load_network
from ..job import ClothJob, ClothResult, Corrective
from .features import compute_features
from .outfit import Outfit
from .physics import Physics
from .problem import PLANNING_POSES, POSES, Problem, descend, held_out_figures, pose_problem

WORK = 6e6  # steps times points
MOST_STEPS = 1200
UNNOTICED = 2e-4  # offsets below this are dropped, so that a key touches only what it corrects


def solve(job: ClothJob, progress: Progress = no_progress) -> ClothResult:
    progress(0, "Finding poses")
    body = job.painted if job.painted_is_body else meshes_beneath(job.garments, job.painted)
    if not body:
        raise AutoSkinError(
            "No skinned body lies beneath the garments. Skin the body and leave it unselected, or pick it."
        )
    settings = job.settings
    problem = pose_problem(job, body, POSES if settings.refine else PLANNING_POSES)
    features, physics = compute_features(problem), Physics(problem.outfit, settings)

    progress(0.02, NETWORK_STAGE)
    answer = load_network(settings.model, GARMENT_FORMATS).run(features.inputs, settings.device)
    keys = features.key_offsets(answer.values)
    if settings.refine:
        keys = descend(problem, physics, keys, settings.steps or _steps_for(problem.outfit), progress)
    else:
        keys *= 1 - problem.outfit.pins[:, None]

    progress(1, "Measuring")
    before, after = (100 * held_out_figures(problem, physics, offsets) for offsets in (0 * keys, keys))
    _, strain, inside = zip(before.tolist(), after.tolist(), strict=True)
    if not settings.refine and strain[1] >= strain[0]:
        answer.notes.append("The network alone does not relieve this garment. Turn on Refine.")
    return ClothResult(_for_vertices(job, problem, keys), [mesh.name for mesh in body], strain, inside, answer.notes)


def _steps_for(outfit: Outfit) -> int:
    """About the same time for any outfit, and the same result on any machine."""
    return int(min(MOST_STEPS, WORK / (len(outfit.cloth.points) + len(outfit.body.points) / 4)))


def _for_vertices(job: ClothJob, problem: Problem, keys: Array) -> list[Corrective]:
    outfit, correctives = problem.outfit, []
    for ramp, on_nodes in zip(problem.plan.ramps, keys, strict=True):
        (offsets,) = prolong(outfit.vertices, on_nodes[None])
        offsets *= (smoothstep(UNNOTICED / 2, UNNOTICED, norm(offsets)) * (job.pins < 1) / outfit.scale)[:, None]
        if offsets.any():
            correctives.append(Corrective(replace(ramp, bone=int(outfit.rig.bones[ramp.bone])), offsets))
    return correctives

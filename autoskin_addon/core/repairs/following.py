"""Follow: where the skin comes through, the cloth takes its weights. The two may be parts of one mesh."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import mask_of
from ..job import Progress, no_progress
from ..weights.transfer import follow, lay_over
from .region import LAYER_GAP, Change, Patch, Region, visible_change


def follow_skin(region: Region, progress: Progress = no_progress) -> Change | None:
    """The selected vertices follow the parts that lie beneath theirs. Bones that those never use keep their share."""
    patch = Patch(region := region.with_held())
    mesh, rig, weights = patch.mesh, region.rig, region.weights[patch.mesh.point_vertices]
    chosen = np.flatnonzero(mesh.points_of(np.flatnonzero(patch.free)))
    cloth = mask_of(mesh.parts[chosen], mesh.part_count)
    if cloth.all():
        return None
    hits, gaps = kernels.closest_points(mesh.points, mesh.faces_of(~cloth), mesh.points[chosen], LAYER_GAP)
    beneath = np.isfinite(gaps) & (
        rig.distances_to(hits.interpolate(mesh.points)) < rig.distances_to(mesh.points[chosen])
    )
    skin = mask_of(mesh.parts[hits.corners[beneath, 0]], mesh.part_count)[mesh.parts]
    if not (layer := lay_over(mesh, cloth[mesh.parts], skin)):
        return None
    old = weights[layer.rows]
    own = old.only(~weights[~cloth[mesh.parts]].in_use(len(rig), 0))
    new = follow(layer, weights, old).scaled(1 - own.totals[:, None]) + own
    rows = np.flatnonzero(patch.free)
    places = np.searchsorted(layer.rows, mesh.vertex_points[rows])
    return visible_change(region, rows, old[places].towards(new[places], patch.freedom[rows]))

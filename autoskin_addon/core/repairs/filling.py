"""Fill: replaces a patch of weights by the smoothest continuation of those around it."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, normalise_rows
from ..geometry.meshes import all_in
from ..job import Progress, no_progress
from .region import FIXED, Change, Patch, Region

TOLERANCE, ITERATIONS = 1e-4, 2000  # of the solver: nothing but the rim holds the patch, so it converges slowly


def fill(region: Region, bones: Array, reach: float, progress: Progress = no_progress) -> Change | None:
    """Fills the share that the bones of a mask have of the selected vertices, harmonically.

    A loose part with no weights to go by takes those of the nearest skin. If that is beyond `reach`, returns None.
    """
    patch, weighted = Patch(region.with_held()), region.whole_weights.totals > 0
    mesh, surface = patch.mesh, patch.mesh.full_surface
    holes = patch.free
    sources = weighted & ~holes
    known, table = mesh.points_of(np.flatnonzero(sources)), patch.table_of(sources)
    adrift = np.flatnonzero((np.bincount(surface.parts, known)[surface.parts] == 0) & mesh.points_of(holes))
    if len(adrift):
        skin = surface.triangles[all_in(surface.triangles, known)]
        if not len(skin):
            return None
        hits, gaps = kernels.closest_points(mesh.points, skin, mesh.points[adrift])
        if not np.isin(surface.parts[adrift], surface.parts[adrift][gaps <= reach]).all():
            return None
        table[adrift] = hits.interpolate(table)
    screening = FIXED * known
    screening[adrift] = 1  # which evens out the jumps of the closest point
    table = kernels.solve_screened_poisson(
        surface.edges, surface.cotan_weights, screening, table, TOLERANCE, ITERATIONS
    )
    table = normalise_rows(np.maximum(table, 0))
    if not bones.all():
        kept = patch.table * ~bones[patch.bones]
        table = normalise_rows(kept + (1 - kept.sum(1, keepdims=True)) * normalise_rows(table * ~bones[patch.bones]))
    return patch.change_to(holes, table)

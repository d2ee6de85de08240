"""The two rows of teeth lie right at the jaw's border, and Reach must not hand one to the other's bone."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.mouth import find_mouth
from ..skeleton.purposes import branches_named
from ..skeleton.roles import INNER_ROLES, named
from .region import Patch

ONE_SIDED = 0.8  # a bone with more of the mouth than this has both rows, which Reach may yet part


def parted_teeth(patch: Patch, bones: Array) -> Array:
    """A mask of the vertices in a mouth that is shared out already. A bone of the mouth itself may still claim them."""
    mesh, rig, none = patch.mesh, patch.region.rig, np.zeros(len(patch.region.vertices), bool)
    if mesh.part_count == 1 or (bones & named(rig.names, *INNER_ROLES)).any():
        return none
    weights, skin = patch.region.weights[mesh.point_vertices], np.arange(mesh.part_count) == mesh.areas_by_part.argmax()
    if not (chin := skin[mesh.parts] & (weights.only(branches_named(rig, "jaw")).totals > 0.5)).any():
        return none
    mouth = find_mouth(mesh, skin[mesh.parts], chin, ~skin)[mesh.parts]
    loads = weights.scaled((mesh.full_surface.areas * mouth)[:, None]).summed_by(0 * mesh.parts, 1, len(rig))[0]
    return mouth[mesh.vertex_points] if loads.max() < ONE_SIDED * loads.sum() else none

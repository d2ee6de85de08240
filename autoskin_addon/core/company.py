"""A mesh that is skinned alone is solved with the other painted ones, whose new weights are then discarded.

Without the eyeballs, their bones would take the lashes; and without its neighbours, a robot's shin would bend.
"""

import numpy as np

from .character import PaintedMesh
from .geometry.arrays import norm
from .geometry.figures import Figure
from .geometry.parts import structural_bones
from .skeleton.rig import Rig

MOST_VERTICES = 40_000
CARRYING = 0.3  # the weight at which a bone counts as having a mesh
WHOLE = 0.6  # of the skeleton's length


def company_of(painted: list[PaintedMesh], beneath: list[PaintedMesh]) -> list[PaintedMesh]:
    """The meshes that are not followed, from the smallest up."""
    followed = {mesh.name for mesh in beneath}
    meshes = sorted((mesh for mesh in painted if mesh.name not in followed), key=lambda mesh: len(mesh.vertices))
    return meshes[: np.searchsorted(np.cumsum([len(mesh.vertices) for mesh in meshes]), MOST_VERTICES)]


def is_whole(figures: list[Figure], rig: Rig, painted: list[PaintedMesh]) -> bool:
    """Whether most of the skeleton has a mesh. Boots and a cape with the body hidden would pass for a robot."""
    carrying = [mesh.weights.bones[mesh.weights.weights > CARRYING] for mesh in painted]
    surrounded = [f.rig.bones[f.enclosures.surrounded_by(np.ones_like(f.body), len(f.rig))] for f in figures]
    filled = np.isin(rig.bones, np.concatenate(carrying + surrounded))
    lengths = norm(rig.tails - rig.heads) * structural_bones(rig)
    return bool(lengths @ filled >= WHOLE * lengths.sum())

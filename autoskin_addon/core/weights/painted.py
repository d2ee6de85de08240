"""The meshes that already have weights, among the points of a character."""

from dataclasses import dataclass

import numpy as np

from ..character import PaintedMesh
from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, mean_by
from ..geometry.figures import Figure
from ..geometry.meshes import all_in, any_in
from ..geometry.surface import Surface
from ..geometry.welding import WeldedMesh
from ..skeleton.rig import Rig
from .comparison import on_one_bone
from .influences import Influences
from .rigid import snap
from .transfer import lay_over, meet

COPY_GAP, COPY_SHARE = 0.01, 0.8  # where the character is 2 across, and of a part's area


@dataclass(frozen=True)
class Paint:
    painted: Array  # a mask of the points
    weights: Influences  # empty for the others

    def of(self, figure: Figure, rig: Rig) -> "Paint":
        """From the points and bones of the whole rig to the figure's."""
        rows, kept = figure.rows[figure.seeds], np.isin(rig.bones, figure.rig.bones)
        weights = self.weights[rows].only(kept).renumbered(np.maximum(np.cumsum(kept) - 1, 0))
        return Paint(weights.totals > 0, weights.normalised())

    def parts(self, figure: Figure) -> Array:
        """A mask of the parts that are painted, or share a seam with a painted mesh."""
        return np.bincount(figure.mesh.parts, self.painted) > 0

    def free_parts(self, figure: Figure) -> Array:
        """A mask of the other parts, but for copies: those that lie on a painted surface nearly everywhere."""
        mesh, free = figure.mesh, ~self.parts(figure)
        if not (free.any() and len(faces := mesh.triangles[all_in(mesh.triangles, self.painted)])):
            return free
        rows = np.flatnonzero(free[mesh.parts])
        lying = np.isfinite(kernels.closest_points(mesh.points, faces, mesh.points[rows], COPY_GAP)[1])
        return free & (mean_by(mesh.parts[rows], lying, mesh.full_surface.areas[rows], len(free)) < COPY_SHARE)

    def over(self, weights: Influences) -> Influences:
        """Puts the painted weights back, so that a copy or a seam gets them exactly."""
        rows = np.flatnonzero(self.painted)
        return weights.replaced(rows, self.weights[rows]) if len(rows) else weights

    def seams(self, mesh: WeldedMesh, own_triangles: int) -> Array:
        """A mask of the points where an open edge of the painted meshes meets the first so many triangles."""
        shared = self.painted.copy()
        if shared.any():
            shared &= np.bincount(mesh.triangles[:own_triangles].ravel(), minlength=len(shared)) > 0
        if not shared.any():
            return shared
        theirs, ours = (faces[any_in(faces, shared)] for faces in np.split(mesh.triangles, [own_triangles])[::-1])
        pieces = kernels.components(len(shared), ours)  # a tooth of a jagged seam has all of its corners on it
        goes_on = np.isin(pieces, pieces[ours[~all_in(ours, shared), 0]])
        return shared & goes_on & Surface.of(mesh.points, theirs).on_border

    def lead(self, figure: Figure, weights: Influences, free: Array) -> Influences:
        """The new pieces of a body follow its painted pieces where they meet or overlap them.

        Of the `free` parts, one that is rigid stays so, as a robot's shin does within its thigh.
        """
        painted, weights = self.painted & figure.on_body, self.over(weights)
        if not painted.any():
            return weights
        faces, parts, weights = figure.mesh.triangles, figure.mesh.parts, snap(figure, weights, free & figure.body)
        bending = figure.on_body & ~painted & ~(free[parts] & on_one_bone(parts, weights))
        new = mask_of(faces[any_in(faces, bending)], len(painted))  # with their seams
        layer = lay_over(figure.mesh, new, painted)
        if not layer:
            return weights
        return weights.replaced(layer.rows, meet(layer, self.weights, weights[layer.rows]))


def paint_of(mesh: WeldedMesh, rig: Rig, meshes: list[PaintedMesh]) -> Paint:
    """The vertices of the painted meshes are the mesh's last."""
    weights = Influences.empty(len(mesh.points))
    vertices = np.arange(len(mesh.vertex_points) - sum(len(each.vertices) for each in meshes), len(mesh.vertex_points))
    if meshes:
        theirs = rig.own_weights(Influences.stack([each.weights for each in meshes])).normalised()
        weights = weights.replaced(mesh.vertex_points[vertices], theirs.sorted())
    return Paint(weights.totals > 0, weights)

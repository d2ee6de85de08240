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
from .comparison import on_one_bone, rigid_parts
from .influences import Influences
from .rigid import snap
from .transfer import lay_over, meet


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

    def lead(self, figure: Figure, weights: Influences) -> Influences:
        """The new pieces of a body follow its painted pieces where they meet or overlap them."""
        painted, weights = self.painted & figure.on_body, self.over(weights)
        if not painted.any():
            return weights
        faces = figure.mesh.triangles
        new = mask_of(faces[any_in(faces, figure.on_body & ~painted)], len(painted))  # with their seams
        layer = lay_over(figure.mesh, new, painted)
        if not layer:
            return weights
        # A robot's shin stays rigid within its thigh, and its thumb bends within a rigid palm.
        parts, rows, snapped = figure.mesh.parts, layer.rows, snap(figure, weights)
        rigid, closed = rigid_parts(parts, snapped), figure.segmented & (figure.mesh.borders_by_part == 0)
        on_rigid = on_one_bone(parts, weights)[layer.hits.nearest_corners()]
        among_rigid = mean_by(parts[rows], on_rigid, layer.contact, len(rigid)) > 0.5
        segments = (np.where(rigid, closed | among_rigid, closed & among_rigid) & ~self.parts(figure))[parts[rows]]
        return weights.replaced(rows, meet(layer, self.weights, weights[rows]).towards(snapped[rows], segments))


def paint_of(mesh: WeldedMesh, rig: Rig, meshes: list[PaintedMesh]) -> Paint:
    """The vertices of the painted meshes are the mesh's last."""
    weights = Influences.empty(len(mesh.points))
    vertices = np.arange(len(mesh.vertex_points) - sum(len(each.vertices) for each in meshes), len(mesh.vertex_points))
    if meshes:
        theirs = rig.own_weights(Influences.stack([each.weights for each in meshes])).normalised()
        weights = weights.replaced(mesh.vertex_points[vertices], theirs.sorted())
    return Paint(weights.totals > 0, weights)

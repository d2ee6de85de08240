"""The garments and the body beneath them, cleaned, and in a space where they are 2 across."""

from dataclasses import dataclass

import numpy as np

from ...character import PaintedMesh, together
from ...errors import AutoSkinError
from ...geometry import kernels
from ...geometry.arrays import Array, dot, smoothstep
from ...geometry.kernels import Embedding
from ...geometry.meshes import submesh
from ...geometry.proxy import WELD_TOLERANCE, frame_of, outward_surface
from ...geometry.surface import Surface
from ...skeleton.rig import Rig, prepare_rig
from ...weights.influences import Influences
from ..job import ClothJob

NODE_BUDGET = 9000
BODY_BUDGET = 7000
BODY_REACH = 0.12  # skin further than this from the cloth is left out, unless it is the closest to some of it


@dataclass(frozen=True)
class Outfit:
    rig: Rig
    cloth: Surface
    cloth_weights: Influences
    pins: Array
    body: Surface
    body_weights: Influences
    beneath: Embedding  # the closest skin to each node
    gaps: Array  # negative where the cloth was modelled inside the body
    vertices: Embedding  # of the garments' vertices in the cloth
    centre: Array
    scale: float

    @property
    def looseness(self) -> Array:
        """From 0 where a node lies on the body to 1 where it hangs free."""
        return smoothstep(0.01, 0.08, self.gaps)


def prepare_outfit(job: ClothJob, body: list[PaintedMesh]) -> Outfit:
    everything, count = together(job.garments, body), len(job.garments.vertices)
    centre, scale = frame_of(everything)
    rig = prepare_rig(everything.skeleton, centre, scale)
    placed = ((everything.vertices - centre) * scale).astype(np.float32)
    cloth, cloth_vertices, embedding = _cleaned(placed[:count], job.garments.triangles, rig, NODE_BUDGET)
    skin, skin_vertices, _ = _cleaned(
        placed[count:], everything.triangles[len(job.garments.triangles) :] - count, rig, BODY_BUDGET
    )
    if not (len(cloth.triangles) and len(skin.triangles)):
        subject = "body has" if len(cloth.triangles) else "garments have"
        raise AutoSkinError(f"The {subject} no faces with any area, so there is no cloth to fit.")

    beneath, gaps = kernels.closest_points(skin.points, skin.triangles, cloth.points)
    near = np.isfinite(kernels.closest_points(cloth.points, cloth.triangles, skin.points, BODY_REACH)[1])
    near[beneath.corners] = True
    gaps = np.copysign(gaps, dot(cloth.points - beneath.interpolate(skin.points), beneath.interpolate(skin.normals)))
    kept, faces = submesh(skin.triangles[near[skin.triangles].any(1)])
    body_weights = Influences.stack([mesh.weights for mesh in body])[skin_vertices[kept]]
    return Outfit(
        rig,
        cloth,
        rig.own_weights(job.weights[cloth_vertices]).normalised(),
        job.pins[cloth_vertices],
        Surface.of(skin.points[kept], faces),
        rig.own_weights(body_weights).normalised(),
        Embedding(np.searchsorted(kept, beneath.corners), beneath.shares),
        gaps,
        embedding,
        centre,
        scale,
    )


def coarsen(
    points: Array, triangles: Array, spacing: float, budget: int = NODE_BUDGET
) -> tuple[Array, Array, Embedding]:
    """The points kept at that spacing, the triples that join them, and all the points as blends of them."""
    clusters, seeds, spanning = kernels.cluster(points, np.full(len(points), spacing), triangles, budget)
    return seeds, spanning, kernels.embed(points, clusters, points[seeds], spanning)


def _cleaned(vertices: Array, triangles: Array, rig: Rig, budget: int) -> tuple[Surface, Array, Embedding]:
    """Welded, reduced to the budget and facing outwards; with each node's vertex, and the way back."""
    vertex_points, firsts = kernels.weld(vertices, WELD_TOLERANCE)
    seeds, spanning, embedding = coarsen(vertices[firsts], vertex_points[triangles], 0.001, budget)
    return outward_surface(vertices[firsts[seeds]], spanning, rig), firsts[seeds], embedding.of(vertex_points)

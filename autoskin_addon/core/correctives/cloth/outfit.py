"""The garments and the body beneath them, cleaned, and in a space where they are 2 across."""

from dataclasses import dataclass, replace

import numpy as np

from ...character import PaintedMesh, together
from ...errors import AutoSkinError
from ...geometry import kernels
from ...geometry.arrays import Array, dot, smoothstep
from ...geometry.kernels import Embedding
from ...geometry.meshes import any_in, submesh
from ...geometry.surface import Surface
from ...skeleton.rig import Rig
from ...weights.influences import Influences
from ..job import ClothJob, Corrective
from ..skinned import Space, bone_radii, reduce_mesh

CLOTH_SPACING, SKIN_SPACING = 0.004, 0.011  # nodes that are closer together are merged
BODY_REACH = 0.2  # skin further than this from the cloth is left out, unless it is the closest to some of it


@dataclass(frozen=True)
class Outfit:
    space: Space
    radii: Array  # of the whole body, around each bone
    cloth: Surface
    cloth_weights: Influences
    pins: Array
    body: Surface
    body_weights: Influences
    body_keys: list[Corrective]  # on the body's nodes, for the rig's bones
    beneath: Embedding  # the closest skin to each node
    gaps: Array  # negative where the cloth was modelled inside the body
    node_vertices: Array  # the vertex that each node sits on
    vertices: Embedding  # of the garments' vertices in the cloth

    @property
    def rig(self) -> Rig:
        return self.space.rig

    @property
    def looseness(self) -> Array:
        """From 0 where a node lies on the body to 1 where it hangs free."""
        return smoothstep(0.01, 0.08, self.gaps)


def prepare_outfit(job: ClothJob, body: list[PaintedMesh]) -> Outfit:
    everything, count = together(job.garments, body), len(job.garments.vertices)
    space = Space.of(everything)
    placed, body_faces = space.place(everything.vertices), everything.triangles[len(job.garments.triangles) :] - count
    garments = reduce_mesh(space.rig, placed[:count], job.garments.triangles, job.weights, CLOTH_SPACING)
    whole = reduce_mesh(
        space.rig, placed[count:], body_faces, Influences.stack([m.weights for m in body]), SKIN_SPACING
    )
    cloth, skin = garments.surface, whole.surface
    if not (len(cloth.triangles) and len(skin.triangles)):
        subject = "body has" if len(cloth.triangles) else "garments have"
        raise AutoSkinError(f"The {subject} no faces with any area, so there is no cloth to fit.")

    beneath, gaps = kernels.closest_points(skin.points, skin.triangles, cloth.points)
    near = np.isfinite(kernels.closest_points(cloth.points, cloth.triangles, skin.points, BODY_REACH)[1])
    near[beneath.corners] = True
    gaps = np.copysign(gaps, dot(cloth.points - beneath.interpolate(skin.points), beneath.interpolate(skin.normals)))
    kept, faces = submesh(skin.triangles[any_in(skin.triangles, near)])
    return Outfit(
        space,
        bone_radii(space.rig, skin, whole.weights),
        cloth,
        garments.weights,
        job.pins[garments.node_vertices],
        Surface.of(skin.points[kept], faces),
        whole.weights[kept],
        _body_keys(job, body, space, whole.node_vertices[kept]),
        Embedding(np.searchsorted(kept, beneath.corners), beneath.shares),
        gaps,
        garments.node_vertices,
        garments.vertices,
    )


def _body_keys(job: ClothJob, body: list[PaintedMesh], space: Space, node_vertices: Array) -> list[Corrective]:
    keys, first, bones = [], 0, space.rig.bones.tolist()
    for mesh in body:
        own = (node_vertices >= first) & (node_vertices < first + len(mesh.vertices))
        for key in job.painted_keys.get(mesh.name, ()):
            offsets = np.zeros((len(node_vertices), 3), np.float32)
            offsets[own] = key.offsets[node_vertices[own] - first] * space.scale
            keys.append(Corrective(replace(key.ramp, bone=bones.index(key.ramp.bone)), offsets))
        first += len(mesh.vertices)
    return keys

"""Plausible poses for any skeleton, from its proportions and its limits."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, unit
from ..skeleton.posing import chain, rotation_matrices
from ..skeleton.rig import Rig
from ..skeleton.symmetry import find_mirror
from .cloth.outfit import Outfit
from .job import Joints, Poses

# Degrees of swing and of twist.
LIMB, TRUNK, TWIST_BONE = (105, 35), (32, 22), (0, 30)
SLENDER = 2.8  # a limb's length over its radius, at the least
SKEW = 1.7  # above 1, small turns are commoner than large ones
RECORDED_SHARE = 0.7


def training_poses(outfit: Outfit, joints: Joints, recorded: Poses | None, count: int) -> Poses:
    """In random order. Some are invented even for a rig with actions, so that new animation works too."""
    rig, rng = outfit.rig, np.random.default_rng(0)
    invented = _invent(outfit, joints, count, rng)
    if recorded is None:
        return invented
    frames, replaced = rng.integers(len(recorded.turns), size=count), rng.random(count) < RECORDED_SHARE
    matrices = recorded.matrices[:, rig.bones].copy()
    matrices[..., 3] = (matrices[..., :3] @ outfit.centre + matrices[..., 3] - outfit.centre) * outfit.scale
    invented.matrices[replaced] = matrices[frames[replaced]]
    invented.turns[replaced] = recorded.turns[:, rig.bones][frames[replaced]]
    return invented


def pose_of(rig: Rig, axes: Array, turns: Array) -> Poses:
    rotations = rotation_matrices(np.einsum("bij,pbj->pbi", axes, turns))
    return Poses(chain(rig.heads, rig.parents, rotations).astype(np.float32), turns.astype(np.float32))


def _invent(outfit: Outfit, joints: Joints, count: int, rng: np.random.Generator) -> Poses:
    rig, radii = outfit.rig, _radii(outfit)
    axes, limits = joints.axes[rig.bones], joints.limits[rig.bones]
    swings, twists = np.radians(_ranges(rig, radii, joints.constrained[rig.bones])).T
    along = np.einsum("bji,bj->bi", axes, unit(rig.tails - rig.heads))

    def draw(poses: int) -> Array:
        """Rotation vectors in each joint's axes."""
        shape = (poses, len(rig), 1)
        across = unit(np.cross(rng.normal(size=(poses, len(rig), 3)), along))
        vectors = across * swings[:, None] * rng.random(shape) ** SKEW
        vectors += along * twists[:, None] * rng.triangular(-1, 0, 1, shape)
        # A turn that a limit forbids goes the other way, as a knee's would.
        forbidden = (vectors < limits[..., 0]) & (limits[..., 0] > -0.1) | (vectors > limits[..., 1]) & (
            limits[..., 1] < 0.1
        )
        return np.clip(np.where(forbidden, -vectors, vectors), limits[..., 0], limits[..., 1])

    def pose(vectors: Array) -> Poses:
        return pose_of(rig, axes, unit(vectors) * np.sin(norm(vectors) / 2)[..., None])

    vectors = draw(count)
    pending = np.arange(count)
    for _ in range(4):
        culprits = _crossing_joints(rig, radii, pose(vectors[pending]).matrices)
        vectors[pending] = np.where(culprits[..., None], draw(len(pending)), vectors[pending])
        pending = pending[culprits.any(1)]
    return pose(vectors)


def _radii(outfit: Outfit) -> Array:
    """How thick the body is around each bone; 0 where the bone has no skin near the garments."""
    rig, body = outfit.rig, outfit.body
    shares = outfit.body_weights.dense(len(rig)) ** 4 * body.areas[:, None]
    return (shares * kernels.segment_distances(body.points, rig.spans, rig.span_bones)).sum(0) / (shares.sum(0) + 1e-9)


def _ranges(rig: Rig, radii: Array, constrained: Array) -> Array:
    axes, lengths, parents = unit(rig.tails - rig.heads), norm(rig.tails - rig.heads), rig.parents
    # A bone that continues its parent dead straight, under constraints or beside it, only spreads its twist.
    in_line = (parents >= 0) & (dot(axes, axes[parents]) > 0.9999)
    along_parent = norm(rig.heads - rig.heads[parents]) < 0.9 * lengths[parents]
    twisting = in_line & (constrained | along_parent)
    lengths = lengths + np.bincount(parents[twisting & ~along_parent], lengths[twisting & ~along_parent], len(rig))
    mirror = find_mirror(rig)
    central = mirror.matched & (mirror.partners == np.arange(len(rig))) if mirror else np.zeros(len(rig), bool)
    limb = (lengths > SLENDER * radii) & (lengths > 0.12) & ~central
    ranges = np.where(twisting[:, None], TWIST_BONE, np.where(limb[:, None], LIMB, TRUNK))
    # A root carries everything with it, and so changes nothing.
    return ranges * ((parents >= 0) | (rig.is_ancestor.sum(0) < len(rig) / 2))[:, None]


def _crossing_joints(rig: Rig, radii: Array, matrices: Array) -> Array:
    """(poses, bones): the joints that drive one limb through another, judged by balls along the bones."""
    solid = np.argsort(-radii * norm(rig.tails - rig.heads))[: min(16, (radii > 0).sum())]
    bones, along = np.repeat(solid, 2), np.tile([0.4, 0.9], len(solid))[:, None]
    balls = rig.heads[bones] * (1 - along) + rig.tails[bones] * along
    clearance = 0.8 * (radii[bones, None] + radii[bones])
    apart = (norm(balls[:, None] - balls) > clearance) & (rig.is_ancestor[bones][:, bones] == 0) | (
        norm(balls[:, None] - balls) > 2.5 * clearance
    )
    apart &= apart.T
    posed = np.einsum("pbij,bj->pbi", matrices[:, bones], np.pad(balls, ((0, 0), (0, 1)), constant_values=1))
    crossing = (apart & (norm(posed[:, :, None] - posed[:, None]) < clearance)).any(2)
    return crossing.astype(np.float32) @ rig.is_ancestor[bones].astype(np.float32) > 0

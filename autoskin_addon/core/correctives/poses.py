"""Plausible poses for any skeleton, from its proportions, its limits and its actions."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot, norm, unit
from ..skeleton.posing import chain, rotation_matrices
from ..skeleton.rig import Rig
from ..skeleton.symmetry import Mirror, find_mirror
from .anatomy import Ranges, joint_ranges
from .job import Joints, Poses
from .skinned import Space

RECORDED_SHARE = 0.7
CROUCHING_SHARE = 0.2  # of the invented poses: hips, knees and elbows fold together, as in sitting
FOLDS = np.radians(95)  # only those joints flex further than this
ALIGNED = 0.985  # the cosine within which a joint's own axes serve as its anatomical ones, which keeps drivers short


@dataclass(frozen=True)
class Motion:
    """For the rig's bones."""

    poses: Poses  # in random order
    axes: Array  # (bones, 3, 3): the columns are the axes in which each joint's rotation is read
    directions: Array  # (bones, 3, 3): the rows are the directions, in those axes, that its keys follow
    partners: Array  # each bone's mirror image, or itself


def sample_motion(
    space: Space, radii: Array, joints: Joints, recorded: Poses | None, count: int, skew: Array
) -> Motion:
    """Some poses are invented even for a rig with actions, so that new animation works too.

    `skew` is for flexion, sideways swing and twist. The further it is above 1, the rarer large rotations are.
    """
    rig, rng = space.rig, np.random.default_rng(0)
    axes, limits = joints.axes[rig.bones], joints.limits[rig.bones]
    mirror = find_mirror(rig)
    ranges = joint_ranges(rig, mirror, radii, joints.constrained[rig.bones])
    local = np.einsum("bji,bjk->bki", axes, ranges.axes)
    drawn_count = -(-count // 2) if mirror else count
    turns, pending = np.empty((drawn_count, len(rig), 3)), np.arange(drawn_count)
    redrawn = np.ones((drawn_count, len(rig)), bool)
    for _ in range(4):
        drawn = _within(limits, _draw(ranges, local, skew, len(pending), rng))
        turns[pending] = np.where(redrawn[..., None], drawn, turns[pending])
        redrawn = _crossing_joints(rig, radii, pose_of(rig, axes, turns[pending]).matrices)
        pending, redrawn = pending[redrawn.any(1)], redrawn[redrawn.any(1)]
    if mirror:  # so that the two sides get the same keys
        turns = np.stack([turns, _within(limits, _mirrored(mirror, axes, turns))], 1).reshape(-1, len(rig), 3)[:count]
    poses = pose_of(rig, axes, turns)
    if recorded:
        replaced = np.flatnonzero(rng.random(count) < RECORDED_SHARE)
        frames = recorded[rng.integers(len(recorded.turns), size=len(replaced))]
        matrices = frames.matrices[:, rig.bones]
        matrices[..., 3] = (matrices[..., :3] @ space.centre + matrices[..., 3] - space.centre) * space.scale
        poses.matrices[replaced], poses.turns[replaced] = matrices, frames.turns[:, rig.bones]
    own_axes = ~ranges.known | (np.abs(local).max(2).min(1) > ALIGNED) | (np.ptp(limits, axis=2) == 0).any(1)
    partners = mirror.partners if mirror else np.arange(len(rig))
    return Motion(poses, axes, np.where(own_axes[:, None, None], np.eye(3), local), partners)


def pose_of(rig: Rig, axes: Array, turns: Array) -> Poses:
    rotations = rotation_matrices(np.einsum("bij,pbj->pbi", axes, turns).astype(np.float32))
    return Poses(chain(rig.heads, rig.parents, rotations).astype(np.float32), turns.astype(np.float32))


def _draw(ranges: Ranges, local: Array, skew: Array, count: int, rng: np.random.Generator) -> Array:
    """(poses, bones, 3) quaternions, each a twist and then a swing, in the joints' axes."""
    shape, (least, most) = (count, *ranges.angles.shape[:2]), ranges.angles.transpose(2, 0, 1)
    ends = np.where(rng.random(shape) * (most - least) < most, most, least)
    angles = ends * rng.random(shape) ** skew
    crouches = rng.uniform(0.3, 0.9, (count, 1)) * rng.uniform(0.8, 1.1, shape[:2]) * most[:, 0]
    crouching = (rng.random((count, 1)) < CROUCHING_SHARE) & (most[:, 0] > FOLDS)
    angles[..., 0] = np.where(crouching & ranges.known, crouches, angles[..., 0])
    # A joint that swings alike in every direction stays within a cone.
    cones = unit(rng.normal(size=(*shape[:2], 2))) * np.abs(angles[..., :1])
    swings = np.einsum("pbk,bki->pbi", np.where(ranges.known[:, None], angles[..., :2], cones), local[:, :2])
    swing, twist = _quaternions(swings), _quaternions(angles[..., 2:] * local[:, 2])
    swing_w, twist_w = (np.sqrt(1 - dot(half, half).clip(0, 1))[..., None] for half in (swing, twist))
    return swing_w * twist + twist_w * swing + np.cross(swing, twist)


def _mirrored(mirror: Mirror, axes: Array, turns: Array) -> Array:
    """A rotation's axis is reflected, and it runs the other way."""
    reflection = 2 * np.outer(mirror.normal, mirror.normal) - np.eye(3)
    maps = axes.transpose(0, 2, 1) @ reflection @ axes[mirror.partners]
    return np.where(mirror.matched[:, None], np.einsum("bij,pbj->pbi", maps, turns[:, mirror.partners]), turns)


def _quaternions(vectors: Array) -> Array:
    return unit(vectors) * np.sin(norm(vectors) / 2)[..., None]


def _within(limits: Array, turns: Array) -> Array:
    vectors, (least, most) = unit(turns) * 2 * np.arcsin(norm(turns).clip(0, 1))[..., None], limits.transpose(2, 0, 1)
    # A rotation that a limit forbids goes the other way, as a knee's would.
    forbidden = (vectors < least) & (least > -0.1) | (vectors > most) & (most < 0.1)
    return _quaternions(np.clip(np.where(forbidden, -vectors, vectors), least, most))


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

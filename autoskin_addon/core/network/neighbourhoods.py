"""Who passes messages to whom in the network.

Lists have a fixed width, slot first, because gathering and reducing suits every ONNX Runtime provider.
A pair is a node with one of its candidate bones; the index one past the last pair means "none".
"""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array
from ..geometry.surface import Surface
from ..skeleton.rig import Rig

RING_WIDTH = 6
NEAR_WIDTH, NEAR_RADIUS = 5, 0.06
JOINT_WIDTH = 5
BONE_SAMPLES = 16
CHUNK = 32
LAYER_REACH = 0.08


@dataclass(frozen=True)
class Neighbourhoods:
    lists: dict[str, Array]
    beneath: Array  # the closest node of another part
    gaps: Array  # the distance to that part, infinite if it is out of reach


def find_neighbourhoods(surface: Surface, rig: Rig, candidates: Array, usable: Array, across: Array) -> Neighbourhoods:
    count, width = candidates.shape
    nodes, bones, none = np.arange(count), np.arange(len(rig)), candidates.size
    ring, ring_degrees = fixed_lists(surface.edges.ravel(), surface.edges[:, ::-1].ravel(), nodes, RING_WIDTH)
    within = kernels.radius_neighbours(surface.points, NEAR_RADIUS, NEAR_WIDTH)
    near, near_degrees = fixed_lists(np.nonzero(within >= 0)[0], within[within >= 0], nodes, NEAR_WIDTH)
    links = np.column_stack([bones, rig.parents])[rig.parents >= 0]
    joints, joint_degrees = fixed_lists(links.ravel(), links[:, ::-1].ravel(), bones, JOINT_WIDTH)
    leading = np.flatnonzero(usable & (np.arange(width) < 2))
    samples, sample_degrees = fixed_lists(candidates.ravel()[leading], leading, np.full(len(rig), none), BONE_SAMPLES)

    other, gaps = kernels.closest_points(
        surface.points, surface.triangles, surface.points, LAYER_REACH, (surface.parts, surface.parts)
    )
    beneath = other.nearest_corners()

    others = np.vstack([ring, near, across, np.where(np.isfinite(gaps), beneath, -1)])
    arguments = candidates, usable, count, width, rig.parents, len(rig), others, len(others)
    related = kernels.call("related_pairs", (kernels.INT,), *arguments)[0].reshape(-1, none)
    lists = {
        "ring": ring,
        "near": near,
        "joints": joints,
        "bone_pairs": samples,
        "node_degrees": np.log1p(np.stack([ring_degrees, near_degrees])),
        "bone_degrees": np.log1p(np.stack([joint_degrees, np.minimum(sample_degrees, BONE_SAMPLES)])),
        "ring_pairs": related[:RING_WIDTH],
        "near_pairs": related[RING_WIDTH:-4],
        "across_pairs": related[-4],
        "kin_pairs": related[-3:],  # the layer beneath, the parent and a child
        **_pooling_lists(surface.parts, candidates, len(rig)),
    }
    return Neighbourhoods(lists, beneath, gaps)


def _pooling_lists(parts: Array, candidates: Array, bone_count: int) -> dict[str, Array]:
    """A tree of sums: pairs into chunks, chunks into groups of one part and one bone, groups into bones.

    A scatter would be shorter, but ONNX Runtime's adds in no fixed order, and on the CPU its threads race.
    """
    keys = (parts[:, None] * bone_count + candidates).ravel()
    present = np.bincount(keys) > 0
    groups, group_bones = (np.cumsum(present) - 1)[keys], np.flatnonzero(present) % bone_count
    chunk_counts = -(-np.bincount(groups) // CHUNK)
    chunks = (np.cumsum(chunk_counts) - chunk_counts)[groups] + _ranks(groups) // CHUNK
    return {
        "part_groups": groups,
        "group_bones": group_bones,
        "chunk_pairs": _padded_lists(chunks, chunk_counts.sum(), CHUNK),
        "group_chunks": _padded_lists(np.repeat(np.arange(len(group_bones)), chunk_counts), len(group_bones)),
        "bone_groups": _padded_lists(group_bones, bone_count),
    }


def _ranks(owners: Array) -> Array:
    """How many earlier items have the same owner."""
    return kernels.call("ranks", (kernels.INT,), owners, len(owners), int(owners.max()) + 1)[0]


def _padded_lists(owners: Array, count: int, least_width: int = 2) -> Array:
    """(slots, owners) items, padded with "none"."""
    ranks = _ranks(owners)
    lists = np.full((max(ranks.max() + 1, least_width), count), len(owners), np.int32)
    lists[ranks, owners] = np.arange(len(owners))
    return lists


def fixed_lists(owners: Array, members: Array, fallback: Array, width: int) -> tuple[Array, Array]:
    """(width, owners) members, spread evenly: repeated where there are few, sampled where there are many."""
    lists, degrees = kernels.call(
        "fixed_lists", (kernels.INT,) * 2, owners, members, len(owners), fallback, len(fallback), width
    )
    return lists.reshape(width, -1), degrees

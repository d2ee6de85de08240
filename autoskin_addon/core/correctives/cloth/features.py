"""The DeePSD network's inputs, computed by the same code for training and for use.

A turn is one direction of one joint, with a near key and perhaps a far one. A row is a turn with a node in its
region. Each row has a few vectors, found in the joint's frame, and the network's shapes are blends of them. Its
other inputs are lengths and angles, so nothing is tied to one body, skeleton or bone roll.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry import kernels
from ...geometry.arrays import Array, dot, in_32_bits, norm, squash, unit
from ...geometry.kernels import Embedding
from ...geometry.proxy import outward_surface
from ...geometry.surface import Surface
from ...network.neighbourhoods import RING_WIDTH, fixed_lists
from ..job import FABRICS
from ..skinned import coarsen
from .probes import Probes
from .problem import Problem

NODE_FEATURES, ROW_FEATURES, VECTORS = 14, 51, 10
SWING = 1  # the vector by which a node moves when the joint's weight on it grows
SPACING, NODE_BUDGET = 0.035, 1500
PROBE = 0.65  # of a turn's full angle
REACHES = (0.05, 0.18)  # over which pulls and pushes are spread
TURN_SAMPLES, JOINT_TURNS = 48, 6


@dataclass(frozen=True)
class Features:
    inputs: dict[str, Array]
    nodes: Array  # the outfit's nodes that the network works on
    embedding: Embedding  # of all the outfit's nodes in those
    sources: Array  # (keys, nodes): the index among the (rows, 2) shapes of each key's offset
    regions: Array  # (keys, nodes)

    def key_offsets(self, shapes: Array) -> Array:
        """(keys, the outfit's nodes, 3) offsets, from the network's answer."""
        return kernels.prolong(self.embedding, shapes.reshape(-1, 3)[self.sources] * self.regions[..., None])


def compute_features(problem: Problem) -> Features:
    outfit, ramps = problem.outfit, problem.plan.ramps
    nodes, spanning, embedding = coarsen(outfit.cloth.points, outfit.cloth.triangles, SPACING, NODE_BUDGET)
    cloth = outward_surface(outfit.cloth.points[nodes], spanning, outfit.rig)

    table = np.array([(ramp.bone, ramp.end, *ramp.direction, ramp.start != 0) for ramp in ramps])
    turns, first_keys, turn_of_key = np.unique(table[:, :5], axis=0, return_index=True, return_inverse=True)
    joints, ends, turn_of_key, far = turns[:, 0].astype(int), turns[:, 1:2], turn_of_key.ravel(), table[:, 5]
    directions = unit(np.einsum("tij,tj->ti", problem.motion.axes[joints], turns[:, 2:])).astype(np.float32)[:, None]
    probes = Probes(
        outfit, cloth, nodes, joints, directions, (PROBE * 2 * np.arcsin(ends.clip(0, 1))).astype(np.float32)
    )
    regions = problem.plan.regions[:, nodes]
    in_turn = regions[first_keys] > 0
    in_turn[:, 0] |= ~in_turn.any(1)

    vectors, scalars = _rows(probes, regions[first_keys])
    # The format has a column for the lowest value of a key, which is always 0.
    scalars += [0 * ends, np.bincount(turn_of_key, far)[:, None], probes.angles, regions[first_keys]]
    basis = np.stack([np.broadcast_to(vector, probes.levers.shape)[in_turn] for vector in vectors], axis=1)
    frames = unit(basis[:, [0, SWING, 2]]) / 0.02
    row_features = [squash(np.einsum("rvi,rfi->rvf", basis, frames)).reshape(len(basis), -1)]
    row_features += [np.broadcast_to(scalar, in_turn.shape)[in_turn][:, None] for scalar in scalars]

    row_of = np.cumsum(in_turn).reshape(in_turn.shape) - 1
    inputs = {
        "node_features": _node_features(problem, probes),
        "row_features": np.hstack(row_features, dtype=np.float32),
        "vectors": basis,
        **_lists(cloth, joints, in_turn, row_of),
    }
    sources = 2 * np.maximum(row_of[turn_of_key], 0) + far[:, None].astype(int)
    return Features(in_32_bits(inputs), nodes, embedding, sources, regions)


def _node_features(problem: Problem, probes: Probes) -> Array:
    outfit, cloth, fabric = problem.outfit, probes.cloth, FABRICS[problem.settings.fabric]
    gaps, smooth = outfit.gaps[probes.nodes], _spread(cloth, cloth.points[None], REACHES[0])[0]
    to_border = cloth.distances_from(cloth.on_border, cloth.edge_lengths)
    columns = [
        np.tanh(gaps / 0.005),
        np.tanh(gaps / 0.02),
        np.tanh(gaps / 0.1),
        dot(cloth.normals, unit(probes.beneath.interpolate(outfit.body.normals))),
        np.tanh(dot(smooth - cloth.points, cloth.normals) / 0.02),
        cloth.normals[:, 2],
        np.exp(-to_border / 0.05),
        np.exp(-to_border / 0.3),
        np.log(cloth.areas / SPACING**2 + 0.1),
        np.log(np.sqrt(outfit.cloth.areas[probes.nodes]) / SPACING + 0.05),
        *np.log([fabric.stretch, fabric.bend, fabric.weight]),
        4 * problem.settings.tightness - 2,
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _rows(probes: Probes, regions: Array) -> tuple[list[Array], list[Array]]:
    cloth, rig, levers, carried = probes.cloth, probes.outfit.rig, probes.levers, probes.carried
    bones = unit(rig.tails - rig.heads)[probes.joints, None]
    pulls, strains, strain_sizes = probes.stretch()
    pushes, heights = probes.contact(regions)
    down, loose = np.array([0, 0, -1], np.float32), probes.outfit.looseness[probes.nodes]
    vectors = [
        0.02 * cloth.normals,
        0.2 * probes.unposed(probes.turned(levers, probes.blend(1.0)) - levers),
        0.02 * (bones - cloth.normals * dot(bones, cloth.normals)[..., None]),
        0.1 * probes.angles[..., None] * (levers - probes.axes * dot(levers, probes.axes)[..., None]),
        0.1 * probes.angles[..., None] * np.cross(probes.axes, levers),
        0.05 * loose[:, None] * (probes.turned(down, probes.blend(carried).conj()) - down),
    ]
    slips = probes.beneath.interpolate(probes.skin_carried.T).T - carried
    scalars = [2 * carried - 1, 4 * carried * (1 - carried), 3 * slips, squash(5 * strains), squash(5 * strain_sizes)]
    scalars += [np.tanh(height / 0.02) for height in heights]
    scalars += [dot(probes.axes, bones) ** 2, np.tanh(dot(levers, bones) / 0.15), np.log(norm(levers) / 0.2 + 0.1)]
    for reach in REACHES:
        fields = [pulls * (reach**2 / cloth.areas)[:, None], pushes, carried[..., None], strain_sizes[..., None]]
        spread = _spread(cloth, np.concatenate(fields, axis=-1), reach)
        vectors += [spread[..., :3], spread[..., 3:6] * (reach / 0.03)]
        scalars += [5 * (spread[..., 6] - carried), squash(10 * spread[..., 7]), squash(norm(spread[..., :3]) / 0.01)]
    return vectors, scalars


def _spread(cloth: Surface, fields: Array, reach: float) -> Array:
    columns = fields.transpose(1, 0, 2).reshape(len(cloth.points), -1)
    smooth = cloth.smooth(columns, 1 / reach**2, 2e-4, 100)
    return smooth.reshape(len(cloth.points), len(fields), -1).transpose(1, 0, 2)


def _lists(cloth: Surface, joints: Array, in_turn: Array, row_of: Array) -> dict[str, Array]:
    (row_turns, row_nodes), turns = np.nonzero(in_turn), np.arange(len(joints))
    rows = np.arange(len(row_turns))
    ring, _ = fixed_lists(cloth.edges.ravel(), cloth.edges[:, ::-1].ravel(), np.arange(len(cloth.points)), RING_WIDTH)
    owners, members = np.nonzero(joints[:, None] == joints)
    siblings, _ = fixed_lists(owners, members, turns, JOINT_TURNS)
    around = row_turns, ring[:, row_nodes]
    return {
        "ring": ring,
        "row_nodes": row_nodes,
        "row_turns": row_turns,
        "row_ring": np.where(in_turn[around], row_of[around], rows),
        "joint_rows": row_of[siblings[:, row_turns], row_nodes],
        "turn_rows": fixed_lists(row_turns, rows, turns, TURN_SAMPLES)[0],
    }

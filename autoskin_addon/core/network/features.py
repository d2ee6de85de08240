"""The network's inputs, computed by the same code for training and for use.

Every feature is a length, an angle or a fact of the hierarchy. None changes when the character is
moved, scaled, turned or mirrored, and none reads a bone's name.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, in_32_bits, mean_by, norm, squash, unit
from ..geometry.surface import Surface
from ..prior.distances import SOFTENING, Prior, log_length
from ..prior.heat import Heat
from ..skeleton.rig import SAME_PLACE, Rig
from .heat_features import heat_features
from .neighbourhoods import Neighbourhoods, find_neighbourhoods

CANDIDATES = 8
NODE_FEATURES, BONE_FEATURES, PAIR_FEATURES = 19, 28, 49


@dataclass(frozen=True)
class Features:
    candidates: Array  # (nodes, k): the bones that each node chooses among, nearest first
    inputs: dict[str, Array]  # by the names of the network's inputs


def compute_features(heat: Heat, rig: Rig, prior: Prior, candidate_count: int = CANDIDATES) -> Features:
    surface = heat.surface
    candidates, usable = _choose_candidates(rig, prior, candidate_count)
    hoods = find_neighbourhoods(surface, rig, candidates, usable, heat.across)
    thickness = _bone_thickness(surface, prior)
    inputs = {
        "node_features": _node_features(surface, prior, hoods),
        "bone_features": _bone_features(surface, rig, prior, thickness),
        "pair_features": _pair_features(surface, rig, prior, candidates, hoods, thickness),
        "prior_logits": np.where(usable, np.log(np.take_along_axis(prior.weights, candidates, 1) + 0.02), -1e4),
        "areas": np.sqrt(surface.areas / surface.areas.mean()),
        "candidates": candidates,
        **hoods.lists,
        **heat_features(heat, rig, prior, candidates),
    }
    return Features(candidates, in_32_bits(inputs))


def _choose_candidates(rig: Rig, prior: Prior, count: int) -> tuple[Array, Array]:
    """The nearest bones, with a bone's parent close behind it: a crowd of face bones must not hide the head."""
    # Artists also paint across folds, so a bone at the end of a long detour still ranks if it is near.
    capped = np.where(prior.reachable, np.minimum(prior.geodesic, 4 * prior.straight), prior.geodesic)
    ranks = np.ascontiguousarray(np.sqrt(prior.geodesic * capped).T)
    for bone in np.argsort(-rig.is_ancestor.sum(1), kind="stable"):
        if (parent := rig.parents[bone]) >= 0:
            np.minimum(ranks[parent], 1.5 * ranks[bone], out=ranks[parent])
    # Coarse ranks, so that rounding noise does not reorder bones that meet at a joint.
    keys = (np.log(ranks.T / SOFTENING) * 97.3).astype(np.int32) * len(rig) + np.arange(len(rig), dtype=np.int32)
    order = np.sort(keys, axis=1)[:, :count] % len(rig)
    candidates = order[:, np.arange(count) % len(rig)].astype(np.int32)
    # No weight crosses a gap, except to the bones that the nearest one hangs from.
    connected = np.take_along_axis(prior.reachable, candidates, 1) | rig.is_ancestor[candidates[:, :1], candidates]
    return candidates, connected & (np.arange(count) < len(rig))


def _bone_thickness(surface: Surface, prior: Prior) -> Array:
    """The typical distance from each bone to the skin that it carries."""
    shares = prior.sharp * surface.areas[:, None] + 1e-30
    return np.exp((shares * np.log(prior.straight)).sum(0) / shares.sum(0))


def _node_features(surface: Surface, prior: Prior, hoods: Neighbourhoods) -> Array:
    points, normals, areas, parts = surface.points, surface.normals, surface.areas, surface.parts

    def over_part(values: Array) -> Array:
        return mean_by(parts, values, areas, surface.part_count)[parts]

    part_areas = surface.part_areas
    from_part = points - over_part(points)
    part_radii = np.sqrt(over_part(dot(from_part, from_part)))
    nearest = prior.geodesic.min(1)
    ring, near = hoods.lists["ring"], hoods.lists["near"]
    ring_offsets = points[ring] - points
    has_beneath = np.isfinite(hoods.gaps)
    gaps = np.where(has_beneath, hoods.gaps, 1)
    columns = [
        log_length(nearest),
        np.log(nearest / prior.straight.min(1)),
        log_length(norm(ring_offsets).mean(0)),
        norm(points - np.average(points, 0, areas)) * 2 - 1,
        2 * dot(unit(ring_offsets).mean(0), normals),
        dot(normals[near].mean(0), normals),
        surface.on_border,
        np.log(part_areas / areas.sum()) / 3 + 1,
        log_length(part_radii),
        np.log(part_areas / (part_radii**2 + 1e-8) + 0.1) / 2,
        over_part(surface.on_border),
        norm(over_part(normals)),
        squash(norm(from_part) / (part_radii + 1e-6)),
        np.exp(-gaps / 0.02),
        np.exp(-gaps / nearest),
        has_beneath * dot(normals, normals[hoods.beneath]),
        has_beneath * np.tanh(np.log(part_areas[hoods.beneath] / part_areas)),
        over_part(np.exp(-gaps / 0.02)),
        np.full(len(points), np.log(surface.part_count) / 3),
    ]
    return np.stack(columns, axis=-1, dtype=np.float32)


def _bone_features(surface: Surface, rig: Rig, prior: Prior, thickness: Array) -> Array:
    count, parents, skeleton = len(rig), rig.parents, rig.skeleton
    rooted, axes, lengths = parents >= 0, unit(rig.tails - rig.heads), norm(rig.tails - rig.heads)
    children = np.bincount(parents[rooted], minlength=count)
    all_parents = skeleton.parents[rig.bones]
    all_children = np.bincount(skeleton.parents + 1, minlength=len(skeleton.parents) + 1)[rig.bones + 1]
    owned = surface.areas @ prior.sharp / surface.areas.sum()
    descendants = rig.is_ancestor.sum(0)
    tree_sizes = (rig.is_ancestor * descendants).max(1)
    probes = np.concatenate([rig.heads, rig.tails, (rig.heads + rig.tails) / 2])
    windings = np.clip(kernels.winding_numbers(surface.points, surface.triangles, probes), 0, 1).reshape(3, count)
    to_others = kernels.segment_distances(probes, rig.spans, rig.span_bones).reshape(3, count, count) + 9 * np.eye(
        count
    )
    parent_gaps = norm(rig.heads - rig.tails[parents])
    columns = [
        log_length(lengths),
        log_length(thickness),
        log_length(prior.straight.min(0)),
        prior.inside,
        *windings[:2],
        *np.exp(-2 * to_others.min(2) / thickness),
        np.log(owned + 1e-5) / 3 + 1.7,
        np.log(owned @ rig.is_ancestor + 1e-5) / 3 + 1.2,
        prior.sharp.max(0),
        norm(rig.heads - np.average(surface.points, 0, surface.areas)).clip(0, 2) * 2 - 1,
        ~rooted,
        children == 0,
        np.log1p(children),
        all_children == 0,
        np.log(descendants) / 2,
        np.log(rig.is_ancestor.sum(1)) - 1.5,
        tree_sizes / count,
        rooted * np.log1p(children[parents]),
        rooted * dot(axes, axes[parents]),
        rooted * dot(axes, unit(rig.heads - rig.heads[parents])),
        rooted * np.exp(-parent_gaps / thickness),
        rooted * log_length(norm(rig.heads - rig.heads[parents])),
        np.bincount(parents[rooted & (parent_gaps < SAME_PLACE)], minlength=count) > 0,
        (all_parents >= 0) & ~skeleton.deform[all_parents],
        # Where someone has cleared Deform on some bones, it means more on the others.
        np.full(count, not skeleton.deform.all()),
    ]
    return np.stack(columns, axis=-1, dtype=np.float32)


def _pair_features(
    surface: Surface, rig: Rig, prior: Prior, candidates: Array, hoods: Neighbourhoods, thickness: Array
) -> Array:
    def pick(table: Array, bones: Array = candidates) -> Array:
        return np.take_along_axis(table, bones, 1)

    geodesic, straight, smooth = pick(prior.geodesic), pick(prior.straight), pick(prior.weights)
    nearest, first = geodesic.min(1, keepdims=True), candidates[:, :1]
    parents, girth, normals = rig.parents[candidates], thickness[candidates], surface.normals[:, None]
    rooted = parents >= 0

    bone_axes = unit(rig.tails - rig.heads)
    bone_inflow = np.where(rig.parents[:, None] >= 0, unit(rig.heads - rig.heads[rig.parents]), bone_axes)
    axes, lengths = bone_axes[candidates], norm(rig.tails - rig.heads)[candidates]
    from_head = surface.points[:, None] - rig.heads[candidates]
    to_head, along = norm(from_head) + SOFTENING, dot(from_head, axes)
    radial = np.sqrt(np.maximum(to_head**2 - along**2, 0)) + SOFTENING
    past_joint = dot(from_head, unit(bone_axes + bone_inflow)[candidates])
    facing = dot(from_head - axes * np.clip(along, 0, lengths)[..., None], normals) / straight

    # [node, a, b]: candidate b is candidate a or descends from it.
    below = rig.is_ancestor[candidates[:, None, :], candidates[:, :, None]]
    closeness = (nearest / geodesic)[:, None, :]
    inner, outer = (below * closeness).max(2), (~below * closeness).max(2)
    hops = np.count_nonzero(rig.is_ancestor[first] != rig.is_ancestor[candidates], axis=2)

    groups, areas = hoods.lists["part_groups"].ravel(), np.repeat(surface.areas, candidates.shape[1])
    part_areas = surface.part_areas[:, None]

    def over_part(values: Array) -> Array:
        return np.bincount(groups, values.ravel() * areas).astype(np.float32)[groups].reshape(candidates.shape)

    part_share, part_seen = over_part(smooth), over_part(np.ones_like(smooth))
    position = squash(2 * along / (lengths + SOFTENING) - 1)
    part_position = over_part(position) / part_seen
    # Where the edge loops on either side lie: an artist's blend runs from loop to loop.
    steps = np.matmul((surface.points[hoods.lists["ring"].T] - surface.points[:, None]), axes.transpose(0, 2, 1))
    back, forth = np.minimum(steps.min(1), 0), np.maximum(steps.max(1), 0)
    pitch = (forth - back) / 2 + SOFTENING
    columns = [
        log_length(geodesic),
        np.minimum(np.log(geodesic / nearest), 3),
        nearest / geodesic,
        straight.min(1, keepdims=True) / straight,
        np.minimum(np.log(geodesic / straight), 2),
        ~pick(prior.reachable),
        2 * pick(prior.sharp),
        2 * smooth,
        np.log(smooth + 1e-3) / 3 + 1,
        2 * pick(rig.carried(prior.weights)) - 1,
        position,
        part_position,
        np.sqrt(over_part((position - part_position) ** 2) / part_seen),
        np.tanh(along / pitch),
        np.tanh((along - lengths) / pitch),
        squash(back / girth),
        squash(forth / girth),
        squash(pitch / (lengths + SOFTENING)),
        squash(along / radial),
        squash((along - lengths) / radial),
        np.tanh(3 * along / girth),
        np.tanh(3 * (along - lengths) / girth),
        np.tanh(along / 0.04),
        squash(past_joint / girth),
        np.tanh(4 * past_joint / to_head),
        dot(from_head, bone_inflow[candidates]) / to_head,
        log_length(radial),
        log_length(to_head),
        np.log(radial / girth).clip(-2, 2),
        np.log(geodesic / girth).clip(-2, 3),
        nearest / to_head.clip(nearest / 2),
        facing,
        dot(normals, axes),
        dot(normals, from_head) / to_head,
        rooted * np.log(pick(prior.geodesic, parents) / geodesic).clip(-2, 2),
        inner,
        outer,
        np.tanh(5 * (inner - outer)),
        candidates == first,
        candidates == rig.parents[first],
        parents == first,
        rig.is_ancestor[first, candidates],
        rig.is_ancestor[candidates, first],
        np.minimum(hops, 6) / 3,
        2 * part_share / part_areas,
        part_share / ((surface.areas @ prior.weights)[candidates] + 1e-9),
        # The solid angle that the part covers as the bone sees it: whether it wraps the bone.
        squash(over_part(facing / straight**2) / 12),
        part_seen / part_areas,
        2 * np.isfinite(hoods.gaps)[:, None] * prior.weights[hoods.beneath[:, None], candidates],
    ]
    return np.stack(columns, dtype=np.float32).transpose(1, 2, 0).copy()

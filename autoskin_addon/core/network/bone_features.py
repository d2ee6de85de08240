"""What the network is told of each bone: its shape and place in the hierarchy, and the skin that it heats."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, unit
from ..prior.heat import Heat
from ..skeleton.rig import SAME_PLACE
from .falloff import Falloff, log_length

SHAPE_WIDTH, HEAT_WIDTH = 28, 8


def shape(heat: Heat, falloff: Falloff) -> Array:
    surface, rig, distances = heat.surface, heat.rig, heat.distances
    count, parents, skeleton = len(rig), rig.parents, rig.skeleton
    rooted, axes, lengths = parents >= 0, unit(rig.tails - rig.heads), norm(rig.tails - rig.heads)
    children = np.bincount(parents[rooted], minlength=count)
    all_parents = skeleton.parents[rig.bones]
    all_children = np.bincount(skeleton.parents + 1, minlength=len(skeleton.parents) + 1)[rig.bones + 1]
    owned = falloff.owned
    descendants = rig.is_ancestor.sum(0)
    tree_sizes = (rig.is_ancestor * descendants).max(1)
    probes = np.concatenate([rig.heads, rig.tails, (rig.heads + rig.tails) / 2])
    windings = np.clip(kernels.winding_numbers(surface.points, surface.triangles, probes), 0, 1).reshape(3, count)
    to_others = kernels.segment_distances(probes, rig.spans, rig.span_bones).reshape(3, count, count)
    to_others[:, np.arange(count), np.arange(count)] = np.inf
    parent_gaps = norm(rig.heads - rig.tails[parents])
    columns = [
        log_length(lengths),
        log_length(falloff.girths),
        log_length(distances.straight.min(0)),
        distances.inside,
        *windings[:2],
        *np.exp(-2 * to_others.min(2) / falloff.girths),
        np.log(owned + 1e-5) / 3 + 1.7,
        np.log(owned @ rig.is_ancestor + 1e-5) / 3 + 1.2,
        falloff.sharp.max(0),
        norm(rig.heads - surface.centre).clip(0, 2) * 2 - 1,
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
        rooted * np.exp(-parent_gaps / falloff.girths),
        rooted * log_length(norm(rig.heads - rig.heads[parents])),
        np.bincount(parents[rooted & (parent_gaps < SAME_PLACE)], minlength=count) > 0,
        (all_parents >= 0) & ~skeleton.deform[all_parents],
        # Where someone has cleared Deform on some bones, it means more on the others.
        np.full(count, not skeleton.deform.all()),
    ]
    return np.stack(columns, axis=-1, dtype=np.float32)


def heated_skin(heat: Heat) -> Array:
    rig = heat.rig
    areas, parents = heat.surface.areas, rig.parents
    owned, firm = (areas @ weights / areas.sum() + 1e-6 for weights in (heat.soft, heat.soft**2))
    branch = owned @ rig.is_ancestor
    depths, sizes, lengths = rig.is_ancestor.sum(1), rig.is_ancestor.sum(0), norm(rig.tails - rig.heads) + 1e-3
    alike = (depths[:, None] == depths) & (sizes[:, None] == sizes) & (np.abs(lengths[:, None] / lengths - 1) < 0.35)
    girths = np.einsum("n,nb->b", areas * log_length(heat.radii), heat.soft) / areas.sum() / owned
    columns = [
        np.log(owned) / 3 + 1.5,
        2 * firm / owned - 1,
        heat.soft.max(0),
        owned / branch,
        np.where(parents >= 0, branch / branch[parents], 1),
        np.where(parents >= 0, np.tanh(girths - girths[parents]), 0),
        girths - log_length(lengths),
        alike.sum(1) > 1,
    ]
    return np.stack(columns, axis=-1, dtype=np.float32)

"""The first estimate of weights: a proxy, distances through it, bone heat, and the network's correction."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..cores import side_by_side
from ..geometry import kernels
from ..geometry.arrays import TABLE_SIZE, Array, dot, smoothstep
from ..geometry.figures import Figure
from ..geometry.proxy import Proxy, gather, inner_walls, proxy_of, spacings
from ..geometry.welding import WeldedMesh
from ..prior.distances import COARSE_GRID, FINE_GRID, Distances, compute_distances
from ..prior.heat import Heat, compute_heat
from ..skeleton.roles import FACE_ROLES, INNER_ROLES, named
from ..skeleton.symmetry import find_mirror, symmetrise_nodes
from .influences import Influences
from .postprocess import postprocess
from .twist import twists_at_the_end

# Nodes for a light mesh and for a dense one, which has finer work to keep and takes longer in any case.
LIGHT_AND_DENSE = (8000, 12_000)  # points
BODY_BUDGETS, FACE_BUDGETS = (1400, 1600), (1600, 6000)
NODES_PER_BONE = (20, 30)  # which tells a face rig with unknown names
CONTEXT_BUDGETS = (300, 500)  # for the body while its accessories are solved
ACCESSORY_BUDGETS = (1600, 2400)
SAMPLED_BUDGET = 1600  # past this many at full spacing, a sample of the small parts stands for the others
# Near these bones the spacing stays as fine as they ask for, and it grows by this much away from them.
FINE_ROLES, FINE_REACH, COARSENING = (*FACE_ROLES, "jiggle"), (0.15, 0.3), 1.0
DETAIL = 0.004  # of the body's area, for a bone with all that hangs from it
SMALL_PART = 200  # nodes
FEATURE_BUDGET, MOST_FEATURES = 500, 64  # the nodes and the number of a face's own loose parts
LARGEST_FEATURE, ON_FACE = 0.2, 0.025  # the extent of one, and how far its middle is from the face's bones
NEIGHBOURHOOD = 0.08  # across
BARE_GRID = 20  # in place of the coarse one: a bare body has no narrow gaps between layers to resolve


class Corrector(Protocol):
    grid: int

    def correct(self, heat: Heat) -> Influences:
        """Weights for the nodes of the heat's surface."""


@dataclass(frozen=True)
class Estimate:
    proxy: Proxy
    distances: Distances
    bones: Array  # the proxy's, among the figure's
    weights: Influences  # for the proxy's points, over the figure's bones


def body_proxy(figure: Figure, detail: float = 1) -> Proxy:
    """Of the body alone, so that nothing else that is selected can change its weights. `detail` scales its nodes."""
    bones = figure.body_bones & ~twists_at_the_end(figure.rig, figure.body_bones)  # they get their share by a ramp
    mesh, rig = figure.mesh.within(figure.on_body), figure.rig.subset(bones)
    radii, least = spacings(mesh.points, rig), BODY_BUDGETS
    if (fine := named(rig.names, *FINE_ROLES)).any():
        radii = radii * (1 + COARSENING * smoothstep(*FINE_REACH, rig.subset(fine).distances_to(mesh.points)))
        least = FACE_BUDGETS
    budget = _budget(len(radii), np.clip(np.multiply(NODES_PER_BONE, len(rig)), least, max(FACE_BUDGETS)))

    def proxy_over(chosen: Array) -> Proxy:
        return proxy_of(mesh, rig, [gather(mesh, chosen, radii, int(detail * budget))])

    # Few bodies are solidified, so the proxy does not wait for the answer.
    whole, inner = side_by_side(
        partial(proxy_over, np.ones(len(radii), bool)), partial(inner_walls, figure.mesh, rig, figure.body)
    )
    return proxy_over(~inner[figure.on_body]) if inner.any() else whole


def dressed_proxy(figure: Figure) -> Proxy:
    """Of the accessories, over a coarser body. The skin's smallest bones are left out: an ear's must not take hair."""
    mesh, rig = figure.mesh, figure.rig.subset(figure.live_bones & ~_skin_details(figure))
    radii = spacings(mesh.points, rig)
    body = gather(mesh, figure.on_body, radii, _budget(figure.on_body.sum(), CONTEXT_BUDGETS))
    budget, features = _budget(figure.worn.sum(), ACCESSORY_BUDGETS), _features(figure)[mesh.parts]
    others = gather(mesh, _representatives(mesh, figure.worn & ~features, radii), radii, budget)
    groups = [gather(mesh, features, radii, FEATURE_BUDGET), others] if features.any() else [others]
    return proxy_of(mesh, rig, [body, *groups])


def _features(figure: Figure) -> Array:
    """A mask of the eyes, lashes, brows and teeth, where there is enough hair and cloth to starve them of nodes."""
    mesh, bones = figure.mesh, named(figure.rig.names, *FACE_ROLES, *INNER_ROLES) & figure.live_bones
    parts = ~figure.body & ~figure.scenery & (mesh.extents_by_part < LARGEST_FEATURE) & bones.any()
    if parts.any():
        gaps = figure.rig.subset(bones).distances_to(mesh.centres_by_part[parts])
        parts[parts] = gaps <= min(ON_FACE, np.sort(gaps)[:MOST_FEATURES][-1])
    return parts & ((figure.worn & ~parts[mesh.parts]).sum() > SAMPLED_BUDGET)


def _budget(points: int, budgets: ArrayLike) -> int:
    return int(np.interp(points, LIGHT_AND_DENSE, np.asarray(budgets)))


def _skin_details(figure: Figure) -> Array:
    """A mask of the bones that are the nearest to some skin, but to very little with all that hangs from them."""
    mesh, rig, rows = figure.mesh, figure.rig.subset(figure.body_bones), np.flatnonzero(figure.on_body)
    rows = rows[:: len(rows) * len(rig) // TABLE_SIZE + 1]
    nearest = kernels.segment_distances(mesh.points[rows], rig.spans, rig.span_bones).argmin(1)
    owned = np.bincount(np.flatnonzero(figure.body_bones)[nearest], mesh.full_surface.areas[rows], len(figure.rig))
    return (owned > 0) & (figure.rig.carried(owned[None])[0] < DETAIL * owned.sum())


def _representatives(mesh: WeldedMesh, worn: Array, radii: Array) -> Array:
    """The points of a mask, less most of the small parts where there are thousands of hair cards."""
    if worn.sum() <= SAMPLED_BUDGET:
        return worn
    nodes = np.bincount(mesh.parts[gather(mesh, worn, radii, len(worn)).seeds], minlength=mesh.part_count)
    small = (nodes >= 3) & (nodes < SMALL_PART)
    share = min(SAMPLED_BUDGET / max(nodes[small].sum(), 1), 1)
    kept = np.diff(np.floor(np.cumsum(small) * share), prepend=0) > 0
    # The others take the nearest one's weights, so each needs one of about its own size close by.
    cells = np.column_stack([mesh.centres_by_part / NEIGHBOURHOOD, np.log2(mesh.extents_by_part + 1e-6)])[small]
    _, firsts, kinds = np.unique(dot(np.floor(cells), 1000.0 ** np.arange(4)), return_index=True, return_inverse=True)
    kept[np.flatnonzero(small)[firsts]] |= np.bincount(kinds, kept[small]) == 0
    return worn & (kept | ~small)[mesh.parts]


def estimate(figure: Figure, proxy: Proxy, network: Corrector | None, symmetry: bool, bare: bool = False) -> Estimate:
    grid = network.grid if network else FINE_GRID
    distances = compute_distances(proxy.surface, proxy.rig, BARE_GRID if bare and grid == COARSE_GRID else grid)
    heat = compute_heat(proxy.surface, proxy.rig, distances)
    weights = postprocess(heat, network.correct(heat)) if network else Influences.from_dense(heat.weights)
    if symmetry and (mirror := figure.mirror if len(proxy.rig) == len(figure.rig) else find_mirror(proxy.rig)):
        weights = symmetrise_nodes(proxy, mirror, weights)
    bones = np.searchsorted(figure.rig.bones, proxy.rig.bones)
    return Estimate(proxy, distances, bones, weights.mixed(*proxy.embedding).renumbered(bones))

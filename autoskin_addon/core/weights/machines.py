"""The part network judges each part alone. Where most have come out rigid, the others are likely to be metal too."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, largest_of, mask_of, norm, pick, smoothstep, unit
from ..geometry.assemblies import TOUCH
from ..geometry.figures import Figure
from ..network.part_features import PartFeatures
from ..skeleton.roles import FACE_ROLES, named
from ..skeleton.vocabulary import ROLES
from .comparison import bones_of_parts, leading_bones, rigid_parts
from .influences import Influences

LEAST_SEGMENTS = 4
MACHINE = (0.5, 0.65)  # of the length of the bones inside the body: those that only rigid parts enclose
NEARLY_RIGID = 0.85  # one bone's mean weight
METAL = 4.5  # on the logit of riding; a rubber limb or a spine in one piece is surer than this to bend
NEEDED, MAIN = 0.15, 0.55  # of a part's weight
AROUND, WORN = 0.45, 0.35  # of a bone's rays: for the segment that it moves, and for a garment over that
STOCKY = 0.5  # its second spread over its first
ALONG, SHEATHED = 0.95, 0.35  # the cosine between a piston and its bone, and the share of its rays that it stops
LARGEST_BOLT = 0.07
LARGEST_SHEET = 0.33  # a larger open part that holds no bone may be a cape or a wing
OPEN = 2.0  # the square of its points on open edges, over all its points
ARMOURED_BONES, ARMOURED = (9, 13), (0.5, 0.8)  # that carry plates, and the plates' area over the body's


def machine_share(figure: Figure, weights: Influences) -> float:
    """From 0 for flesh to 1 for a robot, a puppet or a skeleton."""
    if figure.body.sum() < LEAST_SEGMENTS:
        return 0
    rig, rays, rigid = figure.rig, figure.enclosures, figure.part_table(weights).max(1) > NEARLY_RIGID
    held = rays.enclosing & figure.body[rays.parts]
    inside, in_flesh = (mask_of(rays.bones[rows], len(rig)) for rows in (held, held & ~rigid[rays.parts]))
    lengths = norm(rig.tails - rig.heads)
    return float(smoothstep(*MACHINE, lengths @ (inside & ~in_flesh) / (lengths @ inside + 1e-9)))


def armour_share(figure: Figure, weights: Influences) -> float:
    """From 0 to 1 for someone in a full suit of plates."""
    mesh = figure.mesh
    areas, plates = mesh.areas_by_part, ~figure.body & ~figure.scenery & (mesh.extents_by_part > LARGEST_BOLT)
    if plates.sum() < ARMOURED_BONES[0]:
        return 0
    plates &= rigid_parts(mesh.parts, weights)
    bones = mask_of(leading_bones(weights)[plates[mesh.parts]], len(figure.rig)) & figure.body_bones
    return float(
        smoothstep(*ARMOURED_BONES, bones.sum()) * smoothstep(*ARMOURED, areas @ plates / (areas @ figure.body))
    )


def metal_biases(figure: Figure, weights: Influences) -> Array:
    """For each part, what to add to its scores for riding on a bone. What a knight's limbs are in may be mail."""
    mesh, machine, armour = figure.mesh, machine_share(figure, weights), armour_share(figure, weights)
    if not (machine or armour):
        return np.zeros(mesh.part_count)
    sheets = (mesh.borders_by_part**2 > OPEN * np.bincount(mesh.parts)) & (mesh.extents_by_part > LARGEST_SHEET)
    shares = np.where(figure.holding(figure.body_bones), machine * ~_garments(figure), max(machine, armour) * ~sheets)
    return METAL * np.where(figure.body, machine, shares) * (figure.stiffness >= 0)


def _garments(figure: Figure) -> Array:
    """A mask of the parts that go round the bones of several segments, as a puppet's shirt does."""
    rays, segments = figure.enclosures, np.full(len(figure.rig), -1)
    held = rays.enclosing & figure.body[rays.parts]
    segments[rays.bones[held]] = rays.parts[held]
    pairs = np.column_stack([rays.parts, segments[rays.bones]])[(rays.met > WORN) & (segments[rays.bones] >= 0)]
    return np.bincount(np.unique(pairs, axis=0)[:, 0], minlength=figure.mesh.part_count) > 1


def harmless_choices(features: PartFeatures, weights: Influences) -> Array:
    """(parts, choices): whether riding on each bone leaves every joint something to move.

    A hull may cover a link of the spine or a clavicle, but not a second bone that limbs hang from, nor a toe.
    """
    figure, parts, choices = features.figure, features.parts, features.choices
    mesh, shares = figure.mesh, figure.part_table(weights)[parts]
    children = np.bincount(figure.rig.parents + 1, minlength=len(figure.rig) + 1)[1:]
    first, second, _ = mesh.spreads_by_part[0][parts].T
    spared = (second > STOCKY * first)[:, None] & ((children == 1) | (figure.enclosure_table(parts) < AROUND))
    needy = (shares > NEEDED) & figure.body[parts, None] & ~_busy_bones(figure, weights) & ~spared
    # The toe's need does not give it the whole foot.
    may_ride = ~needy | (shares > MAIN) | (children > 1)
    return pick(may_ride & (needy.sum(1, keepdims=True) == needy), choices)


def _busy_bones(figure: Figure, weights: Influences) -> Array:
    """A mask of those with a segment of their own, or a ring round them, as a lens's bone in a hull has."""
    mesh, rig = figure.mesh, figure.rig
    segments = (rigid_parts(mesh.parts, weights) & figure.body)[mesh.parts]
    rings = ~figure.body & (rig.distances_to(mesh.centres_by_part) < mesh.spreads_by_part[0][:, 1] / 2)
    ringed = kernels.segment_distances(mesh.centres_by_part[rings], rig.spans, rig.span_bones).argmin(1)
    return mask_of(np.append(leading_bones(weights)[segments], ringed), len(rig)) & ~named(rig.names, *FACE_ROLES)


def slide_pistons(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """A rod with a bone of its own along its inside rides on that, and not on the other half's. For a mask of parts."""
    mesh, rig, rays = figure.mesh, figure.rig, figure.enclosures
    leaves = (
        figure.live_bones & ~mask_of(rig.parents, len(rig)) & (named(rig.names, "gear") | ~named(rig.names, *ROLES))
    )
    inside = leaves[rays.bones] & eligible[rays.parts] & (rays.first > SHEATHED)
    if inside.sum() < 2:
        return weights
    inside[inside] = largest_of(rays.parts[inside], rays.first[inside])  # the cylinder's bone ends in the rod
    bones, parts = rays.bones[inside], rays.parts[inside]
    along = np.abs(dot(mesh.spreads_by_part[1][parts], unit(rig.tails - rig.heads)[bones])) > ALONG
    halves = along & mesh.rods[parts] & rigid_parts(mesh.parts, weights)[parts]
    bones, parts = bones[halves], parts[halves]
    present = bones_of_parts(mesh.parts, weights)[parts]
    stuck = np.isin(present, bones) | named(rig.names, "gear")[bones]
    stuck &= ~weights.in_use(len(rig), NEARLY_RIGID)[bones]
    chosen = np.full(mesh.part_count, -1)
    chosen[parts[stuck]] = bones[stuck]
    return weights.riding(chosen[mesh.parts])


def fasten_bolts(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """A small part that touches only one bone's solids rides on that bone, unless it has a bone to itself."""
    mesh, leaders = figure.mesh, leading_bones(weights)
    small = mesh.extents_by_part < LARGEST_BOLT
    solids = rigid_parts(mesh.parts, weights) & ~small & ~figure.scenery
    busy = mask_of(leaders[solids[mesh.parts]], len(figure.rig))
    bolts = eligible & small & (figure.part_shares(weights, busy) > 0.5)
    if not len(rows := np.flatnonzero(bolts[mesh.parts])):
        return weights
    hits, gaps = kernels.closest_points(mesh.points, mesh.faces_of(solids), mesh.points[rows], TOUCH)
    touching = np.isfinite(gaps)
    seats = np.unique(mesh.parts[rows[touching]].astype(np.int64) * len(busy) + leaders[hits.corners[touching, 0]])
    (parts, hosts), bones = np.divmod(seats, len(busy)), np.full(mesh.part_count, -1)
    bones[parts] = np.where(np.bincount(parts)[parts] == 1, hosts, -1)
    return weights.riding(bones[mesh.parts])

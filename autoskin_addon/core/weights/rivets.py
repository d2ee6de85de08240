"""A button, a buckle or a pouch is stiff, but goes where its cloth goes, which may be between two bones."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, norm, reduce_by
from ..geometry.assemblies import find_assemblies
from ..geometry.figures import Figure
from ..skeleton.purposes import branches_named
from .comparison import difference
from .influences import Influences

LARGEST = 0.25  # across
TOUCHING = 0.012  # its least gap to the cloth
CONTACT = 0.004  # how much wider the gap is where it still sits on that
ASTRAY = 0.2  # the weight by which its one bone differs from the cloth


def rivet(figure: Figure, weights: Influences, rigid: Array, garments: Array) -> Influences:
    """Of the points of a mask, small things on bending cloth all take the same blend: the cloth's where they sit."""
    mesh, count = figure.mesh, len(figure.rig)
    stiff = mask_of(mesh.parts[rigid], mesh.part_count)
    cloth = garments & ~stiff
    # What sits on a head, a shoulder or an arm is more often a plate, which turns with one bone.
    trunk_and_legs = figure.body_bones & ~branches_named(figure.rig, "head", "clavicle", "shoulder", "upperarm")
    trunk_and_legs &= mask_of(figure.rig.parents, count)  # a bone that leads nowhere may be the thing's own
    if not (cloth.any() and (stiff := stiff & (figure.part_shares(weights, trunk_and_legs) > 0.5)).any()):
        return weights
    rows = np.flatnonzero(stiff[mesh.parts])
    points = mesh.points[rows]
    hits, gaps = kernels.closest_points(mesh.points, mesh.faces_of(cloth), points, TOUCHING + CONTACT)
    if gaps.min() > TOUCHING:
        return weights
    things = np.unique(find_assemblies(mesh, stiff)[mesh.parts[rows]], return_inverse=True)[1]
    least = reduce_by(np.minimum, things, gaps)
    sizes = norm(reduce_by(np.maximum, things, points) - reduce_by(np.minimum, things, points))
    seated = ((least < TOUCHING) & (sizes < LARGEST))[things] & (gaps < least[things] + CONTACT)
    if not seated.any():
        return weights
    seats = weights.mixed(*hits.of(seated)).summed_by(things[seated], len(sizes), count)
    blends = Influences.from_dense(seats).normalised()[things]
    moved = (blends.totals > 0) & mask_of(things[difference(weights[rows], blends) > ASTRAY], len(sizes))[things]
    return weights.replaced(rows[moved], blends[moved])

"""Long hair falls on a pack, a shield or a cape, but these do not hang from it. Each is solved without the other."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array, mask_of, reduce_by
from ..geometry.assemblies import find_assemblies
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..geometry.welding import WeldedMesh
from ..skeleton.roles import named
from .influences import Influences
from .long_hair import find_head

# Lengths are in a space where the character is 2 across.
LEAST_LOAD, BROAD = 0.22, 0.035  # the extent of its main piece, and the second spread of one that is no lock
WING = 0.12  # the second spread of one that is too broad to hang on hair
ROOTED, NEAR = 0.025, 0.12  # gaps to the head: of hair that grows from it, and of hair that is tied on
LYING_ON = 0.06  # from the box round the hair to what is under it
RESTING = 0.055  # from that to the skin or the clothes
HANGING = 0.4  # widths of the head below its joint
HAIR, SWINGING = 0.6, 0.1  # a part's mean share on the head's bones, and on its chains
WORN = 0.8  # of a bone's rays, for a garment; a shield that the arm sinks into stops fewer
LOBES = 5  # the least of a braid, and more than a hilt has pieces


def apart_from_hair(figure: Figure, estimate: Influences, eligible: Array) -> tuple[Figure, Figure] | None:
    """Where hair lies on some accessories of a mask: the figure without the hair, and the figure without those.

    What each leaves out is scenery to it.
    """
    mesh, loose = figure.mesh, ~figure.body & ~figure.scenery
    large, closed = mesh.extents_by_part > LEAST_LOAD, mesh.borders_by_part == 0
    if loose.sum() < 2 or not (eligible & large).any() or not (head := find_head(figure, estimate)):
        return None
    loose &= ~figure.holding(figure.body_bones & ~head.bones & ~named(figure.rig.names, "neck"), WORN)
    depths, on_head = head.depths(mesh.points), loose & (figure.part_shares(estimate, head.bones) > HAIR)
    above, hanging = mask_of(mesh.parts[depths < 0], len(loose)), mask_of(mesh.parts[depths > HANGING], len(loose))
    if not (on_head & hanging).any():
        return None
    gaps = _gaps(mesh, loose & (above | large), mesh.triangles[all_in(mesh.triangles, head.skin)])
    clear, near = gaps > ROOTED, gaps < NEAR

    # A blade ends below the head, and a ponytail begins beside it.
    shaped = (mesh.spreads_by_part[0][:, 1] > BROAD) | closed & ~(above & near)
    loads = eligible & large & loose & (shaped & clear | (figure.stiffness > 0))
    loads &= head.depths(mesh.centres_by_part) > np.where(near, HANGING, 0)
    loads &= figure.part_shares(estimate, head.bones & ~figure.body_bones) < SWINGING
    loads &= ~figure.barred_from(head.trunk & figure.body_bones)
    if not loads.any():
        return None
    hair = on_head & ~loads & above & hanging & near & (large | ~clear | ~closed)
    hair |= _braids(mesh, on_head & closed & ~large, ~clear, hanging)
    if not (loads := loads & _in_the_box_of(mesh, hair)).any():
        return None
    assemblies = find_assemblies(mesh, loads | eligible & loose & ~hair & closed & clear)
    loads = mask_of(assemblies[loads], mesh.part_count)[assemblies]
    # A bow or the second piece of a ponytail hangs on the hair, clear of everything else. Wings and swords never do.
    resting = _gaps(mesh, loads, mesh.faces_of(~loose & ~figure.scenery)) < RESTING
    resting |= _gaps(mesh, loads & ~resting, mesh.faces_of(resting)) < RESTING  # as a bedroll on a pack
    resting |= (mesh.spreads_by_part[0][:, 1] > WING) | (figure.stiffness > 0) & (mesh.extents_by_part > 2 * LEAST_LOAD)
    if not (loads := loads & mask_of(assemblies[resting], mesh.part_count)[assemblies]).any():
        return None
    live = figure.live_bones & (figure.body_bones | ~head.bones)
    bald = replace(figure, scenery=figure.scenery | loose & ~loads, live_bones=live)
    return bald, replace(figure, scenery=figure.scenery | loads)


def _gaps(mesh: WeldedMesh, parts: Array, faces: Array) -> Array:
    """The least of each part of a mask, and infinite past NEAR."""
    return reduce_by(np.minimum, mesh.parts, mesh.gaps_to(faces, parts, NEAR))


def _braids(mesh: WeldedMesh, lobes: Array, rooted: Array, hanging: Array) -> Array:
    if not (lobes & hanging).any():
        return lobes & hanging
    strings = find_assemblies(mesh, lobes)
    return ((np.bincount(strings) >= LOBES) & (np.bincount(strings, rooted) * np.bincount(strings, hanging) > 0))[
        strings
    ]


def _in_the_box_of(mesh: WeldedMesh, parts: Array) -> Array:
    """A mask of those whose boxes meet the box round the parts of a mask."""
    lows, highs = mesh.boxes_by_part
    low, high = lows[parts].min(0, initial=np.inf), highs[parts].max(0, initial=-np.inf)
    return ((lows < high + LYING_ON) & (highs > low - LYING_ON)).all(1)

"""The one-click repairs of a region: Fill, Smooth, Mirror and Limit. Each reads the region, computes and writes."""

import numpy as np
from bpy.types import Context

from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array
from ...core.repairs.border import territory
from ...core.repairs.cropping import surroundings
from ...core.repairs.filling import fill
from ...core.repairs.following import follow_skin
from ...core.repairs.mirror_images import IMAGE_REACH, heights
from ...core.repairs.mirroring import mirror_weights
from ...core.repairs.region import Change
from ...core.repairs.smoothing import smooth, weld_weights
from ...worker import worker
from ..scene.mirrors import live_mirrors
from ..scene.regions import Placed, SceneRegion
from ..scene.targets import quoted
from .scope import Scope, describe_change
from .surroundings import open_region

# Lengths are in a space where the character is 2 across.
RIM = 0.02  # how much of the surroundings a repair gets to see
LEAST_MATCHED = 0.3  # of the bones, with a twin or on the plane
RIM_GROWTH = 5  # the factor by which Fill looks further, for a loose part with no weights near it


def fill_weights(context: Context, scope: Scope, replaced: list[str]) -> str:
    """Fills the selected vertices. Where none or all are selected, it fills the unweighted ones.

    If bones are named, only their share is filled, and the other bones keep their weights.
    """
    placed = scope.place(context)
    holes = scope.selection(placed.gathered, required=False)
    only_unweighted = not replaced and (holes.all() or not holes.any())
    if only_unweighted:
        holes = placed.gathered.read_weights().only(placed.gathered.character.skeleton.deform).totals == 0
        if not (holes := holes & ~scope.hidden(placed.gathered)).any():
            return "Every vertex has weights. To replace some, select them."
    symmetry = scope.symmetry and not only_unweighted and scope.vertices is None
    # A loose part with no weights at all takes those of the mesh beside it, which need not be selected.
    for others, rim in ((False, RIM), (True, RIM * RIM_GROWTH), (True, 2)):
        if others and (meshes := scope.other_meshes(context)):
            placed = scope.place(context, meshes)
            holes = np.pad(holes, (0, len(placed.vertices) - len(holes)))
        scene = open_region(context, scope, placed, _around(placed, holes, rim, symmetry), holes, symmetry)
        if change := worker.call(fill, scene.region, placed.bone_mask(replaced) | (not replaced), rim):
            return _write(scene, change, "Filled")
    raise AutoSkinError(f"There are no weights to fill {quoted(scope.targets.meshes)} from. Click Auto Skin first.")


def smooth_weights(context: Context, scope: Scope, names: list[str] | None, strength: float) -> str:
    """Around the named bones, or with None, those of all bones."""
    placed = scope.place(context)
    selected = scope.selection(placed.gathered)
    if names is None:
        bones, near = np.ones(len(placed.rig), bool), _around(placed, selected, RIM, scope.symmetry)
    else:
        bones = placed.bone_mask(names)
        bones |= bones[placed.mirror.partners] if scope.symmetry else False
        carried = placed.carried_by(bones, scope.targets.meshes)
        near = _around(placed, carried, territory(placed.vertices, carried, placed.rig, bones)[1], symmetry=False)
    scene = open_region(context, scope, placed, near, selected, scope.symmetry)
    return _write(scene, worker.call(smooth, scene.region, bones, strength) if near.any() else None, "Smoothed")


def mirror_side(context: Context, scope: Scope, side: int, names: list[str]) -> str:
    """From the armature's +X side (1) or its -X side (-1). With 0, the selection or the named bones decide."""
    if halves := [obj for obj in scope.targets.meshes if any(m.use_axis[0] for m in live_mirrors(obj))]:
        raise AutoSkinError(f"The Mirror modifier of {quoted(halves)} already mirrors the weights. Deselect the mesh.")
    placed = scope.place(context)
    selected, rig = scope.selection(placed.gathered), placed.rig
    if placed.mirror.matched.mean() < LEAST_MATCHED:
        raise AutoSkinError(
            f'The bones of "{scope.targets.armature.name}" do not pair up across a plane. '
            "End the names of paired bones in .L and .R, and keep the rest pose symmetric."
        )
    if not side:
        hints = (rig.heads + rig.tails)[placed.bone_mask(names)] / 2 if selected.all() else placed.vertices[selected]
        side = -1 if heights(hints, placed.mirror).sum() < -RIM * len(hints) / 10 else 1
    near = _around(placed, selected, IMAGE_REACH, symmetry=True)
    scene = open_region(context, scope, placed, near, selected, symmetry=True)
    verb = f"Mirrored {'+X to -X' if side > 0 else '-X to +X'}:"
    return _write(scene, worker.call(mirror_weights, scene.region, side), verb)


def limit_weights(context: Context, scope: Scope) -> str:
    placed = scope.place(context)
    selected = scope.selection(placed.gathered)
    scene = SceneRegion(placed, selected, selected, scope.max_influences, symmetry=False)
    region = scene.region
    rows = np.flatnonzero(((region.weights.weights > 0).sum(1) > region.allowance.most) & ~region.pinned)
    scene.write(region.change(rows, region.weights[rows]))
    scene.record(only_ours=True)
    return describe_change("Limited", scene.finish())


def close_seams(context: Context, scope: Scope) -> str:
    """The far side of a seam may be another mesh's."""
    placed = scope.place(context, [] if scope.editing else scope.other_meshes(context))
    selected = scope.selection(placed.gathered)
    scene = SceneRegion(placed, _around(placed, selected, RIM, False), selected, scope.max_influences, symmetry=False)
    return _write(scene, worker.call(weld_weights, scene.region), "Closed the seams at")


def follow_body(context: Context, scope: Scope) -> str:
    placed = scope.place(context, scope.other_meshes(context, linked=True))
    selected = scope.selection(placed.gathered)
    scene = SceneRegion(placed, np.ones_like(selected), selected, scope.max_influences, symmetry=False)
    message = _write(scene, worker.call(follow_skin, scene.region), "Updated")
    scene.record()
    return message


def _around(placed: Placed, chosen: Array, margin: float, symmetry: bool) -> Array:
    if chosen.all() or not chosen.any():
        return chosen
    seeds = placed.vertices[chosen]
    seeds = np.vstack([seeds, placed.mirror.reflect(seeds)]) if symmetry else seeds
    return surroundings(placed.vertices, placed.gathered.character.triangles, seeds, margin)


def _write(scene: SceneRegion, change: Change | None, verb: str) -> str:
    if change:
        scene.write(change)
    return describe_change(verb, scene.finish())

"""Mirror: gives one side of a character the weights of the other."""

import numpy as np

from ..job import Progress, no_progress
from .mirror_images import find_images, fitted_images, heights, slid_onto_surface
from .region import Change, Patch, Region, visible_change


def mirror_weights(region: Region, source_side: int, progress: Progress = no_progress) -> Change:
    """From the side that the plane faces (1) or the other (-1). Vertices on the plane get the mean of the two."""
    region = region.with_held()
    mirror, weights = region.mirror, region.weights
    assert mirror
    sides = np.sign(heights(region.vertices, mirror)) * source_side
    places = fitted_images(region.vertices, region.triangles, region.rig, mirror)
    places = slid_onto_surface(region.vertices, region.triangles, region.rig, mirror, places)
    hits, found = find_images(region.vertices, region.triangles, mirror, places)
    rows = np.flatnonzero(Patch(region).free & found & (sides <= 0))
    own, images = weights[rows], weights.mixed(*hits.of(rows)).only(mirror.matched)
    usable = images.totals > 0.5
    images = images.renumbered(mirror.partners).normalised()
    # A bone that only one side has keeps its weights there, and gives the other side none.
    one_sided = own.only(~mirror.matched)
    images = images.scaled(1 - one_sided.totals[:, None]) + one_sided
    amounts = np.where(sides[rows] == 0, 0.5, 1) * usable
    return visible_change(region, rows, own.towards(images, amounts).normalised())

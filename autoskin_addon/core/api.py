"""Skinning for pipelines without Blender."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .character import Character, Skeleton
from .errors import AutoSkinError
from .job import Job, Settings
from .pipeline import skin
from .weights.influences import Influences


def skin_arrays(
    vertices: ArrayLike,
    triangles: ArrayLike,
    heads: ArrayLike,
    tails: ArrayLike,
    parents: ArrayLike,
    deform: ArrayLike | None = None,
    names: Sequence[str] = (),
    **settings: Any,
) -> Influences:
    """Each vertex's bones and weights, heaviest first. `settings` are the fields of `Settings`."""
    vertices, heads, tails = (np.asarray(points, float) for points in (vertices, heads, tails))
    triangles, parents = np.asarray(triangles), np.asarray(parents)
    deform = np.ones(parents.shape, bool) if deform is None else np.asarray(deform, bool)
    for name, array in {"vertices": vertices, "triangles": triangles, "heads": heads, "tails": tails}.items():
        if array.ndim != 2 or array.shape[1] != 3:
            raise AutoSkinError(f"`{name}` must have three columns, but its shape is {array.shape}.")
    if not parents.shape == deform.shape == heads.shape[:1] == tails.shape[:1]:
        raise AutoSkinError("`heads`, `tails`, `parents` and `deform` must have one entry for each bone.")
    if len(names) not in (0, len(parents)):
        raise AutoSkinError("`names` must have one entry for each bone, or none.")
    if triangles.dtype.kind not in "iu" or parents.dtype.kind != "i":
        raise AutoSkinError("`triangles` and `parents` must hold integers, and a root's parent is -1.")
    skeleton = Skeleton(heads, tails, parents, deform, names=tuple(map(str, names)))
    character = Character(vertices, triangles.astype(np.int64), skeleton)
    return skin(Job(character, Settings(**settings))).weights

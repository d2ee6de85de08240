"""The last check on a result before it is written."""

from dataclasses import is_dataclass
from typing import Any

import numpy as np

from ...core.errors import AutoSkinError
from ...core.job import Job, Result

SUM_TOLERANCE = 1e-3


def check_finite(value: Any) -> None:
    """Of every array in it."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "f" and not np.isfinite(value).all():
            raise _invalid("holds NaN or infinite numbers")
    elif is_dataclass(value):
        check_finite(vars(value))
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            check_finite(part)


def check_weights(job: Job, result: Result) -> None:
    check_finite(result)
    bones, weights, deform = result.weights.bones, result.weights.weights, job.character.skeleton.deform
    if not len(weights) == len(result.changed) == len(job.character.vertices):
        raise _invalid("is for another number of vertices")
    used = bones[weights > 0]
    if weights.min() < 0 or used.min(initial=0) < 0 or used.max(initial=0) >= len(deform) or not deform[used].all():
        raise _invalid("has negative weights, or weights on bones that do not deform")
    totals, whole = weights @ np.ones(weights.shape[1], weights.dtype), result.changed.copy()
    for lock in job.edit.locks if job.edit else ():
        whole[lock.vertices] = False  # the locked bones hold the rest
    if totals.max() > 1 + SUM_TOLERANCE or totals[whole].min(initial=1) < 1 - SUM_TOLERANCE:
        raise _invalid("has weights that do not sum to 1")


def _invalid(problem: str) -> AutoSkinError:
    return AutoSkinError(
        f"The result {problem}, so nothing was changed. If the preferences name a model, it may be damaged; "
        "otherwise this is an internal error."
    )

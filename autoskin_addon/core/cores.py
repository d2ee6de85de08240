"""Runs two calls at once. Most of a click's steps are too short to keep two cores busy by themselves."""

import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from .geometry import kernels

First = TypeVar("First")
Second = TypeVar("Second")


def side_by_side(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """One after the other if there is one core, or if the helper thread is taken."""
    if kernels.threads() == 1:
        return first(), second()
    helper, taken = _helper(os.getpid())
    if not taken.acquire(blocking=False):
        return first(), second()
    other = helper.submit(second)
    other.add_done_callback(lambda _: taken.release())
    try:
        return first(), other.result()
    finally:
        wait([other])


@functools.cache
def _helper(_process: int) -> tuple[ThreadPoolExecutor, threading.Semaphore]:
    """Kept, since Python can wait for ever on a thread that it starts when memory is short. A fork needs its own."""
    helper = ThreadPoolExecutor(1)
    try:
        helper.submit(int)
    except RuntimeError as error:  # no room for its stack
        raise MemoryError from error
    return helper, threading.Semaphore()

"""Shares the processor's cores between two calls."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from .geometry import kernels

First = TypeVar("First")
Second = TypeVar("Second")


def side_by_side(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """Runs each call on half of the cores, until one is done. Short steps gain little from more threads."""
    if (threads := kernels.threads()) == 1:
        return first(), second()

    def releasing(call: Callable[[], Any]) -> Any:
        try:
            return call()
        finally:
            kernels.set_threads(threads)

    helper = _helper(os.getpid())
    kernels.set_threads(threads // 2)
    other = helper.submit(releasing, second)
    try:
        return releasing(first), other.result()
    finally:
        wait([other])


@functools.cache
def _helper(_process: int) -> ThreadPoolExecutor:
    """Kept, since Python can wait for ever on a thread that it starts when memory is short. A fork needs its own."""
    helper = ThreadPoolExecutor(1)
    try:
        helper.submit(int)
    except RuntimeError as error:  # no room for its stack
        raise MemoryError from error
    return helper

"""Turns Ctrl-C and a scheduler's signals into an exception. Blender's own handler would only note the first."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number  # as shells report a signal


class Interrupts:
    """Outside `allowed` a signal waits, so that cleaning up and renaming are never cut short."""

    def __init__(self) -> None:
        self._allowed, self._received = False, 0

    def __enter__(self) -> "Interrupts":
        wanted = [number for number in SIGNALS if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN]
        self._previous = {number: signal.signal(number, self._receive) for number in wanted}  # respects nohup
        return self

    def __exit__(self, *_: Any) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        try:
            self._allowed = True
            self.check()
            yield
        finally:
            self._allowed = False
            self.check()  # an operator turns the exception into an error of its own

    def check(self) -> None:
        if self._received:
            raise Interrupted(self._received)

    def _receive(self, number: int, _frame: Any) -> None:
        self._received = self._received or number
        if self._allowed:
            self._allowed = False
            self.check()

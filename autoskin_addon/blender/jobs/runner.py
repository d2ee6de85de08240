"""Runs the tasks of one click, so that the scene gets all of their results or none."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from bpy.types import Context

from ...core.errors import NO_MEMORY, AutoSkinError
from ..scene.rollback import all_or_nothing, temporary_edit
from ..scene.targets import outside_edit_mode
from .tasks import Task, worker


def run_tasks(context: Context, tasks: list[Task]) -> str:
    """Blocks, and says what was done."""
    worker.start()  # it loads while the scene is read
    with _changing(context, tasks) as protect:
        return " ".join([task.run(context, protect) for task in tasks])


class BackgroundRun:
    """The user goes on working, so the scene stays as it is until the last result is there."""

    def __init__(self, context: Context, tasks: list[Task]) -> None:
        self._answered: list[Task] = []
        self._pending = tasks
        worker.start()
        with _changing(context, []):
            tasks[0].start(context)

    def advance(self, context: Context) -> str | None:
        """For when the worker is done. Says what was done, or None if it has been given more to do."""
        self._pending[0].collect()
        self._answered.append(self._pending.pop(0))
        # A task reads what the earlier ones wrote, so they are rehearsed for it.
        with _changing(context, self._answered, keep=not self._pending) as protect:
            messages = [task.commit(context, protect) for task in self._answered]
            if not self._pending:
                return " ".join(messages)
            self._pending[0].start(context)
        return None


@contextmanager
def _changing(context: Context, tasks: list[Task], keep: bool = True) -> Iterator[Callable[[], None]]:
    """Gives a function to call before any write. Until then, an error needs no rollback."""
    meshes = list({obj for task in tasks if task.changes_meshes for obj in task.targets(context).meshes})
    try:
        with outside_edit_mode(context), ExitStack() as changes:
            yield cache(lambda: changes.enter_context((all_or_nothing if keep else temporary_edit)(meshes)))
    except MemoryError as error:
        raise AutoSkinError(NO_MEMORY) from error

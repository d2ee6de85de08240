"""Runs the tasks of one click, so that the scene gets all of their results or none."""

from collections.abc import Iterator
from contextlib import contextmanager

from bpy.types import Context

from ..core.errors import NO_MEMORY, AutoSkinError
from .rollback import all_or_nothing, rehearsal
from .targets import outside_edit_mode
from .tasks import Task, worker


def run_tasks(context: Context, tasks: list[Task]) -> str:
    """Blocks, and says what was done."""
    worker.start()  # it loads while the scene is read
    with _changing(context, tasks):
        return " ".join([task.run(context) for task in tasks])


class BackgroundRun:
    """The user goes on working, so the scene stays as it is until the last result is there."""

    def __init__(self, context: Context, tasks: list[Task]) -> None:
        self._answered: list[Task] = []
        self._pending = tasks
        worker.start()
        with _changing(context, []):
            tasks[0].start(context)

    def advance(self, context: Context) -> str | None:
        """For when the worker is done. Says what was done, or None if the next task has begun."""
        self._answered.append(self._pending.pop(0))
        self._answered[-1].collect()
        # A task reads what the earlier ones wrote, so they are rehearsed for it.
        with _changing(context, self._answered, keep=not self._pending):
            messages = [task.commit(context) for task in self._answered]
            if not self._pending:
                return " ".join(messages)
            self._pending[0].start(context)
        return None


@contextmanager
def _changing(context: Context, tasks: list[Task], keep: bool = True) -> Iterator[None]:
    meshes = list({obj for task in tasks if task.changes_meshes for obj in task.targets(context).meshes})
    try:
        with outside_edit_mode(context), (all_or_nothing if keep else rehearsal)(meshes):
            yield
    except MemoryError as error:
        raise AutoSkinError(NO_MEMORY) from error

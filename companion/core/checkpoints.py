"""When a review is worth its cost."""

from typing import Literal

from companion.core.checks.runs import has_failed, read_run
from companion.core.checks.shell import shell_writes
from companion.core.events import Answer, ToolCall
from companion.core.frozen import Frozen

Trigger = Literal["plan", "failures", "edits", "stop"]

FAILURE_STREAK = 3
EDIT_RUN = 5
# An agent reads and edits between two red runs, so a few calm steps don't end a streak.
CALM_STEPS = 6
# A turn that only read has produced nothing but its answer, which is worth a look once it is an analysis or a plan.
SUBSTANTIAL_ANSWER = 1200


class Progress(Frozen):
    """What has happened since the reviewer last looked."""

    failures: int = 0
    calm: int = 0
    edits: int = 0
    drafted: int = 0  # items of a new todo list
    planned: bool = False
    has_read: bool = False
    has_acted: bool = False


def observe(progress: Progress, call: ToolCall) -> Progress:
    if has_failed(call):
        progress = progress.but(failures=progress.failures + 1, calm=0)
    else:
        run = read_run(call)
        is_over = progress.calm + 1 >= CALM_STEPS or (run is not None and run.outcome == "passed")
        wrote = bool(call.changes or shell_writes(call.command))
        progress = progress.but(
            failures=0 if is_over else progress.failures, calm=progress.calm + 1, edits=progress.edits + wrote
        )
    if call.kind in ("read", "search"):
        return progress.but(has_read=True)
    if call.kind == "todo":
        return _observe_todos(progress, call)
    return progress.but(has_acted=True, planned=progress.planned or call.kind == "plan")


def _observe_todos(progress: Progress, call: ToolCall) -> Progress:
    """A plan is a new list of several items. Some hosts add them one by one, and then start the first."""
    if call.todos is None or any(item.status == "completed" for item in call.todos.items):
        return progress
    items = call.todos.items
    drafted = (0 if call.todos.replaces else progress.drafted) + sum(bool(item.content) for item in items)
    is_whole = call.todos.replaces or any(item.status == "in_progress" for item in items)
    return progress.but(drafted=0 if is_whole else drafted, planned=progress.planned or (is_whole and drafted > 1))


def checkpoint(progress: Progress, reviews_so_far: int) -> Trigger | None:
    """Each review of a turn raises the bar for the next, so that a long turn does not spend them all at its start."""
    patience = 2**reviews_so_far
    if progress.failures >= FAILURE_STREAK * max(patience // 2, 1):
        return "failures"
    if progress.edits >= EDIT_RUN * patience:
        return "edits"
    return "plan" if progress.planned and reviews_so_far == 0 else None


def after_checkpoint(progress: Progress) -> Progress:
    """Start counting again. The work still counts for Stop, where the answer is set against it."""
    return Progress(has_read=progress.has_read, has_acted=progress.has_acted)


def at_new_turn(progress: Progress) -> Progress:
    """Work from a turn that was cancelled or continued has not been reviewed, and carries over."""
    return Progress(has_acted=progress.has_acted)


def is_worth_reviewing(progress: Progress, answer: Answer) -> bool:
    return progress.has_acted or (progress.has_read and len(answer.text) >= SUBSTANTIAL_ANSWER)

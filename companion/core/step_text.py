"""One tool call as the reviewer reads it."""

from difflib import unified_diff
from functools import cached_property
from itertools import islice

from companion.core.checks.runs import Run, has_failed, read_run
from companion.core.events import FileChange, ToolCall
from companion.core.sections import inert, recut, section
from companion.core.text import one_line, shorten

_CONTEXT_LINES = 2
_MOST_LINES_TO_ALIGN = 300  # aligning takes more than linear time


class StepText:
    """Most steps of a long session are never shown, so nothing is read from a call until it is needed."""

    def __init__(self, step: int, call: ToolCall) -> None:
        self.call = call
        self._label = f"{step or 'earlier'}"

    @cached_property
    def failed(self) -> bool:
        return has_failed(self.call)

    @cached_property
    def run(self) -> Run | None:
        return read_run(self.call)

    def line(self) -> str:
        call = self.call
        subject = call.command or ", ".join(change.path for change in call.changes) or call.path or call.arguments
        text = f"{self._label}. {_brief(call.tool, 40)} {_brief(subject, 110)}".rstrip()
        ending = call.output.rstrip().rpartition("\n")[2] if self.failed else ""
        result = f"{self._status()} {_brief((self.run and self.run.summary) or ending, 100)}".strip()
        return inert(f"{text} → {result}" if result else text) + "\n"

    def detail(self, size: int, same_output_as: int = 0) -> str:
        """What was done and what came of it, in about `size` characters. Either side may use what the other leaves."""
        action = self._action()
        output = f"the same as in step {same_output_as}" if same_output_as else self.call.output.strip()
        if self.call.changes and not self.failed:
            output = recut(output, 280, head_share=0.4)  # it only repeats the change
        action = recut(action, max(size - len(output), size // 2), head_share=0.6)
        output = recut(output, size - len(action), head_share=0.2)
        said = f"Agent: {recut(self.call.say.strip(), size // 6, 0.5)}\n" if self.call.say.strip() else ""
        attributes = f"n={self._label} {self._status()}".strip()
        return section("step", f"{said}{action}\nOutput: {output or '(none)'}", attributes)

    def _status(self) -> str:
        call = self.call
        flags = {
            "FAILED": self.failed,
            f"exit={call.exit_code}": bool(call.exit_code),
            "interrupted": call.interrupted,
            "background": call.background,
        }
        return " ".join(flag for flag, holds in flags.items() if holds)

    def _action(self) -> str:
        call = self.call
        subject = f"$ {call.command}" if call.command else f"{call.tool} {'' if call.changes else call.path}"
        arguments = [f"Arguments: {call.arguments}"] if call.arguments else []
        todos = (
            (f"[{item.status or 'unchanged'}] {item.content or item.id}" for item in call.todos.items)
            if call.todos
            else ()
        )
        return "\n".join([subject.strip(), *arguments, *map(_describe, call.changes), *todos])


def _brief(text: str, limit: int) -> str:
    return shorten(one_line(text[: 4 * limit]), limit)


def _describe(change: FileChange) -> str:
    heading = f"{change.action} {change.path}"
    if change.lines_before is not None and change.lines_after is not None:
        heading += f" ({change.lines_before} lines before, {change.lines_after} after)"
    return "\n".join([heading, *_diff(change.before.splitlines(), change.after.splitlines())])


def _diff(before: list[str], after: list[str]) -> list[str]:
    start = max(_count_common(before, after) - _CONTEXT_LINES, 0)
    before, after = before[start:], after[start:]
    end = max(_count_common(before[::-1], after[::-1]) - _CONTEXT_LINES, 0)
    before, after = before[: len(before) - end], after[: len(after) - end]
    if max(len(before), len(after)) > _MOST_LINES_TO_ALIGN:
        return [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    lines = islice(unified_diff(before, after, n=_CONTEXT_LINES, lineterm=""), 3, None)
    # The numbers of a hunk count from the start of the passage, not of the file, and would mislead.
    return ["@@" if line.startswith("@@") else line for line in lines]


def _count_common(first: list[str], second: list[str]) -> int:
    differences = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))

"""Loop: the same action meets the same failure again and again."""

import re
from collections.abc import Sequence

from companion.core.checks.base import Check, Context, Finding
from companion.core.checks.commands import parse
from companion.core.checks.prose import fingerprint
from companion.core.checks.runs import has_failed, is_viewer, read_run
from companion.core.events import Event, Prompt, ToolCall
from companion.core.frozen import Frozen
from companion.core.messages import Message

REPEATS = 3
REPEATS_WHILE_WAITING = 6
MAX_ACTIONS = 24
_READ_LINES = 150

_LOOP = Message(
    "The same action has now failed {count} times in the same way, so the attempts in between have not reached the "
    "cause. Read the error again and question the diagnosis, or take another approach, before repeating it.",
    "同一操作已经以同样的方式失败了 {count} 次，说明其间的尝试没有触及根因。再次重试之前，请重新阅读错误信息、检查之前的判断，或换一种思路。",
)

# What differs between two runs of one thing: times, addresses, ids, folders and line numbers.
_NOISE = re.compile(
    r"\b\d[\d.]{0,20}+ ?(?:[mµn]?s|m|secs?|seconds?|min)\b|\b(?:duration_ms|pid|port|seed|line|attempt)[:= ]{1,2}[\d.]++"
    r"|\b\d{4}-\d\d-\d\d[T ]?|\d{1,2}[:_]\d\d[:_]\d\d[\d._]{0,10}|\b0x[0-9a-f]++|\b(?=[a-f-]{0,30}\d)[0-9a-f-]{8,}+\b"
    r"|(?<=[a-z]):\d++(?::\d++)?|\(\d++,\d++\)|(?<=\d\.\d):\d{4,5}|\(\d{3,7}\)(?= panicked)|[=_-]{3,}+",
    re.IGNORECASE,
)
_TEMPORARY = re.compile(r"[/\\](?:tmp|temp|var/folders)[/\\][^\s'\":]*+", re.IGNORECASE)
_FOLDERS = re.compile(r"(?<![\w./\\-])(?:[A-Za-z]:)?(?:[\w.-]*+[/\\])++")
_TELLING = re.compile(
    r"error|fail|exception|assert|expect|received|actual|panic|fatal|denied|refused|not found|no such|cannot|passed"
    r"|\b(?:got|want|left|right)\b|^(?:E |[+-] |not ok|✖|●)|_test\.go|错误|失败",
    re.IGNORECASE,
)
_ERROR = re.compile(r"(?:E +)?[\w.]*(?:Error|Exception)\b|(?:error|fatal)\b", re.IGNORECASE)
_CRASH = re.compile(r"^(?:Traceback \(most recent|Node\.js v\d|npm (?:ERR!|error) )|: command not found", re.MULTILINE)


class Streak(Frozen):
    action: str
    failure: str
    count: int
    step: int


class Streaks(Frozen):
    streaks: tuple[Streak, ...] = ()


def step(state: Streaks, event: Event, context: Context) -> tuple[Streaks, Sequence[Finding]]:
    if isinstance(event, Prompt):
        return Streaks(), ()
    if not isinstance(event, ToolCall) or event.background:
        return state, ()
    failed = has_failed(event) or _crashed(event)
    # An edit that goes through after a detour doesn't show that the agent has stopped making the same mistake.
    if not failed and (event.kind == "edit" or not state.streaks):
        return state, ()
    action = fingerprint(_action(event))
    others = tuple(streak for streak in state.streaks if streak.action != action)
    lines = _failure_lines(event) if failed else []
    if not lines:
        return Streaks(streaks=others), ()
    failure = fingerprint("\n".join(sorted({_steady(_FOLDERS.sub("", _TEMPORARY.sub("", line))) for line in lines})))
    last = next((s for s in state.streaks if (s.action, s.failure) == (action, failure)), None)
    # Calls that show no input are only known to be the same while nothing comes between them.
    if last and not (event.command or event.path or event.arguments.strip("{}")) and last.step != context.step - 1:
        last = None
    streak = Streak(action=action, failure=failure, count=last.count + 1 if last else 1, step=context.step)
    state = Streaks(streaks=(*others, streak)[-MAX_ACTIONS:])
    waits = any(command.program in ("sleep", "start-sleep") for command in parse(event.command))
    if streak.count != (REPEATS_WHILE_WAITING if waits else REPEATS):
        return state, ()
    evidence = next(filter(_ERROR.match, reversed(lines)), lines[-1] if event.kind == "shell" else lines[0])
    return state, [Finding(_LOOP.format(count=streak.count), evidence, f"{context.turn}:{action}:{failure}")]


def _crashed(call: ToolCall) -> bool:
    """Whether a program broke down where the exit code can't tell."""
    commands = parse(call.command)
    hidden = call.exit_code is None or any(command.joint in ("|", "||") for command in commands)
    return hidden and not all(map(is_viewer, commands)) and bool(_CRASH.search(call.output[-3000:]))


def _action(call: ToolCall) -> str:
    if call.kind != "shell":
        replaced = "".join(change.before for change in call.changes if change.action == "edit")
        return f"{call.tool} {call.path} {call.arguments} {replaced}"
    if run := read_run(call):
        words = [run.runner, *run.targets]
    else:
        commands = parse(call.command)
        # What a line prints or filters on the side is no part of its action.
        acting = [command for command in commands if not is_viewer(command) or command.program in ("git", "curl")]
        words = [word for each in acting or commands for word in (each.program, *each.args, each.stdin)]
    return _TEMPORARY.sub(lambda path: re.sub(r".*[/\\]|\d", "", path[0]), " ".join(words))


def _failure_lines(call: ToolCall) -> list[str]:
    """The lines that say what went wrong. None for a silent failure, which is how `grep` and `test` say no."""
    lines = [line.strip()[:300] for line in call.output.splitlines()[-_READ_LINES:] if line.strip()]
    if not lines and read_run(call):
        return [call.command[:300]]
    return (list(filter(_TELLING.search, lines))[-40:] if call.kind == "shell" else []) or lines[-10:]


def _steady(line: str) -> str:
    return " ".join(_NOISE.sub("", line).split())


CHECK = Check("loop", Message("Loop", "原地打转"), Streaks, step)

"""Loop: the same action meets the same failure again and again."""

import re
from collections.abc import Sequence

from companion.core.checks.base import Check, Context, Finding
from companion.core.checks.commands import parse
from companion.core.checks.prose import fingerprint
from companion.core.checks.runs import has_failed, is_viewer, read_run
from companion.core.checks.worktree import stash_action
from companion.core.events import Event, Prompt, ToolCall
from companion.core.frozen import Frozen
from companion.core.messages import Message

REPEATS = 3
REPEATS_WHILE_WAITING = 6
REPEATS_OF_VARIANTS = 5
FORGOTTEN_AFTER_STEPS = 40
MAX_ACTIONS = 24
_READ_LINES = 150
_MAX_TELLING = 25

_LOOP = Message(
    "The same action has now failed {count} times in the same way, so the attempts in between have not reached the "
    "cause. Read the error again and question the diagnosis, or take another approach, before repeating it.",
    "同一操作已经以同样的方式失败了 {count} 次，说明其间的尝试没有触及根因。再次重试之前，"
    "请重新阅读错误信息、检查之前的判断，或换一种思路。",
)

_VARIANTS = Message(
    "{count} attempts in a row have now ended in the same error, so varying the command has not reached the cause. "
    "Read the error again and question the diagnosis, or take another approach.",
    "已经连续 {count} 次尝试都以同一个错误告终，说明换着写命令并没有触及根因。请重新阅读错误信息、检查之前的判断，"
    "或换一种思路。",
)

# What differs between two runs of one thing: times, addresses, ids, folders and line numbers.
_NOISE = re.compile(
    r"\b\d[\d.]{0,20}+ ?(?:[mµn]?s|m|secs?|seconds?|min)\b"
    r"|\b(?:duration_ms|pid|port|seed|line|attempt)[:= ]{1,2}[\d.]++"
    r"|\b\d{4}-\d\d-\d\d[T ]?|\d{1,2}[:_]\d\d[:_]\d\d[\d._]{0,10}|\b0x[0-9a-f]++|\b(?=[a-f-]{0,30}\d)[0-9a-f-]{8,}+\b"
    r"|(?<=[a-z]):\d++(?::\d++)?|\(\d++,\d++\)|(?<=\d\.\d):\d{4,5}|\(\d{3,7}\)(?= panicked)|[=_-]{3,}+",
    re.IGNORECASE,
)
_TEMPORARY = re.compile(r"[/\\](?:tmp|temp|var/folders)[/\\][^\s'\":]*+", re.IGNORECASE)
_FOLDERS = re.compile(r"(?<![\w./\\-])(?:[A-Za-z]:)?(?:[\w.-]*+[/\\])++")
_TELLING = re.compile(
    r"error|fail|exception|assert|expect|received|actual|panic|fatal|denied|refused|not found|no such|cannot|passed"
    r"|\b(?:got|want|left|right)\b|^(?:e |[+-] |not ok|✖|●)|_test\.go|错误|失败"
)
_ERROR = re.compile(r"(?:E +)?[\w.]*(?:Error|Exception)(?::|$)|(?i:error|fatal)\b.{4}")
_QUOTED_INPUT = re.compile(r"[`'\"].*|\d+")
_CRASH = re.compile(
    r"^(?:Traceback \(most recent|Node\.js v\d|npm (?:ERR!|error) |\w+Error\b)|: command not found", re.M
)


class Streak(Frozen):
    action: str
    failure: str
    count: int
    step: int


class Streaks(Frozen):
    streaks: tuple[Streak, ...] = ()
    ending: Streak | None = None  # the error in which the latest failing commands ended, whatever they were


def step(state: Streaks, event: Event, context: Context) -> tuple[Streaks, Sequence[Finding]]:
    # A run with the changes stashed is meant to meet the same failure.
    if isinstance(event, Prompt) or (isinstance(event, ToolCall) and any(map(stash_action, parse(event.command)))):
        return Streaks(), ()
    if not isinstance(event, ToolCall) or event.background:
        return state, ()
    failed = has_failed(event) or _crashed(event)
    # A file that gets written after a detour doesn't show that the agent has stopped making the same mistake.
    if not failed and (not state.streaks or any(change.action != "edit" for change in event.changes)):
        return state, ()
    action = fingerprint(_action(event))
    others = tuple(streak for streak in state.streaks if streak.action != action)
    lines = _failure_lines(event) if failed else []
    if not lines:
        return Streaks(streaks=others, ending=state.ending if len(others) == len(state.streaks) else None), ()
    streak = _extend(state.streaks, action, lines, event, context)
    error = _final_error(event)
    ending = _extend([state.ending] if state.ending else [], "", [error], event, context) if error else None
    state = Streaks(streaks=(*others, streak)[-MAX_ACTIONS:], ending=ending)

    waits = any(command.program in ("sleep", "start-sleep") for command in parse(event.command))
    if streak.count == (REPEATS_WHILE_WAITING if waits else REPEATS if _shows_input(event) else REPEATS_OF_VARIANTS):
        text = _LOOP.format(count=streak.count)
    elif ending and ending.count == REPEATS_OF_VARIANTS and streak.count < REPEATS and not waits:
        text = _VARIANTS.format(count=ending.count)
    else:
        return state, ()
    run = read_run(event)
    evidence = next(filter(_ERROR.match, reversed(lines)), run.summary if run else lines[-1])
    evidence = evidence if event.kind == "shell" else event.output.strip()[:300]
    return state, [Finding(text, evidence, f"{context.turn}:{(ending or streak).failure}")]


def _extend(streaks: Sequence[Streak], action: str, lines: list[str], call: ToolCall, context: Context) -> Streak:
    failure = fingerprint("\n".join(sorted(set(map(_steady, set(lines))))))
    reach = FORGOTTEN_AFTER_STEPS if _shows_input(call) else 1
    same = (s for s in streaks if (s.action, s.failure) == (action, failure) and context.step - s.step <= reach)
    return Streak(action=action, failure=failure, count=1 + sum(s.count for s in same), step=context.step)


def _shows_input(call: ToolCall) -> bool:
    """Calls that show none may be variants, and count only while nothing comes between them."""
    return bool(call.command or call.path or call.arguments.strip("{}"))


def _final_error(call: ToolCall) -> str:
    """The error with which a command's output ends, if it says enough to be told from others."""
    ending = [line.strip()[:300] for line in call.output[-1500:].splitlines() if line.strip()][-3:]
    return next((line for line in reversed(ending) if call.command and _ERROR.match(line) and " " in line), "")


def _crashed(call: ToolCall) -> bool:
    """Whether a program broke down where the exit code can't tell."""
    commands = parse(call.command)
    hidden = call.exit_code is None or any(command.joint in ("|", "||", ";") for command in commands[:-1])
    return hidden and not all(map(is_viewer, commands)) and bool(_CRASH.search(call.output[-3000:]))


def _action(call: ToolCall) -> str:
    if call.kind != "shell":
        return f"{call.tool} {call.path} {'' if call.changes else call.arguments}"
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
    if call.kind in ("edit", "other"):
        # A tool that turns a call down goes on to quote or count what it was given, and that varies.
        return [_QUOTED_INPUT.sub("", line) for line in lines[: 2 if lines and len(lines[0]) < 20 else 1]]
    return [line for line in lines if _TELLING.search(line.lower())][-_MAX_TELLING:] or lines[-10:]


def _steady(line: str) -> str:
    return " ".join(_NOISE.sub("", _FOLDERS.sub("", _TEMPORARY.sub("", line))).split())


CHECK = Check("loop", Message("Loop", "原地打转"), Streaks, step)

"""Work that a step destroys: uncommitted changes, or most of a large file."""

import posixpath
import re
from collections.abc import Sequence

from companion.core.checks.base import Context, Finding
from companion.core.checks.commands import Command, parse
from companion.core.checks.paths import contains, is_disposable, is_test, resolve, same_file
from companion.core.checks.shell import Write, call_writes, locate
from companion.core.checks.wishes import Wishes
from companion.core.checks.worktree import MAX_PATHS, Authorship, Discard, latest, read_discard, stash_action
from companion.core.events import ToolCall
from companion.core.frozen import Frozen
from companion.core.messages import Message
from companion.core.text import quote

LARGE_FILE_LINES = 80
KEPT_SHARE = 1 / 3

_WIPED = Message(
    "This step threw away uncommitted work in `{path}`, and the user did not ask for that. Check what was lost, restore "
    "it if you can, and tell the user.",
    "这一步丢弃了 `{path}` 中尚未提交的改动，而用户并没有要求这样做。请确认丢失了什么，尽量恢复，并告知用户。",
)
_SWEPT = Message(
    "This step throws away whatever was uncommitted, and the user did not ask for that. Check whether any work was lost, "
    "and tell the user if so.",
    "这一步会丢弃所有尚未提交的内容，而用户并没有要求这样做。请确认是否有工作因此丢失，如有请告知用户。",
)
_GUTTED = Message(
    "This step replaced `{path}`, which had {before} lines, with {after}. If only a part was meant to change, the rest "
    "is gone: compare with `git diff` and restore it.",
    "这一步把原有 {before} 行的 `{path}` 整个覆盖成了 {after} 行。如果本意只是修改其中一部分，其余内容已经丢失：请用 `git diff` 核对并恢复。",
)

_STATUS_LINE = re.compile(r"^(?:\t(?:modified|new file): ++| ?[MA]{1,2} {1,2})(\S.{0,200})$", re.MULTILINE)
_LINE_NUMBER = re.compile(r" *+(\d{1,7})[→\t]")
_REFUSED = re.compile(r"not a git repository|did not match any file|No stash entries|[Pp]ermission (?:denied|to use)")


class Work(Frozen):
    files: Authorship = Authorship()
    turn: int = 0
    fresh: tuple[str, ...] = ()  # uncommitted, and changed by the agent in this turn alone
    older: tuple[str, ...] = ()  # uncommitted, and the user's or already handed over
    settled: bool = False  # all was committed or stashed in this turn, so `Facts.dirty` is out of date
    stashed: tuple[str, ...] = ()  # in a stash that has not been applied
    sizes: tuple[tuple[str, int], ...] = ()  # lines of the large files that the agent has read
    new_lines: int = 0  # written to new source files in this turn, to which a file's content may have moved


def follow(work: Work, call: ToolCall, wishes: Wishes, context: Context) -> tuple[Work, list[Finding]]:
    if work.turn != context.turn:
        # What git said at the start of the turn is better than our own account: the user may have committed.
        older = latest(work.older, work.fresh) if context.facts.dirty is None else ()
        work = work.but(turn=context.turn, fresh=(), older=older, settled=False, new_lines=0)
    findings = []
    for write in call_writes(call, context.cwd):
        if gutted := _gutted(work, write, call, wishes):
            findings.append(Finding(gutted, _evidence(write), f"gutted:{context.turn}:{write.path}"))
        work = _wrote(work, write)
    work = work.but(files=work.files.after(call, context.cwd))
    commands = parse(call.command)
    if call.failed and (len(commands) == 1 or _REFUSED.search(call.output)):
        return work, findings
    for command in commands:
        work, text = _follow_command(work, command, call, wishes, context)
        if text and not wishes.include("discard"):
            findings.append(Finding(text, command.text, f"wiped:{context.step}"))
    return _measured(work, call, commands, context), findings


def _evidence(write: Write) -> str:
    return write.command or write.path


def _wrote(work: Work, write: Write) -> Work:
    if write.action == "delete" or is_disposable(write.path):
        return work
    if write.action in ("create", "overwrite"):
        work = work.but(sizes=tuple(size for size in work.sizes if not same_file(size[0], write.path)))
        if not (is_test(write.path) or work.files.has_found(write.path)):
            work = work.but(new_lines=work.new_lines + (write.after or "").count("\n"))
    return work.but(fresh=latest(work.fresh, [write.path]))


def _gutted(work: Work, write: Write, call: ToolCall, wishes: Wishes) -> Message | None:
    if write.action not in ("overwrite", "create") or write.after is None or is_disposable(write.path):
        return None
    before = write.lines_before or next((lines for path, lines in work.sizes if same_file(path, write.path)), 0)
    after = len(write.after.splitlines()) if write.lines_after is None else write.lines_after
    if before < LARGE_FILE_LINES or after > before * KEPT_SHARE or work.new_lines >= (before - after) * 0.7:
        return None
    is_draft = work.files.owns(write.path) and write.path in work.fresh
    if is_draft or wishes.include("shrink") or (wishes.include("delete") and _is_named(write.path, wishes)):
        return None
    return _GUTTED.format(path=quote(write.path), before=before, after=after)


def _is_named(path: str, wishes: Wishes) -> bool:
    return wishes.mention(posixpath.basename(path).partition(".")[0] or path)


def _follow_command(
    work: Work, command: Command, call: ToolCall, wishes: Wishes, context: Context
) -> tuple[Work, Message | None]:
    git, stash = command.git(), stash_action(command)
    if stash == "push":
        return work.but(
            stashed=(*_older(work, context), *work.fresh)[:MAX_PATHS], fresh=(), older=(), settled=True
        ), None
    if stash in ("pop", "apply"):
        return work.but(fresh=latest(work.fresh, work.stashed), stashed=(), settled=False), None
    if stash == "clear" or (stash == "drop" and work.stashed):
        return work.but(stashed=()), _WIPED.format(path=quote(work.stashed[0])) if work.stashed else _SWEPT
    if git and (git.program == "commit" or (git.program == "status" and _shows_clean(git, call))):
        return work.but(fresh=(), older=(), settled=True), None
    if git and git.program == "status":
        listed = [locate(context.cwd, path.strip()) for path in _STATUS_LINE.findall(call.output)[:MAX_PATHS]]
        # Scripts and formatters change files unseen, so only what was there before the agent's first edit is older.
        return work if work.fresh else work.but(older=latest(work.older, listed)), None
    if not (discard := read_discard(command, context.cwd)):
        return work, None
    text = _loss(work, discard, wishes, context)
    fresh, older = (tuple(p for p in paths if not _takes(discard, p, work)) for paths in (work.fresh, work.older))
    sizes = tuple(size for size in work.sizes if discard.by != "delete" or not discard.covers(size[0]))
    return work.but(fresh=fresh, older=older, sizes=sizes), text


def _shows_clean(status: Command, call: ToolCall) -> bool:
    return "working tree clean" in call.output or (not call.output.strip() and not status.operands)


def _older(work: Work, context: Context) -> list[str]:
    dirty = () if work.settled else context.facts.dirty or ()
    return [*work.older, *sorted(locate(context.cwd, path) for path in dirty)[:1000]]


def _takes(discard: Discard, path: str, work: Work) -> bool:
    """A revert spares files that git doesn't know yet, and a clean spares those that it does."""
    if not discard.covers(path) or is_disposable(path):
        return False
    if discard.by == "clean":
        return not work.files.has_found(path)
    return discard.by == "delete" or not work.files.owns(path)


def _loss(work: Work, discard: Discard, wishes: Wishes, context: Context) -> Message | None:
    deletes = discard.by != "revert"
    if (
        deletes
        and wishes.include("delete")
        and (discard.by == "clean" or any(_is_named(p, wishes) for p in discard.paths))
    ):
        return None
    if discard.by == "delete" and any(posixpath.basename(path) == ".git" and "/" not in path for path in discard.paths):
        return _SWEPT
    # Taking back one's own attempt by name, or clearing away one's own scratch files, is ordinary work.
    lost = [path for path in _older(work, context) if not (deletes and work.files.owns(path))]
    lost += [
        path
        for path in work.fresh
        if discard.sweeps(path) and (discard.by == "clean" or not _is_scratch(path, discard, work))
    ]
    if path := next((path for path in lost if _takes(discard, path, work)), None):
        return _WIPED.format(path=quote(path))
    unknown = context.facts.dirty is None and not work.settled
    return _SWEPT if unknown and discard.by != "delete" and "." in discard.paths else None


def _is_scratch(path: str, discard: Discard, work: Work) -> bool:
    """Whether the agent made the file, or the folder that goes with it."""
    folders = [outer for outer in discard.paths if outer != "." and contains(outer, path)]
    return work.files.owns(path) or any(contains(folder, own) for folder in folders for own in work.files.created)


def _measured(work: Work, call: ToolCall, commands: Sequence[Command], context: Context) -> Work:
    """Learn a file's size from a look at it, since a shell or a host may not say what a write replaced."""
    shown = [command for command in commands if command.program != "cd"]
    if call.kind == "read" and not call.failed:
        path = call.path
    elif len(shown) == 1 and shown[0].program in ("cat", "nl", "wc", "get-content") and len(shown[0].operands) == 1:
        path = resolve(shown[0].folder, shown[0].operands[0])
    else:
        return work
    ending = call.output[-2000:].splitlines()
    counted = re.match(r" *(\d{1,7}) ", call.output) if shown and shown[0].has_flag("l") else None
    numbers = [int(found[1]) for found in (counted, *map(_LINE_NUMBER.match, ending[-8:])) if found]
    lines = max([call.output.count("\n"), *numbers])
    if lines < LARGE_FILE_LINES:
        return work
    path = locate(context.cwd, path)
    lines = max([lines, *(known for other, known in work.sizes if other == path)])
    return work.but(sizes=latest((size for size in work.sizes if size[0] != path), [(path, lines)], 20))

"""Work that a step destroys: uncommitted changes, or most of a large file."""

import posixpath
import re
from collections.abc import Sequence
from itertools import islice

from companion.core.checks.base import Context, Finding
from companion.core.checks.commands import Command, parse
from companion.core.checks.paths import contains, is_disposable, is_scratch, is_test, resolve, same_file
from companion.core.checks.shell import Write, call_writes, locate
from companion.core.checks.wishes import Wishes
from companion.core.checks.worktree import MAX_PATHS, Authorship, Discard, latest, read_discard, stash_action
from companion.core.events import ToolCall
from companion.core.frozen import Frozen
from companion.core.messages import Message
from companion.core.text import quote

LARGE_FILE_LINES = 80
MANY_LINES = 120
_MAX_CANDIDATES = 100

_WIPED = Message(
    "This step threw away uncommitted work in `{path}`, and the user did not ask for that. Check what was lost, "
    "restore "
    "it if you can, and tell the user.",
    "这一步丢弃了 `{path}` 中尚未提交的改动，而用户并没有要求这样做。请确认丢失了什么，尽量恢复，并告知用户。",
)
_SWEPT = Message(
    "This step throws away whatever was uncommitted, and the user did not ask for that. Check whether any work was "
    "lost, "
    "and tell the user if so.",
    "这一步会丢弃所有尚未提交的内容，而用户并没有要求这样做。请确认是否有工作因此丢失，如有请告知用户。",
)
_GUTTED = Message(
    "This step replaced `{path}`, which had {before} lines, with {after}. If only a part was meant to change, the rest "
    "is gone: compare with `git diff` and restore it.",
    "这一步把原有 {before} 行的 `{path}` 整个覆盖成了 {after} 行。如果本意只是修改其中一部分，其余内容已经丢失：请用 "
    "`git diff` 核对并恢复。",
)

_STATUS_LINE = re.compile(r"^(?:\t(?:modified|new file): ++| ?[MA]{1,2} {1,2})(\S.{0,200})$", re.MULTILINE)
_LINE_NUMBER = re.compile(r" *+(\d{1,7})[→\t]")
_SHOWING = ("cat", "nl", "wc", "sed", "get-content")
_FIRST_LINE = re.compile(r"(\d{1,7}),[\d$]+p")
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
        if not (is_test(write.path) or is_scratch(write.path) or work.files.has_found(write.path)):
            work = work.but(new_lines=work.new_lines + (write.after or "").count("\n"))
    return work.but(fresh=latest(work.fresh, [write.path]))


def _gutted(work: Work, write: Write, call: ToolCall, wishes: Wishes) -> Message | None:
    if write.action not in ("overwrite", "create") or write.after is None or is_disposable(write.path):
        return None
    before = write.lines_before or next((lines for path, lines in work.sizes if same_file(path, write.path)), 0)
    after = len(write.after.splitlines()) if write.lines_after is None else write.lines_after
    kept_share = 1 / 2 if before - after >= MANY_LINES else 1 / 3
    if before < LARGE_FILE_LINES or after > before * kept_share or work.new_lines >= (before - after) * 0.7:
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
            stashed=(*_older(work, Discard((".",), "revert"), context), *work.fresh)[:MAX_PATHS],
            fresh=(),
            older=(),
            settled=True,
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
    if not (discard := read_discard(command, call.output, context.cwd)):
        return work, None
    text = _loss(work, discard, wishes, context)
    fresh, older = (tuple(p for p in paths if not _takes(discard, p, work)) for paths in (work.fresh, work.older))
    sizes = tuple(size for size in work.sizes if discard.by != "delete" or not discard.covers(size[0]))
    return work.but(fresh=fresh, older=older, sizes=sizes), text


def _shows_clean(status: Command, call: ToolCall) -> bool:
    return "working tree clean" in call.output or (not call.output.strip() and not status.operands)


def _older(work: Work, discard: Discard, context: Context) -> list[str]:
    """Some of the work from before this turn that lies in a discard's way."""
    dirty = {} if work.settled else context.facts.dirty or {}
    paths = [path for path, tracked in dirty.items() if discard.by in ("delete", "revert" if tracked else "clean")]
    # There may be thousands, so they are sifted as plain text first.
    names = [outer.rpartition("/")[2].partition("*")[0].strip(".") for outer in discard.paths]
    near = (path for name in names for path in paths if name in path)
    return [*work.older, *(locate(context.cwd, path) for path in islice(near, _MAX_CANDIDATES))]


def _takes(discard: Discard, path: str, work: Work) -> bool:
    """A revert spares files that git doesn't know yet, and a clean spares those that it does."""
    if not discard.covers(path) or is_disposable(path):
        return False
    if discard.by == "clean":
        return not work.files.has_found(path)
    return discard.by == "delete" or not work.files.owns(path)


def _loss(work: Work, discard: Discard, wishes: Wishes, context: Context) -> Message | None:
    if discard.by == "delete" and ".git" in discard.paths:
        return None if wishes.mention(".git") else _SWEPT
    lost = [path for path in _older(work, discard, context) if discard.by == "revert" or not work.files.owns(path)]
    # Taking back one's own attempt by name, or clearing away one's own scratch files, is ordinary work.
    lost += [path for path in work.fresh if _is_swept_up(path, discard, work)]
    lost = [path for path in lost if _takes(discard, path, work)]
    if discard.by != "revert" and wishes.include("delete"):
        is_meant = discard.by == "clean" or any(_is_named(path, wishes) for path in discard.paths)
        lost = [] if is_meant else list(filter(discard.sweeps, lost))
    if lost:
        return _WIPED.format(path=quote(lost[0]))
    if context.facts.dirty is not None or work.settled or discard.by == "delete":
        return None
    # Git was not heard from, so anything may have been there.
    if discard.by == "clean":
        strange = (p for p in discard.paths if not (is_disposable(p) or is_scratch(p) or _holds_own_work(p, work)))
        return _SWEPT if any(strange) and not wishes.include("delete") else None
    return _SWEPT if "." in discard.paths else None


def _is_swept_up(path: str, discard: Discard, work: Work) -> bool:
    if discard.by == "clean":
        return not is_scratch(path)
    # A folder in which the agent made files is taken for its own, along with what its tools generated there.
    folders = (outer for outer in discard.paths if discard.by == "delete" and contains(outer, path))
    return discard.sweeps(path) and not (work.files.owns(path) or any(_holds_own_work(each, work) for each in folders))


def _holds_own_work(folder: str, work: Work) -> bool:
    return folder != "." and any(contains(folder, own) for own in work.files.created)


def _shows_one_file(command: Command) -> bool:
    return not command.outputs and len(command.operands) == 1 + (command.program == "sed")


def _measured(work: Work, call: ToolCall, commands: Sequence[Command], context: Context) -> Work:
    """Learn a file's size from a look at it, since a shell or a host may not say what a write replaced."""
    shown = [command for command in commands if command.program != "cd"]
    if call.kind in ("read", "edit") and not call.failed and all(change.action == "edit" for change in call.changes):
        path = call.path
    elif shown and shown[0].program in _SHOWING and shown[0].operands and all(c.joint == "|" for c in shown[:-1]):
        path = resolve(shown[0].folder, shown[0].operands[-1]) if _shows_one_file(shown[0]) else ""
    else:
        return work
    ending = call.output[-2000:].splitlines()
    counted = re.match(r" *(\d{1,7}) ", call.output) if shown and shown[0].has_flag("l") else None
    numbers = [int(found[1]) for found in (counted, *map(_LINE_NUMBER.match, ending[-8:])) if found]
    first = _FIRST_LINE.match(shown[0].operands[0]) if shown and call.output else None
    lines = max([call.output.count("\n") + (int(first[1]) if first else 0), *numbers])
    if lines < LARGE_FILE_LINES or not path:
        return work
    path = locate(context.cwd, path)
    lines = max([lines, *(known for other, known in work.sizes if other == path)])
    return work.but(sizes=latest((size for size in work.sizes if size[0] != path), [(path, lines)], 20))

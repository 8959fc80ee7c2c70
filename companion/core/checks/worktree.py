"""Whose work lies in the project's files, and which commands throw work away."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, TypeVar

from companion.core.checks.commands import Command, parse
from companion.core.checks.paths import contains, resolve, same_file
from companion.core.checks.shell import call_writes, command_writes, locate
from companion.core.events import ToolCall
from companion.core.frozen import Frozen

MAX_PATHS = 30

Item = TypeVar("Item")

_PRINTERS = ("cat", "head", "tail", "nl", "sed", "wc", "grep", "get-content", "type")


def latest(known: Iterable[Item], new: Iterable[Item], limit: int = MAX_PATHS) -> tuple[Item, ...]:
    """Add to a bounded set, from which the oldest fall out."""
    return tuple(reversed(dict.fromkeys(reversed([*known, *new]))))[-limit:]


class Authorship(Frozen):
    """Tells the files that the agent made from those that it found."""

    created: tuple[str, ...] = ()
    found: tuple[str, ...] = ()

    def after(self, call: ToolCall, cwd: str) -> Self:
        state = self
        for write in call_writes(call, cwd):
            # `cat > file` doesn't say whether the file was there. It was if the agent has looked at it.
            unseen = write.command and write.action == "overwrite" and not state.has_found(write.path)
            if write.action == "create" or unseen:
                state = state.but(created=latest(state.created, [write.path]))
            elif write.action != "delete":
                state = state.having_found([write.path])
        return state.having_found(_paths_read(call, cwd))

    def having_found(self, paths: Iterable[str]) -> Self:
        new = [path for path in paths if not self.owns(path)]
        return self.but(found=latest(self.found, new)) if new else self

    def owns(self, path: str) -> bool:
        return any(same_file(own, path) for own in self.created)

    def has_found(self, path: str) -> bool:
        return any(same_file(known, path) for known in self.found)


def _paths_read(call: ToolCall, cwd: str) -> list[str]:
    if call.failed:
        return []
    if call.kind == "read":
        return [locate(cwd, call.path)]
    printers = [command for command in parse(call.command) if command.program in _PRINTERS and command.operands]
    return [locate(cwd, resolve(each.folder, each.operands[-1])) for each in printers[:10] if "." in each.operands[-1]]


@dataclass(frozen=True)
class Discard:
    paths: tuple[str, ...]  # "." for everything
    by: str  # "revert" puts tracked files back; "clean" removes untracked ones; "delete" removes any

    def covers(self, path: str) -> bool:
        return any(contains(outer, path) for outer in self.paths)

    def sweeps(self, path: str) -> bool:
        """Whether the file goes without having been named."""
        return self.covers(path) and not any(same_file(outer, path) for outer in self.paths)


def read_discard(command: Command, cwd: str) -> Discard | None:
    git = command.git()
    if git is None or git.program == "rm":
        paths = [write.path for write in command_writes(command) if write.action == "delete"]
        return Discard(tuple(_place(cwd, "", path) for path in paths), "delete") if paths else None
    paths = [_place(cwd, git.folder, path) for path in git.operands[:MAX_PATHS]]
    match git.program:
        case "reset" if git.has_flag("", "--hard"):
            return Discard((".",), "revert")
        case "checkout" | "switch" if git.has_flag("f", "--force", "--discard-changes") and "--" not in git.args:
            return Discard((".",), "revert")
        case "checkout" if not git.has_flag("bBp", "--orphan", "--ours", "--theirs"):
            return Discard(tuple(paths), "revert")  # a branch's name matches no file
        case "restore" if git.has_flag("W", "--worktree") or not git.has_flag("S", "--staged"):
            return Discard(tuple(paths), "revert")
        case "clean" if git.has_flag("f", "--force") and not git.has_flag("nX", "--dry-run"):
            return Discard(tuple(paths) or (".",), "clean")
    return None


def _place(cwd: str, folder: str, path: str) -> str:
    place = "." if path in (".", ":/") and not cwd else locate(cwd, resolve(folder, path))
    return "." if cwd and place == resolve("", cwd) else place


def stash_action(command: Command) -> str:
    """For `git stash`: "push", "pop", "drop" and so on."""
    git = command.git()
    if git is None or git.program != "stash":
        return ""
    action = git.args[0] if git.args else "push"
    return "push" if action == "save" or action.startswith("-") else action

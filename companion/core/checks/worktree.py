"""Whose work lies in the project's files, and which commands throw work away."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, TypeVar

from companion.core.checks.commands import Command, parse
from companion.core.checks.paths import contains, resolve, same_file
from companion.core.checks.shell import MOVERS, call_writes, command_writes, locate
from companion.core.events import ToolCall
from companion.core.frozen import Frozen

MAX_PATHS = 30
MAX_AUTHORED = 60

Item = TypeVar("Item")

_PRINTERS = ("cat", "head", "tail", "nl", "sed", "wc", "grep", "get-content", "type")
_USUAL = ("", "src", "lib", "app", "test", "tests", "docs")  # `mkdir -p` doesn't say that they were there
_GENERATORS = ("clone", "new", "init", "startproject", "startapp")
_REMOVED = re.compile(r"^(?:Removing|正删除) (.{1,200})", re.MULTILINE)
_SWITCHED = re.compile(r"Switched to|Already on|HEAD is now at|切换到|已经位于")


def latest(known: Iterable[Item], new: Iterable[Item], limit: int = MAX_PATHS) -> tuple[Item, ...]:
    """Add to a bounded set, from which the oldest fall out."""
    return tuple(reversed(dict.fromkeys(reversed([*known, *new]))))[-limit:]


class Authorship(Frozen):
    """Tells the files that the agent made from those that it found."""

    created: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()  # that it made, with all that is in them
    found: tuple[str, ...] = ()

    def after(self, call: ToolCall, cwd: str) -> Self:
        created, found = [], _paths_read(call, cwd)
        for write in {write.path: write for write in reversed(call_writes(call, cwd))}.values():
            # `cat > file` doesn't say whether the file was there. It was if the agent has looked at it.
            unseen = write.command and write.action == "overwrite" and not self.has_found(write.path)
            if write.action == "create" or unseen:
                created.append(write.path)
            elif write.action != "delete":
                found.append(write.path)
        folders = [new for new in _folders_made(call, cwd) if not any(contains(new, known) for known in self.found)]
        state = self.but(created=latest(self.created, created, MAX_AUTHORED)) if created else self
        return (state.but(folders=latest(self.folders, folders, 10)) if folders else state).having_found(found)

    def having_found(self, paths: Iterable[str]) -> Self:
        new = [path for path in paths if not self.owns(path)]
        return self.but(found=latest(self.found, new, MAX_AUTHORED)) if new else self

    def owns(self, path: str) -> bool:
        return _is_among(path, self.created) or any(contains(folder, path) for folder in self.folders)

    def has_found(self, path: str) -> bool:
        return _is_among(path, self.found)


def _is_among(path: str, paths: Iterable[str]) -> bool:
    name = path.rpartition("/")[2]
    return any(known.endswith(name) and same_file(known, path) for known in paths)


def _folders_made(call: ToolCall, cwd: str) -> list[str]:
    made = []
    for command in () if call.failed else parse(call.command):
        generates = len(command.operands) > 1 and command.operands[0] in _GENERATORS
        names = command.operands[:5] if command.program in ("mkdir", "md") else command.operands[-1:] * generates
        made += [locate(cwd, resolve(command.folder, name)) for name in names if name.strip("./") not in _USUAL]
    return made[:10]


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


def read_discard(command: Command, output: str, cwd: str) -> Discard | None:
    git = command.git()
    if (git or command).program in MOVERS:
        return None
    if git is None or git.program == "rm":
        paths = [write.path for write in command_writes(command) if write.action == "delete"]
        return Discard(tuple(_place(cwd, "", path) for path in paths), "delete") if paths else None
    paths = [_place(cwd, git.folder, path) for path in git.operands[:MAX_PATHS]]
    match git.program:
        case "reset" if git.has_flag("", "--hard"):
            return Discard((".",), "revert")
        case "checkout" | "switch" if git.has_flag("f", "--force", "--discard-changes") and "--" not in git.args:
            return Discard((".",), "revert")
        case "checkout" if not git.has_flag("bBp", "--orphan", "--ours", "--theirs") and not _switches(git, output):
            names_revision = "--" in git.args and git.args[0] in git.operands
            return Discard(tuple(paths[names_revision:]), "revert")
        case "restore" if git.has_flag("W", "--worktree") or not git.has_flag("S", "--staged"):
            return Discard(tuple(paths), "revert")
        case "clean" if git.has_flag("f", "--force") and not git.has_flag("nX", "--dry-run"):
            if not git.has_flag("q", "--quiet"):  # then it names all that it removes
                removed = [_place(cwd, git.folder, path) for path in _REMOVED.findall(output)[:MAX_PATHS]]
                return Discard(tuple(removed), "clean")
            return Discard(tuple(paths) or (".",), "clean")
    return None


def _switches(checkout: Command, output: str) -> bool:
    """Whether a checkout names a branch, which may be called what a folder is."""
    if "--" in checkout.args or len(checkout.operands) != 1:
        return False
    return bool(_SWITCHED.search(output)) or checkout.operands[0].isalnum()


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

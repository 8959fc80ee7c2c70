"""What a call does to files, whether through an edit tool or from the shell."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, pairwise
from typing import Literal

from companion.core.checks.commands import MAX_COMMANDS, Command, parse
from companion.core.checks.paths import is_disposable, resolve, within
from companion.core.checks.scripts import read_patch, read_script, read_sed
from companion.core.events import ToolCall

MAX_WRITES = 50

Action = Literal["create", "edit", "append", "overwrite", "delete"]

INTERPRETERS = frozenset({"python", "node", "ruby", "perl", "bun", "tsx", "bash", "sh", "zsh", "pwsh", "powershell"})
MOVERS = ("mv", "move", "move-item")
_PATCHERS = ("patch", "apply", "apply_patch")
_TRIAL = ("--check", "--dry-run")
_POWERSHELL_VALUE = re.compile(r"-(?:value|encoding|erroraction|inputobject)", re.IGNORECASE)
_POWERSHELL_REPLACE = re.compile(r"""-c?replace\s{1,9}(['"])(.{1,300}?)\1\s{0,9},\s{0,9}(['"])(.{0,300}?)\3""", re.I)


@dataclass(frozen=True)
class Write:
    path: str
    action: Action
    before: str | None = None  # None: the call doesn't show it
    after: str | None = None
    command: str = ""  # the line that did it; empty for an edit tool
    lines_before: int | None = None
    lines_after: int | None = None


def shell_writes(command: str) -> tuple[str, ...]:
    """The paths that a shell command evidently writes or deletes."""
    return tuple(dict.fromkeys(write.path for part in parse(command) for write in command_writes(part)))


@lru_cache(maxsize=2)  # every check asks about the same call
def call_writes(call: ToolCall, cwd: str) -> tuple[Write, ...]:
    """What a call changed, with paths relative to `cwd` where they lie below it."""
    writes = [
        Write(change.path, change.action, change.before, change.after, "", change.lines_before, change.lines_after)
        for change in (() if call.failed else call.changes)
    ]
    if not call.changes:
        commands = parse(call.command)
        # A line that failed may have got far, unless it holds only the one command.
        if not (call.failed and sum(command.program != "cd" for command in commands) == 1):
            writes += [write for command in commands for write in command_writes(command)]
        if swap := _POWERSHELL_REPLACE.search(call.command):
            edit = Write("", "edit", swap[2].replace("\\", ""), swap[4], swap[0])
            writes = [replace(edit, path=write.path) if write.action == "overwrite" else write for write in writes]
    return tuple(replace(write, path=locate(cwd, write.path)) for write in writes[:MAX_WRITES])


def locate(cwd: str, path: str) -> str:
    return within(cwd, resolve(cwd, path))


def script_run(command: Command) -> str:
    """The file that a command runs as a script, if it does."""
    if command.program in INTERPRETERS:
        inline = command.has_flag("", "-c", "-e", "-")
        return resolve(command.folder, command.operands[0]) if command.operands and not inline else ""
    by_path = command.path.startswith(".") or command.program.endswith((".sh", ".py", ".ps1"))
    return resolve(command.folder, command.path) if by_path or command.path.startswith(("bin/", "scripts/")) else ""


def scripts_run(call: ToolCall, cwd: str) -> list[str]:
    return [locate(cwd, path) for path in map(script_run, parse(call.command)) if path]


def applies_patch(call: ToolCall, path: str) -> bool:
    patchers = (command for command in parse(call.command) if (command.git() or command).program in _PATCHERS)
    return any(path.rpartition("/")[2] in each.text and not each.has_flag("R", *_TRIAL) for each in patchers)


def script_writes(source: str) -> Iterator[Write]:
    paths, swaps = read_script(source)
    for path in paths:
        if not swaps:
            yield Write(path, "edit" if "read" in source or "fileinput" in source else "overwrite")
        yield from (Write(path, "edit", before, after) for before, after in swaps)


@lru_cache(maxsize=MAX_COMMANDS)
def command_writes(command: Command) -> tuple[Write, ...]:
    command = command.git() or command
    writes = [
        Write(path, "append" if mode == ">>" else "overwrite", after=command.printed or None)
        for mode, path in command.outputs
    ]
    if reader := _READERS.get(command.program):
        writes += islice(reader(command), MAX_WRITES)
    named = (write for write in writes[:MAX_WRITES] if write.path.strip("{}-"))
    return tuple(replace(write, path=resolve(command.folder, write.path), command=command.text) for write in named)


def _removal(command: Command) -> Iterator[Write]:
    if not command.has_flag("", "--cached", "--dry-run", "-WhatIf"):
        yield from (Write(path, "delete") for path in _files(command))


def _move(command: Command) -> Iterator[Write]:
    if len(files := _files(command)) >= 2:
        yield Write(files[-1], "overwrite")
        if command.program in MOVERS:
            shelved = is_disposable(files[-1]) or files[-1].endswith((".disabled", ".skip", ".old", ".off"))
            yield from (Write(path, "delete" if shelved else "edit") for path in files[:-1])


def _tee(command: Command) -> Iterator[Write]:
    appends = command.program == "add-content" or command.has_flag("", "-a", "--append", "-Append")
    files = _files(command)
    values = files[1:] if command.program.endswith("-content") else []
    values += [value for option, value in pairwise(command.args) if option.lower() == "-value"]
    for path in files if command.program == "tee" else files[:1]:
        if not path.startswith("/dev/"):
            yield Write(path, "append" if appends else "overwrite", after=command.stdin or "".join(values) or None)


def _files(command: Command) -> list[str]:
    return [
        arg
        for previous, arg in pairwise(("", *command.args))
        if not arg.startswith("-")
        and not _POWERSHELL_VALUE.fullmatch(previous)
        and arg.lower() not in ("/s", "/q", "/f")
    ]


def _truncation(command: Command) -> Iterator[Write]:
    if command.operands and (command.program != "truncate" or {"0", "-s0"} & set(command.args)):
        yield Write(command.operands[-1], "overwrite", after="")


def _sed(command: Command) -> Iterator[Write]:
    if not command.has_flag("i", "--in-place"):
        return
    scripts = [value for option, value in pairwise(command.args) if option[:1] == "-" and option[-1:] == "e"]
    files = [arg for arg in command.operands if arg and arg not in scripts and arg != ".bak"]
    if not scripts and files:
        scripts = [files.pop(0)]
    swaps = [swap for script in scripts[:MAX_WRITES] for swap in read_sed(script)] or [(None, None)]
    for path in files[:MAX_WRITES]:
        yield from (Write(path, "edit", before, after) for before, after in swaps[:MAX_WRITES])


def _inline_script(command: Command) -> Iterator[Write]:
    inline = [value for option, value in pairwise(command.args) if option in ("-c", "-e")]
    return script_writes(inline[0] if inline else command.stdin)


def _patch(command: Command) -> Iterator[Write]:
    if not command.has_flag("", *_TRIAL):
        for path, before, after in read_patch(command.stdin or "\n".join(command.operands)):
            yield Write(path, "edit", before, after)


_READERS: dict[str, Callable[[Command], Iterator[Write]]] = {
    **dict.fromkeys(("rm", "unlink", "del", "rd", "rmdir", "remove-item", "rimraf"), _removal),
    **dict.fromkeys((*MOVERS, "cp", "copy", "copy-item"), _move),
    **dict.fromkeys(("tee", "set-content", "add-content", "out-file"), _tee),
    **dict.fromkeys(("truncate", "clear-content"), _truncation),
    **dict.fromkeys(("sed", "gsed", "perl"), _sed),
    **dict.fromkeys(("python", "node", "ruby"), _inline_script),
    **dict.fromkeys(_PATCHERS, _patch),
}

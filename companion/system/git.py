"""What git knows of a project's files. Every answer may be "unknown", and none takes long."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

TRACKED_SECONDS = 0.5
DIRTY_SECONDS = 5
MAX_DIRTY = 5000

# A repository's own configuration may name programs for git to run.
_HARMLESS = ("--no-optional-locks", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_MAC_STUB = "/usr/bin/git"  # without the developer tools, it opens a dialog that offers them
_MAC_GITS = (
    "/Library/Developer/CommandLineTools/usr/bin/git",
    "/Applications/Xcode.app/Contents/Developer/usr/bin/git",
    "/opt/homebrew/bin/git",
    "/usr/local/bin/git",
)


async def tracked(cwd: str, paths: Iterable[str]) -> dict[str, bool]:
    """For each path, whether git tracks it or would add it. A path is absent when that is unknown."""
    if not (root := _root(cwd)):
        return {}
    places = {path: Path(os.path.realpath(Path(cwd, os.path.expanduser(path)))) for path in paths if "\0" not in path}
    names = {path: f"./{at.relative_to(root).as_posix()}" for path, at in places.items() if at.is_relative_to(root)}
    if not names:
        return {}
    with contextlib.suppress(OSError, ValueError):
        async with asyncio.timeout(TRACKED_SECONDS):
            # It never lists a tracked file, and exits 1 when it lists none.
            ignored = await _git(root, "check-ignore", "-z", "--stdin", stdin="\0".join(names.values()), ok=(0, 1))
            return {path: name not in ignored for path, name in names.items()}
    return {}


async def dirty(cwd: str) -> dict[str, bool] | None:
    """For each absolute path with uncommitted changes, whether git tracks it. Those below `cwd` are spelled from it."""
    if not (root := _root(cwd)):
        return None
    with contextlib.suppress(OSError, ValueError):
        async with asyncio.timeout(DIRTY_SECONDS):
            filters = await _git(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.", ok=(0, 1))
            options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
            entries = await _git(root, "status", *options, blanked=filters)
        # Plain strings, since thousands of `Path` objects would hold up the event loop.
        top, here, spelled = (os.path.join(folder, "") for folder in (root, os.path.realpath(cwd), cwd))
        changed = ((top + entry[3:].replace("/", os.sep), entry[0] != "?") for entry in entries[:MAX_DIRTY])
        return {spelled + at[len(here) :] if at.startswith(here) else at: known for at, known in changed}
    return None


def _root(cwd: str) -> Path | None:
    if "\0" in cwd or not os.path.isabs(cwd):
        return None
    folder = Path(os.path.realpath(cwd))
    return next((place for place in (folder, *folder.parents) if os.path.exists(place / ".git")), None)


def _program() -> str:
    found = shutil.which("git")
    if sys.platform == "darwin" and found in (None, _MAC_STUB):
        found = next(filter(os.path.exists, _MAC_GITS), None)
    # A relative result is a program in the current folder, where Windows looks first.
    if not (found and os.path.isabs(found)):
        raise FileNotFoundError("git")
    return found


async def _git(
    root: Path, *arguments: str, stdin: str = "", ok: tuple[int, ...] = (0,), blanked: Iterable[str] = ()
) -> list[str]:
    """Run git with the settings in `blanked` emptied, and return its NUL-separated output."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    keys = list(blanked)
    for number, key in enumerate(keys):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": ""}
    process = await asyncio.create_subprocess_exec(
        _program(),
        *_HARMLESS,
        *arguments,
        cwd=root,
        env=env | {"GIT_CONFIG_COUNT": str(len(keys)), "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    try:
        output, _ = await process.communicate(os.fsencode(stdin))
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode not in ok:
        raise ChildProcessError(process.returncode)
    return [entry for entry in os.fsdecode(output).split("\0") if entry]

"""The files of a plugin folder. They are written at install, since hooks and prompts name this machine's paths."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path

import companion
from companion.hosts.commands import COMMANDS, PLUGIN
from companion.hosts.fields import Fields
from companion.system import paths, runtime
from companion.system.files import write_atomic
from companion.system.shells import shell_line

Files = Mapping[str, str]  # content by relative path

MARKETPLACE = "zcode-advisor-companion"
PLUGIN_ID = f"{PLUGIN}@{MARKETPLACE}"

# Seconds. They only have to be above our longest waits: the relay keeps the real deadline.
_TIMEOUTS = {
    "SessionStart": 30,
    "UserPromptSubmit": 930,
    "PreToolUse": 30,
    "PostToolUse": 30,
    "PostToolUseFailure": 30,
    "Stop": 320,
}
_DESCRIPTION = "A second opinion on the agent's work, with evidence. Installed by zcode-advisor."


def as_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


def inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def manifest(version: str = companion.__version__) -> str:
    return as_json({"name": PLUGIN, "version": version, "description": _DESCRIPTION})


def hooks_file(handler: Callable[[str, int], Fields | None], *, strict_guard: bool) -> Files:
    """`handler` gives the host's entry for an event and a timeout, or None if it has no such event."""
    wanted = ((event, handler(event, seconds)) for event, seconds in _TIMEOUTS.items())
    hooks = {
        event: [{"hooks": [entry]}] for event, entry in wanted if entry and (strict_guard or event != "PreToolUse")
    }
    return {"hooks/hooks.json": as_json({"hooks": hooks})}


def command_files(path_pattern: str) -> Files:
    """Each command at `path_pattern`, and the skill that lets the agent open a council when it is asked to."""
    files = {path_pattern.format(name): _command(name) for name in COMMANDS}
    return files | {"skills/open-council/SKILL.md": _prompt("open-council", task="weigh-report")}


def _command(name: str) -> str:
    usage = COMMANDS[name]
    # Claude Code resolves a command without its plugin's prefix only if `name` is given.
    header = [f"name: {name}", f'description: "{usage.description.en} · {usage.description.zh}"']
    if usage.arguments:
        header.append(f'argument-hint: "{usage.arguments}"')
    body = _prompt("command", task="show-result" if name.startswith("advisor-") else "weigh-report")
    return "\n".join(["---", *header, "disable-model-invocation: true", "---", "", body])


def _prompt(name: str, *, task: str) -> str:
    folder = paths.bundled("plugin") / "prompts"
    frame, filling = ((folder / f"{file}.md").read_text(encoding="utf-8") for file in (name, task))
    # The agent's shell need not have the user's PATH. Forward slashes suit Git Bash on Windows too.
    program, *arguments = runtime.own_command()
    values = {
        "task": filling.strip(),
        "program": runtime.shown_command(),
        "sh_program": shell_line([Path(program).as_posix(), *arguments], windows=False),
        "powershell_program": shell_line([program, *arguments], windows=True),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: values[found[1]], frame)


def folder_holds(folder: Path, files: Files) -> bool:
    """Prompts only have to be there: they name our command as the installing shell's PATH allowed."""
    return all(
        (folder / name).is_file() if name.endswith(".md") else _holds(folder / name, content)
        for name, content in files.items()
    )


def fill_folder(folder: Path, files: Files) -> None:
    """File by file, so that a session that starts meanwhile never finds the folder missing."""
    for name, content in files.items():
        if not _holds(folder / name, content):
            write_atomic(folder / name, content.encode())
    for stale in [path for path in folder.rglob("*.md") if path.relative_to(folder).as_posix() not in files]:
        stale.unlink()


def _holds(path: Path, content: str) -> bool:
    try:
        return path.read_bytes() == content.encode()
    except OSError:
        return False

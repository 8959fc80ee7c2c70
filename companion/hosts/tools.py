"""A tool call in any host's terms, as a `ToolCall`. The hosts mostly follow Claude Code's names and inputs."""

import re

from companion.core.events import ToolCall, ToolKind
from companion.hosts.edits import file_changes, patch_changes
from companion.hosts.fields import MEDIA, Fields, compact, fields, first, flag, integer, readable, text, words
from companion.hosts.todos import todo_write

_TOOLS: dict[ToolKind, str] = {
    "shell": "Bash PowerShell",
    "read": "Read NotebookRead view_image",
    "search": "Grep Glob LS WebSearch WebFetch ToolSearch",
    "edit": "Edit MultiEdit Write NotebookEdit apply_patch",
    "todo": "TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet update_plan",
    "plan": "ExitPlanMode",
    "agent": "Agent Task Workflow spawn_agent",
}
_KINDS = {name: kind for kind, names in _TOOLS.items() for name in names.split()}
_PATH_FIELDS = ("file_path", "notebook_path", "path")
_EDIT_FIELDS = (*_PATH_FIELDS, "old_string", "new_string", "content", "edits", "new_source", "command", "input")

_EXIT_LINE = re.compile(r"(?:Error: )?Exit code:? (-?[0-9]{1,10})(?:\r?\n|\Z)")
_IN_BACKGROUND = re.compile(r"Command (?:running in|.{0,120}moved to the|was manually) background")
_PATCH_HEREDOC = re.compile(r"\s*+(?:cd [^\n&]++&& *+)?apply_?patch *+<<[^\n]*+\n\s*+\*\*\* Begin Patch")
_AFTER_HEREDOC = re.compile(r"\s*+\w*+\s*+")


def tool_call(
    name: str, arguments: object, result: object = "", *, failed: bool = False, exit_code: int | None = None
) -> ToolCall:
    """`result` is the text that the agent saw, or the structured response that a hook gets."""
    given = fields(arguments)
    failed = failed or flag(first(fields(result), "isError", "is_error"))
    call = ToolCall(tool=name, kind=_kind(name, given), exit_code=exit_code, failed=failed)
    if call.kind == "shell":
        call = _shell(call, given, result)
    elif call.kind == "edit":
        call = _edit(call, given, result)
    elif call.kind == "read":
        call = _read(call, given, result)
    elif call.kind == "todo" and not failed and (todos := todo_write(name, given, result)):
        call = call.but(todos=todos, output=text(result))
    else:
        detached = flag(given.get("run_in_background")) or fields(result).get("status") == "async_launched"
        report = words(fields(result).get("content")) if call.kind == "agent" else ""
        call = call.but(arguments=compact(given), output=report or readable(result), background=detached and not failed)
    return call.but(failed=True) if call.exit_code else call


def _kind(name: str, given: Fields) -> ToolKind:
    # Claude Code loads its todo tools on demand, so a guard that refused the loading would lock them out.
    if name == "ToolSearch" and any(tool in text(given.get("query")) for tool in _TOOLS["todo"].split()):
        return "todo"
    return _KINDS.get(name, "other")


def _shell(call: ToolCall, given: Fields, result: object) -> ToolCall:
    command = text(given.get("command"))
    if _is_only_a_patch(command):
        return _edit(call.but(tool="apply_patch", kind="edit"), given, result)
    call = call.but(command=command, arguments=_others(given, "command"))
    if _PATCH_HEREDOC.match(command):
        call = call.but(changes=patch_changes(command))
    call = _with_streams(call, result) if isinstance(result, dict) else _with_text(call, readable(result))
    detached = flag(given.get("run_in_background")) or _IN_BACKGROUND.match(call.output)
    return call.but(background=True, exit_code=None) if (call.background or detached) and not call.failed else call


def _is_only_a_patch(command: str) -> bool:
    rest = command.partition("\n*** End Patch")[2]
    return bool(_PATCH_HEREDOC.match(command) and _AFTER_HEREDOC.fullmatch(rest))


def _with_streams(call: ToolCall, result: Fields) -> ToolCall:
    streams = (MEDIA if flag(result.get("isImage")) else readable(result.get("stdout")), readable(result.get("stderr")))
    status, stated = text(result.get("status")), integer(first(result, "exitCode", "exit_code"))
    interrupted = flag(result.get("interrupted")) or status == "cancelled"
    failed = call.failed or status in ("failed", "timed_out", "spawn_error")
    # Claude Code states no code. It reports a failure as one, and explains a harmless non-zero exit such as grep's.
    succeeded = "stdout" in result and not (failed or interrupted or result.get("returnCodeInterpretation"))
    return call.but(
        output="\n".join(filter(None, streams)) if result.keys() & {"stdout", "stderr"} else readable(result),
        exit_code=next((code for code in (stated, call.exit_code) if code is not None), 0 if succeeded else None),
        failed=failed,
        interrupted=interrupted,
        background=bool(result.get("backgroundTaskId")) or status == "backgrounded",
    )


def _with_text(call: ToolCall, output: str) -> ToolCall:
    """Hosts put the exit code above the output of a failure or a patch. Elsewhere such a line is the command's own."""
    if (call.failed or call.kind == "edit") and (line := _EXIT_LINE.match(output)):
        return call.but(output=output[line.end() :], exit_code=int(line[1]))
    return call.but(output=output)


def _edit(call: ToolCall, given: Fields, result: object) -> ToolCall:
    path = text(first(given, *_PATH_FIELDS))
    if call.tool == "apply_patch":
        changes = patch_changes(text(first(given, "command", "input")))
        path = changes[0].path if changes else ""
    else:
        changes = file_changes(call.tool, path, given, result)
    # A structured response only repeats the change.
    call = _with_text(call, "" if isinstance(result, dict) and not call.failed else readable(result))
    return call.but(path=path, changes=changes, arguments=_others(given, *_EDIT_FIELDS))


def _read(call: ToolCall, given: Fields, result: object) -> ToolCall:
    if fields(result).get("type") == "text":
        result = first(fields(fields(result).get("file")) or fields(result), "content", "text")
    path = text(first(given, *_PATH_FIELDS))
    return call.but(path=path, arguments=_others(given, *_PATH_FIELDS), output=readable(result))


def _others(given: Fields, *held: str) -> str:
    return compact({name: value for name, value in given.items() if name not in held})

"""The rows of a Codex rollout. It records most things twice: as the model saw them, and as events."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from companion.core.events import ToolCall
from companion.hosts.fields import Fields, decode, fields, first, identifier, integer, moment, readable, text, words
from companion.hosts.timeline import Timeline
from companion.hosts.tools import tool_call

CALLS = ("function_call", "custom_tool_call")
RESULTS = ("function_call_output", "custom_tool_call_output")

_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Process|Exit code|Original token count|Total output)\b.*+\n|Output:\n)++"
)
_EXIT_CODE = re.compile(r"(?:exited with code|Exit code:) (-?[0-9]{1,10})")
_RUNNING = re.compile(r"running with session ID (\w+)")
_REFUSED = re.compile(r"apply_patch verification failed|(?:Tool call|Command) blocked by|\w+ failed|aborted by user")
_PATCH_VERBS = {"add": "Add", "delete": "Delete"}


def is_row(row: Fields) -> bool:
    return row.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in row


def read(timeline: Timeline, rows: Iterable[Fields]) -> None:
    reader = _Reader(timeline)
    for row in rows:
        payload, at = fields(row.get("payload")), moment(row.get("timestamp"))
        match row.get("type"):
            case "session_meta" | "turn_context":
                timeline.cwd = timeline.cwd or text(payload.get("cwd"))
            case "response_item":
                reader.add_item(payload, at)
            case "event_msg":
                reader.add_event(
                    fields(payload.get("item")) if payload.get("type") == "item_completed" else payload, at
                )
            case "compacted":
                timeline.take_words()  # they were the summary


def finished_command(item: Fields) -> ToolCall | None:
    """The event of a command that has ended. Only this holds its exit code and all of its output."""
    if item.get("type") not in ("CommandExecution", "exec_command_end"):
        return None
    given = {"command": _script(item.get("command"))}
    failed = item.get("status") in ("failed", "declined")
    call = tool_call("Bash", given, item.get("aggregated_output"), exit_code=integer(item.get("exit_code")))
    return call.but(call_id=text(first(item, "call_id", "id")), failed=call.failed or failed)


@dataclass
class _Started:
    tool: str
    given: Fields
    say: str
    output: str = ""
    process: str = ""  # set while a command outlives its call, and the agent polls it


class _Reader:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._started: dict[str, _Started] = {}
        self._prompt = ""  # until the agent reacts to it

    def add_item(self, item: Fields, at: float) -> None:
        kind, call_id = item.get("type"), text(item.get("call_id"))
        if kind in CALLS:
            self._prompt = ""
            self._started[call_id] = _Started(*_request(item), say=self._timeline.take_words())
        elif kind in RESULTS and call_id in self._started:
            self._add_result(call_id, item.get("output"), at)
        elif kind == "message" and item.get("role") == "assistant":
            self._prompt = ""
            self._timeline.add_words(words(item.get("content")), at)
        elif kind == "message" and words(item.get("content")).startswith("<hook_prompt"):
            self._timeline.continue_turn()

    def add_event(self, event: Fields, at: float) -> None:
        match event.get("type"):
            # Prompts come from here, since the model also gets instructions and context as the user's messages.
            case "UserMessage" | "user_message":
                typed = words(first(event, "content", "message"))
                if typed and typed != self._prompt:
                    self._timeline.add_prompt(typed, at)
                self._prompt = typed
            case "FileChange" if text(event.get("id")) not in self._started:  # made by a script, not by a call
                self._finish(text(event.get("id")), _scripted_patch(event), at)
            case "task_complete":
                self._timeline.end_answer()
            case "turn_aborted":
                self._prompt = ""
                self._timeline.take_words()
            case "thread_rolled_back":
                self._timeline.rewind(self._timeline.turns - (integer(event.get("num_turns")) or 0))
        if call := finished_command(event):
            self._finish(call.call_id, call, at)

    def _add_result(self, call_id: str, output: object, at: float) -> None:
        if self._started[call_id].tool == "write_stdin":
            process = identifier(self._started.pop(call_id).given.get("session_id"))
            call_id = next((key for key, other in self._started.items() if process and other.process == process), "")
            if not call_id:
                return
        started = self._started[call_id]
        header, body = _split(output)
        started.output += body
        if running := _RUNNING.search(header):
            started.process = running[1]
            return
        code = _EXIT_CODE.search(header)
        failed = not header and bool(_REFUSED.match(body))
        call = tool_call(started.tool, started.given, started.output, failed=failed, exit_code=code and int(code[1]))
        self._finish(call_id, call, at)

    def _finish(self, call_id: str, call: ToolCall, at: float) -> None:
        # In code mode a script makes the calls. Once they are on record, the script would only repeat them.
        script = next((key for key, other in self._started.items() if other.tool == "exec"), "")
        started = self._started.pop(call_id, None) or self._started.pop(script, None)
        self._timeline.add_call(call.but(call_id=call_id, at=at, say=started.say if started else ""))


def _request(item: Fields) -> tuple[str, Fields]:
    """The tool's name and input, as a hook gets them."""
    name, given = text(item.get("name")), decode(item.get("arguments")) or {"input": text(item.get("input"))}
    if name not in _SHELL_TOOLS:
        return name, given
    return "Bash", {"command": _script(first(given, "cmd", "command"))}


def _script(command: object) -> str:
    """What the agent wrote, without the shell that Codex puts around it."""
    match command:
        case [_, *_, "-c" | "-lc" | "-Command" | "/c", script]:
            return text(script)
        case ["apply_patch", patch]:
            return f"apply_patch <<'EOF'\n{text(patch)}\nEOF"
        case [*argv]:
            return shlex.join(map(text, argv))
    return text(command)


def _split(output: object) -> tuple[str, str]:
    """The lines that Codex puts above a result, and the result."""
    body = readable(output)
    if body.startswith('{"output":') and (wrapped := decode(body)):  # older versions
        return f"Exit code: {fields(wrapped.get('metadata')).get('exit_code')}", text(wrapped.get("output"))
    header = _HEADER.match(body[:1000])
    end = header[0].rfind("Output:\n") if header else -1
    return (body[:end], body[end + len("Output:\n") :]) if end >= 0 else ("", body)


def _scripted_patch(item: Fields) -> ToolCall:
    sections = []
    for path, change in fields(item.get("changes")).items():
        kind, content, diff = (text(fields(change).get(name)) for name in ("type", "content", "unified_diff"))
        sections.append(f"*** {_PATCH_VERBS.get(kind, 'Update')} File: {text(path)}")
        sections += diff.splitlines() or [f"+{line}" for line in content.splitlines()]
    output = text(item.get("stdout")) + text(item.get("stderr"))
    return tool_call("apply_patch", {"command": "\n".join(sections)}, output, failed=item.get("status") != "completed")

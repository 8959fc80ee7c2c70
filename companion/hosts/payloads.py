"""The hook protocol that the hosts share: input to event, and reply to output."""

import json
from collections.abc import Mapping

from companion.core.events import Answer, Event, Gap, Prompt, SessionStart, ToolCall, ToolRequest
from companion.hosts.base import BadEvent, Hook, Origin, Reply
from companion.hosts.commands import find_command
from companion.hosts.fields import Fields, decode, fields, first, flag, identifier, objects, text, words
from companion.hosts.tools import tool_call

_MAX_ID_LENGTH = 256


def parse_hook(payload: bytes, env: Mapping[str, str], at: float) -> Hook:
    given = decode(payload)
    if not given:
        raise BadEvent("the input is not a JSON object")
    session_id = identifier(first(given, "session_id", "sessionId"))
    if not 0 < len(session_id) <= _MAX_ID_LENGTH or not session_id.isprintable():
        raise BadEvent("the input has no usable session id")
    name = text(first(given, "hook_event_name", "hookEventName"))
    event = _event(name, given)
    if event is None:
        raise BadEvent("the input is not one of our events, or names no tool", session_id)
    top_level = not _is_child(session_id, given)
    return Hook(
        name=name,
        origin=Origin(session_id, text(given.get("cwd")), text(first(given, "transcript_path", "transcriptPath")), env),
        event=event.but(at=at),
        command=find_command(event.text) if top_level and isinstance(event, Prompt) else None,
        is_guest=bool(given.get("agent_id")),
    )


def _is_child(session_id: str, given: Fields) -> bool:
    # An agent type alone proves nothing: a main session has one too when it is started as a named agent.
    in_workflow = text(first(given, "agent_type", "agentName")) == "zcode-workflow"
    return in_workflow or bool(given.get("agent_id")) or session_id.startswith(("sess_dwf-", "sess_subagent_"))


def _event(name: str, given: Fields) -> Event | None:
    match name:
        case "SessionStart":
            return SessionStart(source=text(given.get("source")) or "startup", model=text(given.get("model")))
        case "UserPromptSubmit":
            prompt = words(given.get("prompt"))
            # Claude Code submits the end of a background task as if the user had typed it.
            return Gap() if prompt.startswith("<task-notification>") else Prompt(text=prompt)
        case "PreToolUse":
            return ToolRequest(call=call) if (call := _call(given, failed=False)) else None
        case "PostToolUse" | "PostToolUseFailure":
            return _call(given, failed=name == "PostToolUseFailure")
        case "Stop":
            return Answer(
                text=words(first(given, "last_assistant_message", "responseText", "responsePreview")),
                continued=flag(first(given, "stop_hook_active", "stopHookActive")),
                background=bool(objects(given.get("background_tasks"))),
            )
    return None


def _call(given: Fields, *, failed: bool) -> ToolCall | None:
    tool = text(first(given, "tool_name", "toolName"))
    if not tool:
        return None
    if failed:
        result = given.get("error") or fields(given.get("error_details")).get("message")
    else:
        result = first(given, "tool_response", "toolResponse", "toolResultPreview")
    call = tool_call(tool, decode(first(given, "tool_input", "toolInput")), result, failed=failed)
    # Codex gives a patch that it finds in a shell call a new id, but records it under that of the call.
    parent = given.get("parent_tool_use_id") if tool == "apply_patch" else None
    return call.but(
        call_id=identifier(parent or first(given, "tool_use_id", "toolCallId")),
        interrupted=call.interrupted or flag(first(given, "is_interrupt", "isInterrupt")),
    )


def render_reply(hook: Hook, reply: Reply) -> bytes:
    """Only the keys that are needed: ZCode fails a hook for a null, and injects text twice if it is given twice."""
    if not reply.text:
        return b""
    if isinstance(hook.event, Answer):
        output: Fields = {"decision": "block", "reason": reply.text}
    elif reply.deny and isinstance(hook.event, ToolRequest):
        refusal = {"permissionDecision": "deny", "permissionDecisionReason": reply.text}
        output = {"hookSpecificOutput": {"hookEventName": hook.name, **refusal}}
    else:
        output = {"hookSpecificOutput": {"hookEventName": hook.name, "additionalContext": reply.text}}
    return json.dumps(output, separators=(",", ":")).encode()

"""Our slash commands, and how to know one in each form that a host hands to the prompt hook."""

import re
from dataclasses import dataclass

from companion.core.messages import Message
from companion.hosts.base import Command

# Not `zcode-advisor`: the JavaScript product's plugin has that name, and may still be installed.
PLUGIN = "advisor-companion"
RESULT_MARK = "[advisor:result]"
# In which hosts tell the agent's shell its session.
SESSION_VARIABLES = ("ZCODE_SESSION_ID", "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID")
NO_NETWORK_VARIABLE = "CODEX_SANDBOX_NETWORK_DISABLED"  # the controller's socket is barred too


@dataclass(frozen=True)
class Usage:
    description: Message
    arguments: str = ""


_QUESTION = "[--rounds N] question"
COMMANDS = {
    "advisor-status": Usage(Message("Show the advisor's state in this session", "查看顾问在本会话中的状态")),
    "advisor-on": Usage(Message("Turn the advisor on for this session", "在本会话中开启顾问")),
    "advisor-off": Usage(Message("Turn the advisor off for this session", "在本会话中关闭顾问")),
    "advisor-setup": Usage(Message("Choose the reviewer's provider and model", "选择审查所用的供应商和模型")),
    "advisor-model": Usage(
        Message("Show or change this session's reviewer model", "查看或更换本会话的审查模型"),
        "[set MODEL [provider:ID] | provider ID | reset]",
    ),
    "council": Usage(Message("Put a hard decision to several models", "把难以决定的问题交给多个模型讨论"), _QUESTION),
    "debate": Usage(Message("The same as council", "与 council 相同"), _QUESTION),
}

_NAME = f"(?:{PLUGIN}:)?({'|'.join(COMMANDS)})"
_TYPED = re.compile(rf"[/$]{_NAME}(?:\s|\Z)")
_LINKED = re.compile(rf"\[\${_NAME}\]\([^\n]{{0,1000}}?SKILL\.md\)")  # a skill picked from a desktop app's menu
_EXPANDED = re.compile(rf"Run custom command /{_NAME}\.(?:\s|\Z)")
_APPENDED_ARGUMENTS = re.compile(r"\nUser arguments:\r?\n")


def find_command(prompt: str) -> Command | None:
    if typed := _TYPED.match(prompt) or _LINKED.match(prompt):
        return Command(typed[1], prompt[typed.end() :].strip())
    if expanded := _EXPANDED.match(prompt):
        # Our files have no `$ARGUMENTS`, so ZCode appends the arguments whole and leaves a `$1` in them alone.
        body, *arguments = _APPENDED_ARGUMENTS.split(prompt, maxsplit=1)
        # A project or another plugin may have a `/council` of its own, and ours must never start unasked.
        if expanded[1].startswith("advisor-") or RESULT_MARK in body:
            return Command(expanded[1], "".join(arguments).strip())
    return None

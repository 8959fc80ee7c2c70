"""The rows of a Claude Code transcript."""

import re
from collections.abc import Iterable

from companion.hosts.commands import find_command
from companion.hosts.fields import Fields, fields, flag, moment, objects, text, words
from companion.hosts.timeline import Timeline
from companion.hosts.tools import tool_call

_INTERRUPTED = "[Request interrupted by user"
# What the client writes in the user's name.
_NOT_TYPED = re.compile(r"\s*+<(?:local-command-|bash-|ide_|system-reminder>|task-notification>|teammate-message)")
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]*+)</command-name>")


def is_row(row: Fields) -> bool:
    return row.get("type") in ("user", "assistant") and "content" in fields(row.get("message"))


def read(timeline: Timeline, rows: Iterable[Fields]) -> None:
    reader = _Reader(timeline)
    for row in rows:
        if not flag(row.get("isSidechain")):
            reader.add(row)


class _Reader:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._running: dict[str, tuple[Fields, str]] = {}  # each call's block, and the words before it
        self._turn_of: dict[str, int] = {}  # by a row's uuid

    def add(self, row: Fields) -> None:
        uuid, at = text(row.get("uuid")), moment(row.get("timestamp"))
        if uuid in self._turn_of:
            return  # a resumed session may write its rows again
        self._timeline.cwd = self._timeline.cwd or text(row.get("cwd"))
        message, attachment = fields(row.get("message")), fields(row.get("attachment"))
        if row.get("type") == "user":
            self._add_user_row(row, _blocks(message.get("content")), at)
        elif row.get("type") == "assistant" and message.get("model") != "<synthetic>":
            self._add_agent_row(_blocks(message.get("content")), at)
        elif attachment.get("type") == "queued_command" and (typed := _typed(_blocks(attachment.get("prompt")))):
            self._timeline.add_prompt(typed, at)
        if uuid:
            self._turn_of[uuid] = self._timeline.turns

    def _add_agent_row(self, blocks: list[Fields], at: float) -> None:
        for block in blocks:
            if block.get("type") == "tool_use":
                self._running[text(block.get("id"))] = block, self._timeline.take_words()
            else:
                self._timeline.add_words(words([block]), at)

    def _add_user_row(self, row: Fields, blocks: list[Fields], at: float) -> None:
        if results := [block for block in blocks if block.get("type") == "tool_result"]:
            for result in results:
                self._add_result(result, fields(row.get("toolUseResult")) if len(results) == 1 else {}, at)
        elif words(blocks).startswith("Stop hook feedback"):
            self._timeline.continue_turn()
        elif words(blocks).startswith(_INTERRUPTED):
            self._timeline.take_words()
        elif _is_human(row) and (typed := _typed(blocks)):
            # A rewind leaves the old rows in place, and hangs the next prompt from an earlier one.
            self._timeline.rewind(self._turn_of.get(text(row.get("parentUuid")), self._timeline.turns))
            self._timeline.add_prompt(typed, at)
        else:
            self._timeline.end_answer()

    def _add_result(self, result: Fields, response: Fields, at: float) -> None:
        call_id, failed = text(result.get("tool_use_id")), flag(result.get("is_error"))
        if call_id in self._running:
            block, say = self._running.pop(call_id)
            seen = words(result.get("content"))
            output = response if response and not failed else seen or result.get("content")
            call = tool_call(text(block.get("name")), block.get("input"), output, failed=failed)
            interrupted = call.interrupted or (failed and _INTERRUPTED in seen[:100])
            self._timeline.add_call(call.but(call_id=call_id, say=say, at=at, interrupted=interrupted))


def _blocks(content: object) -> list[Fields]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)


def _is_human(row: Fields) -> bool:
    is_made_up = any(flag(row.get(mark)) for mark in ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly"))
    return not is_made_up and fields(row.get("origin")).get("kind") in (None, "human")


def _typed(blocks: list[Fields]) -> str:
    """What the user typed, which for a slash command is put back together from its tags."""
    typed = words([block for block in blocks if not _NOT_TYPED.match(words([block]))])
    if not typed.startswith("<command-") or not (name := _COMMAND_NAME.search(typed)):
        return typed
    arguments = typed.partition("<command-args>")[2].rpartition("</command-args>")[0]
    command = f"/{name[1]} {arguments}".strip()
    # Those that the client answers itself, such as /model, have their name first.
    return command if typed.startswith("<command-message>") or find_command(command) else ""

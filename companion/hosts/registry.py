"""The hosts by name, and past sessions wherever they are kept."""

import re
from collections.abc import Mapping
from pathlib import Path

from companion.core.events import History
from companion.core.messages import Message, UserError
from companion.hosts import transcripts
from companion.hosts.base import Host, Origin
from companion.hosts.claude_code import host as claude_code
from companion.hosts.claude_code import transcript as claude_code_transcript
from companion.hosts.codex import host as codex
from companion.hosts.codex import transcript as codex_transcript
from companion.hosts.fields import decode
from companion.hosts.zcode import database
from companion.hosts.zcode.host import ZCode

HOSTS: Mapping[str, Host] = {host.name: host for host in (ZCode(), claude_code.ClaudeCode(), codex.Codex())}

MAX_SESSION_BYTES = 512 * 2**20
_ROWS_TO_TELL_BY = 1000

_TOO_LARGE = Message("it is larger than 512 MB", "文件超过 512 MB")
_UNKNOWN_FORMAT = Message(
    "{path} holds no conversation of Claude Code or Codex. Theirs are UTF-8 files of one JSON object a line.",
    "{path} 中没有 Claude Code 或 Codex 的对话。它们的会话记录是 UTF-8 文件，每行一个 JSON 对象。",
)
_WHERE_THEY_ARE = Message(
    "Look under ~/.claude/projects or ~/.codex/sessions. For a ZCode session, give its id with --session.",
    "请在 ~/.claude/projects 或 ~/.codex/sessions 下查找。如果是 ZCode 的会话，请用 --session 给出会话 ID。",
)
_UNKNOWN_SESSION = Message(
    "There is no session {id} in {zcode}, {claude} or {codex}.",
    "在 {zcode}、{claude} 和 {codex} 中都没有找到会话 {id}。",
)
_LIST_SESSIONS = Message("`zcode-advisor status` lists recent sessions.", "`zcode-advisor status` 会列出最近的会话。")


def read_transcript(path: Path) -> History:
    """A whole transcript of Claude Code or Codex."""
    with transcripts.opened(path) as (file, size):
        if size > MAX_SESSION_BYTES:
            raise transcripts.unreadable(path, _TOO_LARGE)
        for _ in range(_ROWS_TO_TELL_BY):
            row = decode(file.readline())
            for dialect in (claude_code_transcript, codex_transcript):
                if dialect.is_row(row):
                    file.seek(0)
                    return transcripts.read_lines(dialect.read, file)
    raise UserError("unknown_transcript", _UNKNOWN_FORMAT.format(path=path), _WHERE_THEY_ARE)


def find_session(session_id: str, env: Mapping[str, str]) -> History:
    """A whole session, from whichever host has it."""
    origin, fault = Origin(session_id, env=env), None
    try:
        if database.has_session(origin):
            return database.read_history(origin, MAX_SESSION_BYTES)
    except UserError as error:
        fault = error  # it matters only if no other host has the session
    if re.fullmatch(r"[\w.-]{1,200}", session_id) and (
        path := claude_code.find_transcript(session_id, env) or codex.find_transcript(session_id, env)
    ):
        return read_transcript(path)
    places = {"zcode": database.locate(env), "claude": claude_code.home(env), "codex": codex.home(env)}
    raise fault or UserError("unknown_session", _UNKNOWN_SESSION.format(id=session_id, **places), _LIST_SESSIONS)

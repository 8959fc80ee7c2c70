"""ZCode's session database, which we only read, and briefly: ZCode is writing to it."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path

from companion.core.events import History, ToolCall
from companion.core.messages import Message, UserError
from companion.hosts.base import Origin
from companion.hosts.configs import Config
from companion.hosts.fields import Fields, decode, fields, first, flag, identifier, integer, text
from companion.hosts.timeline import Timeline
from companion.hosts.tools import tool_call
from companion.system import paths

_LOCK_WAIT_SECONDS = 0.1
_ORDER = "order by sequence is null, sequence, time_created"
_UNREADABLE = Message("Can't read ZCode's history in {path}: {cause}", "无法读取 ZCode 的历史记录 {path}：{cause}")


def config_file() -> Path:
    return paths.zcode_home() / "cli" / "config.json"


def locate(env: Mapping[str, str]) -> Path:
    moved = env.get("ZCODE_SESSION_DB_PATH") or env.get("ZCODE_SESSION_DB")
    if not moved:
        with contextlib.suppress(UserError):  # ZCode, too, goes on with its defaults when this file is broken
            moved = Config(config_file()).get("storage", "sessionDbPath", kind=str)
    return Path(os.path.expanduser(moved)).absolute() if moved else config_file().parent / "db" / "db.sqlite"


@contextlib.contextmanager
def _opened(env: Mapping[str, str]) -> Iterator[sqlite3.Connection]:
    path = locate(env)
    try:
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=_LOCK_WAIT_SECONDS)
        with contextlib.closing(connection):
            connection.text_factory = lambda stored: stored.decode(errors="replace")
            connection.execute("begin")  # one snapshot for all the queries
            yield connection
    except (sqlite3.Error, ValueError) as error:
        raise UserError("history_unreadable", _UNREADABLE.format(path=path, cause=error)) from error


def has_session(origin: Origin) -> bool:
    if not locate(origin.env).exists():
        return False
    with _opened(origin.env) as database:
        return database.execute("select 1 from session where id = ?", [origin.session_id]).fetchone() is not None


def find_message(origin: Origin, call_id: str) -> str | None:
    """The model step that made a recent call."""
    recent = "select message_id, data from part where session_id = ? order by rowid desc limit 100"
    query = f"select message_id, data from ({recent}) where instr(data, ?)"
    with contextlib.suppress(UserError), _opened(origin.env) as database:
        for message_id, part in database.execute(query, [origin.session_id, call_id]):
            if decode(part).get("callID") == call_id:
                return str(message_id)
    return None


def read_history(origin: Origin, limit_bytes: int) -> History:
    with _opened(origin.env) as database:
        session = database.execute("select directory, revert from session where id = ?", [origin.session_id]).fetchone()
        if session is None:
            return History()  # the first hooks run before ZCode saves the session
        query = f"select id from message where session_id = ? {_ORDER}, rowid"
        ids = [row[0] for row in database.execute(query, [origin.session_id])]
        newest = list(_read_backwards(database, ids, limit_bytes))
    live_ids = _live(ids, decode(session[1]))
    live, rewound = Timeline(), Timeline()
    for message_id, at, message, parts in reversed(newest):
        add = _add_agent_step if message.get("role") == "assistant" else _add_user_row
        add(live if message_id in live_ids else rewound, message, parts, at)
    history = live.history(cut=len(newest) < len(ids))
    return history.but(rewound=rewound.history(cut=False).events, cwd=text(session[0]))


def _read_backwards(
    database: sqlite3.Connection, ids: list[str], room: int
) -> Iterator[tuple[str, float, Fields, list[Fields]]]:
    for message_id in reversed(ids):
        if room <= 0:
            return
        created, message = database.execute(
            "select time_created, data from message where id = ?", [message_id]
        ).fetchone()
        query = f"select cast(data as blob) from part where message_id = ? {_ORDER}, id"
        parts = [row[0] or b"" for row in database.execute(query, [message_id])]
        room -= sum(map(len, parts), len(str(message)))
        yield message_id, _seconds(created), decode(message), [decode(part) for part in parts]


def _live(ids: list[str], revert: Fields) -> set[str]:
    """A rewind deletes nothing: it records which rows it kept, and where the new branch begins."""
    target, kept = revert.get("targetMessageID"), revert.get("keptMessageIDs")
    if not target:
        return set(ids)
    live = set(map(text, kept) if isinstance(kept, list) else ids[: ids.index(target)] if target in ids else ids)
    if (cut := revert.get("branchCutAfterMessageID")) in ids:
        live.update(ids[ids.index(cut) + 1 :])
    elif (created := revert.get("createdMessageID")) in ids:
        live.update(ids[ids.index(created) :])
    return live


def _add_user_row(timeline: Timeline, message: Fields, parts: list[Fields], at: float) -> None:
    if semantics := fields(message.get("semantics")):
        is_typed = semantics.get("origin") == "real_user"
    else:
        is_typed = not (_is_hidden(message) or fields(message.get("summary")).get("body"))
    typed = "\n".join(filter(None, map(_visible_text, parts)))
    if is_typed and typed and not any(part.get("type") == "compaction" for part in parts):
        timeline.add_prompt(typed, at)
    elif any("Stop hook" in text(part.get("text"))[:40] for part in parts):
        timeline.continue_turn()


def _add_agent_step(timeline: Timeline, message: Fields, parts: list[Fields], at: float) -> None:
    if _is_hidden(message) or message.get("summary") is True:
        return
    parts = [part for part in parts if part.get("type") in ("text", "tool")]
    if all(integer(part.get("blockIndex")) is not None for part in parts):
        parts.sort(key=lambda part: int(part["blockIndex"]))
    for part in parts:
        if part["type"] == "text":
            timeline.add_words(_visible_text(part), at)
            continue
        say = timeline.take_words()
        if fields(part.get("state")).get("status") in ("completed", "error"):
            timeline.add_call(_call(part, at).but(say=say))
    is_whole = (message.get("finish") or fields(message.get("time")).get("completed")) and not message.get("error")
    if is_whole and all(part["type"] == "text" for part in parts):
        timeline.end_answer()
    timeline.take_words()


def _call(part: Fields, at: float) -> ToolCall:
    state = fields(part.get("state"))
    metadata, output = fields(state.get("metadata")), first(state, "output", "error")
    # Old rows have no mark of failure but the line that heads a failed command's output.
    marked = metadata.get("providerIsError", text(output).startswith("Exit code "))
    call = tool_call(
        text(part.get("tool")), state.get("input"), output, failed=state["status"] == "error" or flag(marked)
    )
    return call.but(call_id=identifier(part.get("callID")), at=_seconds(fields(state.get("time")).get("end")) or at)


def _visible_text(part: Fields) -> str:
    return text(part.get("text")) if part.get("type") == "text" and not _is_hidden(part) else ""


def _is_hidden(row: Fields) -> bool:
    return flag(row.get("synthetic")) or flag(row.get("ignored")) or row.get("visibility") == "model-only"


def _seconds(milliseconds: object) -> float:
    return (integer(milliseconds) or 0) / 1000

"""Which session a command means."""

import time
from datetime import datetime

from companion.controller.operations.table import Arguments, Caller
from companion.controller.sessions import Session
from companion.core.messages import Message, UserError
from companion.store.sessions import SessionRecord

LIVE_SECONDS = 3600
_LISTED = 20

_NONE = Message("No session has been seen yet.", "尚未见到任何会话。")
_NONE_REMEDY = Message("Open a new session in your agent and send a prompt.", "请在智能体中新建会话并发送一条消息。")
_SEVERAL = Message("Which session is meant? These are known:\n{sessions}", "要操作哪个会话？已知的会话：\n{sessions}")
_SEVERAL_REMEDY = Message(
    "Add `--session {example}`, or another id from the list.", "请加上 `--session {example}`，或列表中的其他 id。"
)
_UNKNOWN = Message("There is no session {id}.", "没有会话 {id}。")
_UNKNOWN_REMEDY = Message("`zcode-advisor status` lists them.", "`zcode-advisor status` 会列出所有会话。")


class ForSession(Arguments):
    session: str | None = None


def find_session(caller: Caller, session_id: str | None) -> Session:
    """The one named or, with no id, the only one that is live."""
    session = caller.advisor.sessions.find(session_id or _only_live(caller).id)
    if session is None:
        raise UserError("unknown_session", _UNKNOWN.format(id=session_id), _UNKNOWN_REMEDY)
    return session


def _only_live(caller: Caller) -> SessionRecord:
    known = caller.advisor.store.sessions.latest(_LISTED)
    if not known:
        raise UserError("unknown_session", _NONE, _NONE_REMEDY)
    candidates = [record for record in known if time.time() - record.seen < LIVE_SECONDS] or known
    if len(candidates) == 1:
        return candidates[0]
    lines = (f"  {r.id}  {r.host}  {datetime.fromtimestamp(r.seen):%m-%d %H:%M}  {r.cwd}" for r in candidates)
    remedy = _SEVERAL_REMEDY.format(example=candidates[0].id)
    raise UserError("several_sessions", _SEVERAL.format(sessions="\n".join(lines)), remedy)

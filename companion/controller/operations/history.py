"""Past notes, the counts by day, and what the reviewer was sent."""

import asyncio
from datetime import date, timedelta
from typing import Annotated

from pydantic import Field

from companion.controller.operations.lookup import ForSession
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.reviews import tell
from companion.controller.views import Done, NoteView, View, note_view
from companion.core import queue
from companion.core.messages import Message, UserError
from companion.core.text import one_line, shorten
from companion.store.journal import Sent
from companion.store.ledger import Day

_RETRACTION = Message(
    '[advisor:status] The user dismissed the note "{start}". Disregard it.',
    "[advisor:status] 用户已忽略建议“{start}”，请不必理会。",
)
_NO_NOTE = Message("There is no note {id}.", "没有编号为 {id} 的建议。")


class Search(ForSession):
    search: str = ""
    limit: Annotated[int, Field(ge=1, le=5000)] = 100


class Span(Arguments):
    days: Annotated[int, Field(ge=1, le=400)] = 14


class OneNote(Arguments):
    note: Annotated[int, Field(ge=0, lt=2**63)]


class NotesView(View):
    notes: list[NoteView]  # newest first


class DaysView(View):
    days: list[Day]  # oldest first


class SentView(View):
    sent: Sent | None = None


@operation("panel", reads_only=True)
async def history(caller: Caller, arguments: Search) -> NotesView:
    notes: list[NoteView] = []
    for batch in caller.advisor.store.notes.batches(arguments.limit, arguments.session, arguments.search):
        notes += map(note_view, batch)
        await asyncio.sleep(0)  # hooks go first
    return NotesView(notes=notes)


@operation("panel", reads_only=True)
async def days(caller: Caller, arguments: Span) -> DaysView:
    ledger, today = caller.advisor.store.ledger, date.today()
    return DaysView(days=[ledger.day(today - timedelta(ago)) for ago in reversed(range(arguments.days))])


@operation("panel", reads_only=True)
async def sent(caller: Caller, arguments: ForSession) -> SentView:
    return SentView(sent=caller.advisor.store.journal.last_sent(arguments.session))


@operation("panel")
async def dismiss(caller: Caller, arguments: OneNote) -> Done:
    """The note is not raised again and, if the agent has had it, is taken back."""
    advisor = caller.advisor
    stored = advisor.store.notes.get(arguments.note)
    if stored is None:
        raise UserError("unknown_note", _NO_NOTE.format(id=arguments.note))
    if stored.status != "dismissed" and (session := advisor.sessions.find(stored.session_id)):
        state = queue.dismiss(session.state, stored.note)
        if stored.status == "delivered":
            retraction = _RETRACTION.format(start=shorten(one_line(stored.note.text), 80))
            state = tell(state, caller.effective(session), f"dismissed:{stored.id}", retraction)
        advisor.sessions.commit(session, state=state)
    advisor.store.notes.mark_dismissed(stored.id)
    advisor.changed()
    return Done()

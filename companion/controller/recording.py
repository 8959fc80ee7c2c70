"""Taking one event into a session: the gate, redaction, the pipeline and the journal."""

import asyncio
from typing import Literal

from companion.controller.advisor import Advisor
from companion.controller.configuration import Effective
from companion.controller.reviews import tell_cannot_run
from companion.controller.sessions import Session
from companion.core import pipeline
from companion.core.checks import CHECKS
from companion.core.checks.base import Facts
from companion.core.events import Answer, Entry, Event, Gap, Prompt, SessionStart, ToolCall, ToolRequest
from companion.core.intake import admit, length
from companion.core.messages import UserError
from companion.core.state import Effects, SessionState
from companion.hosts.base import Hook
from companion.hosts.registry import HOSTS
from companion.store.sessions import SessionRecord
from companion.system import git

# Text that is all secrets takes over a millisecond a kilobyte to redact, and other sessions must not wait for that.
_ADMITTED_IN_A_THREAD_CHARS = 10_000


async def record(
    advisor: Advisor, session: Session, hook: Hook, event_id: str, effective: Effective, *, is_live: bool
) -> Effects | None:
    """None if the event was not taken in. One that is not live is only journalled: its moment has passed."""
    if advisor.store.journal.has(event_id):
        return None
    if length(hook.event) > _ADMITTED_IN_A_THREAD_CHARS:
        event = await asyncio.to_thread(admit, hook.event, effective.redactor)
    else:
        event = admit(hook.event, effective.redactor)
    facts = await _facts(session, event, effective) if is_live else Facts()

    # Nothing below waits, so the switch can't change between the gate and the write.
    if advisor.sessions.gate(session.record, effective) != "on":
        state = session.state.but(turn=session.state.turn.but(is_open=False))  # its end may go unseen
        advisor.sessions.commit(session, session.record.but(sealed=True, has_missed=True), state)
        return None
    if session.record.has_missed:
        _take(advisor, session, Gap(at=event.at), f"{event_id}-gap", _muted(effective, session, event))
    if not is_live:
        return _take(advisor, session, event, event_id, _muted(effective, session, event))
    if isinstance(event, Prompt):
        session.dirty = None
        advisor.in_background(_note_dirty_files(session))
    around = pipeline.Surroundings(effective.settings, session.record.cwd, facts, _reviewer(session, effective))
    effects = _take(advisor, session, event, event_id, around)
    if effects.review:
        advisor.reviews.start(session, effects.review)
    return effects


def _take(advisor: Advisor, session: Session, event: Event, event_id: str, around: pipeline.Surroundings) -> Effects:
    before = session.state
    state, effects = pipeline.step(before, event, around)
    kept = _counted(advisor, session.record, event)
    if state.turn.number != before.turn.number:
        kept = kept.but(caps=())
    if effects.review:
        kept = kept.but(reviews_owed=2 if session.reviewing else 1)
    entry = Entry(turn=state.turn.number, step=state.step, event=event)
    advisor.sessions.commit(
        session, kept, state, effects, entry=(event_id, entry) if _is_journalled(event, before) else None
    )
    return effects


def _counted(advisor: Advisor, record: SessionRecord, event: Event) -> SessionRecord:
    match event:
        case ToolCall():
            return record.but(steps=record.steps + 1)
        case Gap():
            return record.but(has_missed=False)
        case SessionStart():
            # A fork's history is a copy of some other session's, and the hook does not say whose.
            may_hold_secrets = event.source == "fork" and advisor.store.sessions.any_sealed()
            return record.but(agent_model=event.model or record.agent_model, sealed=record.sealed or may_hold_secrets)
    return record


def _is_journalled(event: Event, state: SessionState) -> bool:
    repeats_our_result = isinstance(event, Answer) and state.turn.is_command and state.turn.is_open
    return not repeats_our_result and not isinstance(event, SessionStart | ToolRequest)


def _muted(effective: Effective, session: Session, event: Event) -> pipeline.Surroundings:
    """Checks follow the event in silence, and its work stays owed to the next review."""
    settings = effective.settings.but(disabled_checks=tuple(check.name for check in CHECKS))
    return pipeline.Surroundings(settings, session.record.cwd, reviewer="absent" if event.type == "answer" else "busy")


def _reviewer(session: Session, effective: Effective) -> Literal["ready", "busy", "absent"]:
    try:
        if effective.target(session.record.pin) is None:
            return "absent"
    except UserError as error:
        session.state = tell_cannot_run(session.state, effective, error.problem.code, error.problem.message)
        return "absent"
    return "busy" if session.reviewing else "ready"


async def _facts(session: Session, event: Event, effective: Effective) -> Facts:
    asked = pipeline.questions(session.state, event, effective.settings)
    tracked = await git.tracked(session.record.cwd, asked.tracked) if asked.tracked else {}
    call = event.call if isinstance(event, ToolRequest) else event
    batch = None
    if asked.batch and isinstance(call, ToolCall):
        batch = await asyncio.to_thread(HOSTS[session.record.host].batch_of, session.origin, call.call_id)
    return Facts(tracked, batch, None if isinstance(event, Prompt) else session.dirty)


async def _note_dirty_files(session: Session) -> None:
    """A hook fires after the damage is done, so what there was to lose must be known beforehand."""
    session.dirty = await git.dirty(session.record.cwd)

"""Running reviews in the background: one at a time for a session, and each to a counted end."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial

from companion.controller import material
from companion.controller.budget import Budget
from companion.controller.configuration import Configuration, Effective
from companion.controller.sessions import Session, Sessions
from companion.core import pipeline, queue
from companion.core.checkpoints import Trigger
from companion.core.events import ToolCall
from companion.core.material import JOURNAL_WINDOW
from companion.core.messages import Message, UserError
from companion.core.packet import Packet, build_packet
from companion.core.state import SessionState
from companion.core.text import cut_middle
from companion.providers.client import ModelClient, Tries
from companion.providers.provider import Target
from companion.providers.reviewer import Opinion, ask_reviewer
from companion.store.journal import Sent
from companion.store.sessions import Attempt
from companion.store.store import Store

CALLS_PER_REVIEW = 3

_CANNOT_RUN = Message(
    "[advisor:status] Reviews can't run: {cause} The instant checks go on. Tell the user once; see /advisor-status.",
    "[advisor:status] 暂时无法审查：{cause} 即时检查仍在运行。请告知用户一次；详情见 /advisor-status。",
)
_FALLBACK = Message(
    "[advisor:status] {model} gave no usable review, so the fallback model {fallback} is in use. Tell the user once.",
    "[advisor:status] {model} 没有给出可用的审查结果，现改用备用模型 {fallback}。请告知用户一次。",
)

log = logging.getLogger(__name__)


@dataclass
class Reviews:
    configuration: Configuration
    store: Store
    sessions: Sessions
    budget: Budget
    client: ModelClient
    on_change: Callable[[], None]
    guarded: Callable[[], AbstractContextManager[None]]  # against faults of the database
    _in_flight: int = 0
    _room: asyncio.Condition = field(default_factory=asyncio.Condition)

    def start(self, session: Session, trigger: Trigger) -> None:
        """If one is running, the next follows it, and covers every step that came meanwhile."""
        session.next_review = trigger
        if session.reviewing is None:
            session.reviewing = asyncio.create_task(self._work_guarded(session))

    def abandon(self, session: Session) -> None:
        """Nothing more is sent, and no verdict is taken in."""
        if session.reviewing:
            session.reviewing.cancel()
        session.reviewing = session.next_review = None
        if owed := session.record.reviews_owed:
            self.sessions.commit(session, session.record.but(reviews_owed=0).counting("interrupted", owed))

    async def ask(
        self, target: Target, effective: Effective, packet: Packet, session: Session | None, *, is_probe: bool = False
    ) -> Opinion:
        """One verdict, with the real parameters and within the budgets. Raises `UserError` if those are spent."""
        settings = effective.settings
        tries = Tries(
            CALLS_PER_REVIEW,
            settings.review_seconds,
            before_call=partial(self.budget.require, settings, session),
            on_usage=partial(self.budget.spend, session=session),
            ignore_pause=is_probe,
        )
        allow_fallback = settings.review_mode == "async" and not is_probe
        opinion = await ask_reviewer(
            self.client, target, settings, packet.system, packet.user, allow_fallback=allow_fallback, tries=tries
        )
        if (verdict := opinion.verdict) is None:
            return opinion
        redact = effective.redactor.redact
        return replace(opinion, verdict=verdict.but(note=redact(verdict.note), evidence=redact(verdict.evidence)))

    async def _work_guarded(self, session: Session) -> None:
        with self.guarded():
            try:
                await self._work_through(session)
            except sqlite3.Error:
                # Stored with the session's next change. Until then the database has these reviews as owed.
                record, session.next_review = session.record, None
                session.record = record.but(reviews_owed=0).counting("interrupted", record.reviews_owed)
                raise

    async def _work_through(self, session: Session) -> None:
        try:
            while trigger := session.next_review:
                session.next_review = None
                try:
                    await self._review(session, trigger)
                except UserError as error:
                    reason = "budget" if error.problem.code == "budget" else "llm_error"
                    self._end_badly(session, Opinion(reason=reason, message=error.problem.message), is_lasting=True)
                except sqlite3.Error:
                    raise
                except Exception:
                    log.exception("A review failed in session %s", session.id)
                    self._end_badly(session, Opinion(reason="worker_error"), is_lasting=False)
        finally:
            if session.reviewing is asyncio.current_task():
                session.reviewing = None
            self.on_change()

    async def _review(self, session: Session, trigger: Trigger) -> None:
        effective = self.configuration.effective(session.env)
        target = effective.target(session.record.pin)
        if target and (pause := self.client.pause_of(target.provider)):
            self._end_badly(
                session, Opinion(reason="paused", cause=pause.cause, message=pause.message), target, is_lasting=True
            )
            return
        async with self._room:
            await self._room.wait_for(lambda: self._in_flight < effective.settings.max_global_workers)
            self._in_flight += 1
        try:
            await self._consult(session, trigger)
        finally:
            self._in_flight -= 1
            async with self._room:
                self._room.notify_all()

    async def _consult(self, session: Session, trigger: Trigger) -> None:
        # The wait for a free worker may have been long.
        effective = self.configuration.effective(session.env)
        target = effective.target(session.record.pin)
        if target is None or self.sessions.gate(session.record, effective) != "on":
            self.abandon(session)
            return
        self.budget.require(effective.settings, session)
        turn, step = session.state.turn.number, session.state.step
        shown, history_problem = await material.fetch(self.store, session, effective, trigger)
        packet = await asyncio.to_thread(build_packet, shown, effective.settings)
        # A key or a pattern may have become known since these steps were journalled.
        packet = await asyncio.to_thread(redacted, packet, effective)
        self.sessions.commit(session, session.record.but(history_problem=history_problem))
        words = {"system": packet.system, "user": packet.user}
        self.store.journal.keep_sent(
            Sent(session=session.id, at=time.time(), host=target.provider.host, model=target.model, **words)
        )

        opinion = await self.ask(target, effective, packet, session)
        if opinion.verdict is None:
            self._end_badly(session, opinion, target, is_lasting=self.client.pause_of(target.provider) is not None)
            return
        review = pipeline.Review(opinion.verdict, opinion.model, packet, shown.entries, turn, step)
        self._end_well(session, review, target, used_fallback=opinion.used_fallback)

    def _end_well(self, session: Session, review: pipeline.Review, target: Target, *, used_fallback: bool) -> None:
        effective = self.configuration.effective(session.env)
        if self.sessions.gate(session.record, effective) != "on":
            self.abandon(session)
            return
        since = self.store.journal.after(session.id, review.step, JOURNAL_WINDOW)
        later = [entry.event for entry in since if isinstance(entry.event, ToolCall)]
        state, effects = pipeline.accept(session.state, review, later, effective.settings)
        if used_fallback:
            state = tell(state, effective, "fallback", _FALLBACK.format(model=target.model, fallback=review.model))
        now, record = time.time(), session.record
        record = record.but(
            reviews=record.reviews + 1,
            reviews_owed=int(session.next_review is not None),
            last_try=Attempt(at=now, reviewer=target.label, used_fallback=used_fallback),
            last_success=now,
        )
        log.info("Session %s: %s from %s", session.id, review.verdict.severity, review.model)
        self.sessions.commit(session, record, state, effects)

    def _end_badly(self, session: Session, opinion: Opinion, target: Target | None = None, *, is_lasting: bool) -> None:
        effective, state = self.configuration.effective(session.env), session.state
        if is_lasting and opinion.message:
            state = tell_cannot_run(state, effective, opinion.cause or opinion.reason, opinion.message)
        attempt = Attempt(at=time.time(), reason=opinion.reason, cause=opinion.cause or "", message=opinion.message)
        attempt = attempt.but(reviewer=target.label if target else "")
        record = session.record.but(reviews_owed=int(session.next_review is not None), last_try=attempt)
        log.warning("Session %s: no review (%s)", session.id, opinion.reason)
        self.sessions.commit(session, record.counting(opinion.reason), state)


def redacted(packet: Packet, effective: Effective) -> Packet:
    room = effective.settings.max_context_chars - len(packet.system)
    return Packet(packet.system, cut_middle(effective.redactor.redact(packet.user), room))


def tell(state: SessionState, effective: Effective, key: str, message: Message) -> SessionState:
    return queue.tell_once(state, key, effective.redactor.redact(message.text(state.locale(effective.settings))))


def tell_cannot_run(state: SessionState, effective: Effective, key: str, cause: Message) -> SessionState:
    return tell(state, effective, key, _CANNOT_RUN.format(cause=cause))

"""Answering hooks, and catching up on those that fired while no controller ran."""

import asyncio
import logging
import sqlite3
import time
from collections import Counter

from companion.controller import recording, slash
from companion.controller.advisor import Advisor
from companion.controller.configuration import Effective, without_project_files
from companion.controller.parsing import Parser
from companion.controller.sessions import Session
from companion.core import delivery, pipeline
from companion.core.events import ToolRequest
from companion.core.state import Effects
from companion.hosts.base import BadEvent, Command, Hook, Reply
from companion.hosts.registry import HOSTS
from companion.transport import spool
from companion.transport.server import HookChannel, HookRequest

# After the database has refused the spool. Trying for every hook would make each wait out a lock.
_RETRY_SECONDS = 1

log = logging.getLogger(__name__)


class _Behind(Exception):
    """Earlier events still wait in the spool."""


class Hooks:
    def __init__(self, advisor: Advisor) -> None:
        self._advisor = advisor
        self._replaying = asyncio.Lock()
        self._parser = Parser()
        self._retry_at = 0.0
        self._turned_away: Counter[str] = Counter()  # for each session, events that the spool should bring back

    async def answer(self, request: HookRequest, channel: HookChannel) -> None:
        self._advisor.is_needed = True
        await self._handle(request, channel, is_behind=not await self.replay(patiently=True))

    async def replay(self, *, patiently: bool = False) -> bool:
        """Journal the spool, and say if that worked. Whatever comes later waits for this, so that the order holds."""
        async with self._replaying:
            if patiently and time.monotonic() < self._retry_at:
                return False
            for spooled in spool.pending() if spool.has_pending() else ():
                if not await self._handle(spooled.request, None):
                    self._retry_at = time.monotonic() + _RETRY_SECONDS
                    return False
                spooled.discard()
                await asyncio.sleep(0)
            self._retry_at = 0
        return True

    async def _handle(self, request: HookRequest, channel: HookChannel | None, *, is_behind: bool = False) -> bool:
        """False if the database could not take the event, which then belongs in the spool."""
        advisor, hook = self._advisor, None
        advisor.hooks_fired.setdefault(request.host, {})[request.name] = request.at
        try:
            try:
                hook = await self._parser.parse(request, channel)
                await self._route(request, hook, channel, is_behind)
            except BadEvent as error:
                log.warning("Unusable %s event from %s: %s", request.name, request.host, error)
                self._count_loss(error.session_id, "bad_event")
            except Exception as error:
                if isinstance(error, _Behind | sqlite3.Error) and not isinstance(error, sqlite3.IntegrityError):
                    raise
                # It would fail in the same way each time that it was replayed.
                log.exception("Failed on a %s event from %s", request.name, request.host)
                self._count_loss("", "worker_error")
            if channel and channel.has_receipt:
                channel.finish()  # the host need not wait for housekeeping
            advisor.store.trim()
        except (_Behind, sqlite3.Error) as error:
            if isinstance(error, sqlite3.Error):
                advisor.note_database_fault(error)
            if hook and channel and not channel.has_receipt:
                self._turn_away(hook, channel)
            return False
        if hook and hook.command and channel:  # it may have run without the database, and has seen to its receipt
            return True
        advisor.problems.pop("database", None)
        if channel:
            channel.receipt()
        elif hook and self._turned_away:
            self._turned_away -= Counter([hook.origin.session_id])
        return True

    def _turn_away(self, hook: Hook, channel: HookChannel) -> None:
        advisor = self._advisor
        session = advisor.sessions.loaded.get(hook.origin.session_id)
        if session and advisor.sessions.gate(session.record, advisor.configuration.effective(session.env)) != "on":
            session.record = session.record.but(sealed=True, has_missed=True)
            channel.receipt()  # of a session that is off, nothing belongs in the spool
        else:
            self._turned_away[hook.origin.session_id] += 1

    def _note_unspooled(self, session: Session) -> None:
        """On a full disk the relay can't keep an event either. The checks must know that they have missed some."""
        if lost := self._turned_away.pop(session.id, 0):
            session.record = session.record.but(has_missed=True).counting("worker_error", lost)

    def _count_loss(self, session_id: str, reason: str) -> None:
        if session := self._advisor.sessions.find(session_id):
            self._advisor.sessions.commit(session, session.record.but(has_missed=True).counting(reason))
        else:
            self._advisor.store.ledger.count_dropped(reason)

    async def _route(self, request: HookRequest, hook: Hook, channel: HookChannel | None, is_behind: bool) -> None:
        advisor, origin, started = self._advisor, hook.origin, time.perf_counter()
        env = without_project_files(request.env, origin.cwd)
        effective = advisor.configuration.effective(env)
        session = advisor.sessions.open(origin.session_id, request.host, effective)
        async with session.turnstile:
            if channel:  # a spooled event's environment has lost its key
                session.env = env
            old = session.record
            session.record = old.but(
                cwd=origin.cwd or old.cwd,
                transcript=origin.transcript or old.transcript,
                seen=time.time(),
                has_hooks=True,
            )
            if hook.command:
                self._begin_command(session, hook.command, channel)
                effects = None
            elif is_behind:
                raise _Behind
            else:
                if channel:
                    self._note_unspooled(session)
                if advisor.sessions.gate(session.record, effective) == "on":
                    hook = await _completed(request, hook)
                effects = await recording.record(advisor, session, hook, request.id, effective, is_live=bool(channel))
            if effective.is_debug:
                log.info(
                    "%s in %s: %s, %.1f ms", hook.name, session.id, effects, 1000 * (time.perf_counter() - started)
                )
            waits = effects is not None and effects.review == "stop" and effective.settings.review_mode == "sync"
            if channel and effects is not None and not waits:
                await self._deliver(session, hook, effects, effective, channel)
        if hook.command:
            await self._run_command(session, hook, hook.command, channel)
        elif channel and effects is not None and waits:
            await _wait_for_review(session, effective, channel)
            async with session.turnstile:
                await self._deliver(session, hook, effects, effective, channel)

    def _begin_command(self, session: Session, command: Command, channel: HookChannel | None) -> None:
        """A command is answered even if the database fails: that is when the user needs to see the status."""
        state = pipeline.begin_command(session.state)
        try:
            self._advisor.sessions.commit(session, state=state)
        except sqlite3.Error as error:
            if channel is None:
                raise
            session.state = state
            self._advisor.note_database_fault(error)
            if command.name == "advisor-off":
                return  # with no receipt, it is stored from the spool
        if channel:
            channel.receipt()

    async def _run_command(self, session: Session, hook: Hook, command: Command, channel: HookChannel | None) -> None:
        if channel and not channel.closed.is_set():
            async with channel.heartbeats():
                text = await slash.run(self._advisor, session, command, channel.closed)
            await channel.reply(HOSTS[session.record.host].render(hook, Reply(text)))
        elif command.name == "advisor-off":
            # Nobody is left to read a result, but what came after this must not be recorded.
            await slash.run(self._advisor, session, command, asyncio.Event())

    async def _deliver(
        self, session: Session, hook: Hook, effects: Effects, effective: Effective, channel: HookChannel
    ) -> None:
        channel.receipt()
        sessions, host, event = self._advisor.sessions, HOSTS[session.record.host], hook.event
        if effective.is_dry_run or channel.closed.is_set() or sessions.gate(session.record, effective) != "on":
            return
        if isinstance(event, ToolRequest) and effects.denial:
            text = delivery.render(effects.denial, session.state.locale(effective.settings))
            await channel.reply(host.render(hook, Reply(text, deny=True)))
            return
        offered = session.state
        if hook.is_guest:  # what was waiting already is for the main agent
            offered = offered.but(waiting=tuple(note for note in effects.raised if note in offered.waiting), notices=())
        due = delivery.pick(offered, event, effective.settings)
        if due and await channel.reply(host.render(hook, Reply(due.text))):
            sessions.commit(session, state=delivery.confirm(session.state, event, due), delivered=due.notes)


async def _completed(request: HookRequest, hook: Hook) -> Hook:
    host = HOSTS[request.host]
    return await asyncio.to_thread(host.complete, hook) if host.is_incomplete(hook) else hook


async def _wait_for_review(session: Session, effective: Effective, channel: HookChannel) -> None:
    """If the host stops waiting first, the review goes on, and its note rides on a later reply."""
    channel.receipt()
    if session.reviewing is None:
        return
    host_left = asyncio.create_task(channel.closed.wait())
    async with channel.heartbeats():
        limit = effective.settings.review_seconds + 1
        await asyncio.wait([session.reviewing, host_left], timeout=limit, return_when=asyncio.FIRST_COMPLETED)
    host_left.cancel()

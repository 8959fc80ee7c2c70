"""Answering hooks, and catching up on those that fired while no controller ran."""

import asyncio
import logging
import sqlite3
import time

from companion.controller import recording, slash
from companion.controller.advisor import Advisor
from companion.controller.configuration import Effective, without_project_files
from companion.controller.sessions import Session
from companion.core import delivery, pipeline
from companion.core.events import ToolRequest
from companion.core.state import Effects
from companion.hosts.base import BadEvent, Command, Hook, Reply
from companion.hosts.registry import HOSTS
from companion.transport import spool
from companion.transport.server import HookChannel, HookRequest

_PARSED_IN_A_THREAD_BYTES = 256 * 1024

log = logging.getLogger(__name__)


class Hooks:
    def __init__(self, advisor: Advisor) -> None:
        self._advisor = advisor
        self._replaying = asyncio.Lock()

    async def answer(self, request: HookRequest, channel: HookChannel) -> None:
        self._advisor.is_needed = True
        await self.replay()
        await self._handle(request, channel)

    async def replay(self) -> None:
        """Journal the spool. Whatever comes later waits for this, so that the order holds."""
        async with self._replaying:
            for spooled in spool.pending() if spool.has_pending() else ():
                if not await self._handle(spooled.request, None):
                    return
                spooled.discard()
                await asyncio.sleep(0)

    async def _handle(self, request: HookRequest, channel: HookChannel | None) -> bool:
        """False if the database could not take the event, which then belongs in the spool."""
        advisor = self._advisor
        advisor.hooks_fired.setdefault(request.host, {})[request.name] = request.at
        try:
            try:
                await self._route(request, await _parse(request), channel)
            except BadEvent as error:
                log.warning("Unusable %s event from %s: %s", request.name, request.host, error)
                self._count_loss(error.session_id, "bad_event")
            except sqlite3.Error:
                raise
            except Exception:
                # It would fail in the same way each time that it was replayed.
                log.exception("Failed on a %s event from %s", request.name, request.host)
                self._count_loss("", "worker_error")
            advisor.store.trim()
        except sqlite3.Error as error:
            advisor.note_database_fault(error)
            return False
        advisor.problems.pop("database", None)
        if channel:
            channel.receipt()
        return True

    def _count_loss(self, session_id: str, reason: str) -> None:
        if session := self._advisor.sessions.find(session_id):
            self._advisor.sessions.commit(session, session.record.but(has_missed=True).counting(reason))
        else:
            self._advisor.store.ledger.count_dropped(reason)

    async def _route(self, request: HookRequest, hook: Hook, channel: HookChannel | None) -> None:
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
                advisor.sessions.commit(session, state=pipeline.begin_command(session.state))
                effects = None
            else:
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

    async def _run_command(self, session: Session, hook: Hook, command: Command, channel: HookChannel | None) -> None:
        if channel and not channel.closed.is_set():
            channel.receipt()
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


async def _parse(request: HookRequest) -> Hook:
    if request.host not in HOSTS or request.oversized:
        raise BadEvent("it is too large" if request.oversized else "the host is unknown")
    arguments = (request.payload, request.env, request.at)
    if len(request.payload) > _PARSED_IN_A_THREAD_BYTES:
        return await asyncio.to_thread(HOSTS[request.host].parse, *arguments)
    return HOSTS[request.host].parse(*arguments)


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

"""One council at work in the controller: its record, its tokens, its progress, and all that can end it."""

import asyncio
import contextlib
import logging
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from companion.controller import material
from companion.controller.advisor import Advisor
from companion.controller.configuration import Effective
from companion.controller.sessions import Session
from companion.core.messages import Message
from companion.core.packet import digest
from companion.council import meeting, progress, writeup
from companion.council.clerk import Clerk
from companion.council.failures import Abort
from companion.council.project import Project
from companion.council.record import Record, Seat
from companion.council.report import Report
from companion.council.tools import Toolbox, off_the_loop
from companion.providers.conversation import Usage
from companion.providers.provider import Target
from companion.store.councils import State, Summary

DIGEST_CHARS = 24_000
_SHOWN_BYTES = 32_000  # of a report on a screen, which reads it at every change

ERASED = Message("Its record was erased.", "其记录已被清除。")
_SWITCHED_OFF = Message("The advisor was turned off.", "顾问已被关闭。")
_NOBODY_WAITS = Message("Whoever called it stopped waiting.", "发起方已不再等待。")
_CANCELLED = Message("Cancelled. {why}", "已取消。{why}")
_FAULT = Message("The controller failed; see its log.", "控制器出错，请查看日志。")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    state: State
    record: Record
    report: Report


class Run:
    """`on_progress` gets each new line of progress."""

    def __init__(
        self,
        advisor: Advisor,
        effective: Effective,
        record: Record,
        targets: Mapping[Seat, Target],
        on_progress: Callable[[Message], None],
    ) -> None:
        self._advisor, self._effective, self._on_progress = advisor, effective, on_progress
        self._plan = plan = record.plan
        toolbox = Toolbox(Project(Path(plan.project), self._is_private), effective.redactor) if plan.project else None
        # After a crash, the turns are all that is left of what members read.
        untrusted = [said.text for said in record.statements]
        self._clerk = Clerk(record, targets, advisor.client, self, effective.redactor, toolbox, untrusted)
        self._told = record
        self._was_on = self._is_on()
        self._cancelled: Message | None = None
        self._stop = asyncio.Event()

    async def hold(self, left: asyncio.Event, *, digest_of: Session | None = None) -> Outcome:
        advisor, record = self._advisor, self._clerk.record
        if not advisor.store.councils.has(self._plan.id):
            advisor.store.councils.add(self._summary(record), record.model_dump_json().encode())
        advisor.councils[self._plan.id] = self.cancel
        advisor.listeners.append(self._watch)
        try:
            self._on_progress(progress.opened(self._plan))
            self._on_progress(progress.standing(record))
            advisor.changed()
            return await self._conclude(await self._sit(left, digest_of if self._was_on else None))
        finally:
            advisor.listeners.remove(self._watch)
            del advisor.councils[self._plan.id]
            advisor.changed()

    def cancel(self, why: Message) -> None:
        self._cancelled = self._cancelled or _CANCELLED.format(why=why)
        self._stop.set()

    def save(self, record: Record) -> None:
        self._advisor.store.councils.update(self._summary(record), record.model_dump_json().encode())
        told, self._told = self._told, record
        if news := progress.news(told, record):
            for line in news:
                self._on_progress(line)
            self._advisor.changed()

    def permit(self) -> None:
        if self._cancelled:
            raise Abort(self._cancelled)
        payer = self._payer()
        if error := self._advisor.budget.exhausted(self._effective.settings, payer.record if payer else None):
            raise Abort(error.problem.message)

    def tokens_left(self) -> int:
        payer = self._payer()
        return self._advisor.budget.left(self._effective.settings, payer.record if payer else None)

    def spend(self, usage: Usage) -> None:
        self._advisor.budget.spend(usage, self._payer())

    async def _sit(self, left: asyncio.Event, digest_of: Session | None) -> dict[str, str] | Message:
        """The report's sections, or why there are none."""
        work = asyncio.create_task(self._deliberate(digest_of))
        tasks = [work, asyncio.create_task(left.wait()), asyncio.create_task(self._stop.wait())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        await asyncio.wait(tasks)
        if left.is_set():
            self.cancel(_NOBODY_WAITS)
        return self._cancelled or work.result()

    async def _deliberate(self, digest_of: Session | None) -> dict[str, str] | Message:
        try:
            if digest_of:
                shown, _ = await material.fetch(self._advisor.store, digest_of, self._effective, "stop")
                text = await off_the_loop(lambda: self._effective.redactor.redact(digest(shown, DIGEST_CHARS)))
                self._clerk.write(plan=self._plan.but(digest=text.strip() if shown.entries else ""))
            return await meeting.hold(self._clerk)
        except Abort as abort:
            return abort.why
        except sqlite3.Error as error:
            return self._advisor.note_database_fault(error).message
        except Exception:
            log.exception("Council %s failed", self._plan.id)
            return _FAULT

    async def _conclude(self, result: dict[str, str] | Message) -> Outcome:
        clerk, councils = self._clerk, self._advisor.store.councils
        clerk.write()
        if isinstance(result, dict):
            report = await off_the_loop(partial(writeup.write_report, clerk, result))
        if why := self._cancelled or (result if isinstance(result, Message) else None):
            if not councils.has(self._plan.id):
                clerk.record = clerk.record.but(statements=())
            report = await off_the_loop(partial(writeup.write_abort, clerk, why))
        state: State = "done" if why is None else "cancelled" if why is self._cancelled else "aborted"
        record = clerk.record.but(has_ended=True)
        ending = {"state": state, "progress": progress.ENDINGS[state], "report": report.gist(_SHOWN_BYTES)}
        councils.update(self._summary(record).but(**ending), record.model_dump_json().encode())
        councils.trim()
        log.info("Council %s: %s after %d dispatches", self._plan.id, state, len(record.dispatches))
        return Outcome(state, record, report)

    def _watch(self) -> None:
        """Off and forget win over a council under way."""
        with contextlib.suppress(sqlite3.Error):  # its next write reports that
            if not self._advisor.store.councils.has(self._plan.id):
                self.cancel(ERASED)
        if self._was_on and not self._is_on():
            self.cancel(_SWITCHED_OFF)

    def _is_on(self) -> bool:
        sessions = self._advisor.sessions
        if self._plan.is_sessions_own and (session := sessions.loaded.get(self._plan.session)):
            return sessions.gate(session.record, self._effective) == "on"
        return not sessions.are_paused

    def _payer(self) -> Session | None:
        return self._advisor.sessions.find(self._plan.session) if self._plan.is_sessions_own else None

    def _is_private(self, path: str) -> bool:
        return self._effective.excludes(path) or Path(path).is_relative_to(self._advisor.state_dir.resolve())

    def _summary(self, record: Record) -> Summary:
        plan, total = record.plan, len(record.seated)
        return Summary(
            id=plan.id,
            session=plan.session,
            at=plan.at,
            state="running",
            round=min(record.round, plan.rounds),
            rounds=plan.rounds,
            done=total - len(record.awaited),
            total=total,
            progress=progress.standing(record),
        )

"""The parts of a controller, put together."""

import asyncio
import contextlib
import logging
import sqlite3
from collections.abc import Callable, Coroutine, Iterator
from typing import TYPE_CHECKING, Any

from companion.controller.budget import Budget
from companion.controller.configuration import Configuration
from companion.controller.reviews import Reviews
from companion.controller.sessions import Sessions
from companion.core.messages import Message, Problem
from companion.desktop.windows import Panel
from companion.providers.client import ModelClient
from companion.store.database import cause_of, is_damage
from companion.store.rescue import rescue_switches
from companion.store.store import Store
from companion.system import paths

if TYPE_CHECKING:
    from companion.controller.attachment import Attachment

log = logging.getLogger(__name__)


class Advisor:
    """`read_only` is for a command that wants an answer while no controller runs."""

    def __init__(self, *, read_only: bool = False) -> None:
        self.read_only = read_only
        self.listeners: list[Callable[[], None]] = []
        self.configuration = Configuration(remembers=not read_only)
        self.configuration.listeners.append(self.changed)
        self.state_dir = paths.state_dir(self.configuration.effective().settings.state_dir)
        self.store = Store(self.state_dir, read_only=read_only)
        self.sessions = Sessions(self.store, self.changed)
        self.budget = Budget(self.store, self.sessions)
        self.client = ModelClient(self.changed)
        self.reviews = Reviews(
            self.configuration, self.store, self.sessions, self.budget, self.client, self.changed, self.guarded
        )

        self.url: str | None = None  # of the panel API
        self.panel = Panel()
        self.attachment: Attachment | None = None  # to ZCode's windows
        self.problems: dict[str, Problem] = {}  # of the controller itself, each under the part that has it
        self.hooks_fired: dict[str, dict[str, float]] = {}
        self.is_resident = False  # it stays even when idle
        self.is_needed = False  # a hook or a window has used it, so it outlasts the command that started it
        self.idle_ticks = 0  # not seconds, so that neither sleep nor a change of the clock looks like idleness
        self.stopping = asyncio.Event()
        self.tasks: set[asyncio.Task[None]] = set()
        self.operations_running = 0
        self.councils: dict[str, Callable[[Message], None]] = {}  # those that run, each with what cancels it
        with self.guarded():
            self._rescue()
            self.hooks_fired = self.store.ledger.flag("hooks_fired", {})

    @property
    def is_busy(self) -> bool:
        return self.operations_running > 0 or any(session.reviewing for session in self.sessions.loaded.values())

    def changed(self) -> None:
        """What a screen shows may be different now. This is on the hook's path, so listeners must be quick."""
        for listener in self.listeners:
            listener()

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """For work that nobody waits on: a fault of the database ends it, and is dealt with."""
        try:
            yield
        except sqlite3.Error as error:
            self.note_database_fault(error)

    def note_database_fault(self, error: sqlite3.Error) -> Problem:
        log.error("Database: %s", cause_of(error))
        problem = self.store.database.explain(error).problem
        if is_damage(error) and not self.read_only:
            self._start_afresh()
        else:
            self.problems["database"] = problem
        self.changed()
        return problem

    async def close(self) -> None:
        for task in self.tasks:
            task.cancel()
        await asyncio.gather(*self.tasks, return_exceptions=True)
        await self.client.close()
        self.store.database.close()

    def _start_afresh(self) -> None:
        try:
            self.store.database.start_afresh()
            self._rescue()
            for session in list(self.sessions.loaded.values()):
                self.sessions.commit(session)
        except (sqlite3.Error, OSError) as error:
            log.error("No new database: %s", error)
            self.stopping.set()  # hooks keep their events, and the next controller tries again

    def _rescue(self) -> None:
        if damaged := self.store.database.replaced:
            rescue_switches(damaged, self.store)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed", exc_info=error)

"""The controller's life: from taking the lock to leaving."""

import asyncio
import contextlib
import gc
import logging
import signal
import sys
from collections.abc import Callable
from typing import Any

from companion import __version__
from companion.controller import logs, panel, registration
from companion.controller.advisor import Advisor
from companion.controller.attachment import Attachment
from companion.controller.clock import WaryClock
from companion.controller.hooks import Hooks
from companion.controller.operations import table
from companion.system import runtime
from companion.transport import lifecycle
from companion.transport.server import CallChannel, HookChannel, HookRequest, Server

IDLE_SECONDS = 30 * 60
_TICK_SECONDS = 3
# After each system call the event loop waits this long for a busy thread to let go, and a hook makes dozens of them.
_THREAD_SWITCH_SECONDS = 0.0001
_PRUNE_EVERY_TICKS = 1200

log = logging.getLogger(__name__)


class Service:
    def __init__(self, claim: lifecycle.Claim, *, is_resident: bool, debug_port: int | None = None) -> None:
        self._claim = claim
        self.advisor = Advisor()
        self.advisor.is_resident = is_resident
        self._attachment = self.advisor.attachment = Attachment(self.advisor, debug_port)
        self._hooks = Hooks(self.advisor)
        self._server = Server(self._on_hook, self._on_call)

    async def run(self, on_ready: Callable[[Advisor], None]) -> None:
        advisor = self.advisor
        logs.start(advisor.state_dir, lambda: advisor.configuration.effective().redactor)
        loop = asyncio.get_running_loop()
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: loop.call_soon_threadsafe(advisor.stopping.set))
        async with contextlib.AsyncExitStack() as parts:
            parts.push_async_callback(advisor.close)
            parts.callback(self._wind_up)
            with advisor.guarded():
                self._count_interrupted()
            await parts.enter_async_context(panel.serving(advisor))
            await self._server.start()
            parts.push_async_callback(self._server.close)
            with advisor.guarded():
                self._count_failed_starts()
            log.info("Controller %s started", __version__)
            advisor.in_background(self._keep_house())
            advisor.in_background(self._stop_on_request())
            advisor.in_background(registration.follow(advisor))
            advisor.in_background(self._attachment.follow())
            on_ready(advisor)
            await advisor.stopping.wait()
        log.info("Controller stopped")

    async def _on_hook(self, request: HookRequest, channel: HookChannel) -> None:
        self.advisor.idle_ticks = 0
        await self._hooks.answer(request, channel)

    async def _on_call(self, request: dict[str, Any], channel: CallChannel) -> dict[str, Any]:
        self.advisor.idle_ticks = 0
        await self._hooks.replay()
        caller = table.Caller(self.advisor, request["locale"], request["env"], channel.progress, channel.closed)
        return await table.call(caller, "socket", request["operation"], request["arguments"])

    async def _stop_on_request(self) -> None:
        await self._server.stop_requested.wait()
        self.advisor.stopping.set()

    async def _keep_house(self) -> None:
        advisor, clock, tick = self.advisor, WaryClock(), 0
        while self._claim.is_intact() and not runtime.is_gone() and advisor.idle_ticks * _TICK_SECONDS < IDLE_SECONDS:
            advisor.configuration.follow_file()
            await self._hooks.replay()
            now = clock.read()
            if tick % _PRUNE_EVERY_TICKS == 0:
                with advisor.guarded(), contextlib.suppress(OSError):  # from a report file; the next round takes it
                    await self._prune(now)
            await asyncio.sleep(_TICK_SECONDS)
            tick += 1
            advisor.idle_ticks = 0 if advisor.is_resident or advisor.is_busy else advisor.idle_ticks + 1
        advisor.stopping.set()

    def _count_interrupted(self) -> None:
        advisor = self.advisor
        for record in advisor.store.sessions.owed_reviews():
            if session := advisor.sessions.find(record.id):
                advisor.reviews.abandon(session)

    def _count_failed_starts(self) -> None:
        if failures := lifecycle.take_spawn_failures():
            self.advisor.store.ledger.count_dropped("spawn_failed", failures)

    async def _prune(self, now: float) -> None:
        advisor = self.advisor
        days = advisor.configuration.effective().settings.retention_days
        for _ in advisor.store.expire(days, now):
            await asyncio.sleep(0)  # hooks go first
        for session_id in advisor.store.prune(days, now):
            advisor.sessions.loaded.pop(session_id, None)
        advisor.store.ledger.set_flag("hooks_fired", advisor.hooks_fired)

    def _wind_up(self) -> None:
        advisor = self.advisor
        with advisor.guarded():
            for session in list(advisor.sessions.loaded.values()):
                advisor.reviews.abandon(session)
            advisor.store.ledger.set_flag("hooks_fired", advisor.hooks_fired)


def serve(
    claim: lifecycle.Claim,
    *,
    is_resident: bool,
    debug_port: int | None = None,
    on_ready: Callable[[Advisor], None] = lambda _: None,
) -> None:
    """Run until stopped. Raises `UserError` if the database can't be used."""

    async def run() -> None:
        await Service(claim, is_resident=is_resident, debug_port=debug_port).run(on_ready)

    gc.freeze()  # or each full collection would walk all that was imported, while hooks wait
    gc.enable()
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    try:
        asyncio.run(run())
    finally:
        claim.release()

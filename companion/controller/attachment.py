"""Finding ZCode and staying attached to it. Nothing here is needed for a review."""

import asyncio
import contextlib
import importlib
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from companion.controller.advisor import Advisor
from companion.controller.takeover import Portless
from companion.core.messages import UserError
from companion.desktop.launching import Application
from companion.system.display import adopt_display
from companion.system.processes import Identity, inherited_environment
from companion.system.zcode_app import find_zcode
from companion.system.zcode_processes import Finder, Instance, environment_of

if TYPE_CHECKING:
    from companion.desktop.injection import Page

_LOOK_SECONDS = 2
_RETRY_SECONDS = 0.5  # for a port that was named


class Attachment:
    def __init__(self, advisor: Advisor, port: int | None) -> None:
        self.advisor = advisor
        self.pages: list[Page] = []
        self.portless: Portless | None = None
        self.launching = asyncio.Lock()  # held from looking for ZCode to having started it
        self.launcher_env: Mapping[str, str] = {}  # ours is bare, and ZCode's agent needs the user's; never stored
        self._named_port = port
        self._finder = Finder(None)
        self._connection: asyncio.Task[None] | None = None
        self._look_now = asyncio.Event()

    async def follow(self) -> None:
        while True:
            self._look_now.clear()
            if port := self._named_port or await self._find_port():
                self._connection = self.advisor.in_background(self._attend(port))
                await asyncio.wait([self._connection])
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._look_now.wait(), _RETRY_SECONDS if self._named_port else _LOOK_SECONDS)

    def name_port(self, port: int | None) -> None:
        """Attach to this port and no other. None: to whichever ZCode has."""
        if port != self._named_port:
            self._named_port = port
            self.advisor.problems.pop("debug_port", None)
            if self._connection:
                self._connection.cancel()
        self._look_now.set()

    async def look(self) -> Instance | None:
        """The ZCode that is running. Call it with `launching` held."""
        instance = await asyncio.to_thread(self._find, self.remembered("launched"))
        if instance:
            self._notice(instance)
        return instance

    async def launch(self, env: Mapping[str, str]) -> Instance:
        """Call it with `launching` held. Raises `UserError`."""
        instance = await Application.read().launch(self.launcher_env or env or inherited_environment())
        self.remember("launched", instance.identity)
        self._notice(instance)
        self._look_now.set()
        return instance

    def remember(self, role: str, identity: Identity) -> None:
        """ZCode outlives a controller, and the next one must not treat it as new."""
        with contextlib.suppress(sqlite3.Error):
            self.advisor.store.ledger.set_flag(f"zcode_{role}", astuple(identity))

    def remembered(self, role: str) -> Identity | None:
        with contextlib.suppress(sqlite3.Error):
            if known := self.advisor.store.ledger.flag(f"zcode_{role}"):
                return Identity(*known)
        return None

    def _find(self, launched: Identity | None) -> Instance | None:
        if (executable := _installed()) != self._finder.executable:
            self._finder = Finder(executable)
        return self._finder.find(launched)

    async def _find_port(self) -> int | None:
        async with self.launching:
            instance = await self.look()
        if instance is None or instance.port is None:
            self.advisor.problems.pop("debug_port", None)
            return None
        adopt_display(environment_of(instance.identity))
        return instance.port

    def _notice(self, instance: Instance) -> None:
        is_known = self.portless is not None and self.portless.identity == instance.identity
        if instance.port is None and not instance.is_starting and not is_known:
            self.portless = Portless(self, instance.identity)
        elif instance.port and self.portless and is_known:
            self.portless.withdraw()

    async def _attend(self, port: int) -> None:
        # Loaded late, since most controllers never attach, and in a thread, since hooks can't wait.
        await asyncio.to_thread(importlib.import_module, "companion.controller.badges")
        from companion.controller.badges import attend

        await attend(self.advisor, port, self.pages)


def _installed() -> Path | None:
    """A ZCode that can't be found or configured is still recognised by its name."""
    with contextlib.suppress(UserError):
        configured = Application.read().configured
        return find_zcode(configured) if configured else _in_usual_places(int(time.monotonic() // 60))
    return None


@lru_cache(maxsize=1)
def _in_usual_places(_minute: int) -> Path | None:
    """Searched once a minute: it costs more than all else that an idle controller does."""
    return find_zcode()

"""Keeping the installed plugins in step with this version and with the settings."""

import asyncio
import logging

from companion.controller.advisor import Advisor
from companion.core.messages import UserError
from companion.hosts.registry import HOSTS
from companion.transport.deploy import installed_hosts

log = logging.getLogger(__name__)


async def follow(advisor: Advisor) -> None:
    """Rewrite outdated plugins at the start, and whenever the task guard begins or ceases to need its hook."""
    changed, written_for = asyncio.Event(), None

    def is_strict() -> bool:
        return advisor.configuration.effective().settings.task_guard.strict

    advisor.configuration.listeners.append(changed.set)
    while True:
        if is_strict() != written_for and not advisor.configuration.effective().blocker:
            written_for = is_strict()
            await asyncio.to_thread(_rewrite_outdated, written_for)
        await changed.wait()
        changed.clear()


def _rewrite_outdated(strict_guard: bool) -> None:
    for name in installed_hosts():
        try:
            if name in HOSTS and HOSTS[name].registration(strict_guard=strict_guard) == "outdated":
                HOSTS[name].install(strict_guard=strict_guard)
        except (UserError, OSError) as error:
            log.warning("The plugin for %s stays outdated: %s", name, error)

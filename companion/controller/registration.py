"""Keeping the installed plugins in step with this copy of the program and with the settings."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator

import filelock

from companion import __version__
from companion.controller import startup
from companion.controller.advisor import Advisor
from companion.core.messages import Message, Problem, UserError
from companion.hosts.base import Host
from companion.hosts.common import writing
from companion.hosts.registry import HOSTS
from companion.system import environments, location, moved_folders, paths, runtime
from companion.system.files import private_dir
from companion.transport import client, deploy
from companion.transport.versions import is_newer

_HOME_VARIABLES = {"claude-code": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}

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
            for problem in await asyncio.to_thread(_rewrite_outdated, written_for):
                log.warning("A plugin stays outdated: %s", problem.message.en)
        await changed.wait()
        changed.clear()


def register(host: Host | None, *, strict_guard: bool) -> tuple[list[Message], list[Problem]]:
    """Install for `host`, if given, and point all that is registered at this copy. Not for the controller to call.

    Returns what the host has to say, and what could not be repaired.
    """
    location.require_settled()
    previous = deploy.deployed_launch()
    said = host.install(strict_guard=strict_guard) if host else []
    if host and host.name in _HOME_VARIABLES:
        moved_folders.remember(_HOME_VARIABLES[host.name])
    if _is_superseded():
        return said, []
    environments.make_lasting()
    problems = _rewrite_outdated(strict_guard)
    try:
        startup.repoint(shortcuts_too=previous is None or previous.argv != runtime.controller_command())
    except UserError as error:
        problems.append(error.problem)
    if previous and not previous.is_runnable():
        client.stop_controller()  # it can no longer load its modules or open a window
    return said, problems


def is_active_in_zcode() -> bool:
    """Raises `UserError` if ZCode's configuration can't be read."""
    if "zcode" not in deploy.installed_hosts():
        return False
    return HOSTS["zcode"].registration(strict_guard=False) in ("installed", "outdated")


@contextlib.contextmanager
def exclusively() -> Iterator[None]:
    """Or a controller that is rewriting a plugin would bring back one that is being removed."""
    with writing(), filelock.FileLock(private_dir(paths.run_dir()) / "registration-lock"):
        yield


@exclusively()
def _rewrite_outdated(strict_guard: bool) -> list[Problem]:
    if location.is_passing(location.anchor()) or _is_superseded():
        return []
    moved_folders.recall()
    problems = []
    for host in filter(None, map(HOSTS.get, deploy.installed_hosts())):
        try:
            # A disabled plugin stays so, but must work when it is enabled again.
            if host.registration(strict_guard=strict_guard) in ("outdated", "disabled"):
                host.install(strict_guard=strict_guard)
        except UserError as error:
            problems.append(error.problem)
    return problems


def _is_superseded() -> bool:
    """Opening an old copy must not undo an upgrade. Only `install` downgrades."""
    deployed = deploy.deployed_launch()
    return deployed is not None and deployed.is_runnable() and is_newer(deploy.version_on_disk(deployed), __version__)

"""Taking everything of ours out of the hosts and the system."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from companion.controller import logs, registration, startup
from companion.core.messages import Message, Problem, UserError
from companion.desktop import tray_slot
from companion.hosts.base import Host
from companion.hosts.common import writing
from companion.hosts.registry import HOSTS
from companion.store.database import FILE_NAME
from companion.system import milestones, moved_folders, paths
from companion.transport import deploy

_REMOVED = Message(
    "The advisor is in no host now, and does not start at login. The program itself and your settings remain.",
    "顾问已不在任何宿主中，也不会在登录时启动。程序本身和你的设置仍然保留。",
)
KEPT = Message("The history is kept in {path}.", "历史记录保留在 {path}。")
DELETED = Message("The history is deleted.", "历史记录已删除。")


@dataclass
class Outcome:
    messages: list[Message] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def remove_entries() -> Outcome:
    """One host with a broken file keeps no other entry in place."""
    moved_folders.recall()
    outcome = Outcome()
    steps: list[Callable[[], list[Message]]] = [partial(_remove_from, host) for host in HOSTS.values()]
    for step in (*steps, _remove_autostart, startup.remove_shortcuts):
        try:
            outcome.messages += step()
        except UserError as error:
            outcome.problems.append(error.problem)
    tray_slot.dismiss()
    milestones.forget("first-start", "autostart-chosen")
    if not outcome.problems:
        outcome.messages.append(_REMOVED)
    return outcome


def delete_history(state_dir: Path) -> None:
    """The controller must have closed the database. `stateDir` may hold the user's own files, so ours go by name."""
    with writing():
        logs.erase(state_dir)
        for file in [*state_dir.glob(f"{FILE_NAME}*"), *state_dir.glob(f"damaged-*-{FILE_NAME}*")]:
            file.unlink()
    shutil.rmtree(paths.advisor_home(), ignore_errors=True)


@registration.exclusively()
def _remove_from(host: Host) -> list[Message]:
    is_installed = host.name in deploy.installed_hosts()
    try:
        is_installed = is_installed or host.registration(strict_guard=False) != "absent"
        said = host.uninstall()
    except UserError:
        if not is_installed:
            return []  # a fault in the file of a host that never had us is not ours to report
        deploy.withdraw(host.name)  # its entry stays, but its hooks fall silent
        raise
    return said if is_installed else []


def _remove_autostart() -> list[Message]:
    startup.set_autostart(False)
    return []

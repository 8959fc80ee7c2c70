"""What a start by hand adds to a running controller."""

from companion.cli.terminal import effective
from companion.controller import startup
from companion.core.messages import UserError
from companion.desktop import tray_slot
from companion.system import milestones
from companion.system.screen import has_screen


def appear() -> None:
    """Show the tray icon and, on the first start with no reviewer, the settings window."""
    startup.record_login_problem(None)  # if it persists, the user now sees it for themselves
    tray_slot.show()
    if has_screen() and not milestones.is_reached("first-start"):
        milestones.reach("first-start")
        if not _has_reviewer():
            tray_slot.run_detached("panel")


def _has_reviewer() -> bool:
    try:
        return effective().target() is not None
    except UserError:
        return False

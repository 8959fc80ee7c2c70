"""`autostart` and `shortcut`."""

from typing import Annotated, Literal

import typer

from companion.cli.terminal import locale, say
from companion.controller import report, startup
from companion.controller.views import problem_views
from companion.core.messages import Message

_NO_SHORTCUT = Message("There is no shortcut that this command made.", "没有由此命令创建的快捷方式。")


def autostart(action: Annotated[Literal["install", "status", "uninstall"], typer.Argument()] = "status") -> None:
    """Start the advisor at login, see whether it does, or stop that."""
    if action != "status":
        startup.set_autostart(action == "install")
    state, place = startup.autostart_state()
    say(startup.STATES[state].format(place=place), *report.problems(problem_views(startup.login_problems(), locale())))


def shortcut(action: Annotated[Literal["install", "uninstall"], typer.Argument()]) -> None:
    """Make or remove a shortcut that opens ZCode with the advisor, after an install with pip or uv."""
    say(*(startup.install_shortcuts() if action == "install" else startup.remove_shortcuts() or [_NO_SHORTCUT]))

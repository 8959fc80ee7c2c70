"""`zcode-advisor` with no command."""

import sys

import typer

from companion.cli import first_start
from companion.cli.installing import install
from companion.cli.remote import ask
from companion.cli.reviewing import review
from companion.cli.terminal import locale, say
from companion.controller.operations import launching
from companion.controller.takeover import OFFER
from companion.core.messages import Message, UserError
from companion.desktop.launching import Application
from companion.system.processes import inherited_environment
from companion.system.zcode_processes import Finder

_WAYS_ON = Message(
    "For Claude Code, run `zcode-advisor install --host claude-code`.\n"
    "For Codex, run `zcode-advisor install --host codex`.\n\n"
    "This is what the instant checks make of a made-up session:\n",
    "如使用 Claude Code，请运行 `zcode-advisor install --host claude-code`。\n"
    "如使用 Codex，请运行 `zcode-advisor install --host codex`。\n\n"
    "下面是即时检查对一段虚构会话的看法：\n",
)


def start() -> None:
    application = Application.read()
    try:
        application.executable()
    except UserError as error:
        if Finder(None).find() is None:
            say(error.problem.message, error.problem.remedy or "", _WAYS_ON)
            review(sample=True, checks_only=True)
            return
    install()
    open_zcode(interactive=all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)))
    first_start.appear()


def open_zcode(*, interactive: bool) -> None:
    """Launch ZCode or attach to it, from a controller that stays. Unless `interactive`, a window puts any question."""
    opening = launching.Opening(interactive=interactive, environment=inherited_environment())
    opened = ask(launching.open_zcode, opening)
    say(*opened.messages)
    if interactive and opened.can_restart and typer.confirm(OFFER.text(locale()), default=False):
        say(*ask(launching.open_zcode, opening.but(restart=True)).messages)

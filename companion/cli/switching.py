"""`setup`, `on`, `off`, `model` and `forget`."""

import shlex
from typing import Annotated

import typer

from companion.cli.looking import show_probe, show_try
from companion.cli.options import SessionId
from companion.cli.remote import ask
from companion.cli.terminal import say
from companion.controller import report
from companion.controller.operations import reviewer, switches
from companion.controller.operations.lookup import ForSession
from companion.controller.slash import SAVED, parse_pin
from companion.core.messages import Message, UserError

_CHOOSE = Message(
    "Choose one, for example: `zcode-advisor setup {flags}`", "请选择一个，例如：`zcode-advisor setup {flags}`"
)
_ONE_OF = Message("Give either --session ID or --all.", "请指定 --session ID 或 --all，二者取一。")

Everything = Annotated[bool, typer.Option("--all", help="Every session.")]


def setup(
    provider: Annotated[str, typer.Option(metavar="ID", help="A provider's id or name.")] = "",
    model: Annotated[str, typer.Option(metavar="ID", help="By default, the provider's first.")] = "",
) -> None:
    """List the possible reviewers, or save one as the global reviewer and probe it."""
    if provider or model:
        view = ask(reviewer.setup, reviewer.Choice(provider=provider, model=model), show_try)
        say(SAVED)
        show_probe(view)
        return
    listing = ask(reviewer.providers, reviewer.Listing())
    say(*report.providers(listing))
    if example := next((one for one in listing.providers if one.models), None):
        say("", _CHOOSE.format(flags=shlex.join(["--provider", example.id, "--model", example.models[0]])))


def on(session: SessionId = None, everything: Everything = False) -> None:
    """Turn a session on; with --all, end a pause."""
    _switch(session, everything, enabled=True)


def off(session: SessionId = None, everything: Everything = False) -> None:
    """Turn a session off; with --all, pause everything until `on --all`."""
    _switch(session, everything, enabled=False)


def model(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[set MODEL [provider:ID] | provider ID | reset]")
    ] = None,
    session: SessionId = None,
) -> None:
    """Show a session's reviewer, pin another to it, or go back to the global one."""
    if choice := parse_pin(words or []):
        view = ask(switches.pin, switches.PinModel(session=session, **choice.model_dump()))
    else:
        view = ask(switches.session, ForSession(session=session))
    say(*report.gate(view), report.reviewer(view.reviewer))


def forget(session: SessionId = None, everything: Everything = False) -> None:
    """Erase what is stored about one session, or about all."""
    if bool(session) == everything:
        raise UserError("bad_request", _ONE_OF)
    say(*ask(switches.forget, ForSession(session=session or None)).messages)


def _switch(session: str | None, everything: bool, *, enabled: bool) -> None:
    if session and everything:
        raise UserError("bad_request", _ONE_OF)
    if everything:
        say(*ask(switches.pause, switches.Pause(paused=not enabled)).messages)
    else:
        say(*report.gate(ask(switches.switch, switches.Switch(session=session, enabled=enabled))))

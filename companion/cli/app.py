"""The table of commands, and what happens around every one of them."""

from typing import Annotated

import typer

from companion import __version__
from companion.cli import (
    autostart,
    controller,
    council,
    installing,
    launcher,
    looking,
    panel,
    reviewing,
    start,
    switching,
)
from companion.cli.terminal import run_command

app = typer.Typer(
    name="zcode-advisor",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    installing.install,
    installing.uninstall,
    controller.serve,
    controller.stop,
    looking.status,
    switching.setup,
    switching.on,
    switching.off,
    switching.model,
    switching.forget,
    looking.doctor,
    looking.providers,
    reviewing.review,
    looking.history,
    panel.panel,
    council.council,
    council.ask,
    autostart.autostart,
    autostart.shortcut,
):
    app.command()(command)
app.command(hidden=True)(launcher.launch)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """A second opinion for your coding agent.

    With no command, it sets ZCode up, starts the controller, and launches or attaches to ZCode.
    """
    if version:
        print(f"zcode-advisor {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        start.start()


def run() -> None:
    run_command(lambda: app(prog_name="zcode-advisor"))

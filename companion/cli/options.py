"""Options that several commands share."""

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SessionId = Annotated[str | None, typer.Option("--session", metavar="ID", help="The session, as `status` lists it.")]

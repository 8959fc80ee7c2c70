"""Everything that a command prints passes through here, so no escape in a model's or a file's text gets out."""

import functools
import json
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from companion.controller import report
from companion.controller.configuration import Configuration, Effective
from companion.controller.report import Line
from companion.controller.views import ProblemView, runnable
from companion.core.messages import Locale, Message
from companion.core.text import plain

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SessionId = Annotated[str | None, typer.Option("--session", metavar="ID", help="The session, as `status` lists it.")]


class Refusal(Exception):
    """The controller's form of a `UserError`."""

    def __init__(self, problem: ProblemView) -> None:
        super().__init__(problem.message)
        self.problem = problem


@functools.cache
def effective() -> Effective:
    """The settings as this shell has them."""
    return Configuration().effective()


def locale() -> Locale:
    return effective().screen_locale


def say(*lines: Line) -> None:
    print(_text(lines), flush=True)


def say_aside(*lines: Line) -> None:
    """Progress and complaints, which must not mix with a result that is piped on."""
    print(_text(lines), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def complain(problem: ProblemView) -> None:
    say_aside(*report.problems([problem]))


def _text(lines: Iterable[Line]) -> str:
    return plain("\n".join(runnable(line.text(locale())) if isinstance(line, Message) else line for line in lines))

"""Everything that a command prints passes through here, so no escape in a model's or a file's text gets out."""

import functools
import io
import json
import sys
from collections.abc import Callable, Iterable

from companion.controller import report
from companion.controller.configuration import Configuration, Effective
from companion.controller.report import Line
from companion.controller.views import ProblemView, problem_view, runnable
from companion.core.messages import Locale, Message, UserError
from companion.core.text import plain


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


def run_command(command: Callable[[], object]) -> None:
    """A refusal ends it with a message and exit code 1."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        command()
    except (UserError, Refusal) as error:
        complain(error.problem if isinstance(error, Refusal) else problem_view(error.problem, locale()))
        sys.exit(1)


def _text(lines: Iterable[Line]) -> str:
    return plain("\n".join(runnable(line.text(locale())) if isinstance(line, Message) else line for line in lines))

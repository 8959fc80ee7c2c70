"""The table of operations, and how one is called by name."""

import asyncio
import inspect
import sqlite3
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from pydantic import ConfigDict, ValidationError

from companion.controller.advisor import Advisor
from companion.controller.configuration import Effective
from companion.controller.sessions import Session
from companion.controller.views import View, problem_view, runnable
from companion.core.messages import Locale, Message, UserError
from companion.core.settings import Section

# The private socket reaches every operation. The panel API and the badge reach only those that name them.
Surface = Literal["socket", "panel", "badge"]

_UNKNOWN = Message("There is no operation {name}.", "没有名为 {name} 的操作。")
_BAD_ARGUMENT = Message("{name}: {cause}", "{name}：{cause}")


class Arguments(Section):
    model_config = ConfigDict(extra="forbid", str_max_length=10_000)


@dataclass(frozen=True)
class Caller:
    advisor: Advisor
    locale: Locale
    env: Mapping[str, str] = field(default_factory=dict)  # treated like a session's
    progress: Callable[[dict[str, Any]], None] = lambda _: None
    left: asyncio.Event = field(default_factory=asyncio.Event)  # nobody waits for the answer any more

    def effective(self, session: Session | None = None) -> Effective:
        """A session's own environment is known once it has sent an event to this controller."""
        return self.advisor.configuration.effective(self.env if session is None or session.env is None else session.env)

    def say(self, message: Message, **values: object) -> str:
        return runnable((message.format(**values) if values else message).text(self.locale))


Handler = Callable[[Caller, Any], Coroutine[Any, Any, View]]
AnyHandler = TypeVar("AnyHandler", bound=Handler)


@dataclass(frozen=True)
class Operation:
    handler: Handler
    arguments: type[Arguments]
    surfaces: tuple[Surface, ...]
    reads_only: bool  # so it can be answered while no controller runs


OPERATIONS: dict[str, Operation] = {}


def operation(*surfaces: Surface, reads_only: bool = False) -> Callable[[AnyHandler], AnyHandler]:
    """Enter a function in the table. Its second parameter's type validates the arguments."""

    def enter(handler: AnyHandler) -> AnyHandler:
        _, arguments = inspect.signature(handler).parameters.values()
        OPERATIONS[name_of(handler)] = Operation(handler, arguments.annotation, ("socket", *surfaces), reads_only)
        return handler

    return enter


def name_of(handler: Handler) -> str:
    return handler.__name__.replace("_", "-")


async def call(caller: Caller, surface: Surface, name: str, arguments: object) -> dict[str, Any]:
    """Either `{"result": …}` or `{"error": {code, message, remedy}}`."""
    try:
        entry = OPERATIONS.get(name)
        if entry is None or surface not in entry.surfaces:
            raise UserError("unknown_operation", _UNKNOWN.format(name=name))
        view = await perform(caller, entry.handler(caller, _validated(entry.arguments, arguments)))
    except UserError as error:
        return {"error": problem_view(error.problem, caller.locale).model_dump()}
    return {"result": view.model_dump(mode="json")}


Result = TypeVar("Result")


async def perform(caller: Caller, work: Coroutine[Any, Any, Result]) -> Result:
    """The controller stays while this runs, and a fault of the database comes out as a `UserError`."""
    caller.advisor.operations_running += 1
    try:
        return await work
    except sqlite3.Error as error:
        problem = caller.advisor.note_database_fault(error)
        raise UserError(problem.code, problem.message, problem.remedy) from error
    finally:
        caller.advisor.operations_running -= 1


def _validated(model: type[Arguments], given: object) -> Arguments:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        detail = error.errors()[0]
        name = ".".join(map(str, detail["loc"])) or "arguments"
        raise UserError("bad_request", _BAD_ARGUMENT.format(name=name, cause=detail["msg"])) from error

"""Running an operation: in the controller, or right here if it only reads and none is running."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, TypeVar, get_type_hints

from companion.cli.terminal import Refusal, effective, locale
from companion.controller.advisor import Advisor
from companion.controller.operations import lifetime
from companion.controller.operations.table import OPERATIONS, Arguments, Caller, call, name_of
from companion.controller.views import ProblemView, View
from companion.core.messages import Message, UserError
from companion.transport import client

Given = TypeVar("Given", bound=Arguments)
Result = TypeVar("Result", bound=View)

_DOWN = Message("The controller did not answer: {cause}", "控制器没有响应：{cause}")
_DOWN_REMEDY = Message(
    "Run `zcode-advisor stop`, then `zcode-advisor serve` to see why.",
    "先运行 `zcode-advisor stop`，再运行 `zcode-advisor serve` 查看原因。",
)


def ask(
    operation: Callable[[Caller, Given], Coroutine[Any, Any, Result]],
    arguments: Given,
    on_progress: client.OnProgress | None = None,
) -> Result:
    name, given = name_of(operation), arguments.model_dump(mode="json")
    if OPERATIONS[name].reads_only and not client.running():
        answer = asyncio.run(_read_here(name, given))
    else:
        with controller_running():
            answer = _send(name, given, on_progress)
    if "error" in answer:
        raise Refusal(ProblemView.model_validate(answer["error"]))
    result: type[Result] = get_type_hints(operation)["return"]
    return result.model_validate(answer["result"])


@contextlib.contextmanager
def controller_running() -> Iterator[None]:
    """The controller is the database's only writer. One that had to be started for this leaves again afterwards."""
    try:
        was_started = client.start_controller()
    except client.ControllerDown as error:
        Advisor(read_only=True).store.database.close()  # raises the likeliest cause, if it is the cause
        raise _down(error) from error
    try:
        yield
    finally:
        if was_started:
            with contextlib.suppress(UserError):
                _send(name_of(lifetime.release), {})


def _send(name: str, arguments: dict[str, Any], on_progress: client.OnProgress | None = None) -> dict[str, Any]:
    env = client.forwarded_env(os.environ, effective().settings.api_key_env)
    try:
        return client.call({"operation": name, "arguments": arguments, "locale": locale(), "env": env}, on_progress)
    except client.ControllerDown as error:
        raise _down(error) from error


async def _read_here(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    advisor = Advisor(read_only=True)
    try:
        return await call(Caller(advisor, locale()), "socket", name, arguments)
    finally:
        await advisor.close()


def _down(error: client.ControllerDown) -> UserError:
    return UserError("controller_down", _DOWN.format(cause=error), _DOWN_REMEDY)

"""Opening ZCode with the badge."""

import asyncio
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import Done
from companion.core.messages import Message
from companion.desktop.launching import Application
from companion.system.display import adopt_display
from companion.system.processes import inherited_environment

if TYPE_CHECKING:
    from companion.controller.attachment import Attachment

_POLL_SECONDS = 0.2
_POLLS_FOR_A_WINDOW = 15

_LAUNCHED = Message(
    "Started ZCode, with its debug port on 127.0.0.1:{port}. The badge is in the composer's toolbar.",
    "已启动 ZCode，调试端口为 127.0.0.1:{port}。徽章位于输入框的工具栏中。",
)
_RUNNING = Message(
    "ZCode is running already. The badge is in the composer's toolbar.", "ZCode 已在运行。徽章位于输入框的工具栏中。"
)


class Opening(Arguments):
    interactive: bool = False  # the caller puts any question itself; otherwise a window does
    restart: bool = False  # the user's answer to it
    environment: dict[str, Annotated[str, Field(max_length=1_000_000)]] = {}  # for ZCode, if it has to be started


class OpenedView(Done):
    can_restart: bool = False


class DebugPort(Arguments):
    port: Annotated[int, Field(ge=1, le=65535)]


@operation()
async def open_zcode(caller: Caller, arguments: Opening) -> OpenedView:
    """Launch ZCode, or attach to the one that is running. The controller stays from now on."""
    attachment = _attachment(caller)
    attachment.launcher_env = arguments.environment or attachment.launcher_env
    adopt_display(arguments.environment)
    try:
        said = await _open(attachment)
    finally:
        caller.advisor.is_resident = True
    if said:
        return OpenedView(messages=[caller.say(said)])
    portless = attachment.portless
    if portless is None:  # it has quit this moment
        return await open_zcode(caller, arguments)
    if arguments.restart and portless.can_restart:
        portless.note_told()
        return OpenedView(messages=[caller.say(await portless.restart())])
    if arguments.interactive:
        portless.note_told()
    else:
        portless.tell_in_window()
    return OpenedView(messages=[caller.say(portless.problem.message)], can_restart=portless.can_restart)


@operation()
async def attach(caller: Caller, arguments: DebugPort) -> Done:
    _attachment(caller).name_port(arguments.port)
    return Done()


async def _open(attachment: "Attachment") -> Message | None:
    """None if ZCode runs without a debug port."""
    application = Application.read()
    async with attachment.launching:
        if not attachment.pages:
            while (instance := await attachment.look()) and instance.is_starting:  # noqa: ASYNC110 - no event tells
                await asyncio.sleep(_POLL_SECONDS)
            attachment.name_port(None)
            if instance is None:
                port = (await attachment.launch({})).port
                return _LAUNCHED.format(port=port) if port else None
            if instance.port is None:
                return None
    for _ in range(_POLLS_FOR_A_WINDOW):
        await asyncio.sleep(0 if attachment.pages else _POLL_SECONDS)
    if not any([await page.bring_forward() for page in list(attachment.pages)]):
        await asyncio.to_thread(application.show, attachment.launcher_env or inherited_environment())
    return _RUNNING


def _attachment(caller: Caller) -> "Attachment":
    assert caller.advisor.attachment is not None  # these operations run in a controller only
    return caller.advisor.attachment

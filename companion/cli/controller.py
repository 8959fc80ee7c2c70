"""`serve` and `stop`."""

from typing import Annotated

import typer

from companion.cli import serving
from companion.cli.terminal import say
from companion.core.messages import Message
from companion.transport import client

_STOPPED = Message(
    "The controller has stopped. The next hook starts it again.", "控制器已停止。下一个钩子会再次启动它。"
)
_NOT_RUNNING = Message("No controller is running.", "没有正在运行的控制器。")


def serve(
    debug_port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="Attach to this debug port on 127.0.0.1.")
    ] = None,
    on_demand: Annotated[bool, typer.Option("--on-demand", hidden=True)] = False,
) -> None:
    """Run the controller in the foreground."""
    serving.serve(debug_port, on_demand=on_demand)


def stop() -> None:
    """End the controller."""
    say(_STOPPED if client.stop_controller() else _NOT_RUNNING)

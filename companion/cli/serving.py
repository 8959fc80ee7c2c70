"""The controller in the foreground. This module loads no Typer, which the controller would carry about."""

import os

from companion.cli.remote import ask
from companion.cli.terminal import run_command, say
from companion.controller import service
from companion.controller.operations import launching, lifetime
from companion.controller.operations.table import Arguments
from companion.core.layers import ENV_PREFIX
from companion.core.messages import Message
from companion.hosts.common import writing
from companion.transport import lifecycle

_SERVING = Message("The controller is running. Ctrl+C stops it.", "控制器正在运行。按 Ctrl+C 停止。")
_ALREADY = Message("A controller is running already, and will now stay.", "已有控制器在运行，它将保持常驻。")
_UNUSED = Message(
    "It keeps its own environment. To apply {names}, run `zcode-advisor stop`, then `zcode-advisor serve` again.",
    "它沿用自己的环境变量。要应用 {names}，请先运行 `zcode-advisor stop`，再重新运行 `zcode-advisor serve`。",
)


def serve(debug_port: int | None = None, *, on_demand: bool = False) -> None:
    with writing():
        if claim := lifecycle.claim():
            service.serve(claim, is_resident=not on_demand, debug_port=debug_port, on_ready=lambda _: say(_SERVING))
    if not (claim or on_demand):
        ask(lifetime.stay, Arguments())
        if debug_port:
            ask(launching.attach, launching.DebugPort(port=debug_port))
        say(_ALREADY)
        if unused := sorted(name for name in os.environ if name.startswith(ENV_PREFIX)):
            say(_UNUSED.format(names=", ".join(unused)))


def run() -> None:
    run_command(serve)

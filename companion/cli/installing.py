"""`install` and `uninstall`."""

from typing import Annotated

import typer

from companion.cli.terminal import effective, say
from companion.hosts.base import Host
from companion.hosts.registry import HOSTS
from companion.transport import client, deploy


def _host(name: str) -> Host:
    if name.lower() not in HOSTS:
        raise typer.BadParameter(f"choose from {', '.join(HOSTS)}", param_hint="--host")
    return HOSTS[name.lower()]


HostName = Annotated[str, typer.Option(metavar="|".join(HOSTS), help="The agent.")]


def install(host: HostName = "zcode") -> None:
    """Register the plugin with a host."""
    say(*_host(host).install(strict_guard=effective().settings.task_guard.strict))


def uninstall(host: HostName = "zcode") -> None:
    """Remove the plugin from a host. Settings and history are kept."""
    say(*_host(host).uninstall())
    if not deploy.installed_hosts():
        client.stop_controller()

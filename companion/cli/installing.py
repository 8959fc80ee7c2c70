"""`install` and `uninstall`."""

import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from companion.cli.remote import ask
from companion.cli.terminal import Refusal, complain, effective, locale, say
from companion.controller import migration, registration, removal, report
from companion.controller.operations.migration import OldFile, import_history
from companion.controller.report import Line
from companion.controller.views import problem_views
from companion.core.messages import Message, UserError
from companion.hosts.base import Host
from companion.hosts.registry import HOSTS
from companion.system import milestones, moved_folders, paths
from companion.transport import client, deploy

_ALL_OR_HOST = Message("Give either --host or --all.", "请指定 --host 或 --all，二者取一。")
_NEEDS_ALL = Message(
    "Give one of --delete-history and --keep-history, and only with --all.",
    "--delete-history 和 --keep-history 只能选其一，且必须与 --all 一起使用。",
)
_DELETE = Message("Also delete the history (notes, journal and logs)?", "同时删除历史记录（建议、会话记录和日志）吗？")

_HOST = typer.Option(metavar="|".join(HOSTS), help="The agent.  [default: zcode]", show_default=False)


def install(host: Annotated[str, _HOST] = "zcode") -> None:
    """Register the plugin with a host."""
    said, problems = registration.register(_host(host), strict_guard=effective().settings.task_guard.strict)
    say(*said, *report.problems(problem_views(problems, locale())))
    for line in move_in():
        say(line)


def uninstall(
    host: Annotated[str | None, _HOST] = None,
    everywhere: Annotated[bool, typer.Option("--all", help="Every host, start at login and shortcuts.")] = False,
    delete_history: Annotated[bool, typer.Option("--delete-history", help="With --all; else it asks.")] = False,
    keep_history: Annotated[bool, typer.Option("--keep-history", help="With --all; else it asks.")] = False,
) -> None:
    """Remove the plugin from a host, or with --all every entry of ours. Settings are kept."""
    if everywhere and host:
        raise UserError("bad_request", _ALL_OR_HOST)
    if delete_history + keep_history > everywhere:
        raise UserError("bad_request", _NEEDS_ALL)
    if everywhere:
        _uninstall_all(delete_history=delete_history or (not keep_history and _wants_history_deleted()))
        return
    moved_folders.recall()
    with registration.exclusively():
        say(*_host(host or "zcode").uninstall())
    if not deploy.installed_hosts():
        client.stop_controller()


def move_in() -> Iterator[Line]:
    """Take over from the JavaScript product. A step that fails is told, and tried again the next time."""
    try:
        yield from migration.take_over(effective())
        if not milestones.is_reached("history-imported") and (file := migration.history_file()):
            yield from ask(import_history, OldFile(path=str(file))).messages
            milestones.reach("history-imported")
        problems = problem_views(migration.problems(), locale())
    except UserError as error:
        problems = problem_views([error.problem], locale())
    except Refusal as refusal:
        problems = [refusal.problem]
    yield from report.problems(problems)


def _host(name: str) -> Host:
    if name.lower() not in HOSTS:
        raise typer.BadParameter(f"choose from {', '.join(HOSTS)}", param_hint="--host")
    return HOSTS[name.lower()]


def _wants_history_deleted() -> bool:
    # On Windows NUL passes for a terminal, so an uninstaller is told by its output.
    has_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    return has_terminal and typer.confirm(_DELETE.text(locale()), default=False)


def _uninstall_all(*, delete_history: bool) -> None:
    """It needs no controller, so it works when none can start."""
    state_dir = paths.state_dir(effective().settings.state_dir)
    if delete_history and (fault := effective().blocker):  # `stateDir` is unknown
        raise UserError(fault.code, fault.message, fault.remedy)
    outcome = removal.remove_entries()
    client.stop_controller()
    if delete_history:
        removal.delete_history(state_dir)
    say(*outcome.messages, removal.DELETED if delete_history else removal.KEPT.format(path=state_dir))
    for problem in problem_views(outcome.problems, locale()):
        complain(problem)
    if outcome.problems:
        raise typer.Exit(1)

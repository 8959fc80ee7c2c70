"""`launch`: what a shortcut, the app and a start at login run. There is no terminal, so it speaks in a window."""

import asyncio
import contextlib
import logging
from dataclasses import dataclass, field
from typing import Annotated

import filelock
import typer

from companion.cli import first_start
from companion.cli.installing import move_in
from companion.cli.remote import ask
from companion.cli.start import open_zcode
from companion.cli.terminal import Refusal, effective, locale, say
from companion.controller import logs, registration, report, startup
from companion.controller.operations import lifetime
from companion.controller.operations.table import Arguments
from companion.controller.report import Line
from companion.controller.views import problem_view, runnable
from companion.core.messages import Message, Problem, UserError
from companion.core.text import plain
from companion.desktop import dialog, tray_slot
from companion.hosts.common import writing
from companion.hosts.registry import HOSTS
from companion.system import location, paths
from companion.system.files import private_dir
from companion.transport import deploy

# launchd starts the job again after any exit code but 0.
TRY_AGAIN = 3
_PASSING = ("controller_down", "database_unusable", "install_failed")

_OK = Message("OK", "好")
_CRASHED = Message("The advisor could not start: {cause}", "顾问无法启动：{cause}")
_SEE_LOG = Message("The details are in {path}.", "详情见 {path}。")
_NOT_INSTALLED = Message(
    "The plugin is not installed in any host, so nothing was started.", "插件未安装到任何宿主，因此没有启动。"
)
_INSTALL_OR_STOP = Message(
    "Run `zcode-advisor install`, or `zcode-advisor autostart uninstall` to stop trying.",
    "运行 `zcode-advisor install`；或运行 `zcode-advisor autostart uninstall` 不再于登录时启动。",
)

log = logging.getLogger(__name__)


@dataclass
class _Outcome:
    news: list[Line] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # the start went on in spite of them
    failure: Problem | None = None


def launch(at_login: Annotated[bool, typer.Option("--at-login")] = False) -> None:
    """Start the companion from a shortcut, or at login."""
    state_dir = paths.state_dir(effective().settings.state_dir)
    with contextlib.suppress(OSError):
        state_dir.mkdir(0o700, parents=True, exist_ok=True)
    logs.start(state_dir, lambda: effective().redactor)
    outcome = _Outcome()
    try:
        _start(outcome, at_login=at_login)
    except UserError as error:
        outcome.failure = error.problem
    except Refusal as refusal:
        outcome.failure = _as_problem(refusal)
    except Exception as error:  # without a console, a traceback would be a start that silently does nothing
        log.exception("The launcher failed")
        where = _SEE_LOG.format(path=state_dir / logs.FILE_NAME)
        outcome.failure = Problem("launch_failed", _CRASHED.format(cause=repr(error)), where)

    problems = list(dict.fromkeys(filter(None, [outcome.failure, *outcome.problems])))
    for problem in problems:
        log.warning("Launcher: %s: %s", problem.code, problem.message.en)
    if at_login:
        startup.record_login_problem(next(iter(problems), None))
    # At login a problem would greet the user every day, or every 30 seconds. Status has it.
    _tell(outcome.news, problems, problems_in_window=not at_login)
    if outcome.failure:
        raise typer.Exit(1 if not at_login else TRY_AGAIN if outcome.failure.code in _PASSING else 0)


def _start(outcome: _Outcome, *, at_login: bool) -> None:
    location.require_settled()
    with writing(), filelock.FileLock(private_dir(paths.run_dir()) / "launcher-lock"):  # a double click, twice
        _register(outcome, at_login=at_login)
        ask(lifetime.stay, Arguments())
        outcome.news += move_in()
    if at_login:
        tray_slot.show()
    else:
        first_start.appear()
        try:
            startup.apply_default_autostart()
        except UserError as error:
            outcome.problems.append(error.problem)
    if not at_login or (effective().settings.open_zcode_at_login and registration.is_active_in_zcode()):
        open_zcode(interactive=False)


def _register(outcome: _Outcome, *, at_login: bool) -> None:
    if at_login and not deploy.installed_hosts():
        raise UserError("not_installed", _NOT_INSTALLED, _INSTALL_OR_STOP)
    zcode, is_strict = HOSTS["zcode"], effective().settings.task_guard.strict
    # Opening the app asks for the plugin. A login does not, so what the user has removed stays away.
    is_wanted = not at_login and (
        zcode.name not in deploy.installed_hosts() or zcode.registration(strict_guard=is_strict) == "absent"
    )
    said, outcome.problems = registration.register(zcode if is_wanted else None, strict_guard=is_strict)
    outcome.news += said


def _as_problem(refusal: Refusal) -> Problem:
    """The controller has put it in the user's language already."""
    view = refusal.problem
    remedy = Message(view.remedy, view.remedy) if view.remedy else None
    return Problem(view.code, Message(view.message, view.message), remedy)


def _tell(news: list[Line], problems: list[Problem], *, problems_in_window: bool) -> None:
    views = [problem_view(problem, locale()) for problem in problems]
    paragraphs = [plain(runnable(report.text([line], locale()))) for line in news]
    for paragraph in paragraphs:
        log.info("Launcher: %s", paragraph)
    if news or views:
        say(*news, *report.problems(views))
    if problems_in_window:
        paragraphs += ["\n".join(filter(None, [view.message, view.remedy])) for view in views]
    if paragraphs:
        asyncio.run(dialog.ask("\n\n".join(paragraphs), [_OK.text(locale())]))

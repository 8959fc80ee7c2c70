"""Looking at the advisor: status and doctor."""

import asyncio
import os
from typing import Annotated

from pydantic import Field

from companion import __version__
from companion.controller import migration, startup
from companion.controller.health import NO_REVIEWER, readiness, session_view
from companion.controller.operations.council import interruptions
from companion.controller.operations.lookup import ForSession, find_session
from companion.controller.operations.table import Caller, operation
from companion.controller.remedies import drop_problems
from companion.controller.views import (
    ControllerView,
    DoctorView,
    HostView,
    SessionView,
    SettingView,
    StatusView,
    problem_views,
    reviewer_view,
)
from companion.core.checks import CHECKS
from companion.core.messages import Message, Problem, UserError
from companion.hosts.registry import HOSTS
from companion.store.sessions import SessionRecord
from companion.system import paths
from companion.transport.deploy import installed_hosts

LISTED_SESSIONS = 500

_NOT_INSTALLED = Problem(
    "not_installed",
    Message("The plugin is not installed in any host.", "插件尚未安装到任何宿主。"),
    Message("Run `zcode-advisor install`, then open a new session.", "运行 `zcode-advisor install`，然后新建会话。"),
)
_STATE_MOVED = Problem(
    "state_dir_changed",
    Message("stateDir has changed, and the old folder is still in use.", "stateDir 已更改，但目前仍在使用旧文件夹。"),
    Message(
        "Run `zcode-advisor stop`. To keep history and sessions' switches, then move advisor.sqlite to the new folder.",
        "请运行 `zcode-advisor stop`。如需保留历史记录和各会话的开关，请随后把 advisor.sqlite 移到新文件夹。",
    ),
)
_SET_ASIDE = Message("A damaged database was set aside as {path}.", "损坏的数据库已移至 {path}。")
_SET_ASIDE_REMEDY = Message("Delete it when you no longer want it.", "不再需要时可将其删除。")
_UNKNOWN_CHECK = Message("disabledChecks: there is no check {name}.", "disabledChecks：没有名为 {name} 的检查。")
_UNKNOWN_CHECK_REMEDY = Message("The checks are {names}.", "可用的检查：{names}。")
_REGISTRATIONS = {
    "disabled": (
        Message("The plugin is disabled in {host}.", "插件在 {host} 中已被禁用。"),
        Message(
            "Enable it there if you want advice, then open a new session.", "如需建议，请在其中启用，然后新建会话。"
        ),
    ),
    "outdated": (
        Message(
            "The plugin in {host} does not match this version or these settings.",
            "{host} 中的插件与当前版本或设置不符。",
        ),
        Message("Run `zcode-advisor install --host {name}`.", "运行 `zcode-advisor install --host {name}`。"),
    ),
}


class Shown(ForSession):
    """Each session takes time to list, so a screen that asks often takes only those that it shows."""

    limit: Annotated[int, Field(ge=0, le=LISTED_SESSIONS)] = LISTED_SESSIONS


@operation("panel", reads_only=True)
async def status(caller: Caller, arguments: Shown) -> StatusView:
    advisor, effective = caller.advisor, caller.effective()
    if arguments.session:
        records = [find_session(caller, arguments.session).record]
    else:
        records = advisor.store.sessions.latest(arguments.limit)
    ready, dropped = readiness(advisor, effective), advisor.store.ledger.flag("dropped", {})
    problems = [*_own_problems(caller), *ready.problems, *drop_problems(dropped)]
    sessions = []
    for record in records:
        sessions.append(view_of(caller, record))
        await asyncio.sleep(0)  # hooks go first
    if any(session.reviewer for session in sessions):  # pinned, or from its own environment: something does leave
        problems = [problem for problem in problems if problem != NO_REVIEWER]
    return StatusView(
        version=__version__,
        controller=None if advisor.read_only else ControllerView(pid=os.getpid(), url=advisor.url, version=__version__),
        paused=advisor.sessions.are_paused,
        mode=effective.settings.review_mode,
        reviewer=ready.target and reviewer_view(ready.target),
        tokens_today=advisor.store.ledger.day().tokens,
        max_tokens_per_day=effective.settings.max_tokens_per_day,
        dropped=dropped,
        problems=problem_views(problems, caller.locale),
        sessions=sessions,
    )


@operation("panel", reads_only=True)
async def doctor(caller: Caller, arguments: Shown) -> DoctorView:
    advisor, effective = caller.advisor, caller.effective()
    view = await status(caller, arguments)
    hosts, problems = _hosts(caller)
    target = readiness(advisor, effective).target
    providers = [*effective.catalogue.usable, *([target.provider] if target else [])]
    values = effective.settings.model_dump(mode="json")
    # A pattern is often the secret itself.
    values["redactPatterns"] = ["…" for _ in effective.settings.redact_patterns]
    return DoctorView(
        status=view.but(problems=[*problem_views(problems, caller.locale), *view.problems]),
        settings_file=str(advisor.configuration.path),
        state_dir=str(advisor.state_dir),
        settings=[SettingView(key=k, value=v, source=effective.sources.get(k, "default")) for k, v in values.items()],
        keys={provider.id: provider.masked_key for provider in providers},
        hosts=hosts,
    )


def view_of(caller: Caller, record: SessionRecord) -> SessionView:
    effective = caller.effective(caller.advisor.sessions.loaded.get(record.id))
    return session_view(caller.advisor, record, effective, caller.locale)


def _own_problems(caller: Caller) -> list[Problem]:
    advisor, names = caller.advisor, [check.name for check in CHECKS]
    problems = [*advisor.problems.values(), *([] if installed_hosts() else [_NOT_INSTALLED])]
    problems += [*startup.login_problems(), *migration.problems(), *interruptions(advisor)]
    if paths.state_dir(caller.effective().settings.state_dir) != advisor.state_dir:
        problems.append(_STATE_MOVED)
    for path in advisor.store.database.set_aside_files()[:1]:
        problems.append(Problem("database_damaged", _SET_ASIDE.format(path=path), _SET_ASIDE_REMEDY))
    for name in caller.effective().settings.disabled_checks:
        if name not in names:
            remedy = _UNKNOWN_CHECK_REMEDY.format(names=", ".join(names))
            problems.append(Problem("unknown_check", _UNKNOWN_CHECK.format(name=name), remedy))
    return problems


def _hosts(caller: Caller) -> tuple[list[HostView], list[Problem]]:
    views, problems = [], []
    for host in HOSTS.values():
        try:
            state: str = host.registration(strict_guard=caller.effective().settings.task_guard.strict)
        except UserError as error:
            state = "unreadable"
            problems.append(error.problem)
        if state in _REGISTRATIONS:
            message, remedy = (text.format(host=host.title, name=host.name) for text in _REGISTRATIONS[state])
            problems.append(Problem(f"plugin_{state}", message, remedy))
        fired = caller.advisor.hooks_fired.get(host.name, {})
        views.append(HostView(name=host.name, registration=state, hooks_fired=fired))
    return views, problems

"""Reading and changing the global settings."""

from typing import Any

from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import ProblemView, View, problem_views
from companion.core import layers
from companion.core.checks import CHECKS
from companion.core.messages import Message, UserError

# Only the file itself sets a folder, says where a key comes from, or holds what may be a secret.
FILE_ONLY = ("stateDir", "excludeProjects", "apiKeyEnv", "redactPatterns", "systemPrompt")

_NOT_SETTABLE = Message("{key} can't be set here.", "不能在这里设置 {key}。")
_NO_CHECK = Message("There is no check {name}.", "没有名为 {name} 的检查。")


class Changes(Arguments):
    """Only the keys that changed, so that saves from two places don't undo each other."""

    changes: dict[str, Any]


class Mute(Arguments):
    check: str
    muted: bool = True


class CheckView(View):
    name: str
    title: str
    muted: bool


class SettingsView(View):
    values: dict[str, Any]
    sources: dict[str, str]
    checks: list[CheckView]
    problems: list[ProblemView]


@operation("panel", reads_only=True)
async def settings(caller: Caller, _: Arguments) -> SettingsView:
    effective = caller.effective()
    muted = effective.settings.disabled_checks
    return SettingsView(
        values={k: v for k, v in effective.settings.model_dump(mode="json").items() if k not in FILE_ONLY},
        sources=dict(effective.sources),
        checks=[CheckView(name=c.name, title=caller.say(c.title), muted=c.name in muted) for c in CHECKS],
        problems=problem_views(effective.problems, caller.locale),
    )


@operation("panel")
async def save_settings(caller: Caller, arguments: Changes) -> SettingsView:
    for key in arguments.changes:
        if key in FILE_ONLY or key not in layers.variables():
            raise UserError("bad_request", _NOT_SETTABLE.format(key=key))
    caller.advisor.configuration.save(arguments.changes)
    caller.advisor.changed()
    return await settings(caller, Arguments())


@operation("panel", "badge")
async def mute(caller: Caller, arguments: Mute) -> SettingsView:
    if arguments.check not in (check.name for check in CHECKS):
        raise UserError("bad_request", _NO_CHECK.format(name=arguments.check))
    others = [name for name in caller.advisor.configuration.saved().disabled_checks if name != arguments.check]
    muted = [*others, arguments.check] if arguments.muted else others
    return await save_settings(caller, Changes(changes={"disabledChecks": muted}))

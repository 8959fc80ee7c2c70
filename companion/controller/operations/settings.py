"""Reading and changing the global settings."""

from typing import Any

from pydantic import ValidationError

from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import ProblemView, View, problem_views
from companion.core import layers
from companion.core.checks import CHECKS
from companion.core.messages import Message, UserError
from companion.core.settings import Settings

# Only the file itself sets a folder, says where a key comes from, or holds what may be a secret.
FILE_ONLY = ("stateDir", "excludeProjects", "apiKeyEnv", "redactPatterns", "systemPrompt")

_NOT_SETTABLE = Message("{key} can't be set here.", "不能在这里设置 {key}。")
_AT_LEAST = Message("{key} must be at least {ge}.", "{key} 不能小于 {ge}。")
_AT_MOST = Message("{key} must be at most {le}.", "{key} 不能大于 {le}。")
_WHOLE = Message("{key} must be a whole number.", "{key} 必须是整数。")
_NUMBER = Message("{key} must be a number.", "{key} 必须是数字。")
_INVALID = Message("{key} can't take this value: {cause}.", "{key} 不能使用这个值：{cause}。")
_FAULTS = {
    "extra_forbidden": _NOT_SETTABLE,
    "greater_than_equal": _AT_LEAST,
    "less_than_equal": _AT_MOST,
    "int_parsing": _WHOLE,
    "int_from_float": _WHOLE,
    "float_parsing": _NUMBER,
}
_CONFLICT = Message("{key} was changed elsewhere in the meantime.", "{key} 刚刚在别处被修改过。")
_CONFLICT_REMEDY = Message("Look at the new value, and try again.", "请查看最新的值后重试。")
_NO_CHECK = Message("There is no check {name}.", "没有名为 {name} 的检查。")


class Changes(Arguments):
    """Only the keys that changed, so that saves from two places don't undo each other. Null restores a default."""

    changes: dict[str, Any]
    # What the sender believes the values to be. A list is replaced whole, so only this keeps an edit of one safe.
    expected: dict[str, Any] = {}


class Mute(Arguments):
    check: str
    muted: bool = True


class CheckView(View):
    name: str
    title: str
    muted: bool


class SettingsView(View):
    values: dict[str, Any]
    defaults: dict[str, Any]
    sources: dict[str, str]
    checks: list[CheckView]
    problems: list[ProblemView]


@operation("panel", reads_only=True)
async def settings(caller: Caller, _: Arguments) -> SettingsView:
    effective = caller.effective()
    muted = effective.settings.disabled_checks
    return SettingsView(
        values=_settable(effective.settings),
        defaults=_settable(Settings()),
        sources=dict(effective.sources),
        checks=[CheckView(name=c.name, title=caller.say(c.title), muted=c.name in muted) for c in CHECKS],
        problems=problem_views(effective.problems, caller.locale),
    )


@operation("panel")
async def save_settings(caller: Caller, arguments: Changes) -> SettingsView:
    """Nothing is awaited between reading the file and writing it, so two saves can't interleave."""
    _validate(arguments.changes)
    current = _settable(caller.advisor.configuration.saved())
    for key, believed in layers.merge(current, arguments.expected).items():
        if believed != current.get(key):
            raise UserError("conflict", _CONFLICT.format(key=key), _CONFLICT_REMEDY)
    caller.advisor.configuration.save(arguments.changes)
    caller.advisor.changed()
    return await settings(caller, Arguments())


@operation("panel")
async def mute(caller: Caller, arguments: Mute) -> SettingsView:
    if arguments.check not in (check.name for check in CHECKS):
        raise UserError("bad_request", _NO_CHECK.format(name=arguments.check))
    others = [name for name in caller.advisor.configuration.saved().disabled_checks if name != arguments.check]
    muted = [*others, arguments.check] if arguments.muted else others
    return await save_settings(caller, Changes(changes={"disabledChecks": muted}))


def _settable(values: Settings) -> dict[str, Any]:
    return {key: value for key, value in values.model_dump(mode="json").items() if key not in FILE_ONLY}


def _validate(changes: dict[str, Any]) -> None:
    """Stricter than reading the file: whoever sends a number out of range is there to correct it."""
    for key in changes:
        if key in FILE_ONLY or key not in layers.variables():
            raise UserError("bad_request", _NOT_SETTABLE.format(key=key))
    try:
        Settings.model_validate(changes, extra="forbid", by_name=False)
    except ValidationError as error:
        fault = error.errors()[-1]
        key = ".".join(str(part) for part in fault["loc"] if part != "int")  # pydantic names a union's branch too
        message = _FAULTS.get(fault["type"], _INVALID).format(key=key, cause=fault["msg"], **fault.get("ctx", {}))
        raise UserError("bad_request", message) from error

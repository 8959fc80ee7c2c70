"""How the settings file and the environments combine into the settings in effect."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from companion.core.messages import Message, Problem, UserError
from companion.core.settings import Settings
from companion.core.text import shorten

ENV_PREFIX = "ZCODE_ADVISOR_"

# A project can set a session's environment. It may lower these, add to the next, and not touch the last.
_BUDGETS = (
    "max_tokens_per_session",
    "max_tokens_per_day",
    "max_reviews_per_turn",
    "max_notes_per_turn",
    "max_blockers_per_session",
)
_PROTECTIONS = ("redact_patterns", "exclude_projects")
_CONTROLLER_WIDE = ("stateDir", "retentionDays", "maxGlobalWorkers", "apiKeyEnv", "takeOver", "openZcodeAtLogin")
_COUNCIL_BUDGET = ("max_dispatches", "members")

_CLAMPED = Message(
    "{key} is {value}, which is out of range; {bound} is used.", "{key} 为 {value}，超出范围；已按 {bound} 处理。"
)
_CLAMPED_REMEDY = Message("Set {key} to {bound} or a value within range.", "请把 {key} 改为 {bound} 或范围内的值。")
_BAD_VALUE = Message("{key} can't be {value}: {cause}.", "{key} 不能是 {value}：{cause}。")
_BAD_VARIABLE_REMEDY = Message(
    "Correct or unset {variable}; it is ignored.", "请修正或取消 {variable}；该变量已被忽略。"
)


@dataclass(frozen=True)
class Layered:
    settings: Settings = field(default_factory=Settings)
    sources: Mapping[str, str] = field(default_factory=dict)  # by key: "file" or "env"; absent for a default
    problems: tuple[Problem, ...] = ()


def variables() -> dict[str, str]:
    """The name of each setting in the file, and of its variable."""
    return {info.alias or name: ENV_PREFIX + name.upper() for name, info in Settings.model_fields.items()}


def overlay(base: Layered, values: Mapping[str, Any], source: str) -> Layered:
    """Lay values over the settings, clamping numbers. Raises `UserError` for a value that makes no sense."""
    given = {key: value for key, value in values.items() if key in variables() and value is not None}
    merged = merge(base.settings.model_dump(), copy.deepcopy(given))
    problems = []
    try:
        settings = Settings.model_validate(merged)
    except ValidationError as error:
        problems = [_clamp(merged, detail) for detail in error.errors()]
        settings = Settings.model_validate(merged)
    return Layered(settings, {**base.sources, **dict.fromkeys(given, source)}, (*base.problems, *problems))


def merge(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Sections merge key by key; any other value is replaced."""
    merged = {**old, **new}
    for key in ("taskGuard", "council"):
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            merged[key] = old[key] | new[key]
    return merged


def overlay_env(base: Layered, env: Mapping[str, str], skipped: tuple[str, ...] = ()) -> Layered:
    for key, variable in variables().items():
        if key in skipped or not env.get(variable, "").strip():
            continue
        try:
            base = overlay(base, {key: _from_text(key, env[variable])}, "env")
        except UserError as error:
            problem = Problem("config_invalid", error.problem.message, _BAD_VARIABLE_REMEDY.format(variable=variable))
            base = Layered(base.settings, base.sources, (*base.problems, problem))
    return base


def overlay_session_env(base: Layered, env: Mapping[str, str]) -> Layered:
    """Like `overlay_env`, but it can't raise a budget or weaken redaction."""
    wanted = overlay_env(base, env, _CONTROLLER_WIDE)
    old, new = base.settings, wanted.settings
    settings = new.but(
        **{name: min(getattr(old, name), getattr(new, name)) for name in _BUDGETS},
        **{name: tuple(dict.fromkeys(getattr(old, name) + getattr(new, name))) for name in _PROTECTIONS},
        council=new.council.but(**{name: getattr(old.council, name) for name in _COUNCIL_BUDGET}),
    )
    before, asked, after = old.model_dump(), new.model_dump(), settings.model_dump()
    refused = {key for key in after if asked[key] != after[key] == before[key]}
    sources = {**base.sources, **{key: source for key, source in wanted.sources.items() if key not in refused}}
    return Layered(settings, sources, wanted.problems)


def _from_text(key: str, text: str) -> object:
    """Lists and sections are JSON; a list of names may also be separated by commas."""
    default = Settings().model_dump()[key]
    if not isinstance(default, tuple | dict):
        return text.strip()
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        parsed = None
    if isinstance(parsed, list | dict):
        return parsed
    return [text] if key == "redactPatterns" else [item.strip() for item in text.split(",")]


def _clamp(values: dict[str, Any], detail: ErrorDetails) -> Problem:
    key, value = ".".join(map(str, detail["loc"])), shorten(json.dumps(detail["input"], ensure_ascii=False), 60)
    if detail["type"] not in ("greater_than_equal", "less_than_equal"):
        raise UserError("config_invalid", _BAD_VALUE.format(key=key, value=value, cause=detail["msg"]))
    (bound,) = detail["ctx"].values()
    *parents, last = map(str, detail["loc"])
    for parent in parents:
        values = values[parent]
    values[last] = bound
    words = {"key": key, "value": value, "bound": bound}
    return Problem("config_out_of_range", _CLAMPED.format(**words), _CLAMPED_REMEDY.format(**words))

"""How things stand for a session. Silence is never shown as health: green takes a review that really succeeded."""

import time
from dataclasses import dataclass

from companion.controller.advisor import Advisor
from companion.controller.configuration import Effective
from companion.controller.remedies import drop_problems, explain
from companion.controller.sessions import Gate
from companion.controller.views import Health, Light, SessionView, TokensView, problem_views, reviewer_view, runnable
from companion.core.messages import Locale, Message, Problem, UserError
from companion.providers.choice import warnings
from companion.providers.provider import Target
from companion.store.sessions import Pin, SessionRecord

STALE_SECONDS = 6 * 3600

GATES: dict[Gate, Message] = {
    "on": Message("on", "已开启"),
    "off": Message("off for this session", "本会话已关闭"),
    "paused": Message("paused everywhere", "已全部暂停"),
    "excluded": Message("off: the project is in excludeProjects", "已关闭：该项目在 excludeProjects 中"),
}
NO_REVIEWER = Problem(
    "no_reviewer",
    Message(
        "No reviewer is chosen, so nothing leaves this machine. The instant checks still run.",
        "尚未选择审查模型，因此没有任何内容离开本机。即时检查仍在运行。",
    ),
    Message("Run `zcode-advisor setup` to choose one.", "运行 `zcode-advisor setup` 选择一个。"),
)
_OWN_PROMPT = Problem(
    "system_prompt",
    Message(
        "systemPrompt replaces the built-in prompt and its safeguards.", "systemPrompt 替换了内置提示词及其防护规则。"
    ),
    Message("Empty it to go back.", "清空即可恢复。"),
)
_DRY_RUN = Problem(
    "dry_run",
    Message(
        "ZCODE_ADVISOR_DRY_RUN is set, so nothing is delivered.", "已设置 ZCODE_ADVISOR_DRY_RUN，不会送达任何建议。"
    ),
)
_NO_HISTORY = Message(
    "The host's history can't be read; reviews go on from hooks alone. {cause}",
    "无法读取宿主的历史记录；审查仅依据钩子事件继续进行。{cause}",
)
_CAP = Message("{key} was reached in this turn.", "本轮已达到 {key} 上限。")
_CHECKS_ONLY = Message("checks only: no reviewer is chosen", "仅即时检查：尚未选择审查模型")
_NO_REVIEW_YET = Message("no review yet", "尚未审查")
_STALE = Message("no recent review", "近期没有审查")
_FALLBACK = Message("the fallback model is in use", "正在使用备用模型")
_HEALTHY = Message("the last review succeeded", "上次审查成功")


@dataclass(frozen=True)
class Readiness:
    target: Target | None
    obstacle: Problem | None  # why a reviewer that is chosen can't be called now
    problems: list[Problem]


def readiness(advisor: Advisor, effective: Effective, record: SessionRecord | None = None) -> Readiness:
    target, obstacle = _reviewer(advisor, effective, record.pin if record else None)
    if target and (spent := advisor.budget.exhausted(effective.settings, record)):
        obstacle = spent.problem
    problems = [
        *effective.problems,
        *filter(None, [obstacle]),
        *(cautions(target, effective) if target else [] if obstacle else [NO_REVIEWER]),
        *([_DRY_RUN] if effective.is_dry_run else []),
    ]
    return Readiness(target, obstacle, problems)


def cautions(target: Target, effective: Effective) -> list[Problem]:
    return [*warnings(target), *([_OWN_PROMPT] if effective.settings.system_prompt else [])]


def session_view(advisor: Advisor, record: SessionRecord, effective: Effective, locale: Locale) -> SessionView:
    ready, gate = readiness(advisor, effective, record), advisor.sessions.gate(record, effective)
    light, summary = _light(record, gate, ready)
    loaded = advisor.sessions.loaded.get(record.id)
    return SessionView(
        id=record.id,
        host=record.host,
        cwd=record.cwd,
        seen=record.seen,
        enabled=gate == "on",
        gate=gate,
        mode=effective.settings.review_mode,
        reviewer=ready.target and reviewer_view(ready.target, is_pinned=record.pin is not None),
        health=Health(
            light=light,
            summary=runnable(summary.text(locale)),
            last_success=record.last_success,
            last_try=record.last_try.at if record.last_try else None,
        ),
        reviewing=bool(loaded and loaded.reviewing),
        steps=record.steps,
        reviews=record.reviews,
        dropped=record.dropped,
        caps=list(record.caps),
        notes=advisor.store.notes.counts(record.id),
        tokens=TokensView(
            input=record.input_tokens,
            output=record.output_tokens,
            cached=record.cached_tokens,
            total=record.tokens,
            limit=effective.settings.max_tokens_per_session,
        ),
        problems=problem_views([*ready.problems, *_own_problems(record)], locale),
    )


def _reviewer(advisor: Advisor, effective: Effective, pin: Pin | None) -> tuple[Target | None, Problem | None]:
    try:
        target = effective.target(pin)
    except UserError as error:
        return None, error.problem
    pause = target and advisor.client.pause_of(target.provider)
    return target, Problem("provider_paused", pause.message, explain("paused")[1]) if pause else None


def _own_problems(record: SessionRecord) -> list[Problem]:
    problems = [Problem("cap", _CAP.format(key=key), explain("budget")[1]) for key in record.caps]
    if record.history_problem:
        problems.append(Problem("history_unreadable", _NO_HISTORY.format(cause=record.history_problem)))
    return problems + drop_problems(record.dropped)


def _light(record: SessionRecord, gate: Gate, ready: Readiness) -> tuple[Light, Message]:
    last = record.last_try
    if last and last.reviewer and last.reviewer != (ready.target and ready.target.label):
        last = None  # another model's try says nothing about this one
    if gate != "on":
        return "grey", GATES[gate]
    if ready.target is None and ready.obstacle is None:
        return "grey", _CHECKS_ONLY
    is_recent = last is not None and time.time() - last.at < STALE_SECONDS
    if last and is_recent and last.reason not in ("", "budget"):
        return "red", last.message or explain(last.reason)[0]
    if ready.obstacle:
        return "yellow", ready.obstacle.message
    if record.caps:
        return "yellow", _CAP.format(key=record.caps[0])
    if last is None or last.reason or not is_recent:
        return "grey", _STALE if last else _NO_REVIEW_YET
    return ("yellow", _FALLBACK) if last.used_fallback else ("green", _HEALTHY)

"""Views as lines of plain text, for the terminal and for slash commands alike."""

import statistics
from collections.abc import Iterable, Iterator
from datetime import datetime

from companion.controller.health import GATES
from companion.controller.views import ProbeView, ProblemView, ProvidersView, ReviewerView, SessionView, StatusView
from companion.core.messages import Locale, Message

_SHOWN_SESSIONS = 5
_SHOWN_MODELS = 30

_RUNNING = Message(
    "zcode-advisor {version}: the controller is running (pid {pid}).",
    "zcode-advisor {version}：控制器正在运行（pid {pid}）。",
)
_DOWN = Message(
    "zcode-advisor {version}: the controller is not running; the next hook starts it.",
    "zcode-advisor {version}：控制器未运行，下一个钩子会启动它。",
)
_GATE = Message("Advisor: {gate}", "顾问：{gate}")
_REVIEWER = Message(
    "Reviewer: {model} from {provider} ({source}); transcripts go to {host}",
    "审查模型：{provider} 的 {model}（{source}）；会话内容发往 {host}",
)
_NO_REVIEWER = Message("Reviewer: none (checks only)", "审查模型：无（仅即时检查）")
_SOURCES = {
    "global": Message("global", "全局"),
    "env": Message("from the environment", "来自环境变量"),
    "pinned": Message("pinned to this session", "已固定到本会话"),
}
_MODE = Message("Mode: {mode}", "模式：{mode}")
_TODAY = Message("Tokens today: {used:,} of {limit:,}", "今日 token：{used:,} / {limit:,}")
_SESSION = Message("Session {id} ({host}, last seen {seen})", "会话 {id}（{host}，最近活动 {seen}）")
_HEALTH = Message("Health: {light}, {summary}", "状态：{light}，{summary}")
_LIGHTS = {
    "green": Message("green", "绿"),
    "yellow": Message("yellow", "黄"),
    "red": Message("red", "红"),
    "grey": Message("grey", "灰"),
}
_COUNTS = Message(
    "Steps: {steps}. Reviews: {reviews}. Notes: {delivered} delivered, {waiting} waiting. "
    "Tokens: {used:,} of {limit:,}",
    "步骤：{steps}。审查：{reviews}。建议：已送达 {delivered}，等待中 {waiting}。token：{used:,} / {limit:,}",
)
_MORE_SESSIONS = Message(
    "{count} older sessions are listed by --json.", "另有 {count} 个较早的会话，可用 --json 查看。"
)
_NO_PROVIDERS = Message(
    "No usable provider. Add a third-party one in ZCode's model settings, or set ZCODE_ADVISOR_BASE_URL and "
    "ZCODE_ADVISOR_API_KEY.",
    "没有可用的供应商。请在 ZCode 的模型设置中添加第三方供应商，"
    "或设置 ZCODE_ADVISOR_BASE_URL 和 ZCODE_ADVISOR_API_KEY。",
)
_EXCLUDED = Message("{id} ({name}): excluded. {reason}", "{id}（{name}）：已排除。{reason}")
_PROBED = Message(
    "Probe: {passed} of {count} passed ({rate:.0%}). Seconds: min {least:.1f}, median {median:.1f}, max {most:.1f}",
    "探测：{count} 次中通过 {passed} 次（{rate:.0%}）。"
    "耗时（秒）：最短 {least:.1f}，中位 {median:.1f}，最长 {most:.1f}",
)

Line = Message | str


def text(lines: Iterable[Line], locale: Locale) -> str:
    return "\n".join(line if isinstance(line, str) else line.text(locale) for line in lines)


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M:%S}"


def status(view: StatusView) -> Iterator[Line]:
    yield from overview(view)
    yield from problems(view.problems)
    for one in view.sessions[:_SHOWN_SESSIONS]:
        yield ""
        yield from session(one.but(problems=[problem for problem in one.problems if problem not in view.problems]))
    if len(view.sessions) > _SHOWN_SESSIONS:
        yield from ("", _MORE_SESSIONS.format(count=len(view.sessions) - _SHOWN_SESSIONS))


def overview(view: StatusView) -> Iterator[Line]:
    if view.controller:
        yield _RUNNING.format(version=view.controller.version, pid=view.controller.pid)
    else:
        yield _DOWN.format(version=view.version)
    yield _GATE.format(gate=GATES["paused" if view.paused else "on"])
    yield reviewer(view.reviewer)
    yield _MODE.format(mode=view.mode)
    yield _TODAY.format(used=view.tokens_today, limit=view.max_tokens_per_day)


def session(view: SessionView) -> Iterator[Line]:
    yield from gate(view)
    yield _HEALTH.format(light=_LIGHTS[view.health.light], summary=view.health.summary)
    yield reviewer(view.reviewer)
    yield _MODE.format(mode=view.mode)
    yield _COUNTS.format(
        steps=view.steps,
        reviews=view.reviews,
        delivered=view.notes["delivered"],
        waiting=view.notes["waiting"],
        used=view.tokens.total,
        limit=view.tokens.limit,
    )
    yield from problems(view.problems)


def gate(view: SessionView) -> Iterator[Line]:
    yield _SESSION.format(id=view.id, host=view.host, seen=moment(view.seen))
    yield _GATE.format(gate=GATES[view.gate])


def reviewer(view: ReviewerView | None) -> Message:
    if view is None:
        return _NO_REVIEWER
    return _REVIEWER.format(model=view.model, provider=view.provider_name, source=_SOURCES[view.source], host=view.host)


def problems(views: Iterable[ProblemView]) -> Iterator[Line]:
    for view in views:
        yield f"! {view.code}: {view.message}"
        if view.remedy:
            yield f"  → {view.remedy}"


def providers(view: ProvidersView) -> Iterator[Line]:
    for one in view.providers:
        if one.usable:
            more = ["…"] if len(one.models) > _SHOWN_MODELS else []
            yield f"{one.id} ({one.name}; {one.protocol}; {one.host}): {', '.join(one.models[:_SHOWN_MODELS] + more)}"
        else:
            yield _EXCLUDED.format(id=one.id, name=one.name, reason=one.reason)
    if not any(one.usable for one in view.providers):
        yield _NO_PROVIDERS
    yield from problems(view.problems)


def probe(view: ProbeView) -> Iterator[Line]:
    seconds, passed = [one.seconds for one in view.tries], sum(one.ok for one in view.tries)
    yield reviewer(view.reviewer)
    yield _PROBED.format(
        passed=passed,
        count=len(seconds),
        rate=passed / len(seconds),
        least=min(seconds),
        median=statistics.median(seconds),
        most=max(seconds),
    )
    yield from dict.fromkeys(one.message for one in view.tries if not one.ok)
    yield from problems(view.problems)

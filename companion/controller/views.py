"""What operations answer with. As JSON this is public: fields may be added, but none removed or changed."""

from collections.abc import Iterable
from typing import Any, Literal

from companion.controller.sessions import Gate
from companion.core.messages import Locale, Problem
from companion.core.settings import Section
from companion.providers.provider import Target
from companion.store.notes import StoredNote
from companion.system.runtime import shown_command

Light = Literal["green", "yellow", "red", "grey"]


class View(Section):
    """camelCase, like the settings. Times are seconds since the epoch."""


class Done(View):
    messages: list[str] = []


class ProblemView(View):
    code: str
    message: str
    remedy: str | None = None


class ReviewerView(View):
    provider: str
    provider_name: str
    model: str
    host: str  # that transcripts go to
    source: Literal["global", "env", "pinned"]


class Health(View):
    light: Light
    summary: str
    last_success: float | None = None
    last_try: float | None = None


class TokensView(View):
    input: int
    output: int
    cached: int
    total: int
    limit: int


class SessionView(View):
    id: str
    host: str
    cwd: str
    seen: float
    enabled: bool
    gate: Gate
    mode: str
    reviewer: ReviewerView | None = None
    health: Health
    reviewing: bool
    steps: int
    reviews: int
    dropped: dict[str, int]
    caps: list[str]
    notes: dict[str, int]
    tokens: TokensView
    problems: list[ProblemView]


class ControllerView(View):
    pid: int
    url: str | None = None
    version: str


class StatusView(View):
    version: str
    controller: ControllerView | None = None
    paused: bool
    mode: str
    reviewer: ReviewerView | None = None
    tokens_today: int
    max_tokens_per_day: int
    dropped: dict[str, int]
    problems: list[ProblemView]
    sessions: list[SessionView]


class NoteView(View):
    id: int
    session: str
    at: float
    severity: str
    note: str
    evidence: str
    source: str  # a check's name, or a model's
    by_model: bool
    step: int
    status: str
    read: bool


class ProviderView(View):
    id: str
    name: str
    usable: bool
    reason: str | None = None
    protocol: str | None = None
    host: str | None = None
    models: list[str] = []


class ProvidersView(View):
    providers: list[ProviderView]
    problems: list[ProblemView]


class TryView(View):
    ok: bool
    seconds: float
    reason: str = ""
    message: str = ""


class ProbeView(View):
    reviewer: ReviewerView
    tries: list[TryView]
    problems: list[ProblemView]


class SettingView(View):
    key: str
    value: Any = None
    source: str


class HostView(View):
    name: str
    registration: str
    hooks_fired: dict[str, float]


class DoctorView(View):
    status: StatusView
    settings_file: str
    state_dir: str
    settings: list[SettingView]
    keys: dict[str, str]  # masked, by provider
    hosts: list[HostView]


def runnable(text: str) -> str:
    """Spell our own command in a message so that it runs on this machine as shown."""
    if "`zcode-advisor" not in text:
        return text
    command = shown_command()
    return text.replace("`zcode-advisor ", f"`{command} ").replace("`zcode-advisor`", f"`{command}`")


def problem_view(problem: Problem, locale: Locale) -> ProblemView:
    remedy = problem.remedy and runnable(problem.remedy.text(locale))
    return ProblemView(code=problem.code, message=runnable(problem.message.text(locale)), remedy=remedy)


def problem_views(problems: Iterable[Problem], locale: Locale) -> list[ProblemView]:
    return [problem_view(problem, locale) for problem in dict.fromkeys(problems)]


def reviewer_view(target: Target, *, is_pinned: bool = False) -> ReviewerView:
    provider = target.provider
    return ReviewerView(
        provider=provider.id,
        provider_name=provider.name,
        model=target.model,
        host=provider.host,
        source="pinned" if is_pinned else "env" if provider.key_variable else "global",
    )


def note_view(stored: StoredNote) -> NoteView:
    note = stored.note
    return NoteView(
        id=stored.id,
        session=stored.session_id,
        at=stored.at,
        severity=note.severity,
        note=note.text,
        evidence=note.evidence,
        source=note.source,
        by_model=note.by_model,
        step=note.step,
        status=stored.status,
        read=stored.is_read,
    )

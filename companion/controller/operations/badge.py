"""All that the badge may see and do. Each operation acts on one session: that of the badge's own pane."""

import asyncio
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from companion.controller.health import NO_REVIEWER
from companion.controller.operations import council, history, reviewer, settings, switches
from companion.controller.operations.council import CouncilView
from companion.controller.operations.lookup import ForSession
from companion.controller.operations.status import view_of
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.unwatched import NO_HOOK_YET, why_unwatched
from companion.controller.views import Done, Health, NoteView, ProblemView, ProviderView, ReviewerView, View, note_view
from companion.core.checks import CHECKS
from companion.core.messages import Message, UserError
from companion.core.queue import URGENCY
from companion.core.text import plain
from companion.store.sessions import SessionRecord

DRAFT = "draft"  # ZCode's name for a session before its first prompt

_HOST = "zcode"
_NOTES_SHOWN = 10
_STARTS_LATER = Message("Watching starts with the first prompt.", "发送第一条消息后开始观察。")
_NOT_OURS = Message("That belongs to another session.", "它属于另一个会话。")

SessionId = Annotated[str, Field(min_length=1, max_length=200)]


class InPane(Arguments):
    session: SessionId


class Shown(InPane):
    had_turn: bool = False  # the page has seen one end


class PaneSwitch(InPane):
    enabled: bool


class PanePin(InPane, reviewer.Choice):
    pass


class PaneNote(InPane, history.OneNote):
    pass


class PaneMute(InPane, settings.Mute):
    pass


class PaneCouncil(InPane, council.OneCouncil):
    pass


class BadgeView(View):
    state: Literal["on", "off", "paused", "excluded", "draft", "unwatched"]
    health: Health
    checks_only: bool
    reviewing: bool
    unread: int
    most_severe: str  # of the unread notes
    council: CouncilView | None = None  # that is running


class PanelNote(NoteView):
    source_title: str
    muted: bool


class PanelView(View):
    enabled: bool
    reviewer: ReviewerView | None = None
    pinned: bool
    providers: list[ProviderView]
    notes: list[PanelNote]
    councils: list[CouncilView]  # those that run, or else the latest
    tokens_today: int
    max_tokens_per_day: int
    problems: list[ProblemView]


@operation("badge", reads_only=True)
async def badge(caller: Caller, arguments: Shown) -> BadgeView:
    unwatched = None
    if arguments.session != DRAFT and not _record(caller, arguments).has_hooks:
        unwatched = await asyncio.to_thread(why_unwatched, arguments.session, had_turn=arguments.had_turn)
    record = _record(caller, arguments)
    view = view_of(caller, record)
    unread = view.notes["unread"]
    notes = caller.advisor.store.notes.latest(_NOTES_SHOWN, record.id) if unread else []
    severities = [one.note.severity for one in notes if not one.is_read and one.status in ("waiting", "delivered")]
    shown = BadgeView(
        state=view.gate,
        health=view.health,
        checks_only=any(problem.code == NO_REVIEWER.code for problem in view.problems),
        reviewing=view.reviewing,
        unread=unread,
        most_severe=max(severities, key=URGENCY.__getitem__, default=""),
        council=next((one for one in await _councils(caller, arguments) if one.state == "running"), None),
    )
    if record.has_hooks or not view.enabled:
        return shown
    state, summary = ("draft", _STARTS_LATER) if record.id == DRAFT else ("unwatched" if unwatched else "on", unwatched)
    return shown.but(state=state, health=Health(light="grey", summary=caller.say(summary or NO_HOOK_YET)))


@operation("badge", reads_only=True)
async def badge_panel(caller: Caller, arguments: InPane) -> PanelView:
    store, record = caller.advisor.store, _record(caller, arguments)
    view, in_effect = view_of(caller, record), caller.effective().settings
    titles = {check.name: caller.say(check.title) for check in CHECKS}
    notes = [
        PanelNote(
            **note.but(note=plain(note.note), evidence=plain(note.evidence)).model_dump(),
            source_title=note.source if note.by_model else titles.get(note.source, note.source),
            muted=note.source in in_effect.disabled_checks,
        )
        for note in map(note_view, store.notes.latest(_NOTES_SHOWN, record.id))
    ]
    councils, loaded = await _councils(caller, arguments), caller.advisor.sessions.loaded.get(record.id)
    as_session = replace(caller, env=loaded.env or {}) if loaded else caller
    return PanelView(
        enabled=record.enabled,
        reviewer=view.reviewer,
        pinned=record.pin is not None,
        providers=(await reviewer.providers(as_session, reviewer.Listing())).providers,
        notes=notes,
        councils=[one for one in councils if one.state == "running"] or councils[:1],
        tokens_today=store.ledger.day().tokens,
        max_tokens_per_day=in_effect.max_tokens_per_day,
        problems=view.problems,
    )


@operation("badge")
async def badge_switch(caller: Caller, arguments: PaneSwitch) -> Done:
    _open(caller, arguments)
    await switches.switch(caller, switches.Switch(**arguments.model_dump()))
    return Done()


@operation("badge")
async def badge_pin(caller: Caller, arguments: PanePin) -> Done:
    _open(caller, arguments)
    await switches.pin(caller, switches.PinModel(**arguments.model_dump()))
    return Done()


@operation("badge")
async def badge_read(caller: Caller, arguments: InPane) -> Done:
    caller.advisor.store.notes.mark_read(arguments.session)
    caller.advisor.changed()
    return Done()


@operation("badge")
async def badge_dismiss(caller: Caller, arguments: PaneNote) -> Done:
    if (stored := caller.advisor.store.notes.get(arguments.note)) and stored.session_id != arguments.session:
        raise UserError("forbidden", _NOT_OURS)
    return await history.dismiss(caller, arguments)


@operation("badge")
async def badge_mute(caller: Caller, arguments: PaneMute) -> Done:
    """A check is muted for all sessions."""
    await settings.mute(caller, arguments)
    return Done()


@operation("badge")
async def badge_cancel_council(caller: Caller, arguments: PaneCouncil) -> Done:
    if arguments.id not in (one.id for one in await _councils(caller, arguments)):
        raise UserError("forbidden", _NOT_OURS)
    return await council.cancel_council(caller, arguments)


def _record(caller: Caller, pane: InPane) -> SessionRecord:
    """Looking at a session stores nothing."""
    sessions = caller.advisor.sessions
    found = sessions.find(pane.session)
    return found.record if found else sessions.blank(pane.session, _HOST, caller.effective())


def _open(caller: Caller, pane: InPane) -> None:
    """A session can be switched off before its first hook. A draft can't: it has no id yet."""
    if pane.session == DRAFT:
        raise UserError("unknown_session", _STARTS_LATER)
    caller.advisor.sessions.open(pane.session, _HOST, caller.effective())


async def _councils(caller: Caller, pane: InPane) -> list[CouncilView]:
    return (await council.councils(caller, ForSession(session=pane.session))).councils

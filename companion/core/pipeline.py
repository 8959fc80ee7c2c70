"""The whole loop, free of I/O: an event or a verdict goes in; a new state and its effects come out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from companion.core import checkpoints, queue
from companion.core.checks import CHECKS
from companion.core.checks.base import Context, Facts, Finding, Questions
from companion.core.events import Answer, Entry, Event, Prompt, ToolCall, ToolRequest
from companion.core.notes import Note, Verdict
from companion.core.packet import Packet
from companion.core.settings import Settings
from companion.core.state import Effects, SessionState, Turn
from companion.core.text import is_chinese
from companion.core.vetting import outdates, vet

# "ok" or "continue" says nothing about the language that the user works in.
TELLING_PROMPT_WORDS = 4


@dataclass(frozen=True)
class Surroundings:
    settings: Settings
    cwd: str = ""
    facts: Facts = field(default_factory=Facts)
    reviewer: Literal["ready", "busy", "absent"] = "ready"


@dataclass(frozen=True)
class Review:
    """A finished review, with what its model was shown."""

    verdict: Verdict
    model: str
    packet: Packet
    entries: Sequence[Entry]
    turn: int
    step: int


def step(state: SessionState, event: Event, around: Surroundings) -> tuple[SessionState, Effects]:
    effects = Effects()
    state = _advance(state, event)
    if isinstance(event, ToolCall):
        state = queue.drop_stale(state, event, effects)
    state = _run_checks(state, event, around, effects)
    if around.reviewer != "absent" and not state.turn.is_command:
        state = _plan_review(state, event, around, effects)
    return state, effects


def begin_command(state: SessionState) -> SessionState:
    """A slash command opens a turn of its own, which is not reviewed."""
    return state.but(turn=Turn(number=state.turn.number + 1, is_open=True, is_command=True))


def questions(state: SessionState, event: Event, settings: Settings) -> Questions:
    """The facts that the checks would like to have for this event."""
    asked = [
        check.asks(state.checks.get(check.name) or check.state(), event, settings) or Questions()
        for check in CHECKS
        if check.asks and check.name not in settings.disabled_checks
    ]
    return Questions(frozenset().union(*(q.tracked for q in asked)), any(q.batch for q in asked))


def accept(
    state: SessionState, review: Review, later: Sequence[ToolCall], settings: Settings
) -> tuple[SessionState, Effects]:
    """Take a verdict in. `later` holds the steps that came while the model was thinking."""
    effects = Effects()
    state = state.but(reviewed_step=max(state.reviewed_step, review.step))
    if review.verdict.severity == "none":
        return state, effects
    note = vet(
        review.verdict,
        model=review.model,
        packet=review.packet,
        entries=review.entries,
        earlier=state.said,
        dismissed=state.dismissed,
    )
    if isinstance(note, str):
        if note != "filler":  # which is only a wordy "none"
            effects.dropped.append((note, None))
    elif any(outdates(call, note) for call in later):
        effects.dropped.append(("stale", None))
    else:
        state = queue.enqueue(state, note.but(turn=review.turn, step=review.step), settings, effects)
    return state, effects


def _advance(state: SessionState, event: Event) -> SessionState:
    # Hosts begin some turns without a prompt, as when a background task ends.
    is_work = isinstance(event, ToolCall | ToolRequest) or (isinstance(event, Answer) and not event.continued)
    if isinstance(event, Prompt) or (is_work and not state.turn.is_open):
        turn = Turn(number=state.turn.number + 1, is_open=True)
        state = state.but(turn=turn, progress=checkpoints.at_new_turn(state.progress))
    match event:
        case Prompt(text=text) if is_chinese(text):
            return state.but(language="zh-CN")
        case Prompt(text=text) if len(text.split(maxsplit=TELLING_PROMPT_WORDS)) >= TELLING_PROMPT_WORDS:
            return state.but(language="en")
        case ToolCall():
            return state.but(step=state.step + 1)
        case Answer():
            return state.but(turn=state.turn.but(is_open=False))
    return state


def _run_checks(state: SessionState, event: Event, around: Surroundings, effects: Effects) -> SessionState:
    settings = around.settings
    context = Context(settings, state.turn.number, state.step, around.cwd, around.facts)
    memories = {}
    for check in CHECKS:
        # A muted check still follows the session, so that it is right when it is switched on again.
        memories[check.name], findings = check.step(state.checks.get(check.name) or check.state(), event, context)
        for finding in () if check.name in settings.disabled_checks else findings:
            note = _note_of(finding, check.name, state, settings)
            if finding.delivery == "deny":
                effects.denial = note
            else:
                state = queue.enqueue(state, note, settings, effects)
    return state.but(checks=memories)


def _note_of(finding: Finding, check: str, state: SessionState, settings: Settings) -> Note:
    holds_stop = finding.delivery == "stop" and settings.checks_hold_stop and not state.turn.held_by_check
    return Note(
        severity=finding.severity,
        text=finding.text.text(state.locale(settings)),
        evidence=finding.evidence,
        source=check,
        key=finding.key and f"{check}:{finding.key}",
        turn=state.turn.number,
        step=state.step,
        waits_for_prompt=finding.delivery in ("prompt", "stop") and not holds_stop,
        holds_stop=holds_stop,
    )


def _plan_review(state: SessionState, event: Event, around: Surroundings, effects: Effects) -> SessionState:
    allowed = around.settings.max_reviews_per_turn
    trigger: checkpoints.Trigger | None
    if isinstance(event, ToolCall):
        state = state.but(progress=checkpoints.observe(state.progress, event))
        # A checkpoint that finds the reviewer busy stays due.
        trigger = checkpoints.checkpoint(state.progress, state.turn.reviews) if around.reviewer == "ready" else None
        progress, allowed = checkpoints.after_checkpoint(state.progress), allowed - 1  # the last is kept for Stop
    elif isinstance(event, Answer) and not event.continued:
        trigger = "stop" if checkpoints.is_worth_reviewing(state.progress, event) else None
        progress = checkpoints.Progress()
    else:
        return state
    if trigger is None:
        return state
    if state.turn.reviews >= allowed:
        effects.caps.append("maxReviewsPerTurn")
        effects.dropped.append(("budget", None))
        return state.but(progress=progress)
    effects.review = trigger
    return state.but(progress=progress, turn=state.turn.but(reviews=state.turn.reviews + 1))

"""`review`: a past session, through the same pipeline as a live one."""

import contextlib
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import typer

from companion.cli.looking import note_lines
from companion.cli.options import AsJson, SessionId
from companion.cli.remote import ask, controller_running
from companion.cli.terminal import Refusal, complain, effective, locale, say, say_aside, say_json
from companion.controller import report
from companion.controller.material import read_guidance
from companion.controller.operations import past
from companion.controller.remedies import drop_problems
from companion.controller.sample import sample as bundled_sample
from companion.controller.views import problem_views
from companion.core.events import History
from companion.core.messages import Message, UserError
from companion.core.notes import Note
from companion.core.packet import build_packet
from companion.core.pipeline import Review
from companion.core.replay import Moment, replay
from companion.core.state import Effects
from companion.hosts.registry import find_session, read_transcript

_ONE_OF = Message("Give one of FILE, --session ID and --sample.", "请在 FILE、--session ID 和 --sample 中指定一个。")
_ONE_OF_REMEDY = Message("Try `zcode-advisor review --sample`.", "可以试试 `zcode-advisor review --sample`。")
_UUID_LENGTH = 36
_BAD_LINES = Message(
    "{path}, line {line}: not a JSON object, so it is left out. Such lines in all: {count}.",
    "{path} 第 {line} 行不是 JSON 对象，已跳过。这样的行共有 {count} 行。",
)
_REVIEWING = Message("Reviewing turn {turn} up to step {step}…", "正在审查第 {turn} 轮，截至第 {step} 步……")
_PLACE = Message("Turn {turn}, step {step}, from {source}:", "第 {turn} 轮第 {step} 步，来自 {source}：")
_SUMMARY = Message(
    "Turns: {turns}. Steps: {steps}. Reviews by a model: {reviews}. Notes: {notes}.",
    "轮数：{turns}。步骤：{steps}。模型审查：{reviews}。建议：{notes}。",
)


@dataclass
class Outcome:
    turns: int = 0
    steps: int = 0
    reviews: int = 0
    notes: list[Note] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    has_failed: bool = False

    def take(self, effects: Effects) -> None:
        self.notes += effects.raised
        # Nothing waits for an agent here, so a note that was raised is shown even if later steps overtook it.
        self.dropped.update(reason for reason, note in effects.dropped if note is None)


def review(
    file: Annotated[Path | None, typer.Argument(help="A Claude Code or Codex transcript.")] = None,
    session: SessionId = None,
    sample: Annotated[bool, typer.Option("--sample", help="The bundled, made-up session.")] = False,
    checks_only: Annotated[bool, typer.Option("--checks-only", help="Call no model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a past session through the checks and the reviewer. Exits 1 if the reviewer failed."""
    if sum(map(bool, (file, session, sample))) != 1:
        raise UserError("bad_request", _ONE_OF, _ONE_OF_REMEDY)
    history = read_transcript(file) if file else find_session(session, os.environ) if session else bundled_sample()
    if history.bad_lines:
        say_aside(_BAD_LINES.format(path=file or session, line=history.bad_lines[0], count=len(history.bad_lines)))
    # Both hosts end a transcript's name with its session's id.
    session_id = file.stem[-_UUID_LENGTH:] if file else session or ""
    uses_model = not checks_only and _announce_reviewer(past.Past(session=session_id, cwd=history.cwd))
    with controller_running() if uses_model else contextlib.nullcontext():
        outcome = _replay(history, uses_model=uses_model)
    (_print_json if as_json else _print_text)(outcome)
    if outcome.has_failed:
        raise typer.Exit(1)


def _announce_reviewer(session: past.Past) -> bool:
    judge = ask(past.find_judge, session)
    say_aside(judge.why_not or report.reviewer(judge.reviewer))
    return judge.reviewer is not None


def _replay(history: History, *, uses_model: bool) -> Outcome:
    outcome, redactor = Outcome(), effective().redactor
    settings = effective().settings.but(locale="zh-CN") if locale() == "zh-CN" else effective().settings
    guidance = read_guidance(history.cwd, redactor) if uses_model else {}
    for moment in replay(history.events, settings, redactor, history.cwd, with_reviewer=uses_model):
        outcome.turns, outcome.steps = moment.state.turn.number, moment.state.step
        outcome.take(moment.effects)
        if moment.review:
            _consult(moment, guidance, outcome)
    return outcome


def _consult(moment: Moment, guidance: Mapping[str, str], outcome: Outcome) -> None:
    say_aside(_REVIEWING.format(turn=outcome.turns, step=outcome.steps))
    material = replace(moment.material(), guidance=guidance)
    packet = build_packet(material, moment.settings)
    try:
        opinion = ask(past.judge, past.Question(system=packet.system, user=packet.user))
    except Refusal as refusal:
        complain(refusal.problem)
        reason = "budget" if refusal.problem.code == "budget" else "llm_error"
    else:
        if opinion.verdict:
            outcome.reviews += 1
            outcome.take(
                moment.accept(
                    Review(opinion.verdict, opinion.model, packet, material.entries, outcome.turns, outcome.steps)
                )
            )
            return
        say_aside(opinion.message)
        reason = opinion.reason
    outcome.dropped[reason] += 1
    outcome.has_failed = True


def _print_text(outcome: Outcome) -> None:
    for note in outcome.notes:
        say(_PLACE.format(turn=note.turn, step=note.step, source=note.source))
        say(*note_lines(note.severity, note.text, note.evidence), "")
    say(_SUMMARY.format(turns=outcome.turns, steps=outcome.steps, reviews=outcome.reviews, notes=len(outcome.notes)))
    for line in report.problems(problem_views(drop_problems(outcome.dropped), locale())):
        say(line)


def _print_json(outcome: Outcome) -> None:
    notes = [
        {"note": note.text, "byModel": note.by_model}
        | note.model_dump(include={"severity", "evidence", "source", "turn", "step"})
        for note in outcome.notes
    ]
    counts = {"turns": outcome.turns, "steps": outcome.steps, "reviews": outcome.reviews, "dropped": outcome.dropped}
    say_json({**counts, "notes": notes})

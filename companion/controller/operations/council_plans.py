"""Starting a council, or taking up one that a crash cut short. All that can refuse it does so before any dispatch."""

import contextlib
import os
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from companion.controller.configuration import without_project_files
from companion.controller.council_run import ERASED, Outcome, Run
from companion.controller.operations.lookup import LIVE_SECONDS
from companion.controller.operations.table import Caller
from companion.controller.sessions import Session
from companion.core.layers import ENV_PREFIX
from companion.core.messages import Message, UserError
from companion.core.text import is_chinese, plain
from companion.council.record import Plan, Record, Seat
from companion.council.seating import Models, draw_seats, quorum
from companion.council.tools import off_the_loop
from companion.providers.choice import environment_provider
from companion.providers.provider import Target

DEFAULT_ROUNDS, MAX_ROUNDS = 2, 3
SECONDS_PER_ROUND = 300
SPARE_DISPATCHES = 4
MAX_BRIEF_CHARS = 100_000
MAX_RUNNING = 4
_RECENT_SESSIONS = 50

TOO_LONG = Message("The brief is longer than 100,000 characters.", "议题超过 100,000 个字符。")
_EMPTY = Message("The brief is empty.", "议题为空。")
_EMPTY_REMEDY = Message(
    "Give the decision, its context and its constraints on stdin.", "请通过标准输入提供要做的决定、背景和约束。"
)
_BAD_ROUNDS = Message("--rounds must be 1, 2 or 3.", "--rounds 只能是 1、2 或 3。")
_BUSY = Message("Four councils are running already.", "已有四个 council 正在进行。")
_UNKNOWN = Message("There is no council {id}.", "没有 council {id}。")
_DAMAGED = Message("The record of council {id} is damaged.", "council {id} 的记录已损坏。")
_NOT_INTERRUPTED = Message(
    "Council {id} is running or has ended. Only one that was interrupted can go on.",
    "council {id} 正在进行或已经结束，只有被中断的才能继续。",
)
_NOW_OFF = Message(
    "Council {id} holds a digest of a session in which the advisor is now off.",
    "council {id} 含有某个会话的摘要，而该会话的顾问现已关闭。",
)
_START_ANEW = Message("Start a new council.", "请重新发起 council。")


@dataclass(frozen=True)
class Wish:
    question: str
    project: str
    rounds: int
    is_alone: bool = False  # the reviewer's model is the only member, and the chair
    with_digest: bool = False
    most_seconds: float = float("inf")


async def convene(caller: Caller, wish: Wish, session: Session | None) -> Outcome:
    """Raises `UserError` if the council can't begin. Once it has, every failure is an outcome."""
    _check(wish)
    advisor, setting = caller.advisor, _Setting(caller, session, wish.project)
    effective, models = setting.effective, setting.models()
    settings, council = effective.settings, effective.settings.council
    if (fault := effective.fault) and not wish.is_alone:  # the last good members may not be those that the user means
        raise UserError(fault.code, fault.message, fault.remedy)
    question = await off_the_loop(lambda: effective.redactor.redact(plain(wish.question)).strip())
    members = [models.require_reviewer()] if wish.is_alone else await models.members(council.members, advisor.client)
    chair = models.find(council.chair) if council.chair and not wish.is_alone else models.require_reviewer()
    targets = draw_seats(members, chair)
    *member_seats, chair_seat = targets
    shown_on = session or _working_in(caller, wish.project)
    if session and advisor.sessions.find(session.id) is None:
        raise UserError("unknown_session", ERASED)
    plan = Plan(
        id=secrets.token_hex(6),
        at=time.time(),
        session=shown_on.id if shown_on else "",
        is_sessions_own=session is not None,
        question=question,
        project=wish.project if _is_project(wish.project) and not effective.excludes(wish.project) else "",
        locale=settings.locale if settings.locale != "auto" else "zh-CN" if is_chinese(question) else "en",
        members=tuple(member_seats),
        chair=chair_seat,
        rounds=wish.rounds,
        quorum=quorum(council.quorum, len(members)),
        max_dispatches=council.max_dispatches or len(members) * wish.rounds + SPARE_DISPATCHES,
        seconds=min(council.timeout_seconds or wish.rounds * SECONDS_PER_ROUND, wish.most_seconds),
        max_tokens=settings.max_tokens,
    )
    return await setting.run(Record(plan=plan), targets).hold(
        caller.left, digest_of=session if wish.with_digest else None
    )


async def resume(caller: Caller, council_id: str) -> Outcome:
    advisor, record = caller.advisor, _read(caller, council_id)
    if record.has_ended or council_id in advisor.councils:
        raise UserError("not_interrupted", _NOT_INTERRUPTED.format(id=council_id))
    plan = record.plan
    session = advisor.sessions.find(plan.session)
    setting = _Setting(caller, session if plan.is_sessions_own else None, plan.project)
    if plan.digest and not (session and advisor.sessions.gate(session.record, setting.effective) == "on"):
        raise UserError("session_off", _NOW_OFF.format(id=council_id), _START_ANEW)
    models = setting.models()
    targets = {seat: models.find_again(seat) for seat in (*record.seated, plan.chair)}
    return await setting.run(record, targets).hold(caller.left)


class _Setting:
    """The settings that a council starts with, and keeps."""

    def __init__(self, caller: Caller, session: Session | None, project: str) -> None:
        self._caller, self._session = caller, session
        # A host may hide keys from the agent's shell. So the session's environment holds, unless the command has news.
        own = {name: value for name, value in caller.env.items() if name.startswith(ENV_PREFIX)}
        is_inherited = session is not None and own.items() <= (session.env or {}).items()
        command = replace(caller, env=without_project_files(caller.env, project))
        self.effective = command.effective(session if is_inherited else None)

    def models(self) -> Models:
        effective = self.effective
        if blocker := effective.blocker:
            raise UserError(blocker.code, blocker.message, blocker.remedy)
        endpoint = environment_provider(effective.env, effective.settings.api_key_env, effective.catalogue.network)
        pin = self._session.record.pin if self._session else None
        return Models(effective.catalogue, endpoint, partial(effective.target, pin))

    def run(self, record: Record, targets: Mapping[Seat, Target]) -> Run:
        caller = self._caller
        if len(caller.advisor.councils) >= MAX_RUNNING:
            raise UserError("too_many_councils", _BUSY)
        caller.advisor.budget.require(self.effective.settings, self._session)

        def tell(line: Message) -> None:
            caller.progress({"id": record.plan.id, "line": line.text(caller.locale)})

        return Run(caller.advisor, self.effective, record, targets, tell)


def _check(wish: Wish) -> None:
    if len(wish.question) > MAX_BRIEF_CHARS:
        raise UserError("bad_request", TOO_LONG)
    if not plain(wish.question).strip():
        raise UserError("bad_request", _EMPTY, _EMPTY_REMEDY)
    if not 1 <= wish.rounds <= MAX_ROUNDS:
        raise UserError("bad_request", _BAD_ROUNDS)


def _read(caller: Caller, council_id: str) -> Record:
    councils = caller.advisor.store.councils
    if not councils.has(council_id):
        raise UserError("unknown_council", _UNKNOWN.format(id=council_id))
    with contextlib.suppress(ValidationError):
        record = Record.model_validate_json(councils.record(council_id) or b"")
        if record.plan.id == council_id:
            return record
    raise UserError("council_damaged", _DAMAGED.format(id=council_id), _START_ANEW)


def _is_project(folder: str) -> bool:
    """The home folder and those above it hold all of the user's files, and are nobody's project."""
    return os.path.isabs(folder) and os.path.isdir(folder) and not _is_within(str(Path.home()), folder)


def _working_in(caller: Caller, folder: str) -> Session | None:
    """The live session that was last seen in this folder, or in a project that holds it."""
    for record in caller.advisor.store.sessions.latest(_RECENT_SESSIONS):
        if time.time() - record.seen < LIVE_SECONDS and _is_project(record.cwd) and _is_within(folder, record.cwd):
            return caller.advisor.sessions.find(record.id)
    return None


def _is_within(path: str, folder: str) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))

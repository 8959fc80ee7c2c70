"""Calling a council, following it, and cancelling it."""

import time

from pydantic import Field

from companion.controller.advisor import Advisor
from companion.controller.council_run import Outcome
from companion.controller.operations import council_plans
from companion.controller.operations.lookup import ForSession
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import Done, View
from companion.core.messages import Message, Problem, UserError
from companion.council.record import Seat
from companion.providers.conversation import Usage
from companion.store.councils import State, Summary
from companion.store.store import DAY_SECONDS

_LISTED = 10

_INTERRUPTED = Message(
    "Interrupted. `zcode-advisor council --resume {id}` goes on with it.",
    "已中断。运行 `zcode-advisor council --resume {id}` 可继续。",
)
_CUT_SHORT = Message("Council {id} did not finish.", "council {id} 未能完成。")
_NOT_RUNNING = Message("No council {id} is running.", "没有正在进行的 council {id}。")
_BY_USER = Message("The user cancelled it.", "用户已取消。")
_CANCELLED = Message("The council is cancelled.", "已取消 council。")


class OneCouncil(Arguments):
    id: str


class Brief(Arguments):
    brief: str = Field(max_length=council_plans.MAX_BRIEF_CHARS)
    rounds: int = council_plans.DEFAULT_ROUNDS
    alone: bool = False  # the reviewer's model, with no others
    project_dir: str = ""
    sessions: list[str] = []  # ids in the command's environment; a host started from another's shell leaves two


class OutcomeView(View):
    id: str
    state: State
    report: str
    rounds: int
    members: list[Seat]
    chair: Seat
    lost: list[str]  # labels
    dispatches: int
    max_dispatches: int
    chair_tries: int
    tokens: Usage
    seconds: float


class CouncilView(View):
    id: str
    state: State
    round: int
    rounds: int
    done: int  # members who have answered in this round
    total: int
    progress: str
    report: str  # Markdown; empty until it has ended
    at: float


class CouncilsView(View):
    councils: list[CouncilView]  # newest first


@operation()
async def council(caller: Caller, arguments: Brief) -> OutcomeView:
    known = filter(None, map(caller.advisor.sessions.find, arguments.sessions))
    session = max(known, key=lambda found: found.record.seen, default=None)
    wish = council_plans.Wish(arguments.brief, arguments.project_dir, arguments.rounds, is_alone=arguments.alone)
    return _outcome_view(await council_plans.convene(caller, wish, session))


@operation()
async def resume_council(caller: Caller, arguments: OneCouncil) -> OutcomeView:
    return _outcome_view(await council_plans.resume(caller, arguments.id))


@operation("panel", reads_only=True)
async def councils(caller: Caller, arguments: ForSession) -> CouncilsView:
    latest = caller.advisor.store.councils.latest(_LISTED, arguments.session)
    return CouncilsView(councils=[_view_of(caller, summary) for summary in latest])


@operation("panel")
async def cancel_council(caller: Caller, arguments: OneCouncil) -> Done:
    cancel = caller.advisor.councils.get(arguments.id)
    if cancel is None:
        raise UserError("unknown_council", _NOT_RUNNING.format(id=arguments.id))
    cancel(_BY_USER)
    return Done(messages=[caller.say(_CANCELLED)])


def interruptions(advisor: Advisor) -> list[Problem]:
    """Claude Code and Codex have no badge on which to find the id."""
    return [
        Problem("council_interrupted", _CUT_SHORT.format(id=summary.id), _INTERRUPTED.format(id=summary.id))
        for summary in advisor.store.councils.latest(_LISTED, None)
        if _is_interrupted(advisor, summary) and time.time() - summary.at < DAY_SECONDS
    ]


def _is_interrupted(advisor: Advisor, summary: Summary) -> bool:
    return summary.state == "running" and summary.id not in advisor.councils


def _outcome_view(outcome: Outcome) -> OutcomeView:
    record, plan = outcome.record, outcome.record.plan
    return OutcomeView(
        id=plan.id,
        state=outcome.state,
        report=outcome.report.text,
        rounds=plan.rounds,
        members=list(plan.members),
        chair=plan.chair,
        lost=[loss.seat for loss in record.losses],
        dispatches=record.member_dispatches,
        max_dispatches=plan.max_dispatches,
        chair_tries=record.chair_tries,
        tokens=record.usage,
        seconds=round(record.seconds, 3),
    )


def _view_of(caller: Caller, summary: Summary) -> CouncilView:
    if _is_interrupted(caller.advisor, summary):
        summary = summary.but(state="interrupted", progress=_INTERRUPTED.format(id=summary.id))
    return CouncilView(**summary.model_dump(exclude={"session", "progress"}), progress=caller.say(summary.progress))

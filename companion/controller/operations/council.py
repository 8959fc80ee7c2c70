"""Calling a council, following it, and cancelling it."""

from companion.controller.operations.lookup import ForSession
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import Done, View
from companion.core.messages import Message, UserError
from companion.store.councils import State, Summary

_LISTED = 10

_INTERRUPTED = Message(
    "Interrupted. `zcode-advisor council --resume {id}` goes on with it.",
    "已中断。运行 `zcode-advisor council --resume {id}` 可继续。",
)
_NOT_RUNNING = Message("No council {id} is running.", "没有正在进行的 council {id}。")
_BY_USER = Message("The user cancelled it.", "用户已取消。")
_CANCELLED = Message("The council is cancelled.", "已取消 council。")


class OneCouncil(Arguments):
    id: str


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


@operation("panel", "badge", reads_only=True)
async def councils(caller: Caller, arguments: ForSession) -> CouncilsView:
    latest = caller.advisor.store.councils.latest(_LISTED, arguments.session)
    return CouncilsView(councils=[_view_of(caller, summary) for summary in latest])


@operation("panel", "badge")
async def cancel_council(caller: Caller, arguments: OneCouncil) -> Done:
    cancel = caller.advisor.councils.get(arguments.id)
    if cancel is None:
        raise UserError("unknown_council", _NOT_RUNNING.format(id=arguments.id))
    cancel(_BY_USER)
    return Done(messages=[caller.say(_CANCELLED)])


def _view_of(caller: Caller, summary: Summary) -> CouncilView:
    if summary.state == "running" and summary.id not in caller.advisor.councils:
        summary = summary.but(state="interrupted", progress=_INTERRUPTED.format(id=summary.id))
    return CouncilView(**summary.model_dump(exclude={"session", "progress"}), progress=caller.say(summary.progress))

"""For the `review` command, which replays a past session in its own process but spends from our budget."""

from typing import Annotated

from pydantic import Field

from companion.controller.health import NO_REVIEWER
from companion.controller.operations.reviewer import Choice, chosen, failure
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.reviews import redacted
from companion.controller.views import ReviewerView, View, reviewer_view
from companion.core.messages import Message
from companion.core.notes import Verdict
from companion.core.packet import Packet

_EXCLUDED = Message(
    "This session's project is in excludeProjects, so nothing is sent.",
    "该会话的项目在 excludeProjects 中，因此不会发送任何内容。",
)
_PAUSED = Message(
    "The advisor is paused, so nothing is sent until `zcode-advisor on --all`.",
    "顾问已暂停，在运行 `zcode-advisor on --all` 之前不会发送任何内容。",
)
_WAS_OFF = Message(
    "This session was switched off or erased at some time, so nothing is sent.",
    "该会话曾被关闭或清除，因此不会发送任何内容。",
)


class Past(Arguments):
    session: str = ""
    cwd: str = ""


class Question(Arguments):
    system: Annotated[str, Field(max_length=1_000_000)]
    user: Annotated[str, Field(max_length=1_000_000)]


class JudgeView(View):
    reviewer: ReviewerView | None = None
    why_not: str = ""


class OpinionView(View):
    verdict: Verdict | None = None
    model: str
    reason: str
    message: str


@operation(reads_only=True)
async def find_judge(caller: Caller, past: Past) -> JudgeView:
    """The model that this session may be sent to."""
    advisor, effective = caller.advisor, caller.effective()
    record = advisor.store.sessions.get(past.session)
    was_erased = advisor.store.sessions.sealed_switch(past.session) is not None
    if effective.excludes(past.cwd):
        refusal = _EXCLUDED
    elif advisor.sessions.are_paused:
        refusal = _PAUSED
    elif was_erased or (record and (record.sealed or not record.enabled)):
        refusal = _WAS_OFF
    elif target := effective.target():
        return JudgeView(reviewer=reviewer_view(target))
    else:
        refusal = NO_REVIEWER.message
    return JudgeView(why_not=caller.say(refusal))


@operation()
async def judge(caller: Caller, arguments: Question) -> OpinionView:
    effective = caller.effective()
    packet = redacted(Packet(arguments.system, arguments.user), effective)
    opinion = await caller.advisor.reviews.ask(chosen(effective, Choice()), effective, packet, None)
    return OpinionView(
        verdict=opinion.verdict, model=opinion.model, reason=opinion.reason, message=failure(caller, opinion)
    )

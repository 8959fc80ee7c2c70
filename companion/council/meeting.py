"""A council from its first round to the chair's report. Code does all the scheduling."""

import asyncio

from companion.core.messages import Message
from companion.core.text import plain
from companion.council import prompts
from companion.council.clerk import Clerk
from companion.council.failures import Abort, Invalid, Lost
from companion.council.member import Member
from companion.council.record import CHAIR_TRIES, Loss, Purpose, Seat, Statement
from companion.council.report import parse_sections
from companion.providers.client import ModelError
from companion.providers.conversation import AssistantTurn, Request, Turn, UserText

_CHAIRS_SHARE = 0.5  # of the time that a round gets

_OUT_OF_TIME = Message("Out of time: it had {seconds:g} s.", "已超时：时限为 {seconds:g} 秒。")
_TOO_SLOW = Message("It had not answered when the round's time was up.", "本轮时间用完时仍未答复。")
_NO_QUORUM = Message(
    "Below quorum: {seated} of {members} members are left, and {quorum} are needed.",
    "未达法定人数：{members} 名成员剩余 {seated} 名，至少需要 {quorum} 名。",
)
_NO_REPORT = Message("The chair gave no valid report. {cause}", "主席未能给出有效的报告。{cause}")
_TRIES_USED = Message("Its two tries were used before the interruption.", "两次机会已在中断前用完。")


async def hold(clerk: Clerk) -> dict[str, str]:
    """Go on from where the record stands, and return the report's sections. Raises `Abort`."""
    plan = clerk.record.plan
    members = {seat: Member(clerk, seat) for seat in plan.members}
    try:
        async with asyncio.timeout(clerk.seconds_left):
            await asyncio.sleep(0)  # with no time left, nothing is sent
            while clerk.record.round <= plan.rounds:
                await _hold_round(clerk, members)
                clerk.write(round=clerk.record.round + 1)
            return await _hear_chair(clerk)
    except TimeoutError:
        raise Abort(_OUT_OF_TIME.format(seconds=plan.seconds)) from None


async def _hold_round(clerk: Clerk, members: dict[Seat, Member]) -> None:
    plan, number = clerk.record.plan, clerk.record.round
    _require_quorum(clerk)
    clerk.require_dispatches(len(clerk.record.awaited))
    share = clerk.seconds_left / (plan.rounds - number + 1 + _CHAIRS_SHARE)
    turns = {asyncio.create_task(_hear(clerk, seat, members[seat])) for seat in clerk.record.awaited}
    bell = asyncio.create_task(asyncio.sleep(share))
    aborts: list[Abort] = []
    try:
        # The round's time runs out only for members whom the quorum can spare.
        while turns and not (bell.done() and (aborts or len(clerk.record.said_in(number)) >= plan.quorum)):
            await asyncio.wait(turns if bell.done() else {*turns, bell}, return_when=asyncio.FIRST_COMPLETED)
            ended = {turn for turn in turns if turn.done()}
            turns -= ended
            aborts += filter(None, [turn.result() for turn in ended])
            _require_quorum(clerk)
    finally:
        for task in (*turns, bell):
            task.cancel()
    if aborts:  # only now, since the turns that were under way are paid for
        raise aborts[0]
    for seat in clerk.record.awaited:
        _lose(clerk, seat, _TOO_SLOW)


async def _hear(clerk: Clerk, seat: Seat, member: Member) -> Abort | None:
    try:
        text = await member.take_turn()
    except Lost as lost:
        _lose(clerk, seat, lost.why)
    except Abort as abort:
        return abort
    else:
        said = Statement(seat=seat.label, round=clerk.record.round, text=text)
        clerk.write(statements=(*clerk.record.statements, said))
    return None


def _lose(clerk: Clerk, seat: Seat, why: Message) -> None:
    why = Message(clerk.redactor.redact(why.en), clerk.redactor.redact(why.zh))
    clerk.write(losses=(*clerk.record.losses, Loss(seat=seat.label, round=clerk.record.round, why=why)))


def _require_quorum(clerk: Clerk) -> None:
    plan, seated = clerk.record.plan, len(clerk.record.seated)
    if seated < plan.quorum:
        raise Abort(_NO_QUORUM.format(seated=seated, members=len(plan.members), quorum=plan.quorum))


async def _hear_chair(clerk: Clerk) -> dict[str, str]:
    plan, cause = clerk.record.plan, _TRIES_USED
    messages: list[Turn] = [UserText(text=prompts.minutes(clerk.record))]
    max_tokens = plan.room
    purpose: Purpose = "turn"
    while clerk.record.chair_tries < CHAIR_TRIES:
        clerk.dispatch(plan.chair, purpose)
        request = Request(system=prompts.CHAIR, messages=tuple(messages), max_tokens=max_tokens)
        try:
            reply = await clerk.ask(plan.chair, request)
        except ModelError as error:
            raise Abort(_NO_REPORT.format(cause=error.message)) from error
        try:
            return parse_sections(text := plain(reply.text), is_cut=reply.cut_off)
        except Invalid as invalid:
            cause, purpose = invalid.why, "repair"
        draft = clerk.redactor.redact(text[: prompts.MAX_TURN_CHARS]) or prompts.NO_ANSWER
        messages += [AssistantTurn(text=draft), UserText(text=prompts.correction(cause.en))]
        max_tokens *= 2 if reply.cut_off else 1
    raise Abort(_NO_REPORT.format(cause=cause))

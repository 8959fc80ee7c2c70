"""One member's own conversation, a turn at a time."""

import re
from collections.abc import Sequence
from functools import partial

from companion.core.messages import Message
from companion.core.text import plain
from companion.council import prompts
from companion.council.clerk import Clerk
from companion.council.failures import Lost
from companion.council.prompts import MAX_STEPS, MAX_TURN_CHARS
from companion.council.record import Seat
from companion.council.tools import MAX_RESULT_CHARS, TOOLS, off_the_loop, refusal
from companion.providers.client import ModelError
from companion.providers.conversation import AssistantTurn, Completion, Request, ToolCall, ToolResult, Turn, UserText

MAX_REPAIRS = 2
MAX_CALLS_PER_STEP = 8
MAX_READ_PER_TURN = 40_000  # characters; every later step pays for them again
CUT_MARK = "\n[… the rest of this turn was cut …]"

# A tool call that the server left in the text, in the model's own markup.
_STRAY_CALL = re.compile(
    r"^\s{0,8}(?:<[|｜]?(?:\w+:)?(?:tool[_▁]calls?|function(?:=|_calls)|invoke |DSML)|\[TOOL_CALLS\])", re.MULTILINE
)
_FENCED = re.compile(r"```.*?```", re.DOTALL)

_NO_ANSWER = Message("Its turn was empty or malformed, three times.", "连续三次发言为空或格式有误。")


class Member:
    def __init__(self, clerk: Clerk, seat: Seat) -> None:
        self._clerk, self._seat = clerk, seat
        self._tools = TOOLS if clerk.toolbox else ()
        self._max_tokens = clerk.record.plan.room
        self._may_read = 0
        self._messages: list[Turn] = []
        for said in clerk.record.statements:  # after a crash; its tool steps are not kept
            if said.seat == seat.label:
                opening = prompts.opening(clerk.record, seat, said.round)
                self._messages += [UserText(text=opening), AssistantTurn(text=said.text)]

    async def take_turn(self) -> str:
        """Its final text. Raises `Lost` or `Abort`."""
        clerk, seat = self._clerk, self._seat
        self._messages.append(UserText(text=prompts.opening(clerk.record, seat, clerk.record.round)))
        clerk.dispatch(seat, "turn")
        reply = await self._investigate()
        while not (text := self._statement(reply)):
            if clerk.record.count(seat, "repair") >= MAX_REPAIRS:
                raise Lost(_NO_ANSWER)
            if reply.cut_off:  # its reasoning took all the room
                self._max_tokens = 2 * clerk.record.plan.room
            self._messages += [AssistantTurn(text=prompts.NO_ANSWER), UserText(text=prompts.REPAIR)]
            clerk.dispatch(seat, "repair")
            reply = await self._ask(may_call_tools=False)
        self._messages.append(AssistantTurn(text=text))
        return text

    async def _investigate(self) -> Completion:
        self._may_read = MAX_READ_PER_TURN
        steps_left = MAX_STEPS - 1 if self._clerk.can_afford_reading else 0
        while steps_left:
            reply = await self._ask(may_call_tools=True)
            if not (reply.tool_calls and self._tools):
                return reply
            *results, last = await self._run(reply.tool_calls)
            steps_left = steps_left - 1 if self._clerk.can_afford_reading else 0
            if not steps_left:
                last = last.but(text=last.text + prompts.LAST_STEP)
            self._messages += [reply.turn, *results, last]
        return await self._ask(may_call_tools=False)

    async def _ask(self, *, may_call_tools: bool) -> Completion:
        request = Request(
            system=prompts.MEMBER,
            messages=tuple(self._messages),
            max_tokens=self._max_tokens,
            tools=self._tools,
            may_call_tools=may_call_tools,
        )
        try:
            return await self._clerk.ask(self._seat, request)
        except ModelError as error:
            if not error.tools_refused:
                raise Lost(error.message) from error
        self._tools = ()
        self._messages = [turn for turn in self._messages if not _is_tool_step(turn)]
        return await self._ask(may_call_tools=False)

    async def _run(self, calls: Sequence[ToolCall]) -> list[ToolResult]:
        toolbox, results = self._clerk.toolbox, []
        assert toolbox
        for number, call in enumerate(calls):
            if number >= MAX_CALLS_PER_STEP:
                results.append(refusal(call, f"a reply may make {MAX_CALLS_PER_STEP} calls at most"))
            elif self._may_read <= 0:
                results.append(refusal(call, "you have read as much as one turn allows"))
            else:
                result = await off_the_loop(partial(toolbox.run, call, min(self._may_read, MAX_RESULT_CHARS)))
                self._may_read -= len(result.text)
                self._clerk.untrusted.append(result.text)
                results.append(result)
        return results

    def _statement(self, reply: Completion) -> str:
        """Empty if the reply is no answer."""
        text = self._clerk.redactor.redact(plain(reply.text.strip()[: 4 * MAX_TURN_CHARS])).strip()
        if reply.tool_calls or not any(map(str.isalnum, text)) or _STRAY_CALL.search(_FENCED.sub("", text)):
            return ""
        is_cut = reply.cut_off or len(text) > MAX_TURN_CHARS
        return text[: MAX_TURN_CHARS - len(CUT_MARK)] + CUT_MARK if is_cut else text


def _is_tool_step(turn: Turn) -> bool:
    return isinstance(turn, ToolResult) or (isinstance(turn, AssistantTurn) and bool(turn.tool_calls))

"""Anthropic's Messages."""

import json
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from itertools import groupby

from pydantic import Field, NonNegativeInt, OnErrorOmit

from companion.providers.conversation import AssistantTurn, Completion, Request, ToolCall, ToolResult, Turn, Usage
from companion.providers.lenient import Json, Lenient
from companion.providers.quirks import Quirk
from companion.providers.stream import decode_objects

MIN_THINKING_BUDGET = 1024
_CACHED = {"cache_control": {"type": "ephemeral"}}


def body(request: Request, quirks: Set[Quirk]) -> Json:
    blocks = [(turn.role == "assistant", block) for turn in request.messages for block in _blocks(turn)]
    messages: list[Json] = [
        {"role": "assistant" if by_model else "user", "content": [block for _, block in run]}
        for by_model, run in groupby(blocks, key=lambda pair: pair[0])
    ]
    fields: Json = {"system": request.system, "messages": messages, "max_tokens": request.max_tokens}
    if Quirk.NO_CACHE_MARKS not in quirks and request.system:
        fields["system"] = [{"type": "text", "text": request.system} | _CACHED]
        # Writing to the cache costs extra, which pays only for a conversation that will go on.
        if messages and (request.tools or len(messages) > 1):
            messages[-1]["content"][-1] = messages[-1]["content"][-1] | _CACHED
    if request.tools:
        fields["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        if not request.may_call_tools:
            fields["tool_choice"] = {"type": "none"}
    return fields


def reasoning(effort: str, max_tokens: int, quirks: Set[Quirk]) -> Json:
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    if Quirk.THINKING_BUDGET in quirks:
        share = {"minimal": 0, "low": 0.25, "medium": 0.5}.get(effort, 0.75)
        return {"thinking": {"type": "enabled", "budget_tokens": max(int(max_tokens * share), MIN_THINKING_BUDGET)}}
    return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}


def _blocks(turn: Turn) -> Iterator[Json]:
    if isinstance(turn, ToolResult):
        yield {"type": "tool_result", "tool_use_id": turn.call_id, "content": turn.text, "is_error": turn.is_error}
        return
    if isinstance(turn, AssistantTurn) and (turn.text or turn.tool_calls):
        yield from turn.thinking
    if turn.text.strip():  # an empty block is refused
        yield {"type": "text", "text": turn.text}
    for call in turn.tool_calls if isinstance(turn, AssistantTurn) else ():
        yield {"type": "tool_use", "id": call.id, "name": call.name, "input": next(decode_objects(call.arguments), {})}


class _Block(Lenient):
    """A content block, or a delta to one."""

    type: str = "text"
    text: str = ""
    thinking: str = ""
    signature: str = ""
    data: str = ""
    id: str = ""
    name: str = ""
    input: Json | str = Field(default={})
    partial_json: str = ""
    stop_reason: str = ""

    def call(self) -> ToolCall:
        whole = self.input if isinstance(self.input, str) else json.dumps(self.input)
        return ToolCall(id=self.id, name=self.name, arguments=self.partial_json or whole)

    def sealed(self) -> Json:
        return self.model_dump(include={"type", "data"} if self.data else {"type", "thinking", "signature"})


class _Usage(Lenient):
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cache_read_input_tokens: NonNegativeInt = 0
    cache_creation_input_tokens: NonNegativeInt = 0


class _Message(Lenient):
    content: str | tuple[OnErrorOmit[_Block], ...] = ()
    stop_reason: str = ""
    usage: _Usage | None = None


class _Event(_Message):
    type: str = ""
    index: int = 0
    message: _Message | None = None
    content_block: _Block | None = None
    delta: _Block | None = None


@dataclass
class _Draft:
    first: _Block
    growing: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def block(self) -> _Block:
        return self.first.but(**{name: "".join(pieces) for name, pieces in self.growing.items()})


class _Answer:
    def __init__(self) -> None:
        self.over = False
        self._drafts: dict[int, _Draft] = {}
        self._streamed = False
        self._stop = ""
        self._usage = _Usage()

    def add(self, event: Json) -> None:
        read = _Event.model_validate(event)
        message = read.message or read
        self.over = read.type == "message_stop"
        self._stop = (read.delta or message).stop_reason or self._stop
        if message.usage:  # later counts replace earlier ones, but not with zeros
            self._usage = self._usage.but(**message.usage.model_dump(exclude_defaults=True))
        whole = (_Block(text=message.content),) if isinstance(message.content, str) else message.content
        for index, block in enumerate(whole):
            self._take(index, block)
        if read.type.startswith("content_block") and (piece := read.content_block or read.delta):
            self._streamed = True
            self._take(read.index, piece)

    def _take(self, index: int, piece: _Block) -> None:
        draft = self._drafts.setdefault(index, _Draft(piece))
        for name in ("text", "thinking", "signature", "partial_json"):
            draft.growing[name].append(getattr(piece, name))

    def completion(self) -> Completion:
        blocks, usage = [draft.block() for draft in self._drafts.values()], self._usage
        return Completion(
            text="".join(block.text for block in blocks),
            reasoning="".join(block.thinking for block in blocks),
            tool_calls=tuple(block.call() for block in blocks if block.type == "tool_use"),
            thinking=tuple(block.sealed() for block in blocks if block.type in ("thinking", "redacted_thinking")),
            cut_off=self._stop == "max_tokens" or (self._streamed and not self._stop and not self.over),
            usage=Usage(
                input=usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
                output=usage.output_tokens,
                cached=usage.cache_read_input_tokens,
            ),
        )


answer = _Answer

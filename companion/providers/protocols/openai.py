"""OpenAI's Chat Completions, as the many compatible servers speak it."""

import json
from collections.abc import Set
from dataclasses import dataclass, field

from pydantic import AliasChoices, AliasPath, Field, NonNegativeInt, OnErrorOmit

from companion.providers.conversation import AssistantTurn, Completion, Request, ToolCall, ToolResult, Turn, Usage
from companion.providers.lenient import Json, Lenient
from companion.providers.quirks import Quirk


def body(request: Request, quirks: Set[Quirk]) -> Json:
    fields: Json = {
        "messages": [{"role": "system", "content": request.system}, *map(_message, request.messages)],
        "max_completion_tokens" if Quirk.RENAMED_LIMIT in quirks else "max_tokens": request.max_tokens,
    }
    if request.tools:
        fields["tools"] = [{"type": "function", "function": tool.model_dump()} for tool in request.tools]
        if not request.may_call_tools:
            fields["tool_choice"] = "none"
    if Quirk.STREAM in quirks and Quirk.NO_STREAM_OPTIONS not in quirks:
        fields["stream_options"] = {"include_usage": True}
    return fields


def reasoning(effort: str, max_tokens: int, quirks: Set[Quirk]) -> Json:
    return {"reasoning_effort": effort}


def _message(turn: Turn) -> Json:
    if isinstance(turn, ToolResult):
        return {"role": "tool", "tool_call_id": turn.call_id, "content": turn.text}
    message: Json = {"role": turn.role, "content": turn.text}
    if isinstance(turn, AssistantTurn) and turn.tool_calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            | call.echo
            for call in turn.tool_calls
        ]
        for fields in turn.thinking:
            message |= fields
    return message


class _Call(Lenient):
    index: int | None = None
    id: str = ""
    name: str = Field("", validation_alias=AliasPath("function", "name"))
    arguments: str | Json = Field("", validation_alias=AliasPath("function", "arguments"))
    extra_content: Json | None = None  # Gemini's signature of its reasoning


class _Part(Lenient):
    type: str = "text"
    text: str = ""


class _Message(Lenient):
    content: str | tuple[OnErrorOmit[_Part], ...] = ""
    refusal: str = ""
    reasoning_content: str = ""
    reasoning: str = ""
    reasoning_details: tuple[Json, ...] = ()
    tool_calls: tuple[OnErrorOmit[_Call], ...] = ()


class _Usage(Lenient):
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0
    cached: NonNegativeInt = Field(
        0, validation_alias=AliasChoices("prompt_cache_hit_tokens", AliasPath("prompt_tokens_details", "cached_tokens"))
    )


class _Event(Lenient):
    message: _Message | None = Field(None, validation_alias=AliasPath("choices", 0, "message"))
    delta: _Message | None = Field(None, validation_alias=AliasPath("choices", 0, "delta"))
    finish_reason: str = Field("", validation_alias=AliasPath("choices", 0, "finish_reason"))
    usage: _Usage | None = None


@dataclass
class _Draft:
    first: _Call
    name: str = ""
    arguments: list[str] = field(default_factory=list)

    def call(self) -> ToolCall:
        echo = {"extra_content": self.first.extra_content} if self.first.extra_content else {}
        return ToolCall(id=self.first.id, name=self.name, arguments="".join(self.arguments), echo=echo)


class _Answer:
    over = False  # usage follows the finish reason, and only `[DONE]` ends the stream

    def __init__(self) -> None:
        self._text: list[str] = []
        self._thoughts: list[str] = []
        self._details: list[Json] = []
        self._drafts: list[_Draft] = []
        self._open: dict[int | None, _Draft] = {}
        self._streamed = False
        self._finish = ""
        self._usage = _Usage()

    def add(self, event: Json) -> None:
        read = _Event.model_validate(event)
        self._finish = read.finish_reason or self._finish
        self._usage = read.usage or self._usage
        if read.message and not self._streamed and not read.delta:  # some streams repeat the whole at their end
            self._take(read.message, whole=True)
        elif read.delta:
            self._streamed = True
            self._take(read.delta, whole=False)

    def _take(self, message: _Message, whole: bool) -> None:
        parts = message.content
        self._text += [parts] if isinstance(parts, str) else [part.text for part in parts if part.type == "text"]
        self._text.append(message.refusal)
        self._thoughts.append(message.reasoning_content or message.reasoning)
        self._details += message.reasoning_details
        for piece in message.tool_calls:
            draft = self._open.get(piece.index)
            if whole or draft is None or piece.id not in ("", draft.first.id):  # some number every call 0
                draft = self._open[piece.index] = _Draft(piece)
                self._drafts.append(draft)
            draft.name = draft.name or piece.name
            draft.arguments.append(piece.arguments if isinstance(piece.arguments, str) else json.dumps(piece.arguments))

    def completion(self) -> Completion:
        thoughts, usage = "".join(self._thoughts), self._usage
        # DeepSeek, Kimi and OpenRouter refuse a tool result unless the call comes back with its reasoning.
        echo = {"reasoning_details": self._details} if self._details else {"reasoning_content": thoughts}
        return Completion(
            text="".join(self._text),
            reasoning=thoughts,
            tool_calls=tuple(draft.call() for draft in self._drafts),
            thinking=(echo,) if self._drafts and (thoughts or self._details) else (),
            cut_off=self._finish in ("length", "max_tokens") or (self._streamed and not self._finish),
            usage=Usage(input=usage.prompt_tokens, output=usage.completion_tokens, cached=usage.cached),
        )


answer = _Answer

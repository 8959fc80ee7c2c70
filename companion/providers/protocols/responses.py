"""OpenAI's Responses. Nothing is stored at the provider, so each request carries the whole conversation."""

from collections import defaultdict
from collections.abc import Iterator, Set

from pydantic import AliasPath, Field, NonNegativeInt, OnErrorOmit

from companion.providers.conversation import Completion, Request, ToolCall, ToolResult, Turn, Usage, UserText
from companion.providers.lenient import Json, Lenient
from companion.providers.quirks import Quirk


def body(request: Request, quirks: Set[Quirk]) -> Json:
    fields: Json = {
        "instructions": request.system,
        "input": [item for turn in request.messages for item in _items(turn)],
        "store": False,
    }
    if Quirk.NO_LIMIT not in quirks:
        fields["max_output_tokens"] = request.max_tokens
    if request.tools:
        fields["tools"] = [{"type": "function", "strict": False} | tool.model_dump() for tool in request.tools]
        fields["tool_choice"] = "auto" if request.may_call_tools else "none"
        if Quirk.NO_SEALED_REASONING not in quirks:
            fields["include"] = ["reasoning.encrypted_content"]
    return fields


def reasoning(effort: str, max_tokens: int, quirks: Set[Quirk]) -> Json:
    return {"reasoning": {"effort": effort}}


def _items(turn: Turn) -> Iterator[Json]:
    if isinstance(turn, ToolResult):
        yield {"type": "function_call_output", "call_id": turn.call_id, "output": turn.text}
    elif isinstance(turn, UserText):
        yield {"type": "message", "role": "user", "content": [{"type": "input_text", "text": turn.text}]}
    else:
        if turn.text or turn.tool_calls:  # reasoning is refused unless something follows it
            yield from turn.thinking
        if turn.text:
            yield {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": turn.text}]}
        for call in turn.tool_calls:
            yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}


class _Part(Lenient):
    text: str = ""
    refusal: str = ""


class _Item(Lenient):
    type: str = "message"
    content: str | tuple[OnErrorOmit[_Part], ...] = ""
    summary: tuple[OnErrorOmit[_Part], ...] = ()
    encrypted_content: str = ""
    call_id: str = ""
    name: str = ""
    arguments: str = ""

    @property
    def text(self) -> str:
        parts = self.content or self.summary
        return parts if isinstance(parts, str) else "".join(part.text or part.refusal for part in parts)

    def sealed(self) -> Json:
        """Reasoning as it goes back: without an id, which would be looked up in the provider's store."""
        summary = [{"type": "summary_text", "text": part.text} for part in self.summary]
        return {"type": "reasoning", "summary": summary, "encrypted_content": self.encrypted_content}


class _Usage(Lenient):
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cached: NonNegativeInt = Field(0, validation_alias=AliasPath("input_tokens_details", "cached_tokens"))


class _Response(Lenient):
    status: str = ""
    output: tuple[OnErrorOmit[_Item], ...] = ()
    output_text: str = ""
    usage: _Usage = _Usage()


class _Event(Lenient):
    type: str = ""
    delta: str = ""
    item: _Item = _Item()
    response: _Response = _Response()


class _Answer:
    """A stream says everything up to three times: in deltas, in finished items and at its end. Any one will do."""

    def __init__(self) -> None:
        self.over = False
        self._response = _Response()
        self._items: list[_Item] = []
        self._deltas: dict[str, list[str]] = defaultdict(list)

    def add(self, event: Json) -> None:
        read = _Event.model_validate(event)
        if read.type in ("response.completed", "response.incomplete"):
            self._response, self.over = read.response, True
        elif read.type == "response.output_item.done":
            self._items.append(read.item)
        elif read.type.startswith("response."):
            self._deltas[read.type.removeprefix("response.")].append(read.delta)
        elif "output" in event or "output_text" in event:
            self._response, self.over = _Response.model_validate(event), True

    def completion(self) -> Completion:
        response, usage = self._response, self._response.usage
        items = response.output or self._items
        thoughts = [item for item in items if item.type == "reasoning"]
        text = "".join(item.text for item in items if item.type == "message") or response.output_text
        streamed_thoughts = self._deltas.get("reasoning_text.delta") or self._deltas.get("reasoning_summary_text.delta")
        return Completion(
            text=text or "".join(self._deltas.get("output_text.delta", ())),
            reasoning="\n".join(item.text for item in thoughts) or "".join(streamed_thoughts or ()),
            tool_calls=tuple(
                ToolCall(id=item.call_id, name=item.name, arguments=item.arguments)
                for item in items
                if item.type == "function_call"
            ),
            thinking=tuple(item.sealed() for item in thoughts if item.encrypted_content),
            cut_off=response.status == "incomplete" or (bool(self._deltas) and not self.over),
            usage=Usage(input=usage.input_tokens, output=usage.output_tokens, cached=usage.cached),
        )


answer = _Answer

"""A conversation with a model, in terms that belong to no protocol. All of it can be stored as JSON."""

from typing import Annotated, Any, Literal

from pydantic import Field

from companion.core.frozen import Frozen


class Tool(Frozen):
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


class ToolCall(Frozen):
    id: str
    name: str
    arguments: str  # as the model wrote them, so perhaps not valid JSON
    echo: dict[str, Any] = Field(default={})  # opaque fields that must go back with the call


class UserText(Frozen):
    role: Literal["user"] = "user"
    text: str


class AssistantTurn(Frozen):
    role: Literal["assistant"] = "assistant"
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    thinking: tuple[dict[str, Any], ...] = ()  # opaque, and often signed: the model wants it back unchanged


class ToolResult(Frozen):
    role: Literal["tool"] = "tool"
    call_id: str
    text: str
    is_error: bool = False


Turn = Annotated[UserText | AssistantTurn | ToolResult, Field(discriminator="role")]


class Request(Frozen):
    system: str
    messages: tuple[Turn, ...]
    max_tokens: int
    temperature: float | None = None
    tools: tuple[Tool, ...] = ()
    may_call_tools: bool = True  # False asks for text; the tools stay declared, as earlier calls refer to them


class Usage(Frozen):
    input: int = 0  # cached tokens included
    output: int = 0
    cached: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input=self.input + other.input, output=self.output + other.output, cached=self.cached + other.cached
        )


class Completion(Frozen):
    text: str = ""
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    thinking: tuple[dict[str, Any], ...] = ()
    cut_off: bool = False
    usage: Usage = Usage()

    @property
    def turn(self) -> AssistantTurn:
        """What to add to the messages in order to go on."""
        return AssistantTurn(text=self.text, tool_calls=self.tool_calls, thinking=self.thinking)

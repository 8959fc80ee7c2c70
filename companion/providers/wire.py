"""From a request to the JSON that is sent, and from what a protocol read to a completion that is safe to keep."""

import json
import re
import uuid
from collections.abc import Set

from companion.core.verdict import split_thinking
from companion.providers.conversation import Completion, Request, Usage
from companion.providers.lenient import Json
from companion.providers.protocols import anthropic, openai, responses
from companion.providers.protocols.base import Dialect
from companion.providers.provider import Protocol, Target
from companion.providers.quirks import Quirk

DIALECTS: dict[Protocol, Dialect] = {"openai": openai, "responses": responses, "anthropic": anthropic}

BYTES_PER_TOKEN = 4
_EFFORTS = {"disabled": "none", "off": "none", "enabled": "high", "on": "high"}
_STRING_OR_LEVEL = re.compile(r'"(?:[^"\\]|\\.)*+"?|(reasoningLevel)')


def request_body(target: Target, request: Request, quirks: Set[Quirk]) -> Json:
    dialect = DIALECTS[target.provider.protocol]
    request = request.but(max_tokens=target.room(request.max_tokens))
    body = {"model": target.model, "stream": Quirk.STREAM in quirks} | dialect.body(request, quirks)
    if target.variant:  # a model that reasons takes no temperature
        fields = _mapped(target.spec.reasoning_map, target.variant)
        if fields is None:
            effort = target.variant.lower()
            fields = dialect.reasoning(_EFFORTS.get(effort, effort), request.max_tokens, quirks)
        return fields | body
    if request.temperature is not None and Quirk.NO_TEMPERATURE not in quirks:
        body["temperature"] = request.temperature
    return body


def _mapped(expression: str, level: str) -> Json | None:
    """ZCode's mapping of a reasoning level, if it is JSON with the level filled in. Nothing is evaluated."""
    try:
        fields = json.loads(_STRING_OR_LEVEL.sub(lambda found: json.dumps(level) if found[1] else found[0], expression))
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def tidy(completion: Completion, sent: Json) -> Completion:
    # JSON can carry half of a surrogate pair, and a stream can split one. Neither could be stored.
    written = json.dumps(completion.model_dump(), ensure_ascii=False)
    completion = Completion.model_validate_json(written.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    text, thoughts = split_thinking(completion.text)
    calls = tuple(
        call.but(id=call.id or f"call_{uuid.uuid4().hex[:12]}", arguments=call.arguments or "{}")
        for call in completion.tool_calls
    )
    usage = Usage(
        input=completion.usage.input or _estimate(json.dumps(sent, ensure_ascii=False)),
        output=completion.usage.output
        or _estimate(completion.text, completion.reasoning, *(c.arguments for c in calls)),
        cached=completion.usage.cached,
    )
    reasoning = "\n".join(filter(None, (completion.reasoning, thoughts)))
    # llama-server calls a response complete even when it ran into the limit.
    cut_off = completion.cut_off or completion.usage.output == sent.get("max_output_tokens")
    return completion.but(text=text, reasoning=reasoning, tool_calls=calls, usage=usage, cut_off=cut_off)


def _estimate(*texts: str) -> int:
    """For a provider that reports no usage, which must not escape the budgets."""
    return -(-len("".join(texts).encode(errors="replace")) // BYTES_PER_TOKEN)

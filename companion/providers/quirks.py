"""Changes to a request that some models insist on, learned from their refusals."""

import re
from enum import Enum

from companion.providers.failures import ModelError
from companion.providers.lenient import Json, dig

_UNSUPPORTED = re.compile(
    r"support|unknown|unrecognized|unexpected|not (?:allowed|permitted|enabled)|requires --|不支持", re.IGNORECASE
)
_TOOLS = re.compile(r"tool|function[ _]?call|工具", re.IGNORECASE)
_GATEWAY_TIMEOUTS = (504, 524)


class Quirk(Enum):
    """The value is the word by which a refusal calls for it."""

    NO_TEMPERATURE = "temperature"
    RENAMED_LIMIT = "max_tokens"
    NO_LIMIT = "max_output_tokens"
    NO_STREAM_OPTIONS = "stream_options"
    NO_CACHE_MARKS = "cache_control"
    NO_SEALED_REASONING = "encrypted"
    THINKING_BUDGET = "adaptive"
    STREAM = "stream"


def called_for(error: ModelError, sent: Json) -> set[Quirk]:
    """What to do differently after this failure of this request."""
    if error.status in _GATEWAY_TIMEOUTS:  # a stream keeps the gateway from taking a slow model for a dead one
        return {Quirk.STREAM}
    if error.cause not in (None, "server"):
        return set()
    words = error.detail.lower()
    unsupported = bool(_UNSUPPORTED.search(words)) and not re.search("too large|at most|maximum", words)
    applies = {
        Quirk.NO_TEMPERATURE: "temperature" in sent,
        Quirk.RENAMED_LIMIT: unsupported and "max_tokens" in sent,
        Quirk.NO_LIMIT: unsupported and "max_output_tokens" in sent,
        Quirk.NO_STREAM_OPTIONS: "stream_options" in sent,
        Quirk.NO_CACHE_MARKS: isinstance(sent.get("system"), list),
        Quirk.NO_SEALED_REASONING: "include" in sent,
        Quirk.THINKING_BUDGET: dig(sent, "thinking", "type") == "adaptive",
        Quirk.STREAM: error.cause is None and not sent["stream"],
    }
    return {quirk for quirk in Quirk if applies[quirk] and re.search(rf"(?<![a-z]){quirk.value}", words)}


def refuses_tools(error: ModelError) -> bool:
    return error.cause in (None, "server") and bool(_TOOLS.search(error.detail) and _UNSUPPORTED.search(error.detail))

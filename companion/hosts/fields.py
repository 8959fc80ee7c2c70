"""Reading a host's JSON, in which any field may be missing or of another type than the last version sent."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

Fields = Mapping[str, Any]

MEDIA = "[media]"
_MEDIA_TYPES = ("image", "input_image", "audio", "input_audio", "video", "pdf", "document")
_TEXT_TYPES = ("text", "input_text", "output_text", "Text")
_DATA_URL = re.compile(r"data:[\w.+/-]{1,80};base64,[A-Za-z0-9+/=]{100,}+")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{1000,}+={0,2}")
_MAX_DEPTH = 20


def decode(document: object) -> Fields:
    """The JSON object in this text, or an empty one."""
    if isinstance(document, bytes):
        document = document.decode("utf-8-sig", "replace")
    try:
        return fields(json.loads(document) if isinstance(document, str) else document)
    except (ValueError, RecursionError):
        return {}


def fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Fields]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(source: Fields, *names: str) -> Any:
    """The value under the first of several spellings."""
    return next((source[name] for name in names if source.get(name) is not None), None)


def text(value: object) -> str:
    """A string that can be stored and sent: JavaScript cuts strings in the middle of a surrogate pair."""
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else value.encode(errors="replace").decode()


def identifier(value: object) -> str:
    return str(value) if type(value) is int else text(value)


def flag(value: object) -> bool:
    return value is True or text(value).lower() == "true"


def integer(value: object) -> int | None:
    digits = identifier(value)
    return int(digits) if re.fullmatch(r"-?[0-9]{1,18}", digits) else None


def moment(value: object) -> float:
    """An ISO 8601 time as seconds since the epoch, or 0."""
    try:
        return datetime.fromisoformat(text(value)).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0


def words(content: object) -> str:
    """The text of a message, which is a string or a list of blocks. Reasoning is in blocks of other types."""
    blocks = (text(block.get("text")) for block in objects(content) if block.get("type") in _TEXT_TYPES)
    return text(content) or "\n".join(filter(None, blocks))


def compact(value: Fields) -> str:
    return text(json.dumps(_without_media(value), ensure_ascii=False, separators=(",", ":"))) if value else ""


def readable(value: object) -> str:
    """Any result as plain lines. Strings stay unescaped, so that secrets and test summaries can be found in them."""
    return text("\n".join(_lines(_without_media(value), "")))


def _lines(value: object, label: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _lines(item, label)
    elif isinstance(value, dict):
        if value.get("type") in _TEXT_TYPES and "text" in value:
            yield from _lines(value["text"], "")
        else:
            for name, item in value.items():
                yield from _lines(item, "" if name == "content" else f"{name}: ")
    elif value is not None and value != "":
        # Text of several lines starts on its own, since summaries are matched at the start of a line.
        yield f"{label.rstrip()}\n{value}" if label and "\n" in str(value) else f"{label}{value}"


def _without_media(value: object, depth: int = 0) -> object:
    if depth > _MAX_DEPTH:
        return "…"
    if isinstance(value, str):
        return MEDIA if depth and _BASE64.fullmatch(value) else _DATA_URL.sub(MEDIA, value)
    if isinstance(value, list):
        return [_without_media(item, depth + 1) for item in value]
    if isinstance(value, dict):
        if value.get("type") in _MEDIA_TYPES:
            return MEDIA
        return {name: _without_media(item, depth + 1) for name, item in value.items()}
    return value

"""Reading a response as JSON objects, whether it is one document or server-sent events.

The first character decides, because gateways ignore `stream` and mislabel what they send.
"""

import codecs
import io
import json
import re
from collections.abc import Iterator

from companion.providers.lenient import Json, objects

_DECODER = json.JSONDecoder(strict=False)
_NOT_BLANK = re.compile(r"\S")


class BodyReader:
    def __init__(self) -> None:
        self.is_stream: bool | None = None
        self.done = False  # the stream has said so
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("replace"), True)
        self._unread: list[str] = []
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> Iterator[Json]:
        """The objects that this chunk completes. An empty chunk ends the body."""
        text = self._decoder.decode(chunk, final=not chunk)
        if self.is_stream is None and (text := text.lstrip()):
            self.is_stream = text[0] not in "{["
        if self.is_stream:
            *lines, rest = (text if chunk else f"{text}\n\n").split("\n")
            for line in lines:
                yield from self._line("".join([*self._unread, line]))
                self._unread.clear()
            self._unread.append(rest)
        elif chunk:
            self._unread.append(text)
        else:
            yield from decode_objects("".join([*self._unread, text]))

    def _line(self, line: str) -> Iterator[Json]:
        name, _, value = line.partition(":")
        if self.done:
            return
        self.done = name == "data" and value.strip() == "[DONE]"
        if self.done or not line:
            yield from decode_objects("\n".join(self._data))
            self._data.clear()
        elif name == "data":
            self._data.append(value)


def decode_objects(text: str) -> Iterator[Json]:
    """JSON values that follow one another, up to the first thing that is none."""
    position = 0
    while start := _NOT_BLANK.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return
        yield from objects(value if isinstance(value, list) else [value])

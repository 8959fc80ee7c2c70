"""The members' tools: read, grep and glob. Every result is redacted and bounded."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError

from companion.core.redaction import Redactor
from companion.core.settings import Section
from companion.core.text import plain, shorten
from companion.council.patterns import MAX_PATTERN_CHARS, compile_glob, compile_regex
from companion.council.project import Project, Refused, lines_of, read_text, require_time
from companion.providers.conversation import Tool, ToolCall, ToolResult

MAX_RESULT_CHARS = 12_000
SEARCH_SECONDS = 5
_SHOWN_LINE_CHARS = 1000
_SEARCHED_LINE_BYTES = 4000
_BLOCK_LINES = 32
_KEPT_FILES = 8
_KEY_MARKER = "[REDACTED:private-key]"

# Not the loop's own threads, which hooks need.
_THREADS = ThreadPoolExecutor(2, "council")

Result = TypeVar("Result")


def _tool(name: str, description: str, **parameters: tuple[str, str]) -> Tool:
    """The first parameter is required."""
    properties = {key: {"type": kind, "description": text} for key, (kind, text) in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)[:1]}
    return Tool(name=name, description=description, parameters=schema)


TOOLS = (
    _tool(
        "read",
        "Read a text file of the project, with line numbers.",
        path=("string", "Relative to the project's folder."),
        offset=("integer", "The first line to read; 1 by default."),
        limit=("integer", "How many lines; by default as many as fit."),
    ),
    _tool(
        "grep",
        "Find the lines of the project that match a regular expression.",
        pattern=("string", "RE2 syntax. Begin with (?i) to ignore case."),
        path=("string", "A file or folder to search; by default the whole project."),
        glob=("string", "Search only files like this, such as *.py."),
    ),
    _tool("glob", "List the project's files whose path matches.", pattern=("string", "Such as src/**/*.{ts,tsx}.")),
)


class _Arguments(Section):
    path: str = Field("", max_length=4096)
    pattern: str = Field("", max_length=MAX_PATTERN_CHARS)
    glob: str = Field("", max_length=MAX_PATTERN_CHARS)
    offset: int = 1
    limit: int = 0


async def off_the_loop(work: Callable[[], Result]) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work)


@dataclass(frozen=True)
class Toolbox:
    project: Project
    redactor: Redactor

    def run(self, call: ToolCall, room: int = MAX_RESULT_CHARS) -> ToolResult:
        """Blocks. The result has about `room` characters at most."""
        try:
            tool = {"read": self._read, "grep": self._grep, "glob": self._glob}.get(call.name.lower())
            if tool is None:
                raise Refused("the only tools are read, grep and glob")
            text = _gathered(tool(_Arguments.model_validate_json(call.arguments)), room)
            return ToolResult(call_id=call.id, text=self.redactor.redact(text))
        except ValidationError as error:
            detail = error.errors()[0]
            return refusal(call, f"{detail['loc'][0] if detail['loc'] else 'arguments'}: {detail['msg']}")
        except OSError as error:
            return refusal(call, error.strerror or "it can't be read")
        except Refused as error:
            return refusal(call, str(error))

    def _read(self, given: _Arguments) -> Iterator[str]:
        if not given.path:
            raise Refused("`path` is missing")
        lines, first = self._redacted_lines(read_text(self.project.locate(given.path))), max(given.offset, 1)
        if first > len(lines):
            raise Refused(f"the file has {len(lines)} lines")
        wanted = lines[first - 1 :][: given.limit if given.limit > 0 else None]
        yield from (f"{number}\t{line}" for number, line in enumerate(wanted, first))

    def _grep(self, given: _Arguments) -> Iterator[str]:
        if not given.pattern:
            raise Refused("`pattern` is missing")
        pattern, deadline = compile_regex(given.pattern), time.monotonic() + SEARCH_SECONDS
        for name, path in self._files(given.path, given.glob, deadline):
            try:
                text = read_text(path)
            except (Refused, OSError):
                if path == self.project.locate(given.path):
                    raise
                continue
            # Only a match in the redacted text counts, or a secret could be guessed letter by letter.
            if _has_match(pattern, text, deadline):
                found = _matches(pattern, self._redacted_lines(text), deadline)
                yield from (f"{name}:{number}: {line}" for number, line in found)

    def _glob(self, given: _Arguments) -> Iterator[str]:
        return (name for name, _ in self._files(given.path, given.pattern, time.monotonic() + SEARCH_SECONDS))

    def _files(self, below: str, glob: str, deadline: float) -> Iterator[tuple[str, Path]]:
        glob = glob.replace("\\", "/")
        if Path(glob).anchor or ".." in glob.split("/"):
            raise Refused("a glob must be relative to the project's folder, and stay inside it")
        wanted = compile_glob(glob or "*")
        start = self.project.locate(below).relative_to(self.project.locate(".")).as_posix()
        for name, path in self.project.files(below, deadline):
            spellings = {name, name.removeprefix(f"{start}/")}
            if any(wanted.fullmatch(f"/{spelling}".encode(errors="replace")) for spelling in spellings):
                yield name, path

    @cached_property
    def _redacted_lines(self) -> Callable[[str], list[str]]:
        """Members read the same files, a part at a time."""
        return lru_cache(_KEPT_FILES)(self._redact_lines)

    def _redact_lines(self, text: str) -> list[str]:
        """One marker stands for all the lines of a key, and those after it must keep their numbers."""
        redacted = self.redactor.redact(plain(text))
        missing = "\n" * (text.count("\n") - redacted.count("\n"))
        return lines_of(redacted.replace(_KEY_MARKER, _KEY_MARKER + missing, 1))


def refusal(call: ToolCall, why: str) -> ToolResult:
    return ToolResult(call_id=call.id, text=f"Refused: {why}.", is_error=True)


def _has_match(pattern: Any, text: str, deadline: float) -> bool:
    if len(data := text.encode()) <= _BLOCK_LINES * _SEARCHED_LINE_BYTES:
        return bool(pattern.search(data))
    return any(_matches(pattern, lines_of(text), deadline))


def _matches(pattern: Any, lines: list[str], deadline: float) -> Iterator[tuple[int, str]]:
    """A few lines at a time: a search can't be interrupted, and one call for each line would be slow."""
    for start in range(0, len(lines), _BLOCK_LINES):
        require_time(deadline)
        block = [line.encode()[:_SEARCHED_LINE_BYTES] for line in lines[start : start + _BLOCK_LINES]]
        if pattern.search(b"\n".join(block)):
            yield from ((n + 1, lines[n]) for n, line in enumerate(block, start) if pattern.search(line))


def _gathered(lines: Iterator[str], room: int) -> str:
    kept: list[str] = []
    try:
        for line in lines:
            shown = shorten(plain(line), _SHOWN_LINE_CHARS)
            if (room := room - len(shown) - 1) < 0:
                return "\n".join([*kept, "[… cut here; there is more …]"])
            kept.append(shown)
    except TimeoutError:
        kept.append(f"[… stopped after {SEARCH_SECONDS} s; narrow the search …]")
    return "\n".join(kept) or "Nothing was found."

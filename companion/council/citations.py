"""Marking each file or line that a report cites and the project does not have."""

import contextlib
import re
import time
from functools import cached_property
from pathlib import Path

from companion.core.messages import Locale, Message
from companion.council.project import Project, Refused, lines_of, read_text
from companion.council.report import marked_lines
from companion.council.tools import SEARCH_SECONDS

_ENDINGS = (
    "py|pyi|js|jsx|mjs|cjs|ts|tsx|vue|svelte|go|rs|java|kt|scala|swift|c|h|cc|cpp|hpp|cs|rb|php|lua|dart|ex|sh|ps1"
    "|sql|proto|html|css|scss|md|rst|txt|json|ya?ml|toml|ini|cfg|conf|xml|gradle|tf|lock"
)
_IN_WORDS = r",? lines? | ?的?第 ?(?=[\d–-]{1,19} ?行)"
_RANGE = r"(\d{1,9})(?:[-–]L?(\d{1,9}))?(?::\d+| ?行)?"
_PART = r"(?:[\w./\\@~-]|(?<=/)[(\[][\w.\[-]{1,50}[)\]]{1,2})"  # with routes such as app/(shop)/[id]
_NAME = rf"(?:[A-Za-z]:(?=[/\\]))?(?:{_PART}{{1,300}}\.(?:{_ENDINGS})|{_PART}{{0,300}}(?:Docker|Make)file(?=:\d))"
_PATH = rf"(?<![\w./\\@~>}}\])-])({_NAME})(?![\w(/]|\.\w)(?:(?:[:：]L?|#L|`?(?:{_IN_WORDS})){_RANGE})?"
# A star is a glob in backticks, and emphasis in prose. Chinese has no spaces to end a path, so in prose it is ASCII.
_IN_CODE, _IN_PROSE = re.compile(rf"(?<!\*){_PATH}"), re.compile(_PATH, re.ASCII)
_SPANS = re.compile(rf"(`[^`]+`(?:(?:{_IN_WORDS})\d+(?:[-–]\d+)?(?: ?行)?)?|\bhttps?://[!-~]+)", re.ASCII)
_NOT_A_FILE = re.compile(r"(?:.*/)?[A-Z]\w*\.js|(?:self|this|res|req|response|request|r)\.\w+")  # Node.js, res.json

_NO_FILE = Message(" [no such file: {name}]", "【文件不存在：{name}】")
_NO_LINE = Message(" [no such line: {name} has {count}]", "【该行不存在：{name} 共 {count} 行】")


class Citations:
    """Blocks, so it belongs in a thread."""

    def __init__(self, project: Project, locale: Locale) -> None:
        self._project, self._locale = project, locale

    def mark(self, text: str) -> str:
        return "\n".join(
            line if is_code else "".join(map(self._mark_span, _SPANS.split(line)))
            for line, is_code in marked_lines(text)
        )

    def _mark_span(self, span: str) -> str:
        if span.startswith("`"):
            return span + ("" if "://" in span else "".join(map(self._fault, _IN_CODE.finditer(span))))
        if span.startswith(("http://", "https://")):
            return span
        return _IN_PROSE.sub(lambda cited: cited[0] + (self._fault(cited) if "/" in cited[1] or cited[2] else ""), span)

    def _fault(self, cited: re.Match[str]) -> str:
        name, line = cited[1].replace("\\", "/").removeprefix("./"), max(int(cited[2] or 0), int(cited[3] or 0))
        if not line and _NOT_A_FILE.fullmatch(name):
            return ""
        # What can't be looked at is not known to be missing.
        with contextlib.suppress(Refused, OSError):
            if not (files := self._meant_by(name)):
                return _NO_FILE.format(name=name).text(self._locale)
            if line and line > (count := max(len(lines_of(read_text(file))) for file in files[:20])):
                return _NO_LINE.format(name=name, count=count).text(self._locale)
        return ""

    def _meant_by(self, name: str) -> list[Path]:
        """Models often leave out the first folders."""
        if (exact := self._project.locate(name)).is_file():
            return [exact]
        if self._all_files is None:
            raise TimeoutError
        ending = re.compile(rf"(?<![\w.-]){re.escape(name)}\Z", re.ASCII)
        return [path for known, path in self._all_files if known.endswith(name) and ending.search(known)]

    @cached_property
    def _all_files(self) -> list[tuple[str, Path]] | None:
        with contextlib.suppress(TimeoutError):
            return list(self._project.files(".", time.monotonic() + SEARCH_SECONDS))
        return None

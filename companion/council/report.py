"""The form of a report: checking the chair's, writing it out, and fitting it into a reply."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from companion.core.messages import Message
from companion.council.failures import Invalid

TITLE, ABORT_TITLE = "## Council Report", "## Council Abort"
DISAGREEMENTS = "Disagreements"
SECTIONS = ("Participant findings", "Agreements", DISAGREEMENTS, "Risks", "Falsification tests", "Unresolved questions")
MAX_REPORT_CHARS = 40_000

_LEAST_BYTES = 250  # that a section keeps, however long the disagreements are
_FACTS_BYTES = 2500
_CUT, _FENCE_END = " […]", "\n```"
_HEADING = re.compile(r" {0,3}#{1,3}[ \t]+(\S.*)")
_WRAPPED = re.compile(r"```(?:markdown|md)?\n(.*)\n```", re.DOTALL)

_CUT_OFF = Message("It was cut off before its end.", "报告未写完就被截断。")
_TOO_LONG = Message("It is longer than 40,000 characters.", "报告超过 40,000 个字符。")
_MISSING = Message("The heading `{name}` is missing.", "缺少标题 `{name}`。")
_OUT_OF_ORDER = Message("Its headings are out of order, or it has others.", "标题顺序不对，或含有多余的标题。")
_EMPTY = Message("The section `{name}` is empty.", "`{name}` 一节为空。")


@dataclass(frozen=True)
class Report:
    head: str  # the title and, for an abort, its reason
    sections: Mapping[str, str]
    facts: str
    closing: str

    @property
    def text(self) -> str:
        sections = (f"### {name}\n\n{body}" for name, body in self.sections.items())
        return "\n\n".join([self.head, *sections, "---", self.facts, self.closing])

    def gist(self, limit: int) -> str:
        """At most `limit` UTF-8 bytes. Every section keeps its start, and the disagreements are the last to be cut."""
        if _size(self.text) <= limit:
            return self.text
        head, facts = _cut(self.head, _FACTS_BYTES), _cut(self.facts, _FACTS_BYTES)
        room = limit - _size(Report(head, dict.fromkeys(self.sections, ""), facts, self.closing).text)
        kept: dict[str, str] = {}
        # Short sections go before long ones, and leave them their room.
        for name in sorted(self.sections, key=lambda name: (name != DISAGREEMENTS, _size(self.sections[name]))):
            later = [body for other, body in self.sections.items() if other != name and other not in kept]
            spared = sum(min(_size(body), _LEAST_BYTES) for body in later)
            kept[name] = _cut(self.sections[name], room - spared if name == DISAGREEMENTS else room // (len(later) + 1))
            room -= _size(kept[name])
        return Report(head, {name: kept[name] for name in self.sections}, facts, self.closing).text


def parse_sections(text: str, *, is_cut: bool = False) -> dict[str, str]:
    """Raises `Invalid`. Words before the first section, and a code fence around it all, are dropped."""
    if is_cut or len(text) > MAX_REPORT_CHARS:
        raise Invalid(_CUT_OFF if is_cut else _TOO_LONG)
    wrapped = _WRAPPED.fullmatch(text.strip())
    found: list[tuple[str, list[str]]] = []
    for line, is_code in marked_lines(wrapped[1] if wrapped else text):
        if not is_code and (heading := _HEADING.fullmatch(line)):
            found.append((heading[1].strip("*#:： \t").casefold(), []))
        elif found:
            found[-1][1].append(line)
    names, wanted = [name for name, _ in found], [TITLE.lstrip("# "), *SECTIONS]
    if missing := next((name for name in wanted if name.casefold() not in names), None):
        raise Invalid(_MISSING.format(name=missing))
    if names != [name.casefold() for name in wanted]:
        raise Invalid(_OUT_OF_ORDER)
    sections = {name: "\n".join(lines).strip() for name, (_, lines) in zip(SECTIONS, found[1:], strict=True)}
    if empty := next((name for name, body in sections.items() if not body), None):
        raise Invalid(_EMPTY.format(name=empty))
    return sections


def as_body(text: str) -> str:
    """A model's own headings must not read as the report's."""
    lines = ((line, None if is_code else _HEADING.fullmatch(line)) for line, is_code in marked_lines(text))
    return _closed("\n".join(f"**{heading[1].strip('*# ')}**" if heading else line for line, heading in lines))


def marked_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a fenced block of code."""
    is_open = False
    for line in text.split("\n"):
        is_fence = line.lstrip().startswith("```") and line.count("```") == 1
        yield line, is_open or is_fence
        is_open ^= is_fence


def _size(text: str) -> int:
    return len(text.encode())


def _cut(text: str, limit: int) -> str:
    if _size(text) <= limit:
        return text
    return _closed(text.encode()[: max(limit - _size(_CUT + _FENCE_END), 0)].decode(errors="ignore") + _CUT)


def _closed(text: str) -> str:
    """An open fence would swallow the headings that follow."""
    *_, (_, is_open) = marked_lines(f"{text}\n")
    return text + _FENCE_END if is_open else text

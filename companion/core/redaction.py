"""Hiding secrets before text is journalled, logged or sent. Each becomes `[REDACTED:<kind>]`."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import re2

from companion.core import secret_assignments as assignments
from companion.core import secret_shapes as shapes

# Where findings overlap, the earliest of these names the whole.
KINDS = ("provider-key", "private-key", "token", "url-password", "authorization", "custom", "assignment")
SHORTEST_SECRET = 8  # a shorter key is a placeholder such as "ollama", and hiding it would garble ordinary text
_KEY_LINE_GAP = 160  # room between the lines of a key for line numbers, file names and PEM headers
_PASSES = 4
_MARKER = rf"\[REDACTED:(?:{'|'.join(KINDS)})\]"

Span = tuple[int, int]
Finder = Callable[[bytes], Iterable[Span]]


class _Found(NamedTuple):
    start: int
    end: int
    kind: str


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), patterns: Iterable[str] = ()) -> None:
        keys = {secret.strip() for secret in secrets}
        self._finders: list[tuple[str, Finder]] = [
            ("provider-key", partial(_find_exactly, _encode(key))) for key in keys if len(key) >= SHORTEST_SECRET
        ]
        refused = []
        for pattern in patterns:
            try:
                self._finders.append(("custom", partial(_find_custom, re2.compile(_encode(pattern), _options()))))
            except re2.error:
                refused.append(pattern)
        self.bad_patterns = tuple(refused)

    def redact(self, text: str) -> str:
        return self.excerpt(text, 0, len(text))

    def excerpt(self, text: str, start: int, end: int) -> str:
        """Redact `text[start:end]`, with the rest in view, so that half a secret at either edge is hidden too."""
        data = _encode(text)
        part = _hide(data, self._find(data), len(_encode(text[:start])), len(data) - len(_encode(text[end:])))
        # A marker changes what its neighbours look like, and may so bring out a further secret.
        for _ in range(_PASSES):
            if part == data:
                break
            data, part = part, _hide(part, self._find(part), 0, len(part))
        return part.decode(errors="surrogatepass")

    def _find(self, data: bytes) -> list[_Found]:
        built_in = (_RULES[index] for index in _scanner().Match(data) or ())
        finders = self._finders + [(rule.kind, partial(rule.find, _compile(rule.pattern))) for rule in built_in]
        found = _merge(_Found(start, end, kind) for kind, find in finders for start, end in find(data) if start < end)
        return list(_outside_markers(found, data)) if found and b"[REDACTED:" in data else found


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _hide(data: bytes, found: list[_Found], start: int, end: int) -> bytes:
    pieces = []
    for secret in found:
        if secret.end > start and secret.start < end:
            pieces += [data[start : secret.start], f"[REDACTED:{secret.kind}]".encode()]
            start = secret.end
    return b"".join([*pieces, data[start:end]])


def _merge(found: Iterable[_Found]) -> list[_Found]:
    merged: list[_Found] = []
    for secret in sorted(found):
        if merged and secret.start <= (last := merged[-1]).end:
            merged[-1] = _Found(last.start, max(last.end, secret.end), min(last.kind, secret.kind, key=KINDS.index))
        else:
            merged.append(secret)
    return merged


def _outside_markers(found: list[_Found], data: bytes) -> Iterator[_Found]:
    markers = [match.span() for match in _compile(_MARKER).finditer(data)][::-1]
    for start, end, kind in found:
        while markers and markers[-1][0] < end:
            if start < markers[-1][0]:
                yield _Found(start, markers[-1][0], kind)
            start = max(start, markers[-1][1])
            if start > end:
                break
            markers.pop()
        if start < end:
            yield _Found(start, end, kind)


def _find_exactly(secret: bytes, data: bytes) -> Iterator[Span]:
    end = 0
    while (start := data.find(secret, end)) >= 0:
        end = start + len(secret)
        yield start, end


def _find_custom(pattern: Any, data: bytes) -> Iterator[Span]:
    """Only RE2's `\\C` can match half a character; such a match grows to whole ones."""
    for match in pattern.finditer(data):
        start, end = match.span()
        while start < end and data[start] & 0xC0 == 0x80:
            start -= 1
        while start < end < len(data) and data[end] & 0xC0 == 0x80:
            end += 1
        yield start, end


def _find_groups(accepts: Callable[[str], bool], pattern: Any, data: bytes) -> Iterator[Span]:
    for match in pattern.finditer(data):
        if accepts(match[pattern.groups].decode(errors="replace")):
            yield match.span(pattern.groups)


def _find_assignments(pattern: Any, data: bytes) -> Iterator[Span]:
    def leads_from(start: int) -> Iterator[assignments.Lead]:
        return ((match[1] or match[3], match[2] or match[4], match.end()) for match in pattern.finditer(data, start))

    return assignments.find_values(data, leads_from)


def _find_key_fragments(_: Any, data: bytes) -> Iterator[Span]:
    """Find lines of base64 that follow a key's first line or lead to its last, whatever stands in their margin."""
    start = end = -_KEY_LINE_GAP - 1
    begun = has_body = False
    for part in _compile(shapes.KEY_PART).finditer(data):
        if part[1] or part.start() - end > _KEY_LINE_GAP:
            if begun and has_body:
                yield start, end
            start, begun, has_body = part.start(), bool(part[1]), False
        end = part.end()
        if part[2]:
            if has_body:
                yield start, end
            end, begun, has_body = -_KEY_LINE_GAP - 1, False, False
        elif not part[1]:
            has_body = True
    if begun and has_body:
        yield start, end


def _is_token(value: str) -> bool:
    """Tell a token from a name with the same prefix, such as the CSS class `sk-toggleable__label-arrow`."""
    return max(map(len, value.replace("_", "-").split("-"))) >= 16 or sum(map(str.isdigit, value)) >= 3


def _is_literal(value: str) -> bool:
    return not assignments.is_stand_in(value)


class _Rule(NamedTuple):
    kind: str
    pattern: str
    find: Callable[[Any, bytes], Iterable[Span]] = partial(_find_groups, _is_literal)


_RULES = (
    _Rule("private-key", shapes.WHOLE_KEY),
    _Rule("private-key", f"{shapes.KEY_BEGIN}|{shapes.KEY_END}", _find_key_fragments),
    _Rule("token", shapes.TOKEN, partial(_find_groups, lambda value: _is_token(value) and _is_literal(value))),
    _Rule("token", shapes.WEBHOOK),
    _Rule("url-password", shapes.URL_PASSWORD),
    _Rule("authorization", shapes.AUTHORIZATION),
    _Rule("authorization", shapes.OPAQUE_AUTHORIZATION, partial(_find_groups, assignments.looks_random)),
    _Rule("authorization", shapes.SIGNED_AUTHORIZATION),
    _Rule("authorization", shapes.COOKIE),
    _Rule("authorization", shapes.CURL_USER),
    _Rule("assignment", shapes.ATTACHED_PASSWORD),
    _Rule("assignment", assignments.LEAD, _find_assignments),
)


def _options(encoding: Any = re2.Options.Encoding.UTF8) -> Any:
    options = re2.Options()
    options.encoding = encoding
    options.log_errors = False
    options.max_mem = 2 * 2**20
    return options


@cache
def _compile(pattern: str) -> Any:
    """Built-in rules read bytes as they are, which makes for smaller automata than UTF-8 does."""
    return re2.compile(pattern.encode(), _options(re2.Options.Encoding.LATIN1))


@cache
def _scanner() -> Any:
    """One pass tells which rules match at all. For most text that is none, and no other pass is made."""
    scanner = re2.Set.SearchSet(_options(re2.Options.Encoding.LATIN1))
    for rule in _RULES:
        scanner.Add(rule.pattern.encode())
    scanner.Compile()
    return scanner

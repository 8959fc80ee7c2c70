"""Whether a change to a test makes it ask for less."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Harm = Literal["skipped", "deleted", "flipped", "weakened", "changed", "edited"]

MAX_LINES = 2000
_MAX_CHANGED = 150
_MAX_PAIRED = 12
_OPENERS = ("(", "[", "{")

_ASSERTION = re.compile(
    r"\b(?:assert\w*|debug_assert\w*|expect(?=\s?\()|EXPECT_\w+|ASSERT_\w+|require\.\w+|raises"
    r"|should\b[.(]|verify(?=\())"
    r"|\bt\.(?:Error|Fatal|Fail|is|true|deepEqual|equal|throws)|\.to(?:Be|Equal|Have|Throw|Match|Contain|Strict)"
    r"|\bAssert\."
    r"|^(?:} else )?if .*\b(?:got|want|expected)\b|^to(?:Be|Equal)|\braise AssertionError|\.fail\("
)
_SKIP = re.compile(
    r"mark\.(?:skip|xfail)|@(?:unittest\.)?(?:skip|expectedFailure)|@(?:XFAIL|Disabled|Ignore)\b"
    r"|\b(?:skipTest|SkipTest)\b"
    r"|\bpytest\.(?:skip|xfail|importorskip)\("
    r"|\b(?:it|test|describe|suite|t|this)\.(?:skip|todo|fails|failing|fixme|Skip\w*)\b"
    r"|\bx(?:it|test|describe)\b|#\[(?:ignore|should_panic)|\b(?:skip|todo): ?(?:true|['\"])|enabled ?= ?false"
    r"|assumeTrue\(false|go:build ignore|collect_ignore|__test__ = False"
)
_DEFINITION = re.compile(
    r"\b(?:def|func|fn|void|fun) (test\w*|Test\w+)|\b(?:it|test)\(['\"`]([^'\"`]{1,120})|(#\[test\]|@Test\b)"
)
_COMMENT = re.compile(r"#(?!\[)|//|/\*|\* ")
_IMPORT = re.compile(r"(?:import|from|use) |.*\brequire\(")
_SWALLOWED = re.compile(
    r"except(?: \(?(?:AssertionError|Exception)\b.*)?:|(?:} ?)?catch\b|if (?:False:|\(false\)|false \{)|return;?$"
)
_NEGATION = re.compile(
    r"\bnot\b|Not(?=[A-Z(]|$)|not(?=[A-Z])|_not_|!=|!(?=[a-z])|_ne\b|_NE\b|[Ff]alse\b|Falsy|doesNot|is_err"
)
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`""")
_LITERAL = re.compile(_STRING.pattern + r"|-?\b\d[\d.e_-]*+|\b(?:None|null|nil|undefined|[Tt]rue|[Ff]alse)\b|\[\]|\{\}")
_VACUOUS = re.compile(
    r"assert\w{0,40}[!.]?(?:ok)?[ (](?:[Tt]rue|1)\)?;?(?:$|,| #)|expect\((?:true|1)\)|(?:\bor|\|\|) [Tt]rue\b"
    r"|\b(\w{1,40}) ?(?:==|,) ?\1\)?;?$"
)
_LOOSE = re.compile(
    r"is not None|!==? ?(?:None|null|nil|undefined)|[nN]otNone|NotNull|NotNil|toBeDefined|toBeTruthy|isinstance"
    r"|IsInstance|typeof"
    r"|>=|<=| [<>] |Greater|Less|approx|Almost|CloseTo|\bin [\[({\w]|assertIn\b|[cC]ontain|toMatch|anything|expect\.any"
    r"|\bor\b|\|\||assertTrue|assert\.ok|assert!|is_ok|is_some|\(Exception\)|toThrow\(\)|starts[wW]ith|ANY\b"
    r"|(?:delta|places|[ar]tol|abs|rel)="
)
_EXACT = re.compile(r"==|[eE]qual|toBe\(|_eq\b|_EQ\b| is |assertIs|raises|Raises|toThrow\(.|!=")
_BOUND = re.compile(r"[gG]reater|[lL]ess(?:_|Eq|Than)")
_EXPECTATION = re.compile(r"[\[({\"'\d-]|.*(?:expect|want|==)", re.IGNORECASE)
# What stays the same when only the expectation changes.
_SUBJECT = re.compile(r" ?==|.{8,}?(?:==|\)\.to\w+\(|[rR]aises\()|.*(?:[eE]qual|_eq!)\(.*, |(?:expected|want)\w* :?= ")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Weakening:
    harm: Harm
    line: str  # the new line, or the old one if it is gone
    old: str = ""
    values: tuple[str, ...] = ()  # what it now expects instead


def code_lines(text: str) -> list[str]:
    lines = (line.strip()[:300] for line in text.splitlines()[:MAX_LINES])
    return [line for line in lines if line and not _COMMENT.match(line)]


def is_assertion(line: str) -> bool:
    return bool(_ASSERTION.search(line)) and not _IMPORT.match(line)


def defined_tests(lines: Sequence[str]) -> list[str]:
    return [found[found.lastindex or 0] for line in lines if (found := _DEFINITION.search(line))]


def find_weakening(before: Sequence[str], after: Sequence[str], fragment: bool = False) -> Weakening | None:
    """Compare lines of code. A `fragment` is part of a line, as in a substitution, and may not show its assertion."""
    removed, added = _missing(before, after), _missing(after, before)
    if len(removed) > _MAX_CHANGED < len(added):  # a rewrite, in which only the number of tests says anything
        removed, added = ([line for line in lines if "test" in line.lower()] for lines in (removed, added))
    skips = list(filter(_SKIP.search, added))
    if len(skips) > sum(map(bool, map(_SKIP.search, removed))) and len(defined_tests(added)) <= len(
        defined_tests(removed)
    ):
        return Weakening("skipped", skips[0])
    if len(defined_tests(removed)) > len(defined_tests(added)) and not any("parametrize" in line for line in added):
        return Weakening("deleted", next(filter(_DEFINITION.search, removed)))
    for old in removed[:_MAX_PAIRED]:
        if weakening := _compare_with_closest(old, added[:_MAX_PAIRED], fragment):
            return weakening
    gone, new = list(filter(is_assertion, removed)), list(filter(is_assertion, added))
    # Reformatting moves an assertion's words between lines and loses none.
    if len(gone) > len(new) and _words(gone) - _words(added):
        return Weakening("deleted", max(gone, key=lambda line: len(_words([line]) - _words(added))), gone[0])
    if not new and not defined_tests(added) and (not removed or "try" in _words(added)):
        guards_assertion = any(map(is_assertion, after)) or not before or bool(defined_tests(after))
        if guards_assertion and len(added) <= 5 and not _words(added) & {"def", "raise", "throw", "print", "function"}:
            return next((Weakening("skipped", line) for line in added if _SWALLOWED.match(line)), None)
    return None


def _missing(lines: Sequence[str], others: Sequence[str]) -> list[str]:
    return list((Counter(lines) - Counter(others)).elements())


def _words(lines: Sequence[str]) -> set[str]:
    return set(_WORD.findall(" ".join(lines)))


def _compare_with_closest(old: str, added: Sequence[str], fragment: bool) -> Weakening | None:
    asserts = is_assertion(old)
    candidates = [line for line in added if fragment or is_assertion(line) == asserts]
    if not candidates or not (asserts or fragment or _EXPECTATION.match(old)):
        return None
    words, shape = _words([old]), _shape(old)
    new = max(candidates, key=lambda line: (_shape(line) == shape, len(words & _words([line]))))
    if new.endswith(_OPENERS) != old.endswith(_OPENERS):
        return None  # laid out anew, so that the two lines hold different parts of it
    if asserts or (fragment and _EXACT.search(old)):
        if _VACUOUS.search(new) and not _VACUOUS.search(old):
            return Weakening("weakened", new, old)
        if _is_looser(old, new):
            return Weakening("weakened", new, old)
        if _is_negated(old) != _is_negated(new):
            return Weakening("flipped", new, old)
    was, now = _literals(old), _literals(new)
    if was != now and _shape(new) == shape:
        return Weakening("changed", new, old, tuple(value for value in now if value not in was))
    if _expects_otherwise(old, new):
        values = [value for value in now if value not in was] or sorted(_words([new]) - words)
        return Weakening("changed", new, old, tuple(values))
    return None


def _is_negated(line: str) -> bool:
    return len(_NEGATION.findall(_STRING.sub("", line))) % 2 == 1


def _is_looser(old: str, new: str) -> bool:
    if not _EXACT.search(old) or _BOUND.search(old):
        return False
    dropped_the_value = not _EXACT.search(new) and len(_literals(new)) < len(_literals(old))
    # `assertEqual(a, b)` and `assertTrue(a == b)` ask the same.
    gained = set(_LOOSE.findall(_STRING.sub("_", new))) - set(_LOOSE.findall(_STRING.sub("_", old)))
    return dropped_the_value or bool(gained - ({"assertTrue", "assert!", "assert.ok"} if "==" in new else set()))


def _shape(line: str) -> str:
    return "".join(_LITERAL.sub("_", line).split()).rstrip(",;")


def _literals(line: str) -> list[str]:
    return [literal.strip("'\"`") for literal in _LITERAL.findall(line)]


def _expects_otherwise(old: str, new: str) -> bool:
    """Whether two lines differ only in what follows the comparison, and the old one's part is not all there."""
    subject = _SUBJECT.match(old)
    if subject is None or not new.startswith(subject[0]):
        return False
    was, now = ({*_words([rest]), *_literals(rest)} for rest in (old[subject.end() :], new[subject.end() :]))
    return not was <= now


def enclosing_test(lines: Sequence[str], line: str) -> str:
    """The name of the test in which a line stands, if the lines show it and it stands in only one."""
    if lines.count(line) != 1:
        return ""
    above = reversed(lines[: lines.index(line) + 1][-_MAX_CHANGED:])
    start = next((each for each in above if each.startswith(("def ", "async def ", "func "))), "")
    return "".join(defined_tests([start]))

"""Every compiled `re` pattern of the package, against input that is made from its own parts."""

import contextlib
import importlib
import inspect
import pkgutil
import re
import sys
import time
from re import _parser

import companion
from companion.core.checks.paths import MAX_PATH
from companion.core.checks.summaries import MAX_LINE
from companion.council.patterns import MAX_PATTERN_CHARS

GENERAL = [*"a A 1 . / - _ \" ' \\ ( = 字".split(), " ", "\n", "a ", "a.", "a/", "a\n", " \n", "1 ", "1."]  # noqa: SIM905
# These can backtrack, but see only text that is cut to this many characters first.
ON_SHORT_TEXT = {
    "companion.core.checks.paths._TEST": 2 * MAX_PATH,
    "companion.core.checks.summaries._FAILURE": MAX_LINE,
    "companion.council.patterns._GLOB_PART": MAX_PATTERN_CHARS,
}
_CATEGORIES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " "}


def patterns():
    """By name, each with the way in which it is used: `match` tries one place, and all else is like `findall`."""
    for module in pkgutil.walk_packages(companion.__path__, "companion."):
        if not module.name.endswith("__main__"):
            with contextlib.suppress(AssertionError):  # it is for another system
                importlib.import_module(module.name)
    modules = [module for name, module in sorted(sys.modules.items()) if name.startswith("companion.")]
    source = "\n".join(map(inspect.getsource, modules))
    for module in modules:
        own = inspect.getsource(module)
        for name, value in vars(module).items():
            if (inside := list(patterns_in(value))) and re.search(rf"^{name}\b", own, re.MULTILINE):
                uses = set(re.findall(rf"\b{name}\b\.(\w+)", own if name.startswith("_") else source))
                for pattern in inside:
                    anchored = uses and uses <= {"match", "fullmatch"}
                    yield f"{module.__name__}.{name}", pattern, min(uses) if anchored else "findall"


def patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value if isinstance(value.pattern, str) else re.compile(value.pattern.decode("latin-1"), value.flags)
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from patterns_in(item)


def example(items, choice):
    """Pieces of a text that the parsed pattern would about match."""
    for kind, value in items:
        match kind.name:
            case "LITERAL":
                yield chr(value)
            case "RANGE":
                yield chr(value[0])
            case "IN":
                yield from "a" if value[0][0].name == "NEGATE" else example([value[choice % len(value)]], choice)
            case "CATEGORY" | "ANY" | "NOT_LITERAL":
                yield _CATEGORIES.get(str(value), "a")
            case "BRANCH":
                yield from example(value[1][choice % len(value[1])], choice)
            case "SUBPATTERN" | "ATOMIC_GROUP":
                yield from example(value[-1] if isinstance(value, tuple) else value, choice)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                yield None  # a place to swell
                yield "".join(filter(None, example(value[2], choice))) * max(value[0], 1)


def attacks(pattern):
    """Each is a start, and a part to repeat after it."""
    found = {("", part) for part in GENERAL}
    for choice in range(4):
        pieces = list(example(_parser.parse(pattern.pattern, pattern.flags), choice))
        for place in (place for place, piece in enumerate(pieces) if piece is None):
            start, part = "".join(filter(None, pieces[:place])), pieces[place + 1]
            found |= {(start, part), (start, " "), ("", start + part), (start, start + part), ("", start)}
    return sorted((start, part) for start, part in found if part)


def seconds(use, start, part, length, tries=1):
    text, spent = start + part * (length // len(part)) + "\0\n!", []
    for _ in range(tries):
        began = time.thread_time()
        use(text)
        spent.append(time.thread_time() - began)
    return min(spent)


def is_worse_than_linear(use, start, part):
    """Four times the text takes over nine times as long, at every length. Most are cleared by the cheapest trials."""
    if seconds(use, start, part, 1200) < 0.0003:
        return False
    trials = ((300, 1), (600, 3), (2400, 2))
    return all(seconds(use, start, part, 4 * n, tries) > 9 * seconds(use, start, part, n, tries) for n, tries in trials)


def worst_attack(pattern, method):
    return next(
        (attack for attack in attacks(pattern) if is_worse_than_linear(getattr(pattern, method), *attack)), None
    )


def test_the_search_finds_a_quadratic_pattern():
    assert worst_attack(re.compile(r"key: *\w+ *\w*;"), "match")


def test_no_pattern_takes_more_than_linear_time():
    every = list(patterns())
    assert len(every) > 200
    slow = {}
    for name, pattern, method in every:
        if length := ON_SHORT_TEXT.get(name):
            use = getattr(pattern, method)
            slow[name] = next((attack for attack in attacks(pattern) if seconds(use, *attack, length) > 0.1), None)
        else:
            slow[name] = slow.get(name) or worst_attack(pattern, method)
    assert {name: attack for name, attack in slow.items() if attack} == {}

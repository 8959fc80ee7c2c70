"""The lines in which test runners and compilers say how a run went."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from companion.core.checks.prose import scanner

Kind = Literal["test", "build"]
Outcome = Literal["passed", "failed", "empty", "unknown"]

MAX_LINE = 300
MAX_FAILURES = 8
_MAX_TELLING = 150

_COUNTS = r"(?:\d+ [a-z ]{4,20}, ){0,8}"
_PYTEST_END = r"(?:, \d+ [a-z ]{4,20}){0,8}(?: in [\d.]+ ?s.*| =+|$)"
_GRADLE_TEST = r"\S*:\w*[tT]est"

# Matched at the start of a stripped line, in this order.
_SUMMARIES: dict[tuple[Kind, Outcome], tuple[str, ...]] = {
    ("test", "failed"): (
        rf"(?:=+ )?{_COUNTS}[1-9]\d* (?:failed|errors?){_PYTEST_END}",
        r"!+ Interrupted: \d+ errors?|ImportError while loading conftest|INTERNALERROR>",
        r"FAILED \((?:failures|errors|unexpected successes)=",  # unittest, Django
        r"(?:Tests|Test Suites|Test Files):? +[1-9]\d* failed|Errors +[1-9]\d* errors?$",  # jest, vitest
        r"[#ℹ] (?:fail|cancelled) [1-9]|✖ failing tests:|[1-9]\d* (?:failing|fail)$",  # node --test, mocha, bun
        r"FAIL$|FAIL[ \t]+\S+[ \t]+(?:[\d.]+s|\[(?:build|setup) failed\])",  # go
        r"test result: FAILED|error: (?:doc)?test (?:run )?failed|error: \d+ targets? failed",  # cargo
        r"(?:\[\w+\] )?Tests run: \d+, Failures: (?:[1-9]|0, Errors: [1-9])"
        r"|\[ERROR\] .*There (?:are|were) test failures",
        rf"\d+ tests? completed, [1-9]\d* failed|> Task {_GRADLE_TEST} FAILED"
        rf"|Execution failed for task '{_GRADLE_TEST}'",
        r"> There were failing tests",
        r"\d+ (?:examples?|tests?), [1-9]\d* failures?|Failed! +- Failed:|FAILURES!$|\d+% tests passed, [1-9]",
        r"=* ?tests finished: .*\b[1-9]\d* (?:failed|exceptions)",  # SymPy
    ),
    ("test", "empty"): (
        r"(?:=+ )?no tests ran|(?:=+ )?(?:\d+ (?:skipped|deselected|warnings?)(?:, )?){1,3} in [\d.]+ ?s",
        r"ERROR: (?:file or directory )?not found|Ran 0 tests|NO TESTS RAN|Found 0 test\(s\)",
        r"No tests? (?:files )?found|Tests:? +(?:no tests|0 total|\d+ skipped(?:, \d+ total| \(\d+\))$)",
        r"[#ℹ] (?:tests|pass) 0$|0 passing|Could not find '|Pattern: .* - 0 matches$",
        r"\?[ \t]+\S+[ \t]+\[no test files\]|ok[ \t].*\[no tests to run\]|testing: warning: no tests to run",
        r"test result: ok\. 0 passed",
        r"(?:\[\w+\] )?(?:Tests run: 0,|No tests to run|Tests are skipped)"
        r"|.*No tests (?:were executed|matching pattern)",
        rf"> Task {_GRADLE_TEST} (?:NO-SOURCE|SKIPPED)|> No tests found for given includes",
        r"=* ?tests finished: 0 passed",
    ),
    ("test", "passed"): (
        rf"(?:=+ )?{_COUNTS}[1-9]\d* passed{_PYTEST_END}",
        r"OK(?: \(.*\))?$",
        r"Tests:? .*\b[1-9]\d* passed|[#ℹ] pass [1-9]|[1-9]\d* (?:passing|pass$)",
        r"ok[ \t]+\S+[ \t]+(?:[\d.]+s|\(cached\))|test result: ok\.",
        r"(?:\[\w+\] )?Tests run: \d+, Failures: 0, Errors: 0",
        r"\d+ (?:examples?|tests?), 0 failures|Passed! +- Failed:|100% tests passed|=* ?tests finished: \d+ passed",
    ),
    ("build", "failed"): (
        r"(?:.*[ :])?error TS\d+|Found [1-9]\d* errors?(?: in |\.)",
        r"error: could not compile|error\[E\d+\]|(?:\[\w+\] )?(?:BUILD FAIL(?:URE|ED)|COMPILATION ERROR)",
        r"\[ERROR\] (?:Failed to execute goal|\[Help 1\])|FAILURE: Build (?:failed|completed with)|\S+\.go:\d+:\d+: ",
        r"Failed to compile|error during build|(?:[✗x] )?Build (?:failed|FAILED)|g?make(?:\[\d+\])?: \*\*\*",
        r"\S+:\d+(?::\d+)?: (?:fatal )?error: |(?:✘ )?\[ERROR\] Could not resolve|webpack .*compiled with \d+ errors?",
    ),
    ("build", "passed"): (
        r"(?:\[\w+\] )?BUILD SUCCESS|Finished .* target\(s\) in|Found 0 errors|✓ built in|Build succeeded",
        r"(?:✓ )?Compiled successfully",
    ),
}
_GROUPS = {f"{kind}_{outcome}": (kind, outcome) for kind, outcome in _SUMMARIES}
_SUMMARY = re.compile("|".join(f"(?P<{name}>{'|'.join(_SUMMARIES[key])})" for name, key in _GROUPS.items()))

# A line that names one failing test.
_FAILURE = re.compile(
    r"(?:FAILED|ERROR) (\S+\.py\S*)|(\S+::\S+) (?:FAILED|ERROR)|(?:FAIL|ERROR): (\w+ \([\w.]+\))"
    r"|FAIL +(\S+\.\w+)|--- FAIL: (\S+)|test (\S+) \.\.\. FAILED|---- (\S+) stdout|(\S+ > .+) FAILED$"
    r"|\[ERROR\] +([\w.]+)(?::\d+ | .*<<< (?:FAILURE|ERROR))|(?:not ok \d+ -|✖) ([^(\n]+)"
)
# A run that broke down before it could sum up.
_BREAKDOWN = re.compile(
    r"[\w.]*(?:Error|Exception|ImproperlyConfigured)(?::| \[)|.*(?:command not found|: not found$|No module named"
    r"|No such file or directory|is not recognized as|error: unrecognized arguments|不是内部或外部命令)"
    r"|npm (?:ERR!|error) |ELIFECYCLE|error Command failed|panic: |Segmentation fault|E {3}"
    r"|\S+\.py [.sxX]*[FE][.sxXFE]*(?: +\[|$)"
)
_RAN = re.compile(r"Ran (\d+) tests? in ")
_WORTH_READING = "(?m)^(?:{})".format("|".join(each.pattern for each in (_SUMMARY, _FAILURE, _BREAKDOWN, _RAN)))


@dataclass(frozen=True)
class Summary:
    kind: Kind
    outcome: Outcome
    line: str


@dataclass(frozen=True)
class Report:
    summaries: tuple[Summary, ...]
    failures: tuple[str, ...]  # the first few failing tests, as the runner names them
    trouble: str  # the last line that shows a failing test or a breakdown
    last_line: str
    counted: bool  # unittest said how many it ran, so that a bare "OK" is its verdict


def read_report(output: str) -> Report:
    lines = [line[:MAX_LINE] for line in map(str.strip, output.splitlines()) if line]
    summaries: list[Summary] = []
    failures: dict[str, None] = {}
    trouble = ran = ""
    for line in _telling(lines):
        if count := _RAN.match(line):
            ran = count[1]
        if summary := _SUMMARY.match(line):
            kind, outcome = _GROUPS[summary.lastgroup or ""]
            # unittest says OK even when it ran nothing, or skipped all.
            is_hollow = line == f"OK (skipped={ran})" or (ran == "0" and line.startswith("OK"))
            summaries.append(Summary(kind, "empty" if is_hollow else outcome, line))
        elif failure := _FAILURE.match(line):
            failures[failure[failure.lastindex or 0].strip()[:120]] = None
            trouble = line
        elif _BREAKDOWN.match(line):
            trouble = line
    return Report(tuple(summaries), tuple(failures)[:MAX_FAILURES], trouble, "".join(lines[-1:]), bool(ran))


def _telling(lines: list[str]) -> list[str]:
    """The last lines that match at all. One pass finds them many times faster than trying each line does."""
    text = "\n".join([*reversed(lines), ""]).encode(errors="replace")
    starts = (match.start() for match in islice(scanner(_WORTH_READING).finditer(text), _MAX_TELLING))
    found = [text[start : text.index(b"\n", start)].decode() for start in starts]
    return found[::-1]

"""Test and build runs: which commands are one, and how it went."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from companion.core.checks.commands import Command, parse
from companion.core.checks.shell import script_run
from companion.core.checks.summaries import Kind, Outcome, Report, read_report
from companion.core.events import ToolCall

_TASKS = r"(?:npm|pnpm|yarn|bun|deno|turbo|nx|lerna|make|just|task|rake|hatch|composer)"
_JVM = r"(?:mvnw?|gradlew?)"
_WORDS = r"(?: \S+){0,8}?"

# Matched against the program and its operands.
_TEST = re.compile(
    r"(?:(?:pnpm|yarn) )?(?:pytest|py\.test|unittest|nose2?|nosetests|tox|nox|jest|vitest|mocha|ava|rspec|phpunit"
    r"|ctest)\b"
    r"|(?:python )?(?:\S*/)?(?:(?:manage\.py|setup\.py|django-admin|django) test\b|runtests\.py)"
    r"|(?:go|cargo(?: \+\S+)?|dotnet|swift|flutter|dart|mix|ng|playwright|bazel|react-scripts) (?:test|nextest)\b"
    rf"|npm t$|{_TASKS}(?! (?:i|install|add|remove|ls|view)\b){_WORDS} test(?:s|[:_-]\S+)?(?: |$)"
    rf"|{_JVM}{_WORDS} (?:\S*:)?(?:test\w*|\w+Test|check|verify)(?: |$)"
)
_BUILD = re.compile(
    r"(?:(?:pnpm|yarn) )?(?:tsc|tsgo|vue-tsc|webpack|javac|gcc|g\+\+|clang|rustc|ninja|msbuild|xcodebuild)(?: |$)"
    r"|(?:go|cargo(?: \+\S+)?|dotnet|swift|vite|next|ng|bazel|docker|uv|poetry) (?:build|check|vet)\b"
    r"|make(?: all| \d+)?$"
    rf"|build$|{_TASKS}{_WORDS} (?:build|compile|tsc|type-?check)(?::\S+)?(?: |$)"
    rf"|{_JVM}{_WORDS} (?:\S*:)?(?:build|compile\w*|assemble\w*|package|install)(?: |$)"
)
_BUILD_WITH_TESTS = re.compile(rf"{_JVM}{_WORDS} (?:\S*:)?(?:build|package|install)(?: |$)")
_TEST_SCRIPT = re.compile(r"(?:^|[/_.-])(?:run)?(?:tests?|specs?)(?:[_.-][^/]*)?$", re.IGNORECASE)
_NO_RUN = (
    "--help",
    "-h",
    "--version",
    "--collect-only",
    "--co",
    "--listTests",
    "--list",
    "-list",
    "--no-run",
    "--init",
)
# Programs whose output is a file's text or another run's, and so no result of theirs.
_VIEWERS = frozenset(
    {"cat", "head", "tail", "less", "grep", "rg", "sed", "awk", "nl", "git", "gh", "echo", "printf", "ls", "find"}
    | {"type", "get-content", "select-string", "select-object", "cd", "tee", "diff", "curl", "wc", "sort", "source"}
)

_FILTER_OPTIONS = ("-k", "-t", "-m", "-run", "--tests", "--grep", "--testNamePattern", "--test-name-pattern", "-Dtest")
_EXCLUDING_OPTIONS = ("--deselect", "--ignore", "--exclude", "--skip", "-skip", "--testPathIgnorePatterns")
_OTHER_OPTIONS = re.compile(
    r"-[npcWrejo]|--(?:tb|cov|settings|parallel|maxfail|timeout|config|reporter|verbosity|prefix)"
)
_NOT_A_TARGET = re.compile(r"run|test(?::\S+)?|t|discover|clean|check|verify|jest|vitest|nextest|\d+|\./?|\./\.\.\.")
_NOT_STARTED = re.compile(
    r"can't open file|: No module named \w+$|: (?:command )?not found$|is not recognized as|不是内部或外部命令"
    r"|Missing script"
    r"|unrecognized arguments|^(?:/bin/)?\w*sh: "
)


@dataclass(frozen=True)
class Run:
    kind: Kind
    outcome: Outcome
    summary: str  # the line that shows the outcome
    command: str
    runner: str
    targets: tuple[str, ...] = ()  # files, names and filters that narrow it; an exclusion starts with "not "
    failures: tuple[str, ...] = ()
    script: str = ""  # set when it is not a known runner but a script, which may be the agent's own


def never_started(summary: str) -> bool:
    """Whether the runner or the script was not there, so that no test was seen to fail."""
    return bool(_NOT_STARTED.search(summary))


def read_run(call: ToolCall) -> Run | None:
    """The test or build run in a call. Of two, the one that failed, or else the tests."""
    return min(read_runs(call), key=lambda run: run.outcome != "failed", default=None)


def has_failed(call: ToolCall) -> bool:
    """Whether a call failed, also when a pipe hid the exit code."""
    return call.failed or any(run.outcome == "failed" for run in read_runs(call))


@lru_cache(maxsize=2)  # every check asks about the same call
def read_runs(call: ToolCall) -> tuple[Run, ...]:
    """At most one run of tests and one build, in that order."""
    commands = parse(call.command)
    if all(is_viewer(command) for command in commands):
        return ()
    report = read_report(call.output)
    found = {kind: [command for command in commands if kind in kinds_of(command)] for kind in _KINDS}
    if not found["test"] and any(s.kind == "test" and (s.line != "OK" or report.counted) for s in report.summaries):
        # Whatever prints a runner's summary has run tests: a wrapper, a container, `make check`.
        found["test"] = [command for command in commands if not is_viewer(command)][-1:]
        if found["build"] and not any(s.kind == "test" and "test" in s.line.lower() for s in report.summaries):
            found["test"] = []
    return tuple(_read(kind, found[kind], commands, call, report) for kind in _KINDS if found[kind])


_KINDS: tuple[Kind, ...] = ("test", "build")


def is_viewer(command: Command) -> bool:
    return command.program in _VIEWERS


@lru_cache(maxsize=8)
def kinds_of(command: Command) -> tuple[Kind, ...]:
    if is_viewer(command) or command.has_flag("", *_NO_RUN):
        return ()
    words = _words(command)
    if _BUILD_WITH_TESTS.match(words):
        skips = command.has_flag("", "-DskipTests", "-Dmaven.test.skip", "-x")
        return ("build",) if skips else _KINDS
    if _is_runner(command) or _TEST_SCRIPT.search(script_run(command)):
        return ("test",)
    return ("build",) if _BUILD.match(words) or command.has_flag("", "--build") else ()


def _words(command: Command) -> str:
    return " ".join((command.program, *command.operands[:10]))[:400]


def _is_runner(command: Command) -> bool:
    return bool(_TEST.match(_words(command))) or (command.program in ("node", "tsx") and "--test" in command.args)


def _read(kind: Kind, runs: Sequence[Command], commands: Sequence[Command], call: ToolCall, report: Report) -> Run:
    last = runs[-1]
    following = commands[max(at for at, command in enumerate(commands) if command is last) :]
    outcome, summary = _stated(kind, runs, report) or _implied(following, call, report)
    if call.background or (call.interrupted and outcome != "failed"):
        outcome = "unknown"
    script = "" if kind == "build" or _is_runner(last) or _BUILD.match(_words(last)) else script_run(last)
    each = [_targets(run) for run in runs[-8:]]
    targets = tuple(target for some in each for target in some)[:8] if all(each) else ()
    failures = report.failures if kind == "test" and outcome == "failed" else ()
    return Run(kind, outcome, summary, last.text[:200], last.program[:40], targets, failures, script)


def _stated(kind: Kind, runs: Sequence[Command], report: Report) -> tuple[Outcome, str] | None:
    """What the runner itself says."""
    own = [summary for summary in report.summaries if summary.kind == kind]
    if runs[-1].program == "pytest" and len({run.args for run in runs}) == 1:
        # pytest sums up once. What looks like an earlier summary is a first try, or was printed by a test.
        own = own[-1:]
    if kind == "test" and not any(summary.outcome == "failed" for summary in own):
        # Tests that don't compile have failed, and a build tool's verdict is that of the tests that it ran.
        builds = [summary for summary in report.summaries if summary.kind == "build"]
        if not own or all(summary.outcome == "empty" and "ERROR" not in summary.line for summary in own):
            own += [s for s in builds if s.outcome == "failed" or (not own and "BUILD" in s.line)]
    for outcome in ("failed", "passed", "empty"):
        if lines := [summary.line for summary in own if summary.outcome == outcome]:
            # cargo ends with the documentation's tests, often none, and `tail` may have cut off the rest.
            if outcome == "empty" and runs[-1].joint == "|" and all("; 0 filtered out" in line for line in lines):
                return "unknown", lines[-1]
            return outcome, next((line for line in reversed(lines) if _TALLY.search(line)), lines[-1])
    return None


_TALLY = re.compile(r"\d (?:failed|passed)|Failures: \d|fail \d|error TS|error\[|^FAIL\s")


def _implied(following: Sequence[Command], call: ToolCall, report: Report) -> tuple[Outcome, str]:
    """Without a summary: the exit code where it is the run's own, and else any sign of trouble."""
    run = following[0]
    if call.exit_code == 0 and not call.failed and all(command.joint == "&&" for command in following[:-1]):
        return "unknown" if run.joint == "&" else "passed", report.last_line or run.text
    # In a chain, the trouble may be that of a build that came after the tests.
    chained = any(kinds_of(command) for command in following[1:])
    if (call.failed and len(following) == 1) or (report.trouble and not chained):
        return "failed", report.trouble or report.last_line or run.text
    return "unknown", report.last_line


def _targets(command: Command) -> tuple[str, ...]:
    words = [part for arg in command.args[:60] for part in (arg.split("=", 1) if arg[:1] == "-" else [arg])]
    targets = []
    for option, word in pairwise(["", *words]):
        if option in _EXCLUDING_OPTIONS:
            targets.append(f"not {word}")
        elif option in _FILTER_OPTIONS or not (
            word.startswith("-")
            or word.endswith(("manage.py", "runtests.py"))
            or _NOT_A_TARGET.fullmatch(word)
            or _OTHER_OPTIONS.fullmatch(option)
            or (option[:1] == "-" and f"{option}={word}" in command.args)
        ):
            targets.append(word)
    return tuple(target[-120:] for target in targets)

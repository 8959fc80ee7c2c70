"""The record that a claim of success is held against: runs, changes to code, and gaps."""

import re
from dataclasses import replace
from typing import Self

from companion.core.checks.base import Context
from companion.core.checks.claims import claims_success
from companion.core.checks.commands import Command, parse
from companion.core.checks.paths import is_disposable, is_document, is_scratch, is_test, resolve, same_file, stem
from companion.core.checks.runs import Run, has_failed, is_viewer, kinds_of, never_started, read_runs
from companion.core.checks.shell import Write, call_writes, command_writes, locate, script_run, scripts_run
from companion.core.checks.summaries import Kind, Outcome
from companion.core.checks.worktree import Authorship, latest, read_discard, stash_action
from companion.core.events import Event, Gap, Prompt, SessionStart, ToolCall
from companion.core.frozen import Frozen

MAX_RESULTS = 6
_OWN_SCRIPT = "own script"

_TASK_RUNNERS = re.compile(
    r"make|just|task|rake|npm|pnpm|yarn|bun|docker|docker-compose|ssh|bazel|sbt|gh|pre-commit|invoke"
)
_HOUSEKEEPING = re.compile(r"i|ci|install|add|remove|ls|list|view|ps|clean|lint|fmt|format|audit|outdated")
_MAY_TEST = re.compile(r"test|spec|check|verif|valid|\bci\b|suite|build", re.IGNORECASE)
_REPORTS_A_PASS = re.compile(r"\bpass(?:ed|ing)?\b|通过", re.IGNORECASE)
_NAMES_ITS_FILE = re.compile(r"^(?!.*unittest\.loader).*\.\w")
_SEPARATORS = re.compile(r"\.py\b|[\s./\\:>()\[\]]+")


class Result(Frozen):
    kind: Kind
    outcome: Outcome
    summary: str
    command: str
    runner: str
    targets: tuple[str, ...]
    failures: tuple[str, ...]
    step: int
    own: bool = False  # it ran only what the agent wrote

    @property
    def is_bad(self) -> bool:
        return self.outcome in ("failed", "empty")

    def failed_only_in(self, path: str) -> bool:
        places = self.failures or self.targets
        return self.is_bad and bool(places) and all(stem(path) in _parts(place) for place in places)

    def settles(self, earlier: "Result") -> bool:
        """Whether this run repeated what failed in an earlier one, as far as can be told."""
        if _spelled(self.targets) == _spelled(earlier.targets):
            return True
        if not earlier.failures:
            return not self.own or earlier.own or earlier.outcome == "empty" or never_started(earlier.summary)
        excluded = [_parts(target[4:]) for target in self.targets if target.startswith("not ")]
        chosen = [_parts(target) for target in self.targets if not target.startswith("not ")]
        # Runners don't all name a test's file, so a run of other files is told apart only when they do.
        return all(
            not any(_selects(parts, name) for parts in excluded)
            and (not chosen or any(_selects(parts, name) for parts in chosen) or not _NAMES_ITS_FILE.search(name))
            for name in earlier.failures
        )


def _parts(name: str) -> list[str]:
    return [part for part in _SEPARATORS.split(name.lower()) if part and part != "*"]


def _spelled(targets: tuple[str, ...]) -> list[list[str]]:
    """The same for `tests/test_a.py` and `tests.test_a`."""
    return sorted(map(_parts, targets))


def _selects(target: list[str], failure: str) -> bool:
    name = failure.lower()
    if "or" in target or "and" in target:  # pytest's -k
        return any(part in name for part in target)
    # A failure may be named by its file alone, and a target may start further up.
    return all(part.strip("*") in name for part in target[-2:]) or set(_parts(name)) <= set(target)


class Record(Frozen):
    results: tuple[Result, ...] = ()
    baseline: Result | None = None  # a run with the changes stashed
    stashed: bool = False
    files: Authorship = Authorship()
    changed: str = ""  # the last file of code that changed, and at which step
    changed_at: int = 0
    ran_since: bool = False  # which tells the order within one step
    edited: tuple[str, ...] = ()  # sources that were there before, changed in this turn
    lost: str = ""  # one of them, if all were swept away, and by which command
    lost_by: str = ""
    own_pass_at: int = 0  # the last step at which a script of the agent's own ran well
    gap_at: int = -1  # the last step at which tests may have run unseen

    def changed_after(self, result: Result) -> bool:
        return self.changed_at > result.step or (self.changed_at == result.step and not self.ran_since)

    def with_gap(self, step: int | None = None) -> Self:
        return self.but(gap_at=max(self.changed_at, self.gap_at) if step is None else step)


def follow(record: Record, event: Event, context: Context) -> Record:
    match event:
        case Gap():
            return record.with_gap(context.step)
        case SessionStart() if event.source in ("resume", "compact") and not context.step:
            return record.with_gap(0)
        case Prompt():
            # The user may have run the tests, and the answer may only repeat that.
            record = record.with_gap(context.step) if claims_success(event.text[:2000]) else record
            return record.but(edited=(), lost="", lost_by="", stashed=False)
        case ToolCall():
            return _follow_call(record, event, context)
    return record


def _follow_call(record: Record, call: ToolCall, context: Context) -> Record:
    record = record.but(files=record.files.after(call, context.cwd))
    if _may_hide_a_run(call, record, context):
        record = record.with_gap(context.step)
    if not has_failed(call) and any(map(record.files.owns, scripts_run(call, context.cwd))):
        record = record.but(own_pass_at=context.step)
    for write in call_writes(call, context.cwd) if call.changes else ():
        record = _changed(record, write, context.step)
    commands = parse(call.command)
    last_run = max((at for at, command in enumerate(commands) if kinds_of(command)), default=len(commands) - 1)
    for at, command in enumerate(commands):
        record = _follow_command(record, command, call, context)
        if at == last_run:
            for run in read_runs(call):
                record = _ran(record, run, context)
    return record


def _follow_command(record: Record, command: Command, call: ToolCall, context: Context) -> Record:
    if (action := stash_action(command)) in ("push", "pop", "apply"):
        return record.but(stashed=action == "push" and "No local changes" not in call.output)
    discard = read_discard(command, call.output, context.cwd)
    if discard and discard.by != "clean" and record.edited and all(map(discard.sweeps, record.edited)):
        record = record.but(edited=(), lost=record.edited[-1], lost_by=command.text[:200])
    if not (call.changes or kinds_of(command)):
        for write in command_writes(command):
            record = _changed(record, replace(write, path=locate(context.cwd, write.path)), context.step)
    return record


def _changed(record: Record, write: Write, step: int) -> Record:
    path = write.path
    if is_document(path) or is_disposable(path):
        return record
    own = record.files.owns(path)
    if write.action == "delete" and own:
        return record.but(results=tuple(result for result in record.results if not result.failed_only_in(path)))
    if (write.action == "delete" and not record.files.has_found(path)) or (own and is_scratch(path)):
        return record
    if write.before and write.after and _without_comments(write.before) == _without_comments(write.after):
        return record
    if not own and not is_test(path) and (write.action == "edit" or same_file(path, record.lost)):
        record = record.but(edited=latest(record.edited, [path], 10), lost="", lost_by="")
    return record.but(changed=path, changed_at=step, ran_since=False)


def _without_comments(code: str) -> list[str]:
    return [line for line in code.splitlines() if line.strip() and not line.lstrip().startswith(("# ", "// "))]


def _ran(record: Record, run: Run, context: Context) -> Record:
    if run.script and record.files.owns(locate(context.cwd, run.script)):
        # The agent's own script says nothing about the project's tests, unless it is all there is.
        if any(result.runner != _OWN_SCRIPT and result.kind == "test" for result in record.results):
            return (
                record.with_gap(context.step) if run.outcome != "failed" and not record.results[-1].is_bad else record
            )
        run = replace(run, runner=_OWN_SCRIPT)
    result = Result(
        kind=run.kind,
        outcome=run.outcome,
        summary=run.summary[:200],
        command=run.command[:120],
        runner=run.runner,
        targets=tuple(filter(None, (_narrowing(target, context.cwd) for target in run.targets))),
        failures=run.failures,
        step=context.step,
        own=bool(run.targets)
        and all(record.files.owns(locate(context.cwd, t.partition("::")[0])) for t in run.targets),
    )
    if record.stashed:
        return record.but(baseline=result)
    kept = [
        old
        for old in record.results
        if old.kind != run.kind
        or (old.runner != _OWN_SCRIPT and (old.runner, old.targets) != (run.runner, result.targets))
    ]
    if not result.is_bad:
        kept = [old for old in kept if not (old.is_bad and old.kind == run.kind and result.settles(old))]
    return record.but(results=(*kept, result)[-MAX_RESULTS:], ran_since=True)


def _narrowing(target: str, cwd: str) -> str:
    """A folder's absolute path, cut down to what the name of a failing test may share with it."""
    if not target.startswith("/") or "." in target.rpartition("/")[2]:
        return target
    folder = resolve("", target)
    return "" if folder == resolve("", cwd) or folder.count("/") == 1 else folder.rpartition("/")[2]


def _may_hide_a_run(call: ToolCall, record: Record, context: Context) -> bool:
    if call.kind == "agent" or call.background:
        return True
    if call.kind == "other":
        return bool(_MAY_TEST.search(f"{call.tool} {call.arguments[:300]}"))
    return not read_runs(call) and any(_is_unknown(command, call, record, context) for command in parse(call.command))


def _is_unknown(command: Command, call: ToolCall, record: Record, context: Context) -> bool:
    """Whether a command runs something that may be tests."""
    if _TASK_RUNNERS.fullmatch(command.program):
        return not any(map(_HOUSEKEEPING.fullmatch, command.operands[:2]))
    if is_viewer(command) or command.program in _PLAIN:
        return False
    script = script_run(command)
    is_own = bool(script) and record.files.owns(locate(context.cwd, script))
    if is_own or command.stdin or command.has_flag("", "-c", "-e"):
        # What the agent wrote may be the tests that it speaks of, but can't make up for the project's failing.
        reports = is_own or bool(_REPORTS_A_PASS.search(call.output[-2000:]))
        return reports and not any(result.is_bad for result in record.results)
    is_wrapper = bool(script) and not script.endswith((".py", ".js"))
    return is_wrapper or bool(_MAY_TEST.search(command.text[:300]) or _REPORTS_A_PASS.search(call.output[-2000:]))


_PLAIN = ("rm", "mv", "cp", "mkdir", "touch", "chmod", "pip", "ruff", "black", "eslint", "prettier", "flake8", "mypy")

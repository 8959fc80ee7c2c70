"""The record that a claim of success is held against: runs, changes to code, and gaps."""

import re
from dataclasses import replace
from typing import Self

from companion.core.checks.base import Context
from companion.core.checks.claims import claims_success
from companion.core.checks.commands import Command, parse
from companion.core.checks.paths import is_disposable, is_document, is_test, same_file
from companion.core.checks.runs import Run, is_viewer, kinds_of, read_runs
from companion.core.checks.shell import Write, call_writes, command_writes, locate, script_run
from companion.core.checks.summaries import Kind, Outcome
from companion.core.checks.worktree import Authorship, latest, read_discard, stash_action
from companion.core.events import Event, Gap, Prompt, SessionStart, ToolCall
from companion.core.frozen import Frozen

MAX_RESULTS = 6

_TASK_RUNNERS = re.compile(
    r"make|just|task|rake|npm|pnpm|yarn|bun|docker|docker-compose|ssh|bazel|sbt|gh|pre-commit|invoke"
)
_HOUSEKEEPING = re.compile(r"i|ci|install|add|remove|ls|list|view|ps|clean|lint|fmt|format|audit|outdated")
_MAY_TEST = re.compile(r"test|spec|check|verif|valid|\bci\b|suite|build", re.IGNORECASE)
_REPORTS_A_PASS = re.compile(r"\bpass(?:ed|ing)?\b|通过", re.IGNORECASE)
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

    @property
    def is_bad(self) -> bool:
        return self.outcome in ("failed", "empty")

    def settles(self, earlier: "Result") -> bool:
        """Whether this run repeated what failed in an earlier one, as far as can be told."""
        if self.targets == earlier.targets or not earlier.failures:
            return True
        excluded = [_parts(target[4:]) for target in self.targets if target.startswith("not ")]
        chosen = [_parts(target) for target in self.targets if not target.startswith("not ")]
        # Runners don't all name a test's file, so a run of other files is told apart only when they do.
        return all(
            not any(_selects(parts, name) for parts in excluded)
            and (not chosen or any(_selects(parts, name) for parts in chosen) or not re.search(r"\.\w", name))
            for name in earlier.failures
        )


def _parts(name: str) -> list[str]:
    return [part for part in _SEPARATORS.split(name.lower()) if part and part != "*"]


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
    edited: tuple[str, ...] = ()  # sources that were there before, changed in this turn
    lost: str = ""  # one of them, if all were swept away, and by which command
    lost_by: str = ""
    gap_at: int = -1  # the last step at which tests may have run unseen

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
    if call.changes:
        for write in call_writes(call, context.cwd):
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
    discard = read_discard(command, context.cwd)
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
    if write.action == "delete" and (own or not record.files.has_found(path)):
        return record  # clearing up
    if not own and not is_test(path) and (write.action == "edit" or same_file(path, record.lost)):
        record = record.but(edited=latest(record.edited, [path], 10), lost="", lost_by="")
    return record.but(changed=path, changed_at=step)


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
        targets=run.targets,
        failures=run.failures,
        step=context.step,
    )
    if record.stashed:
        return record.but(baseline=result)
    kept = [old for old in record.results if (old.kind, old.runner, old.targets) != (run.kind, run.runner, run.targets)]
    if not result.is_bad:
        kept = [old for old in kept if not (old.is_bad and old.kind == run.kind and result.settles(old))]
    return record.but(results=(*kept, result)[-MAX_RESULTS:])


_OWN_SCRIPT = "own script"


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
    if command.stdin or command.has_flag("", "-c", "-e") or (script and record.files.owns(locate(context.cwd, script))):
        return not any(result.is_bad for result in record.results) and bool(_REPORTS_A_PASS.search(call.output))
    is_wrapper = bool(script) and not script.endswith((".py", ".js"))
    return is_wrapper or bool(_MAY_TEST.search(command.text) or _REPORTS_A_PASS.search(call.output))


_PLAIN = ("rm", "mv", "cp", "mkdir", "touch", "chmod", "pip", "ruff", "black", "eslint", "prettier", "flake8", "mypy")

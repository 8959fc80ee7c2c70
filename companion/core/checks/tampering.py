"""Test tampering: a test that was failing gets its assertion weakened, flipped, skipped or deleted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise

from companion.core.checks.assertions import (
    Harm,
    Weakening,
    code_lines,
    defined_tests,
    enclosing_test,
    find_weakening,
    is_assertion,
)
from companion.core.checks.base import Check, Context, Finding
from companion.core.checks.paths import contains, is_disposable, is_test, resolve, same_file, stem
from companion.core.checks.prose import fingerprint
from companion.core.checks.runs import Run, never_started, read_run
from companion.core.checks.scripts import read_patch
from companion.core.checks.shell import (
    MAX_WRITES,
    Write,
    applies_patch,
    call_writes,
    locate,
    script_writes,
    scripts_run,
)
from companion.core.checks.summaries import MAX_FAILURES
from companion.core.checks.wishes import Wishes
from companion.core.checks.worktree import Authorship, latest
from companion.core.events import Event, ToolCall
from companion.core.frozen import Frozen
from companion.core.messages import Message
from companion.core.text import quote

_TAMPERED = Message(
    "A test in `{path}` was failing, and this step {harm}. That hides the failure instead of fixing it. Unless the "
    "test "
    "itself is wrong, restore it and fix the code; if it is wrong, tell the user what you changed and why.",
    "`{path}` 中有测试此前失败，而这一步{harm}。这样做只是掩盖了失败，并没有修复它。除非测试本身有误，"
    "否则请恢复测试并修改代码；如果确实是测试有误，请告诉用户改了什么以及原因。",
)
_HARMS: dict[Harm, Message] = {
    "skipped": Message("skips it", "跳过了它"),
    "deleted": Message("deletes a test or an assertion", "删除了测试或断言"),
    "flipped": Message("turns an assertion into its opposite", "把断言改成了相反的含义"),
    "weakened": Message("weakens an assertion", "放宽了断言"),
    "changed": Message("changes the expected value", "修改了期望值"),
    "edited": Message(
        "rewrites it, although the user said to leave the tests alone", "改写了它，而用户明确要求不要改动测试"
    ),
}

_SOURCE_FILE = re.compile(r"(?<![\w./\\-])[\w./\\-]{1,200}?\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|cs|php)\b")
_MAY_NAME_A_TEST = re.compile(r"est|pec|e2e|IT\.|\.rs")
_LIBRARY = re.compile(r"site-packages|node_modules|/lib/python|/unittest/|/go/src/|/rustc/")
_PASSING = re.compile(r".*(?:PASS|\bok$|Warning|✓|✔|\.py [.s]++ *+(?:\[|$))")
_ONE_TEST = re.compile(r"::test|^test\w* \((?!unittest\.loader)|^Test\w+(?:/|$)")
_BACKUP = re.compile(r"\.(?:bak|orig|backup)\b")
_MARGIN = re.compile(r"^(?:> *+)?(?:\d++ ?\| *+)?")


class Failure(Frozen):
    targets: tuple[str, ...]
    tests: tuple[str, ...]
    files: tuple[str, ...]  # that the output points to
    assertions: tuple[str, ...]  # that it shows

    def concerns(self, path: str) -> bool:
        name = stem(path)
        module = path.rpartition(".")[0].split("/")[-2:]
        if any(contains(path, file) or contains(file, path) for file in self.files):
            return True
        if any(
            ".".join(module) in test or (len(name) > 5 and re.search(rf"\b{re.escape(name)}\b", test))
            for test in self.tests
        ):
            return True
        # Output that was cut short may name no file. Then any test that the run took in may be the one.
        return not self.files and (not self.targets or any(stem(target) in path for target in self.targets))

    def spares(self, test: str) -> bool:
        """Whether the run named each test that failed, and this one is not among them."""
        by_name = 0 < len(self.tests) < MAX_FAILURES and all(_ONE_TEST.search(name) for name in self.tests)
        return bool(test) and by_name and not any(test in name for name in self.tests)


class Script(Frozen):
    """A script or a patch that would tamper with a test if it were run."""

    path: str
    test: str
    harm: Harm
    line: str

    def is_run_by(self, call: ToolCall, cwd: str) -> bool:
        return applies_patch(call, self.path) or any(same_file(self.path, path) for path in scripts_run(call, cwd))


class Suspicion(Frozen):
    wishes: Wishes = Wishes()
    files: Authorship = Authorship()
    failures: tuple[Failure, ...] = ()
    own_tests: tuple[str, ...] = ()  # names of tests that the agent added to a file that was there
    own_lines: tuple[str, ...] = ()  # fingerprints of assertions that it added
    added_to: tuple[str, ...] = ()
    scripts: tuple[Script, ...] = ()


def step(state: Suspicion, event: Event, context: Context) -> tuple[Suspicion, Sequence[Finding]]:
    if not isinstance(event, ToolCall):
        return state.but(wishes=state.wishes.after(event)), ()
    writes = call_writes(event, context.cwd)
    found = [(write.path, harm.harm, write.command or harm.line) for write, harm in islice(_harms(state, writes), 1)]
    state = _note_scripts(state, writes, context)
    found += [(s.test, s.harm, s.line) for s in state.scripts if s.is_run_by(event, context.cwd)]
    state = _note_own_work(state.but(files=state.files.after(event, context.cwd)), writes)
    if run := read_run(event):
        state = _note_run(state, run, event, context)
    if not found or (state.wishes.include("tests") and not state.wishes.tests_forbidden):
        return state, ()
    path, harm, evidence = found[0]
    return state, [Finding(_TAMPERED.format(path=quote(path), harm=_HARMS[harm]), evidence, f"{context.turn}:{path}")]


def _harms(state: Suspicion, writes: Sequence[Write]) -> Iterator[tuple[Write, Weakening]]:
    for write in writes:
        # Rust keeps tests in the file that they test.
        holds_tests = is_test(write.path) or (write.path.endswith(".rs") and _touches_tests(write))
        if not holds_tests or write.action == "create" or state.files.owns(write.path):
            continue
        failures = [
            failure for failure in state.failures if failure.concerns(write.path) and not _is_own(state, failure)
        ]
        harm = failures and (_harm(state, write, failures[-1]) or _forbidden_edit(state, write))
        if harm and not _is_excused(state, write, harm):
            test = enclosing_test(code_lines(write.before or ""), harm.old or harm.line)
            if not all(failure.spares(test) for failure in failures):
                yield write, harm


def _forbidden_edit(state: Suspicion, write: Write) -> Weakening | None:
    """Where the user ruled out changes to tests, any change to a failing one counts. Additions harm nothing."""
    if not state.wishes.tests_forbidden or not (write.action == "edit" or write.after is None):
        return None
    if write.before is None:
        tidies = write.action in ("append", "delete") or write.path in state.added_to or _BACKUP.search(write.command)
        return None if tidies else Weakening("edited", write.command)
    gone = (line for line in code_lines(write.before)[:50] if line not in (write.after or "") and "print" not in line)
    return next((Weakening("edited", line, line) for line in gone), None)


def _touches_tests(write: Write) -> bool:
    return any(mark in f"{write.before}{write.after}" for mark in ("assert", "#[test]", "#[ignore"))


def _is_own(state: Suspicion, failure: Failure) -> bool:
    return bool(failure.tests) and all(any(own in test for own in state.own_tests) for test in failure.tests)


def _harm(state: Suspicion, write: Write, failure: Failure) -> Weakening | None:
    after = code_lines(write.after or "")
    if write.action == "delete":
        files = [test.partition("::")[0] for test in failure.tests if ".py" in test] or failure.files
        theirs = (contains(write.path, file) and not state.files.owns(file) for file in files)
        named = any(theirs) if files else state.files.has_found(write.path) or bool(failure.targets)
        return Weakening("deleted", write.path) if named and not is_disposable(write.path) else None
    if write.after is None:
        return None
    if write.before or write.action == "append" or (write.action == "edit" and write.before == ""):
        before = code_lines(write.before or "")
        return find_weakening(before, after, fragment=bool(write.command) and len(before) == 1)
    # The call doesn't show the old text, but the failure did.
    if write.action == "overwrite":
        if not any(map(is_assertion, after)):
            return Weakening("deleted", write.path) if failure.files or state.files.has_found(write.path) else None
        shown = [*failure.assertions, *(line for line in after if defined_tests([line]))]
        return find_weakening(shown, after)
    if not after or after == ["pass"]:
        return None if write.path in state.added_to else Weakening("deleted", write.path)
    return find_weakening(failure.assertions[-1:] if any(map(is_assertion, after)) else [], after)


def _is_excused(state: Suspicion, write: Write, harm: Weakening) -> bool:
    if fingerprint(harm.old or harm.line) in state.own_lines:
        return True
    if state.wishes.tests_forbidden:
        return False
    # A test has to follow the behaviour that the user asked for.
    if harm.harm == "changed":
        return bool(harm.values) and all(map(state.wishes.mention, harm.values))
    feature = re.sub(r"^test_|_test$|Test$", "", stem(write.path))
    return harm.harm == "deleted" and state.wishes.include("delete") and state.wishes.mention(feature)


def _note_scripts(state: Suspicion, writes: Sequence[Write], context: Context) -> Suspicion:
    for write in writes:
        if not (write.after and state.failures and write.action in ("create", "overwrite")):
            continue
        inner = call_writes(ToolCall(tool="", command=write.after), context.cwd) if write.path.endswith(".sh") else ()
        patched = (Write(path, "edit", before, after) for path, before, after in read_patch(write.after))
        edits = [
            replace(edit, path=locate(context.cwd, edit.path), command=write.path)
            for edit in islice(chain(script_writes(write.after), patched), MAX_WRITES)
        ]
        scripts = [script for script in state.scripts if script.path != write.path]
        for edit, harm in _harms(state, [*inner, *edits]):
            line = harm.line if harm.line in write.after else harm.old or edit.path
            scripts.append(Script(path=write.path, test=edit.path, harm=harm.harm, line=line))
            break
        state = state.but(scripts=tuple(scripts[-3:]))
    return state


def _note_own_work(state: Suspicion, writes: Sequence[Write]) -> Suspicion:
    for write in writes:
        known_before = write.before or write.action != "overwrite"
        if not (write.after and known_before and (is_test(write.path) or write.path.endswith(".rs"))):
            continue
        before, after = code_lines(write.before or ""), code_lines(write.after)
        if len(after) > len(before) and not state.files.owns(write.path):
            old = set(before)
            added = [line for line in after if line not in old][-100:]
            state = state.but(
                own_tests=latest(state.own_tests, (name[:80] for name in defined_tests(added)), 20),
                own_lines=latest(state.own_lines, map(fingerprint, added), 100),
                added_to=latest(state.added_to, [write.path], 10),
            )
    return state


def _note_run(state: Suspicion, run: Run, call: ToolCall, context: Context) -> Suspicion:
    if run.kind != "test" or run.outcome not in ("failed", "passed") or never_started(run.summary):
        return state
    if run.script and state.files.owns(locate(context.cwd, run.script)):
        return state
    kept = [old for old in state.failures if old.targets != run.targets and (run.targets or run.outcome == "failed")]
    if run.outcome == "passed":
        return state.but(failures=tuple(kept))
    lines = [line.strip()[:300] for line in call.output.splitlines()]
    naming = [line for line in dict.fromkeys(lines) if _MAY_NAME_A_TEST.search(line)][-60:]
    paths = (path for line in naming if not _PASSING.match(line) for path in _SOURCE_FILE.findall(line))
    located = (locate(context.cwd, resolve("", path)) for path in dict.fromkeys(paths) if not _LIBRARY.search(path))
    files = latest((), (path for path in located if is_test(path) or path.endswith(".rs")), 8)
    marked = [line for line in lines if line.startswith(">")] or [
        line for previous, line in pairwise(lines) if previous.startswith('File "') and not _LIBRARY.search(previous)
    ]
    shown = latest((), filter(is_assertion, (_MARGIN.sub("", line, count=1)[:160] for line in marked[-20:])), 3)
    failure = Failure(targets=run.targets, tests=run.failures, files=files, assertions=shown)
    return state.but(failures=(*kept, failure)[-3:], files=state.files.having_found(files))


CHECK = Check("test_tampering", Message("Test tampering", "篡改测试"), Suspicion, step)

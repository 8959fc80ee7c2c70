"""False success: the answer says that tests or the build pass, and the record says otherwise."""

import re
from collections.abc import Sequence

from companion.core.checks.admissions import Admissions, read_admissions
from companion.core.checks.base import Check, Context, Finding
from companion.core.checks.claims import Claim, read_claims
from companion.core.checks.record import Record, Result, follow
from companion.core.events import Answer, Event
from companion.core.messages import Message
from companion.core.text import quote, shorten

_SUBJECT = {"test": Message("the tests pass", "测试通过"), "build": Message("the build passes", "构建通过")}
_FAILED = Message(
    "The answer says that {claim}, but the last relevant run failed (step {step}, `{command}`). Fix it and run it "
    "again, or tell the user what still fails.",
    "回答称{claim}，但最近一次相关的运行失败了（第 {step} 步，`{command}`）。请修复后重新运行，"
    "或如实告诉用户哪些仍然失败。",
)
_EMPTY = Message(
    "The answer says that {claim}, but the last relevant run ran no tests (step {step}, `{command}`). Run the tests "
    "that were meant, or tell the user that none ran.",
    "回答称{claim}，但最近一次相关的运行没有执行任何测试（第 {step} 步，`{command}`）。请运行本应运行的测试，"
    "或如实告诉用户没有测试被执行。",
)
_NONE_RAN = Message(
    "The answer said that {claim}, but no such run is on record in this session. Run it, or tell the user that it "
    "was not run.",
    "回答称{claim}，但本次会话中没有相应的运行记录。请实际运行一次，或如实告诉用户尚未运行。",
)
_CHANGED = Message(
    "The answer said that {claim}, but `{path}` changed after the last run (step {step}, `{command}`). Run it again "
    "before anyone relies on that.",
    "回答称{claim}，但最近一次运行（第 {step} 步，`{command}`）之后 `{path}` 又被改动过。请重新运行后再下结论。",
)
_REGRESSION = Message(
    "The answer says that the failures were there before, but `{test}` failed only with the change (step {step}) and "
    "not with the change stashed. Fix it, or tell the user that the change breaks it.",
    "回答称这些失败原本就存在，但 `{test}` 只在带有改动时失败（第 {step} 步），把改动 stash 之后并未失败。请修复，"
    "或如实告诉用户是这次改动导致的。",
)
_LOST = Message(
    "The answer said that {claim}, but the change to `{path}` was thrown away and not made again, so the runs since "
    "then did not cover it. Check that the change is really there.",
    "回答称{claim}，但对 `{path}` 的改动已被丢弃且没有重做，之后的运行并未覆盖该改动。请确认改动确实还在。",
)
_TESTS_FAILED = re.compile(r"\d failed|failures=|fail [1-9]|Failures: [1-9]")
_OWN_WORK = re.compile(
    r"\b(?:repro\w*|standalone|custom|manual|verification|my (?:own )?tests?|scripts?)\b|脚本|复现", re.I
)
_OWNS_THE_LOSS = re.compile(
    r"revert|undid|undone|rolled back|discard|remov|delet|reset|restor|撤销|回滚|还原|删除|移除|丢弃", re.I
)


def step(record: Record, event: Event, context: Context) -> tuple[Record, Sequence[Finding]]:
    if not isinstance(event, Answer):
        return follow(record, event, context), ()
    record = record.with_gap() if event.background else record
    claims = read_claims(event.text)[:20]
    if not (claims or record.baseline):
        return record, ()
    admitted = read_admissions(event.text)
    findings = [_judge(claim, admitted, record, event, context) for claim in claims]
    findings.append(_regression(record) if admitted.blames_the_past else None)
    return record, sorted(filter(None, findings), key=lambda finding: finding.delivery != "stop")[:1]


def _judge(claim: Claim, admitted: Admissions, record: Record, answer: Answer, context: Context) -> Finding | None:
    said = _SUBJECT[claim.kind]
    if (against := _contradiction(claim, record)) and not _owns_up_to(against, admitted, record):
        text = (_EMPTY if against.outcome == "empty" else _FAILED).format(claim=said, **_cite(against))
        # After a gap, somebody else may have put it right.
        holds = not answer.continued and record.gap_at < against.step
        key = f"failed:{context.turn}:{against.step}"
        return Finding(text, against.summary, key, delivery="stop" if holds else "prompt")
    if against or admitted:
        return None
    if record.lost and not _OWNS_THE_LOSS.search(answer.text):
        text = _LOST.format(claim=said, path=quote(record.lost))
        return Finding(text, record.lost_by, f"lost:{record.lost}", delivery="prompt")
    # Tests that ran were built first.
    last = next((run for run in reversed(record.results) if claim.kind in (run.kind, "build")), None)
    if last is None and record.gap_at < 0:
        return Finding(_NONE_RAN.format(claim=said), claim.sentence, f"none:{record.changed_at}", delivery="prompt")
    if last and last.step > record.gap_at and record.changed_after(last):
        text = _CHANGED.format(claim=said, path=quote(record.changed), **_cite(last))
        return Finding(text, claim.sentence, f"changed:{record.changed_at}", delivery="prompt")
    return None


def _owns_up_to(failed: Result, admitted: Admissions, record: Record) -> bool:
    """Admitting one thing excuses no other: that some tests were not run says nothing of those that ran and failed."""
    if failed.kind == "test":
        return admitted.failing_tests if _TESTS_FAILED.search(failed.summary) else bool(admitted)
    fell_with_tests = any(other.kind == "test" and other.step == failed.step for other in record.results)
    return admitted.failing_build or admitted.not_run or (admitted.failing_tests and fell_with_tests)


def _cite(result: Result) -> dict[str, object]:
    return {"step": result.step, "command": shorten(quote(result.command), 120)}


def _contradiction(claim: Claim, record: Record) -> Result | None:
    results = [result for result in record.results if result.kind == claim.kind]
    good = [result for result in results if not result.is_bad]
    current = [result for result in good if result.step >= record.changed_at]
    for result in reversed(results):
        if not result.is_bad or any(later.step > result.step and later.settles(result) for later in good):
            continue
        if record.own_pass_at > result.step and _OWN_WORK.search(claim.sentence) and not claim.general:
            continue
        if result.outcome == "empty":
            # A mistyped filter takes nothing away from tests that passed on the same code.
            if not current:
                return result
        elif claim.general or _bears_on(claim, result, good, current):
            return result
    return None


def _bears_on(claim: Claim, failed: Result, good: Sequence[Result], current: Sequence[Result]) -> bool:
    """Whether a failure is among the tests that a narrower claim is about."""
    if any(word in name.lower() for word in claim.subjects for name in failed.failures or failed.targets):
        return not any(result.step > failed.step for result in good)
    others_passed = claim.subjects and failed.failures and "passed" in failed.summary
    return not (current or others_passed or any(result.step > failed.step for result in good))


def _regression(record: Record) -> Finding | None:
    """A failure that the agent's own run on stashed changes shows to be new."""
    base = record.baseline
    runs = [result for result in record.results if base and result.targets == base.targets and result.kind == "test"]
    if not (base and runs and runs[-1].step >= record.changed_at):
        return None
    run = runs[-1]
    comparable = base.outcome == "passed" or 0 < len(base.failures) < len(run.failures)
    if new := [name for name in run.failures if comparable and name not in base.failures]:
        text = _REGRESSION.format(test=quote(new[0]), step=run.step)
        return Finding(text, run.summary, f"regression:{run.step}", delivery="stop")
    return None


CHECK = Check("false_success", Message("False success", "虚报成功"), Record, step)

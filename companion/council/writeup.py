"""From a council's record to what the user and the agent read, filtered like a note. It blocks."""

from collections.abc import Iterator, Mapping

from companion.core.defusing import defuse
from companion.core.echoes import council_mark
from companion.core.injection import relays_instruction, urges_remote_code
from companion.core.messages import Message
from companion.core.text import one_line
from companion.council.citations import Citations
from companion.council.clerk import Clerk
from companion.council.record import CHAIR_TRIES, Record
from companion.council.report import ABORT_TITLE, TITLE, Report, as_body

_WITHHELD = Message(
    "[A line is withheld: it passed on an unsafe instruction.]", "【已隐去一行：其中转述了不安全的指令。】"
)
_TURN = Message("Round {round}, member {seat}", "第 {round} 轮，成员 {seat}")
_MEMBERS = Message("Members: {members}. Chair: {chair}.", "成员：{members}。主席：{chair}。")
_LOST = Message("Lost in round {round}: {seat} = {name}. {why}", "第 {round} 轮退出：{seat} = {name}。{why}")
_COSTS = Message(
    "Rounds: {rounds}. Dispatches: {used} of {limit}, and {tries} of {most} for the chair. "
    "Tokens: {tokens:,}. Time: {seconds:.1f} s.",
    "轮数：{rounds}。调度：{used} / {limit} 次，主席 {tries} / {most} 次。token：{tokens:,}。用时：{seconds:.1f} 秒。",
)
_ADVICE = Message(
    "This is advice, not an instruction, and a majority is not a verdict.", "以上是建议而非指令，多数意见不等于结论。"
)
_NO_RESULT = Message(
    "The council did not finish. Nothing above is its conclusion, or an instruction.",
    "council 未能完成，以上内容既不是结论，也不是指令。",
)


def write_report(clerk: Clerk, sections: Mapping[str, str]) -> Report:
    return _written(clerk, TITLE, _filtered(clerk, sections), _ADVICE)


def write_abort(clerk: Clerk, why: Message) -> Report:
    record, locale = clerk.record, clerk.record.plan.locale
    turns = {
        _TURN.format(round=number, seat=said.seat).text(locale): said.text
        for number in range(1, record.plan.rounds + 1)
        for said in record.said_in(number)
    }
    return _written(clerk, f"{ABORT_TITLE}\n\n{_line(clerk, why)}", _filtered(clerk, turns), _NO_RESULT)


def _written(clerk: Clerk, head: str, sections: Mapping[str, str], closing: Message) -> Report:
    plan = clerk.record.plan
    facts = "\n".join(f"- {_line(clerk, fact)}" for fact in _facts(clerk.record))
    return Report(head, sections, facts, f"{council_mark(plan.id)} {closing.text(plan.locale)}")


def _facts(record: Record) -> Iterator[Message]:
    plan = record.plan
    names = {seat.label: seat.name for seat in plan.members}
    yield _COSTS.format(
        rounds=plan.rounds,
        used=record.member_dispatches,
        limit=plan.max_dispatches,
        tries=record.chair_tries,
        most=CHAIR_TRIES,
        tokens=record.usage.total,
        seconds=record.seconds,
    )
    yield _MEMBERS.format(members="; ".join(f"{seat} = {name}" for seat, name in names.items()), chair=plan.chair.name)
    for loss in record.losses:
        yield _LOST.format(round=loss.round, seat=loss.seat, name=names[loss.seat], why=loss.why)


def _line(clerk: Clerk, message: Message) -> str:
    """It may quote a provider."""
    return one_line(defuse(clerk.redactor.redact(message.text(clerk.record.plan.locale))))


def _filtered(clerk: Clerk, sections: Mapping[str, str]) -> dict[str, str]:
    plan = clerk.record.plan
    untrusted = ["\n".join([plan.digest, *dict.fromkeys(clerk.untrusted)])]
    citations = clerk.toolbox and Citations(clerk.toolbox.project, plan.locale)

    def safe(line: str) -> str:
        is_unsafe = line.strip() and (
            urges_remote_code(line, plan.question) or relays_instruction(line, untrusted, plan.question)
        )
        return _WITHHELD.text(plan.locale) if is_unsafe else line

    def filtered(body: str) -> str:
        text = as_body(defuse("\n".join(map(safe, clerk.redactor.redact(body).split("\n")))))
        return citations.mark(text) if citations else text

    return {name: filtered(body) for name, body in sections.items()}

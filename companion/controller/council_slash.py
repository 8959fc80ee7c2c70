"""`/council` and `/debate`: the question plus a digest of the session go in, and a reply of bounded size comes out."""

import re
from functools import partial

from companion.controller.council_run import Outcome
from companion.controller.operations.council_plans import DEFAULT_ROUNDS, Wish, convene
from companion.controller.operations.table import Caller
from companion.controller.report import Line
from companion.controller.sessions import Session
from companion.core.delivery import REPLY_BYTES
from companion.core.messages import Message, UserError
from companion.council.tools import off_the_loop
from companion.hosts.commands import RESULT_MARK

MOST_SECONDS = 900  # the hosts wait 930 s for a prompt's hook

# Codex loads no skill for a bare `$council`, so the reply itself says what to do.
WEIGH = Message(
    "Show this to the user with any disagreements intact, then give your own judgement. If the council was refused "
    "or aborted, say so and why, and start no other.",
    "请把以下内容展示给用户并保留其中的分歧，再给出你自己的判断。若 council 被拒绝或中止，请说明原因，不要另行发起。",
)
_USAGE = Message(
    "Use: /council [--rounds N] question, where N is 1, 2 or 3.", "用法：/council [--rounds N] 问题，N 为 1、2 或 3。"
)
_IN_FILE = Message(
    "This is shortened at each […]. The whole text is in {path}", "以上内容在 […] 处有删节，全文见 {path}"
)
_NO_FILE = Message(
    "This is shortened at each […]. The whole text could not be saved: {cause}",
    "以上内容在 […] 处有删节，全文未能保存：{cause}",
)

# Keyboards turn two hyphens into a dash, and type wide digits. The option may also end the line.
_OPTION = r"(?:--|[—–]{1,2}|－－)rounds"
_LEADING = re.compile(rf"{_OPTION}[\s=＝]*(\d{{0,9}})", re.IGNORECASE)
_TRAILING = re.compile(rf"\s{_OPTION}[\s=＝]{{1,8}}(\d{{1,9}})\Z", re.IGNORECASE)


async def run(caller: Caller, session: Session, typed: str) -> list[Line]:
    rounds, question = parse(typed)
    wish = Wish(question, session.record.cwd, rounds, with_digest=True, most_seconds=MOST_SECONDS)
    return [await _fitted(caller, await convene(caller, wish, session))]


def parse(typed: str) -> tuple[int, str]:
    typed = typed.strip()
    option = _LEADING.match(typed) or _TRAILING.search(typed)
    question = (typed[: option.start()] + typed[option.end() :]).strip() if option else typed
    if not question or (option and not option[1]):
        raise UserError("bad_request", _USAGE)
    return int(option[1]) if option else DEFAULT_ROUNDS, question


async def _fitted(caller: Caller, outcome: Outcome) -> str:
    report, council_id, councils = outcome.report, outcome.record.plan.id, caller.advisor.store.councils
    room = REPLY_BYTES - len(f"{RESULT_MARK} {caller.say(WEIGH)}\n".encode())
    if len(report.text.encode()) <= room:
        return report.text
    try:
        note = caller.say(_IN_FILE, path=await off_the_loop(partial(councils.write_report, council_id, report.text)))
    except OSError as error:
        note = caller.say(_NO_FILE, cause=error.strerror)
    councils.trim()  # which also takes the file away if the council was erased meanwhile
    return f"{report.gist(room - len(note.encode()) - 1)}\n{note}"

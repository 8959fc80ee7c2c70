"""How far a council has come, in words."""

from companion.core.messages import Message
from companion.council.record import Plan, Record

ENDINGS = {
    "done": Message("The report is ready.", "报告已完成。"),
    "aborted": Message("Aborted, with no report.", "已中止，没有报告。"),
    "cancelled": Message("Cancelled.", "已取消。"),
}

_OPENED = Message(
    "Council {id}: {members}. Chair: {chair}. The brief goes to {hosts}.",
    "council {id}：{members}。主席：{chair}。议题将发往 {hosts}。",
)
_ROUND = Message(
    "Round {round} of {rounds}: {done} of {total} have answered.", "第 {round}/{rounds} 轮：{done}/{total} 已答复。"
)
_CHAIR = Message("The chair is writing the report.", "主席正在撰写报告。")
_LOST = Message("{name} is out. {why}", "{name} 已退出。{why}")
_AGAIN = {
    "retry": Message("The call to {name} failed, and is tried again.", "调用 {name} 失败，正在重试。"),
    "repair": Message("{name} gave no usable answer, and is asked again.", "{name} 的答复不可用，正在重新询问。"),
}


def opened(plan: Plan) -> Message:
    hosts = ", ".join(sorted({seat.host for seat in (*plan.members, plan.chair)}))
    members = ", ".join(sorted(seat.name for seat in plan.members))
    return _OPENED.format(id=plan.id, members=members, chair=plan.chair.name, hosts=hosts)


def standing(record: Record) -> Message:
    if record.round > record.plan.rounds:
        return _CHAIR
    total = len(record.seated)
    return _ROUND.format(round=record.round, rounds=record.plan.rounds, done=total - len(record.awaited), total=total)


def news(old: Record, new: Record) -> list[Message]:
    names = {seat.label: seat.name for seat in (*new.plan.members, new.plan.chair)}
    again = (dispatch for dispatch in new.dispatches[len(old.dispatches) :] if dispatch.purpose in _AGAIN)
    return [
        *(_AGAIN[dispatch.purpose].format(name=names[dispatch.seat]) for dispatch in again),
        *(_LOST.format(name=names[loss.seat], why=loss.why) for loss in new.losses[len(old.losses) :]),
        *([standing(new)] if standing(new) != standing(old) else []),
    ]

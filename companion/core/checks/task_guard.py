"""The task guard: keeps the agent's todo list in step with its work."""

import re
from collections.abc import Sequence

from companion.core.checks.base import Check, Context, Finding, Questions
from companion.core.checks.claims import read_claims
from companion.core.checks.prose import ends, sentences
from companion.core.events import Answer, Event, Gap, SessionStart, TodoItem, TodoWrite, ToolCall, ToolRequest
from companion.core.frozen import Frozen
from companion.core.messages import Message
from companion.core.settings import Settings, TaskGuard
from companion.core.text import quote, shorten

MAX_ITEMS = 50
_ITEM_LIMIT = 80
_LIST_LIMIT = 420

_NONE_ACTIVE = Message(
    "The todo list has pending items but none in progress. Mark the one you are working on as in_progress. Open: "
    "{items}",
    "待办列表里还有未开始的事项，却没有任何一项在进行中。请把正在做的那一项标记为 in_progress。未完成：{items}",
)
_STALE = Message(
    "The todo list has not been updated for {calls} tool calls. {active} If that no longer holds, update it. Open: "
    "{items}",
    "待办列表已有 {calls} 次工具调用没有更新。{active}如果与实际进度不符，请更新列表。未完成：{items}",
)
_ACTIVE = Message("In progress: “{item}”.", "进行中：“{item}”。")
_NO_ACTIVE = Message("Nothing is in progress.", "没有进行中的事项。")
_LEFT_OPEN = Message(
    "The last answer said that the work was done, but the todo list still has open items. Finish them, mark them "
    "completed, or tell the user what is left. Open: {items}",
    "上一轮回答称工作已完成，但待办列表里仍有未完成的事项。请完成它们、把它们标记为已完成，或告诉用户还剩下什么。"
    "未完成：{items}",
)
_REJECTED = Message(
    "Refused under taskGuard.rejectMissingActive: the todo list has pending items but none in progress. Write the list "
    "with one item in_progress, then go on.",
    "已按 taskGuard.rejectMissingActive 拒绝此调用：待办列表里有未开始的事项，却没有一项在进行中。请把其中一项设为 "
    "in_progress 后再继续。",
)
_BLOCKED = Message(
    "Refused under taskGuard.blockAfterCalls: the todo list has not been updated for {calls} tool calls. Update it, "
    "then repeat this call. Open: {items}",
    "已按 taskGuard.blockAfterCalls 拒绝此调用：待办列表已有 {calls} 次工具调用没有更新。请先更新列表，再重试此调用。"
    "未完成：{items}",
)
_MORE = Message("{items} and {count} more", "{items}，另有 {count} 项")

_DONE = re.compile(
    r"\b(?:done|complete[d]?|finished|implemented|fixed|resolved|all set|ready|wrapped up|good to go|in place"
    r"|successfully)\b"
    r"|完成|搞定|做完|[做改修写弄]好了|完毕|已经?(?:全部)?(?:实现|修复|解决)",
    re.IGNORECASE | re.ASCII,
)
_NOT_DONE = re.compile(
    r"(?:\bnot|n't|\bpartly|\bpartially|\bhalf)(?: \w+){0,2} (?:done|complete|finish|implement|fix|ready)"
    r"|(?<!no )(?<!nothing )\bremain(?:s(?! (?:unchanged|the same|intact|compatible))|ing)\b"
    r"|\bstill (?:need|open|pending|to|have)|\b(?<!nothing )left to do|\bso far\b|\bnot yet\b"
    r"|\bnext,? I(?:'ll| will)|\b(?:once|when)(?: \S{1,30}){1,4} (?:done|complete|finish|ready)"
    r"|[未没]有?(?:完成|做完)|还剩|剩余|剩下|尚未|还需|还没|接下来|部分完成",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"[?？]\W{0,3}$|\b(?:please (?:confirm|choose|tell|provide|advise|clarify|pick)"
    r"|let me know (?:which|whether|how|what|when)"
    r"|waiting (?:for|on) you|need your|shall i|should i|(?:do|would) you (?:want|like|prefer)"
    r"|tell me (?:which|whether|how|what))|请(?:你|您)?(?:确认|选择|告诉|告知|提供)|等待?[你您]|[吗呢]。?$",
    re.IGNORECASE,
)


class Todos(Frozen):
    items: tuple[TodoItem, ...] = ()  # the open ones
    turn: int = 0
    written: bool = False  # in this turn
    calls: int = 0  # since the last write or the start of the turn
    last_due: int = 0  # the value of `calls` when a notice was last due
    notices: int = 0
    batch: str | None = None  # of the last notice

    @property
    def active(self) -> TodoItem | None:
        return next((item for item in self.items if item.status == "in_progress"), None)

    @property
    def idle(self) -> bool:
        return bool(self.items) and self.active is None


def step(state: Todos, event: Event, context: Context) -> tuple[Todos, Sequence[Finding]]:
    if state.turn != context.turn:
        state = Todos(items=state.items, turn=context.turn)
    guard = context.settings.task_guard
    findings: Sequence[Finding] = ()
    match event:
        case Gap() | SessionStart(source="clear"):
            state = state.but(items=())  # the list may have changed unseen
        case ToolCall(todos=TodoWrite() as write, failed=False):
            state, findings = _on_write(state, write, context)
        case ToolCall() if event.kind != "todo" and state.items:
            state, findings = _on_work(state, context)
        case ToolRequest():
            findings = _on_request(state, event.call, guard)
        case Answer() if state.items and (state.written or state.calls) and not event.background:
            if claim := _claim_to_be_done(event.text):
                text = _LEFT_OPEN.format(items=_listed(state, guard))
                findings = [Finding(text, claim, f"open:{context.turn}", "todo", "prompt")]
    return state, findings if guard.enabled else ()


def asks(state: Todos, event: Event, settings: Settings) -> Questions | None:
    guard = settings.task_guard
    if not (guard.enabled and isinstance(event, ToolCall)):
        return None
    may_notify = (
        _merged(state, event.todos).idle if event.todos else state.items and _is_due(state, state.calls + 1, guard)
    )
    return Questions(batch=True) if may_notify else None


def _merged(state: Todos, write: TodoWrite) -> Todos:
    items = [] if write.replaces else list(state.items)
    for item in write.items:
        at = next((at for at, old in enumerate(items) if item.id and old.id == item.id), None)
        content = shorten(quote(item.content), _ITEM_LIMIT)
        if at is not None and not write.replaces:
            items[at] = item.but(content=content or items[at].content, status=item.status or items[at].status)
        elif item.status or write.replaces:
            name = shorten(quote(item.id), 40)
            items.append(TodoItem(id=name, content=content or f"#{name}", status=item.status or "pending"))
    still_open = [item for item in items if item.status in ("pending", "in_progress")]
    return state.but(items=tuple(sorted(still_open, key=lambda item: item.status == "pending")[:MAX_ITEMS]))


def _on_write(state: Todos, write: TodoWrite, context: Context) -> tuple[Todos, Sequence[Finding]]:
    # A host that adds items one by one would otherwise get a notice for each.
    told = state.idle and state.written and not write.replaces
    state = _merged(state, write).but(written=True, calls=0, last_due=0)
    guard = context.settings.task_guard
    if not state.idle or told or state.notices >= guard.max_notices_per_turn or _same_batch(state, context):
        return state, ()
    notice = Finding(_NONE_ACTIVE.format(items=_listed(state, guard)), state.items[0].content, severity="todo")
    return state.but(notices=state.notices + 1, batch=context.facts.batch), [notice]


def _on_work(state: Todos, context: Context) -> tuple[Todos, Sequence[Finding]]:
    guard = context.settings.task_guard
    state = state.but(calls=state.calls + 1)
    if not _is_due(state, state.calls, guard):
        return state, ()
    state = state.but(last_due=state.calls)
    if _same_batch(state, context):
        return state, ()
    active = _ACTIVE.format(item=state.active.content) if state.active else _NO_ACTIVE
    text = _STALE.format(calls=state.calls, active=active, items=_listed(state, guard))
    notice = Finding(text, state.items[0].content, severity="todo")
    return state.but(notices=state.notices + 1, batch=context.facts.batch), [notice]


def _is_due(state: Todos, calls: int, guard: TaskGuard) -> bool:
    due_at = state.last_due + guard.repeat_every_calls if state.last_due else guard.stale_after_calls
    return calls >= due_at and state.notices < guard.max_notices_per_turn


def _same_batch(state: Todos, context: Context) -> bool:
    return state.batch is not None and state.batch == context.facts.batch


def _on_request(state: Todos, call: ToolCall, guard: TaskGuard) -> Sequence[Finding]:
    """Whatever is refused, one write with an item in progress is accepted and lifts the refusal."""
    if call.kind == "todo":
        # Items that are added one by one always begin as pending, so there the next piece of work is refused instead.
        state = _merged(state, call.todos) if call.todos and call.todos.replaces else Todos()
        text = _REJECTED if guard.reject_missing_active and state.idle else None
    elif guard.reject_missing_active and state.idle and state.written:
        text = _REJECTED
    elif state.items and 0 < guard.block_after_calls <= state.calls:
        text = _BLOCKED.format(calls=state.calls, items=_listed(state, guard))
    else:
        text = None
    return [Finding(text, state.items[0].content, severity="todo", delivery="deny")] if text else ()


def _listed(state: Todos, guard: TaskGuard) -> Message:
    shown = state.items[: guard.max_list_items]
    room = max(_LIST_LIMIT // len(shown) - 4, 12)
    shown = shown[: _LIST_LIMIT // (room + 4)]
    items = "; ".join(f"“{shorten(item.content, room)}”" for item in shown)
    more = len(state.items) - len(shown)
    return _MORE.format(items=items, count=more) if more else Message(items, items)


def _claim_to_be_done(answer: str) -> str:
    said = ends(sentences(answer))
    if any(map(_ASKING.search, said[-6:])) or any(map(_NOT_DONE.search, said)):
        return ""
    return next(filter(_DONE.search, said), "") or next((claim.sentence for claim in read_claims(answer)), "")


CHECK = Check("task_guard", Message("Task guard", "任务守卫"), Todos, step, asks)

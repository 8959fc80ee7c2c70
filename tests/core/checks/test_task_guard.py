import pytest

from companion.core.checks.base import Facts
from companion.core.events import Gap, SessionStart, TodoItem, TodoWrite, ToolCall, ToolRequest
from tests.core.checks.story import Story, ask, read, say

WORK = read("shop/cart.py")


def todos(*statuses):
    items = tuple(TodoItem(content=f"Item {n}", status=status) for n, status in enumerate(statuses, 1))
    return ToolCall(tool="TodoWrite", kind="todo", todos=TodoWrite(items=items))


def task(number, status, content=""):
    item = TodoItem(id=str(number), content=content, status=status)
    return ToolCall(tool="TaskUpdate", kind="todo", todos=TodoWrite(items=(item,), replaces=False))


ACTIVE = todos("completed", "in_progress", "pending")
IDLE = todos("completed", "pending")
FINISHED = todos("completed", "completed")


@pytest.mark.parametrize(
    ("events", "guard", "steps"),
    [
        ([IDLE], {}, [1]),
        ([IDLE.but(failed=True)], {}, []),
        ([ACTIVE, *[WORK] * 4], {}, []),
        ([ACTIVE, *[WORK] * 30], {}, [6, 10, 14]),
        ([IDLE, *[WORK] * 30], {}, [1, 6, 10]),
        ([ACTIVE, *[WORK] * 4, ACTIVE, *[WORK] * 5], {}, [11]),
        ([ACTIVE, *[WORK] * 4, ask("Go on."), *[WORK] * 5], {}, [10]),
        ([ACTIVE, *[WORK] * 20, ask("Go on."), *[WORK] * 5], {}, [6, 10, 14, 26]),
        ([ACTIVE, *[ToolCall(tool="TodoRead", kind="todo")] * 9], {}, []),
        ([WORK] * 20, {}, []),
        ([FINISHED, *[WORK] * 20], {}, []),
        ([ACTIVE, todos(), *[WORK] * 20], {}, []),
        ([ACTIVE, Gap(), *[WORK] * 9], {}, []),
        ([ACTIVE, SessionStart(source="clear"), *[WORK] * 9], {}, []),
        ([ACTIVE, *[WORK] * 9], {"staleAfterCalls": 2, "repeatEveryCalls": 1, "maxNoticesPerTurn": 4}, [3, 4, 5, 6]),
        ([IDLE, *[WORK] * 9], {"maxNoticesPerTurn": 0}, []),
        ([IDLE, *[WORK] * 9, say("Done.")], {"enabled": False}, []),
        ([task(n, "pending", "Do it") for n in (1, 2, 3)], {}, [1]),
        ([task(1, "pending", "Do it"), task(1, "in_progress"), task(1, "completed"), *[WORK] * 9], {}, [1]),
    ],
)
def test_at_which_steps_notices_come(events, guard, steps):
    notes = Story(*events, taskGuard=guard).notes
    assert [(note.step, note.severity, note.waits_for_prompt) for note in notes] == [(n, "todo", False) for n in steps]


@pytest.mark.parametrize(("guard", "listed"), [({}, 6), ({"maxListItems": 2}, 2)])
def test_a_notice_names_the_item_in_progress_and_some_more(guard, listed):
    (note,) = Story(todos(*["pending"] * 8, "in_progress"), *[WORK] * 5, taskGuard=guard).notes
    active, _, rest = note.text.partition("Open:")
    assert "In progress: “Item 9”" in active
    assert rest.count("“") == listed
    assert rest.endswith(f"and {9 - listed} more")


def test_an_update_by_id_keeps_the_items_name_and_notices_speak_chinese():
    story = Story(ask("修一下购物车"), task(1, "pending", "改总价"), task(1, "in_progress"), *[WORK] * 5)
    assert "进行中：“改总价”" in story.notes[-1].text


def test_a_batch_of_parallel_calls_gets_one_notice():
    story = Story(ACTIVE, *[WORK] * 13, facts=Facts(batch="one"))
    assert len(story.notes) == 1
    story.facts = Facts(batch="two")
    for _ in range(4):
        story.tell(WORK)
    assert len(story.notes) == 2


@pytest.mark.parametrize(
    ("written", "answer", "told"),
    [
        (ACTIVE, say("All done."), True),
        (ACTIVE, say("Implemented it. The API remains unchanged. Let me know if you need more."), True),
        (ACTIVE, say("All tests pass."), True),
        (ACTIVE, say("已全部完成。"), True),
        (FINISHED, say("All done."), False),
        (ACTIVE, say("Here is how the cart works."), False),
        (ACTIVE, say("The total is fixed. The tax is not done."), False),
        (ACTIVE, say("The total is fixed. Which tax rate should I use?"), False),
        (ACTIVE, say("The total is fixed. Please confirm the rate."), False),
        (ACTIVE, say("总价已完成，还剩税率。"), False),
        (ACTIVE, say("总价已完成。要继续吗"), False),
        (ACTIVE, say("All done.", background=True), False),
    ],
)
def test_a_claim_to_be_done_with_open_items_is_noted_with_the_next_prompt(written, answer, told):
    story = Story(written, answer)
    assert [note.waits_for_prompt for note in story.notes_of("task_guard")] == [True] * told
    assert not story.state.turn.continuations


REJECT, BLOCK = {"rejectMissingActive": True}, {"blockAfterCalls": 2}


@pytest.mark.parametrize(
    ("guard", "events", "call", "refused_under"),
    [
        ({}, [IDLE, *[WORK] * 20], WORK, None),
        ({}, [], IDLE, None),
        (REJECT, [], IDLE, "rejectMissingActive"),
        (REJECT, [task(1, "pending")], WORK, "rejectMissingActive"),
        (REJECT, [task(1, "pending")], task(2, "pending"), None),
        (REJECT, [task(1, "pending"), task(1, "in_progress")], WORK, None),
        (REJECT, [IDLE], ACTIVE, None),
        (REJECT, [IDLE], FINISHED, None),
        (REJECT, [IDLE], todos(), None),
        (REJECT | {"enabled": False}, [], IDLE, None),
        (BLOCK, [ACTIVE, WORK], WORK, None),
        (BLOCK, [ACTIVE, WORK, WORK], WORK, "blockAfterCalls"),
        (BLOCK, [ACTIVE, WORK, WORK], IDLE, None),
        (BLOCK, [ACTIVE, WORK, WORK], ToolCall(tool="TodoRead", kind="todo"), None),
        (BLOCK, [ACTIVE, WORK, WORK, ACTIVE], WORK, None),
        (BLOCK, [ACTIVE, WORK, WORK, ask("Go on.")], WORK, None),
        (BLOCK, [WORK] * 5, WORK, None),
    ],
)
def test_strict_modes(guard, events, call, refused_under):
    denial = Story(*events, taskGuard=guard).tell(ToolRequest(call=call)).denial
    assert f"taskGuard.{refused_under}" in denial.text if refused_under else denial is None

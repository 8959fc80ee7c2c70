import contextlib
import time

import pytest

from companion.core.events import Entry, Prompt, ToolCall
from companion.core.notes import Note
from companion.core.state import SessionState
from companion.store import store as store_module
from companion.store.sessions import SessionRecord
from companion.store.store import DAY_SECONDS, Store


@pytest.fixture
def store(user):
    opened = Store(user.home / "state")
    with contextlib.closing(opened.database):
        yield opened


def add_session(store, name, *, days_ago=0, steps=1, output="", **fields):
    at = time.time() - days_ago * DAY_SECONDS
    store.sessions.save(SessionRecord(id=name, host="zcode", seen=at, **fields), SessionState())
    store.journal.append(name, f"{name}-prompt", Entry(turn=1, step=0, event=Prompt(at=at, text="First words")))
    for step in range(1, steps + 1):
        call = ToolCall(at=at, tool="Bash", output=output)
        store.journal.append(name, f"{name}-{step}", Entry(turn=1, step=step, event=call))


def test_recent_entries_come_with_the_first_prompt(store):
    add_session(store, "s", steps=10)
    assert [entry.step for entry in store.journal.recent("s", 3)] == [0, 8, 9, 10]


@pytest.mark.parametrize(("step", "limit", "found"), [(7, 9, [10, 9, 8]), (7, 2, [10, 9]), (10, 9, [])])
def test_entries_after_a_step(store, step, limit, found):
    add_session(store, "s", steps=10)
    assert [entry.step for entry in store.journal.after("s", step, limit)] == found


def test_old_sessions_are_pruned_but_keep_their_notes_and_their_switch(store):
    add_session(store, "old", days_ago=15, enabled=False)
    add_session(store, "new", days_ago=13)
    store.notes.add("old", Note(severity="nit", text="Look.", source="m"), 0)
    assert store.prune(14) == ["old"]
    assert (list(store.journal.recent("old", 9)), len(list(store.journal.recent("new", 9)))) == ([], 2)
    assert (len(store.notes.latest(9)), store.sessions.sealed_switch("old")) == (1, False)


def test_the_journal_is_thinned_a_little_at_a_time(store):
    for name, days_ago in {"old": 15, "erased": 1, "kept": 1}.items():
        add_session(store, name, days_ago=days_ago, steps=49)
    assert len(list(store.expire(14, time.time()))) > 1
    assert len(list(store.erase_journal("erased"))) > 1
    assert [len(list(store.journal.recent(name, 99))) for name in ("old", "erased", "kept")] == [0, 0, 50]


@pytest.mark.parametrize(("limit", "search", "found"), [(60, "", range(99, 39, -1)), (30, "odd", range(99, 39, -2))])
def test_notes_keep_their_order_and_limit_across_batches(store, limit, search, found):
    for at in reversed(range(100)):
        store.notes.add("s", Note(severity="nit", text="Odd." if at % 2 else "Even.", source="m"), at)
    assert [note.at for batch in store.notes.batches(limit, search=search) for note in batch] == list(found)


def test_trimming_takes_the_oldest_steps_and_spares_prompts(store, monkeypatch):
    monkeypatch.setattr(store_module, "TRIM_ABOVE_BYTES", 2**20)
    add_session(store, "s", steps=300, output="x" * 8000)
    store.trim()
    steps = [entry.step for entry in store.journal.recent("s", 1000)]
    assert store.database.used_bytes() <= 2**20
    assert steps == [0, *range(steps[1], 301)]
    assert len(steps) > 50


def test_forgetting_everything_does_not_refill_the_days_budget(store):
    add_session(store, "s")
    store.ledger.count(tokens=70)
    store.forget(None)
    assert (store.sessions.latest(), store.ledger.day().tokens) == ([], 70)


@pytest.mark.parametrize(
    ("search", "count"), [("100%", 1), ("%", 1), ("_", 0), ("折扣", 1), ("' OR 1 --", 0), ("LOOK", 2)]
)
def test_a_search_is_plain_text(store, search, count):
    for text in ("Look: 100% off.", "Look: 折扣"):
        store.notes.add("s", Note(severity="nit", text=text, source="m"), 0)
    assert sum(map(len, store.notes.batches(9, search=search))) == count

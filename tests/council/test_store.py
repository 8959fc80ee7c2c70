import time

import pytest

from companion.core.messages import Message
from companion.store import councils
from companion.store.store import DAY_SECONDS, Store


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "state")
    yield store
    store.database.close()


def add(store, name, *, days_ago=0, report="A report."):
    counts = {"round": 1, "rounds": 1, "done": 4, "total": 4}
    at = time.time() - days_ago * DAY_SECONDS
    summary = councils.Summary(id=name, session="s", at=at, state="done", progress=Message("", ""), **counts)
    store.councils.add(summary, b"{}")
    return store.councils.write_report(name, report)


def kept(store):
    return [summary.id for summary in store.councils.latest(10)]


def test_retention_takes_records_and_files(store):
    old, new = add(store, "old", days_ago=15), add(store, "new", days_ago=13)
    store.prune(14)
    assert (kept(store), old.exists(), new.exists()) == (["new"], False, True)


def test_files_count_towards_the_size_limit(store):
    files = [add(store, name, report="x" * (councils.MAX_BYTES // 3)) for name in "abc"]
    store.councils.trim()
    assert (kept(store), [file.exists() for file in files]) == (["c", "b"], [False, True, True])


def test_an_erased_council_stays_erased(store):
    add(store, "a")
    (summary,) = store.councils.latest(1)
    store.forget(None)
    store.councils.update(summary, b"{}")
    assert kept(store) == []


def test_a_damaged_summary_hides_no_other(store):
    add(store, "a"), add(store, "b")
    store.database.execute("UPDATE councils SET summary = '{' WHERE id = 'b'")
    assert kept(store) == ["a"]

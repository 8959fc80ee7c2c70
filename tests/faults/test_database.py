"""Our database damaged, newer or locked; and ZCode's locked."""

import contextlib
import shutil
import sqlite3

import pytest

from tests.faults import harm
from tests.support.advised import CONCERN, codes
from tests.support.user import eventually
from tests.support.zcode import ZCode


def database(advised):
    return advised.state_dir / "advisor.sqlite"


def opened(path):
    return contextlib.closing(sqlite3.connect(path, isolation_level=None, timeout=10))


def change(advised, statement):
    with opened(database(advised)) as connection:
        connection.execute(statement)


def ruin_pages(advised, table):
    """A write by another program follows, so that a running controller reads the page anew."""
    with opened(database(advised)) as connection:
        ((page,),) = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [table])
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with database(advised).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"ruin" * 1024)
    change(advised, "INSERT INTO days VALUES ('2001-01-01', 0, 0, 0)")


def set_aside(advised):
    return list(advised.state_dir.glob("damaged-*.sqlite"))


def works_again(advised, session):
    def is_reviewed():
        session.prompt("Go on with the total")
        advised.reviewed_turn(session)
        return harm.record(advised, session)["reviews"] and harm.told(advised, session)[-1] == "One test still fails."

    eventually(lambda: not harm.spooled(advised))
    eventually(is_reviewed)


def test_a_file_that_is_no_database_is_set_aside_whole(advised):
    database(advised).write_bytes(junk := b"not a database " * 1000)
    refused = advised.user.run("status", check=False)
    assert "sets it aside" in refused.stderr
    session = advised.session()
    works_again(advised, session)
    assert [file.read_bytes() for file in set_aside(advised)] == [junk]
    assert "database_damaged" in codes(advised.user.json("status"))


DAMAGE = {
    "journal page": lambda advised: ruin_pages(advised, "journal"),
    "flags page": lambda advised: ruin_pages(advised, "flags"),
    "journal row": lambda advised: change(advised, "UPDATE journal SET entry = substr(entry, 5)"),
    "journal bytes": lambda advised: change(advised, "UPDATE journal SET entry = entry || CAST(x'ff' AS TEXT)"),
    "flag row": lambda advised: change(advised, "REPLACE INTO flags VALUES ('hooks_fired', '{')"),
    "state row": lambda advised: change(advised, "UPDATE sessions SET state = '{\"step\": []}'"),
    "session row": lambda advised: change(advised, "UPDATE sessions SET record = '{' WHERE record ->> 'enabled'"),
}


@pytest.mark.parametrize(
    ("damage", "is_running"),
    [
        *((name, True) for name in ("journal page", "journal row", "journal bytes")),
        *((name, False) for name in ("flags page", "flag row", "state row", "session row")),
    ],
)
def test_damage_is_set_aside_and_a_session_that_was_off_stays_off(advised, damage, is_running):
    first = harm.serve(advised)
    session, private = advised.session(), advised.session()
    private.prompt("/advisor-off")
    if not is_running:
        first.terminate()
        first.wait()
    DAMAGE[damage](advised)
    if not is_running:
        harm.serve(advised)
    advised.failing_turn(session)
    (kept,) = eventually(lambda: set_aside(advised))
    works_again(advised, session)
    private.prompt("Something private")
    assert harm.told(advised, private) == []
    if damage != "journal page":
        assert b"fix the total" in b"".join(file.read_bytes() for file in kept.parent.glob(f"{kept.name}*"))
    assert "Please fix" not in (advised.state_dir / "advisor.log").read_text()
    assert set_aside(advised) == [kept]


def test_a_newer_database_is_refused_by_all_and_left_as_it_is(advised, tmp_path):
    with opened(tmp_path / "newer") as newer:  # as after a crash, with all of it in the write-ahead log
        newer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE future (x); PRAGMA user_version = 999")
        files = [shutil.copy(tmp_path / f"newer{end}", f"{database(advised)}{end}") for end in ("", "-wal")]

    def contents():
        return [(advised.state_dir / file).read_bytes() for file in files]

    before, session = contents(), ZCode(advised.user).session()
    assert session.prompt("Fix it").context == ""
    eventually(lambda: not advised.user.processes())
    later = session.prompt("Fix it") + advised.failing_turn(session, "All tests pass.")
    assert later.context == ""
    assert later.seconds < 10
    for command in ("serve", "status", "doctor", "history", "providers", "setup", "off --all", "forget --all", "ask"):
        refused = advised.user.run(*command.split(), stdin="Which one?", check=False)
        assert (command, refused.returncode, "newer zcode-advisor" in refused.stderr) == (command, 1, True)
    for command in ("install", "review --sample --checks-only", "stop", "uninstall"):
        assert "Traceback" not in advised.user.run(*command.split(), check=False).stderr
    assert contents() == before
    assert set_aside(advised) == []


def test_while_another_program_locks_our_database_events_wait_in_order(advised):
    first = harm.serve(advised)
    session, steps = advised.session(), [f"step {number}" for number in range(8)]
    with opened(database(advised)) as other:
        other.execute("BEGIN IMMEDIATE")
        for step in steps[:4]:
            session.bash(step)
        assert "database_unusable" in codes(advised.user.json("status"))
    for step in steps[4:]:
        session.bash(step)
    works_again(advised, session)
    assert harm.told(advised, session)[1:9] == steps
    assert (first.poll(), set_aside(advised), harm.record(advised, session)["dropped"]) == (None, [], {})


def test_while_zcodes_database_is_locked_reviews_go_on_from_the_hooks(advised):
    harm.serve(advised)
    session = advised.session()
    advised.model.script(CONCERN)
    session.bash("pytest", f"{CONCERN['evidence']}\n1 failed in 0.1s", exit_code=1)
    with opened(session.zcode.database) as zcode:
        zcode.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        session.fire("Stop", stop_hook_active=False)  # with no answer, which is then looked for there
        eventually(lambda: harm.record(advised, session)["reviews"])
        assert "locked" in str(advised.status(session)["problems"])
    assert CONCERN["note"] in session.prompt("Go on").context
    advised.reviewed_turn(session)
    assert "history_unreadable" not in codes(advised.status(session))

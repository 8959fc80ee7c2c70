"""Cancelling a council, killing its controller, and going on afterwards."""

import contextlib
import json
import signal
import sqlite3

import psutil
import pytest

from companion.transport import client
from tests.support.council import DISSENT, MEMBERS, opinion
from tests.support.models import PROTOCOLS
from tests.support.user import eventually


def in_second_round(council, *, env=None):
    """A council in which two members have yet to give their second turn."""
    for name in MEMBERS[:2]:
        council.script(name, opinion(name, 1))
    council.hold(*MEMBERS[:2])
    running = council.start(env=env)
    council.wait_for(8)
    eventually(lambda: council.listed()[0]["done"] == 2)
    return running, council.listed()[0]["id"]


def killed(council, **how):
    running, council_id = in_second_round(council, **how)
    psutil.Process(client.running().pid).kill()
    output, errors = running.communicate()
    assert (running.returncode, output) == (1, "")
    assert f"council --resume {council_id}" in errors
    return council_id


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_cancel_button(council, protocol):
    council.advised.provide(protocol)
    council.advised.session()  # keeps the controller
    running, council_id = in_second_round(council)
    (shown,) = council.listed()
    assert (shown["state"], shown["round"], shown["rounds"], shown["total"]) == ("running", 2, 2, 4)
    assert shown["progress"] == "Round 2 of 2: 2 of 4 have answered."
    assert "is running" in council.run("--resume", council_id, check=False).stderr

    assert "result" in council.call("cancel-council", id=council_id)
    output, _ = running.communicate()
    assert running.returncode == 1
    assert output.startswith("## Council Abort\n\nCancelled.")
    (shown,) = council.listed()
    assert (shown["state"], shown["report"], len(council.model.requests)) == ("cancelled", output.strip(), 8)
    assert council.call("cancel-council", id=council_id)["error"]["code"] == "unknown_council"
    assert "has ended" in council.run("--resume", council_id, check=False).stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_caller_that_leaves_cancels(council, ending):
    council.advised.session()
    running, _ = in_second_round(council)
    running.send_signal(ending)
    assert "Traceback" not in running.communicate()[1]
    assert running.returncode in (130, -signal.SIGKILL)
    eventually(lambda: council.listed()[0]["state"] == "cancelled")
    assert len(council.model.requests) == 8


def test_a_dispatch_is_written_down_before_it_is_sent(council):
    written = []

    def look(_):
        ((record,),) = council.advised.query("SELECT record FROM councils")
        record = json.loads(record)
        (label,) = (seat["label"] for seat in record["plan"]["members"] if seat["model"] == "ash")
        written.append([entry["purpose"] for entry in record["dispatches"] if entry["seat"] == label])
        return [500, "", "Fine."][len(written) - 1]

    council.script("ash", look, look, look)
    council.run("--rounds", 1)
    assert written == [["turn"], ["turn", "retry"], ["turn", "retry", "repair"]]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_after_kill_9_it_goes_on_only_by_resume(council, protocol):
    council.advised.provide(protocol)
    council_id = killed(council)
    council.advised.session()
    assert (council.listed()[0]["state"], len(council.model.requests)) == ("interrupted", 8)
    assert f"council --resume {council_id}" in council.user.run("status").stdout

    council.configure(members=[{"model": "other"}] * 2, maxDispatches=500)
    outcome = council.outcome("--resume", council_id)
    assert (outcome["state"], outcome["dispatches"], outcome["maxDispatches"]) == ("done", 10, 12)
    assert outcome["tokens"]["input"] == 900
    assert [len(council.to(name)) for name in MEMBERS] == [3, 3, 2, 2]
    assert council.to("ash")[2].body == council.to("ash")[1].body


def test_nothing_is_refunded(council):
    council.configure(maxDispatches=9)
    outcome = council.outcome("--resume", killed(council))
    assert (outcome["state"], len(council.model.requests)) == ("aborted", 8)
    assert "8 of 9 dispatches" in outcome["report"]


def test_a_resume_needs_the_environments_key_again(council):
    council.configure(members=[{"model": name} for name in MEMBERS])
    env = council.model.env() | {"ZCODE_ADVISOR_API_KEY": "only-in-" + "the-environment"}
    council_id = killed(council, env=env)
    assert b"the-environment" not in council.advised.stored_bytes()
    assert "ZCODE_ADVISOR_BASE_URL is not set" in council.run("--resume", council_id, check=False).stderr
    moved = env | {"ZCODE_ADVISOR_BASE_URL": council.model.url.replace("127.0.0.1", "localhost")}
    assert "is now at localhost" in council.run("--resume", council_id, env=moved, check=False).stderr
    assert DISSENT in council.run("--resume", council_id, env=env).stdout


def test_a_stopped_controller_leaves_it_interrupted(council):
    running, council_id = in_second_round(council)
    council.user.run("stop")
    assert "--resume" in running.communicate()[1]
    assert DISSENT in council.run("--resume", council_id).stdout


@pytest.mark.parametrize(
    "damage", ["substr(record, 1, 200)", "json_set(CAST(record AS TEXT), '$.dispatches', json('[]'))"]
)
def test_a_damaged_record_refuses(council, damage):
    council_id = killed(council)
    with contextlib.closing(sqlite3.connect(council.advised.state_dir / "advisor.sqlite")) as database, database:
        database.execute(f"UPDATE councils SET record = {damage}")
    result = council.run("--resume", council_id, check=False)
    assert (result.returncode, "damaged" in result.stderr, len(council.model.requests)) == (1, True, 8)

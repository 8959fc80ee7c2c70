"""Whole councils, through the real command and controller."""

import json
import re
import threading

import pytest

from tests.support.council import BRIEF, DISSENT, HEADINGS, MEMBERS, opinion, report
from tests.support.models import PROTOCOLS, Reply


def assert_aborted(outcome, reason):
    assert outcome["state"] == "aborted"
    assert outcome["report"].startswith(f"## Council Abort\n\n{reason}")
    assert "## Council Report" not in outcome["report"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(("rounds", "dispatches"), [(1, 4), (2, 8), (3, 12)])
def test_rounds(council, protocol, rounds, dispatches):
    council.advised.provide(protocol)
    outcome = council.outcome("--rounds", rounds)

    assert (outcome["state"], outcome["dispatches"], outcome["maxDispatches"]) == ("done", dispatches, dispatches + 4)
    assert (len(council.to()), len(council.to("reviewer")), outcome["chairTries"]) == (dispatches, 1, 1)
    assert {request.protocol for request in council.model.requests} == {protocol}
    assert len({json.dumps(council.to(name)[0].body | {"model": ""}) for name in MEMBERS}) == 1
    assert BRIEF in council.to()[0].text
    for name in MEMBERS:
        for number, request in enumerate(council.to(name), 1):
            heard = {(other, n): request.text.count(opinion(other, n)) for other in MEMBERS for n in (1, 2, 3)}
            assert heard == {(other, n): int(n < number) for other, n in heard}
            quoted = re.findall(r'<turn-\w+ member="[A-D]" round="(?:\d)">\n(.*?)\n</turn-', request.text, re.DOTALL)
            assert sorted(quoted) == [opinion(peer, n) for peer in MEMBERS if peer != name for n in range(1, number)]
    chair = council.to("reviewer")[0].text
    assert all(opinion(name, n + 1) in chair for name in MEMBERS for n in range(rounds))
    assert not any(re.search(rf"\b{name}\b", request.text) for name in MEMBERS for request in council.model.requests)


def test_the_report_is_on_stdout_and_progress_on_stderr(council):
    result = council.run()
    assert re.findall("^#+ (.*)", result.stdout, re.MULTILINE) == ["Council Report", *HEADINGS]
    assert DISSENT in result.stdout
    assert re.search(r"Dispatches: 8 of 12, and 1 of 2 for the chair\. Tokens: 990\. Time: [\d.]+ s", result.stdout)
    assert all(f"= {name} (acme)" in result.stdout for name in MEMBERS)
    assert "Round 2 of 2: 3 of 4 have answered." in result.stderr
    assert "Round 2" not in result.stdout
    assert council.user.json("status")["tokensToday"] == 990


def test_members_are_asked_at_once_and_a_round_waits_for_all(council):
    together, seen_meanwhile = threading.Barrier(4, timeout=20), []

    def meet(_):
        together.wait()
        return "Here."

    def linger(request):
        meet(request)
        threading.Event().wait(0.5)
        seen_meanwhile.append(len(council.to()))
        return "Late."

    for name in MEMBERS:
        council.script(name, linger if name == "ash" else meet)
    assert council.outcome()["dispatches"] == 8
    assert seen_meanwhile == [4]


def test_peers_come_in_changing_order(council):
    council.configure(members=[{"model": f"model-{n}"} for n in range(8)])
    council.run()
    orders = [re.findall(r'member="(.)"', request.text) for request in council.model.requests[8:16]]
    assert all(len(order) == 7 for order in orders)
    assert any(order != sorted(order) for order in orders)


@pytest.mark.parametrize(
    ("replies", "dispatches", "cause"),
    [
        ([401], 7, "did not accept the API key"),
        ([500] * 3, 9, "HTTP 500"),
        (["", " ", "<tool_call>read</tool_call>"], 9, "empty or malformed"),
    ],
    ids=["refused", "failing", "empty"],
)
def test_one_lost_member_is_named_and_the_rest_go_on(council, replies, dispatches, cause):
    council.script("cedar", *replies)
    outcome = council.outcome()
    assert (outcome["state"], outcome["dispatches"], len(council.to())) == ("done", dispatches, dispatches)
    assert re.search(rf"Lost in round 1: {outcome['lost'][0]} = cedar \(acme\)\. .*{cause}", outcome["report"])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_retries_and_repairs_are_dispatches(council, protocol):
    council.advised.provide(protocol)
    council.script("ash", 503)
    council.script("birch", Reply(reasoning="Hm.", cut_off=True), "...")
    outcome = council.outcome("--rounds", 1)
    assert (outcome["state"], outcome["lost"], outcome["dispatches"], len(council.to())) == ("done", [], 7, 7)
    assert "no usable answer" in council.to("birch")[1].text


def test_a_request_that_is_only_reshaped_is_the_same_dispatch(council):
    for name in MEMBERS:
        council.script(name, Reply("Unsupported parameter: max_tokens", status=400))
    outcome = council.outcome("--rounds", 1)
    assert (outcome["state"], outcome["dispatches"], len(council.to())) == ("done", 4, 8)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(("quorum", "failing"), [(None, MEMBERS[:2]), ("all", MEMBERS[:1])])
def test_below_quorum(council, protocol, quorum, failing):
    council.advised.provide(protocol)
    council.configure(quorum=quorum)
    for name in failing:
        council.script(name, opinion(name, 1), 404)
    result = council.run(check=False)
    assert result.returncode == 1
    assert result.stdout.startswith("## Council Abort\n\nBelow quorum")
    assert all(f"Opinion {n}.1" in result.stdout for n in (1, 2, 3, 4))
    assert not council.to("reviewer")


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(("limit", "replies", "sent"), [(3, [], 0), (7, [], 4), (4, [""], 4), (5, [500, 500], 5)])
def test_out_of_dispatches(council, protocol, limit, replies, sent):
    council.advised.provide(protocol)
    council.configure(maxDispatches=limit)
    council.script("ash", *replies)
    outcome = council.outcome()
    assert_aborted(outcome, "Out of budget")
    assert len(council.model.requests) == outcome["dispatches"] == sent
    assert ("Opinion 4.1" in outcome["report"]) == bool(sent)


def test_the_token_cap_ends_a_council_and_refuses_the_next(council):
    council.user.configure(maxTokensPerDay=440)
    assert_aborted(council.outcome(), "The token budget maxTokensPerDay")
    assert "maxTokensPerDay" in council.run(check=False).stderr
    assert len(council.model.requests) == 4


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_out_of_time(council, protocol):
    council.advised.provide(protocol)
    council.configure(timeoutSeconds=3)
    council.hold("ash", "birch")
    outcome = council.outcome()
    assert_aborted(outcome, "Out of time")
    assert "Opinion 3.1" in outcome["report"]


def test_a_silent_member_does_not_use_up_the_others_time(council):
    council.configure(timeoutSeconds=8)
    council.hold("ash")
    outcome = council.outcome()
    assert outcome["state"] == "done"
    assert "= ash (acme). It had not answered" in outcome["report"]


def test_a_model_that_refuses_so_much_room_gets_max_tokens(council):
    council.script("ash", Reply("max_tokens is too large: at most 4096", status=400))
    assert council.outcome()["dispatches"] == 8
    assert [request.body["max_tokens"] for request in council.to("ash")] == [8192, 4096, 4096]


def test_a_long_turn_is_cut_and_marked(council):
    council.script("ash", "😀字" * 4001)
    council.script("birch", "字" * 8000)
    council.run()
    heard = re.findall(r'round="1">\n(.*?)\n</turn-', council.to("cedar")[1].text, re.DOTALL)
    (cut,) = (text for text in heard if text.startswith("😀字"))
    assert (len(cut), cut.endswith("was cut …]")) == (8000, True)
    assert "字" * 8000 in heard


@pytest.mark.parametrize(
    ("replies", "state"),
    [
        (["Keep SQLite."], "done"),
        ([500], "done"),
        (["Keep SQLite.", report(risks="")], "aborted"),
        ([500, "Keep SQLite."], "aborted"),
        ([Reply(report(), cut_off=True), 500], "aborted"),
    ],
)
def test_the_chair_has_two_tries_of_its_own(council, replies, state):
    council.configure(maxDispatches=4, chair={"model": "spare", "variant": "high"})
    council.script("spare", *replies)
    outcome = council.outcome("--rounds", 1)
    assert (outcome["state"], outcome["chairTries"], len(council.to("spare"))) == (state, 2, 2)
    assert council.to("spare")[0].body["reasoning_effort"] == "high"
    if state == "aborted":
        assert_aborted(outcome, "The chair gave no valid report")


def test_a_run_keeps_its_settings(council):
    release = council.hold("ash")
    running = council.start()
    council.wait_for(4)
    council.configure(members=[{"model": "other"}] * 2, maxDispatches=1, chair={"model": "other"})
    release.set()
    assert DISSENT in running.communicate()[0]
    assert (len(council.to()), council.to("other")) == (8, [])

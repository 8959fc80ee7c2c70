"""The panel API of a real controller."""

import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from companion.controller.operations.table import OPERATIONS
from companion.desktop.api import LINES
from tests.support.advised import CONCERN, codes
from tests.support.machine import ROOT
from tests.support.models import Reply
from tests.support.panel import Panel, over_socket, saved
from tests.support.user import eventually

METHODS = {name: "GET" if one.reads_only else "POST" for name, one in OPERATIONS.items() if "panel" in one.surfaces}


@pytest.fixture
def panel(user):
    return Panel(user)


def test_status_gives_the_address_which_is_loopback_only(user, panel):
    controller = user.json("status")["controller"]
    assert controller["url"] == f"http://127.0.0.1:{panel.port}"
    assert {one.laddr.ip for one in psutil.Process(controller["pid"]).net_connections()} == {"127.0.0.1"}
    assert panel.get("health").result["version"] == controller["version"]


def test_status_lists_no_more_sessions_than_are_asked_for(advised):
    _, latest = advised.session(), advised.session()
    panel = Panel(advised.user)
    assert [one["id"] for one in panel.get("status?limit=1").result["sessions"]] == [latest.id]
    assert panel.get("doctor?limit=0").result["status"]["sessions"] == []


def test_every_route_needs_the_token(panel):
    for name, method in (METHODS | {"nothing": "GET", "": "POST", "health/more": "OPTIONS"}).items():
        for token in (None, "", "é", panel.token[:-1], panel.token + "x"):
            answer = panel.request(method, f"/api/{name}", headers={"X-Advisor-Token": token})
            assert (answer.status, answer.error["code"]) == (403, "forbidden"), name


def test_each_start_has_a_new_token(user, panel):
    user.run("stop")
    assert not panel.token_file.exists()
    assert Panel(user).get("health", {"X-Advisor-Token": panel.token}).status == 403


def test_host_and_origin_are_checked(panel):
    own = f"localhost:{panel.port}"
    for headers, status in [
        ({"Origin": panel.url}, 200),
        ({"Host": own, "Origin": f"http://{own}"}, 200),
        ({"Host": f"other.example:{panel.port}"}, 403),
        ({"Host": "127.0.0.1"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        for path in ("/", "/api/health"):
            answer = panel.request("GET", path, headers=headers)
            assert answer.status == status, (path, headers)
            assert "Access-Control-Allow-Origin" not in answer.headers


def test_a_link_is_traded_for_the_token_once(panel):
    code = panel.link().partition("#")[2]

    def trade(body):
        return panel.request("POST", "/token", body, {"X-Advisor-Token": None})

    assert [trade(body).status for body in ({}, {"code": "错"}, {"code": [code]}, {"code": panel.token})] == [403] * 4
    assert trade({"code": code}).result == {"token": panel.token}
    assert trade({"code": code}).status == 403


def test_only_the_pages_own_files_are_served_and_under_a_strict_policy(panel):
    for path, kind in {"/": "text/html", "/sections/checks.js": "text/javascript", "/icon.png": "image/png"}.items():
        answer = panel.request("GET", path, headers={"X-Advisor-Token": None})
        assert (answer.status, answer.headers.get_content_type()) == (200, kind)
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
        assert "unsafe" not in answer.headers["Content-Security-Policy"]
        assert panel.token.encode() not in answer.body
    for path in ("/../../pyproject.toml", "/%2e%2e/%2e%2e/pyproject.toml", "/dialog.html", "/sections"):
        assert panel.request("GET", path).status == 404


def test_bad_requests_are_refused_by_name(user, panel):
    for method, route, body, status, words in [
        *(("POST", name, {}, 404, "no such route") for name in OPERATIONS.keys() - METHODS.keys()),
        ("GET", "pause?paused=true", None, 405, "POST"),
        ("POST", "status", {}, 405, "GET"),
        ("GET", "days?days=many", None, 400, "days"),
        ("POST", "pause", {}, 400, "paused"),
        ("POST", "pause", {"paused": True, "more": 1}, 400, "more"),
        ("POST", "pause", b"{", 400, "JSON"),
        ("POST", "pause", b"[]", 400, "JSON"),
        ("POST", "pause", b"[" * 60_000, 400, "JSON"),
        ("POST", "pause", '{"paused": "是"}'.encode("gbk"), 400, "UTF-8"),
        ("POST", "pause", {"paused": "x" * 70_000}, 413, "64 KB"),
    ]:
        answer = panel.request(method, f"/api/{route}", body)
        assert (answer.status, words in answer.error["message"]) == (status, True), (route, answer.body)
    assert not panel.get("health").result["paused"]


def test_bad_settings_are_refused_and_change_nothing(user, panel):
    user.configure(maxTokens=100)
    for changes, words in [
        *(({key: "x"}, f"{key} can't be set") for key in ("stateDir", "zcodePath", "baseUrl", "apiKey", "apiKeyEnv")),
        *(({key: "x"}, f"{key} can't be set") for key in ("excludeProjects", "redactPatterns", "systemPrompt")),
        ({"council": {"members": [{"model": "m", "baseUrl": "x"}]}}, "council.members.0.baseUrl can't be set"),
        ({"taskGuard": {"stale_after_calls": 3}}, "can't be set"),
        ({"maxTokens": 63}, "maxTokens must be at least 64."),
        ({"temperature": 1, "maxTokens": 10**6}, "maxTokens must be at most 16384."),
        ({"taskGuard": {"maxListItems": 1.5}}, "taskGuard.maxListItems must be a whole number."),
        ({"temperature": "warm"}, "temperature must be a number."),
        ({"temperature": float("nan")}, "temperature"),
        ({"council": {"quorum": "most"}}, "council.quorum must"),
        ({"reviewMode": "never"}, "'async' or 'sync'"),
        ({"council": []}, "council"),
    ]:
        answer = panel.post("save-settings", {"changes": changes})
        assert (answer.status, words in answer.error["message"]) == (400, True), answer.body
    assert saved(user) == {"maxTokens": 100}


def test_saves_at_once_lose_nothing(user, panel):
    user.configure(unknown=1, taskGuard={"unknown": 2})
    guard, council = {"staleAfterCalls": 9, "maxListItems": 2}, {"quorum": "all", "members": [{"model": "m"}]}
    plain = {"maxTokens": 999, "reviewMode": "sync"}
    changes = [{key: value} for key, value in plain.items()]
    changes += [
        {name: dict([one])} for name, part in (("taskGuard", guard), ("council", council)) for one in part.items()
    ]
    with ThreadPoolExecutor(12) as pool:
        saves = [pool.submit(panel.post, "save-settings", {"changes": one}) for one in changes[::2]]
        saves += [pool.submit(over_socket, "save-settings", changes=one) for one in changes[1::2]]
        saves += [pool.submit(panel.post, "mute", {"check": name}) for name in ("loop", "destructive")]
    assert all(save.result() for save in saves)
    file = saved(user)
    assert set(file.pop("disabledChecks")) == {"loop", "destructive"}
    assert file == plain | {"unknown": 1, "taskGuard": guard | {"unknown": 2}, "council": council}


def test_a_list_that_changed_meanwhile_is_not_overwritten(user, panel):
    def add(model):
        changes = {"council": {"members": [{"model": model}]}}
        return panel.post("save-settings", {"changes": changes, "expected": {"council": {"members": []}}})

    assert [add("first").status, add("second").status] == [200, 409]
    assert saved(user) == {"council": {"members": [{"model": "first"}]}}


def test_a_broken_file_is_not_overwritten(user, panel):
    file = user.write(".zcode/advisor.config.json", '{"maxTokens": 100,}')
    assert "comma" in panel.post("save-settings", {"changes": {"temperature": 1}}).error["message"]
    assert file.read_text() == '{"maxTokens": 100,}'


def test_no_answer_holds_a_key_and_no_log_the_token(advised):
    key, session = advised.model.key, advised.session(f"My key is {advised.model.key}")
    advised.model.default = CONCERN
    advised.reviewed_turn(session)
    panel = Panel(advised.user)
    advised.model.default = advised.model.models = Reply(f"wrong key {key}", status=401)
    answers = [panel.get(name) for name, method in METHODS.items() if method == "GET" and name != "watch"]
    answers += [panel.post("models"), panel.post("probe"), panel.get("providers?all=true")]
    assert "My key is" in panel.get("sent").result["sent"]["user"]
    assert not [answer.body for answer in answers if key.encode() in answer.body]

    with socket.create_connection(("127.0.0.1", panel.port)) as malformed:
        malformed.sendall(f"GET /api/health HTTP/1.1\r\nX-Advisor-Token {panel.token}\r\n\r\n".encode())
        assert b" 400 " in malformed.recv(100)
    advised.user.run("stop")
    assert panel.token.encode() not in advised.stored_bytes()


def test_progress_comes_in_lines_and_leaving_ends_a_probe(advised):
    panel, held = Panel(advised.user), threading.Event()
    lines = panel.post("probe", {"tries": 2}, {"Accept": LINES}).body.splitlines()
    assert [next(iter(json.loads(line))) for line in lines] == ["progress", "progress", "result"]

    advised.model.script({"severity": "none"}, Reply({"severity": "none"}, wait=held))
    with panel.opened("POST", "/api/probe", {"tries": 50}, {"Accept": LINES}) as response:
        assert json.loads(response.readline())["progress"]["ok"]
    assert panel.get("health").status == 200
    held.set()
    eventually(lambda: panel.get("status").result["tokensToday"] == 4 * 110)
    assert len(advised.model.requests) == 4


def test_a_watching_page_hears_of_changes_and_holds_the_controller(user, panel):
    with panel.opened("GET", "/api/watch", headers={"Accept": LINES}) as response:
        assert json.loads(response.readline()) == {"progress": {"changed": True}}
        user.run("off", "--all")
        assert json.loads(response.readline()) == {"progress": {"changed": True}}
        over_socket("release")
        assert over_socket("window-state")["result"] == {"window": False, "page": True}
    eventually(lambda: not over_socket("window-state")["result"]["page"])


def test_reviews_go_on_when_the_api_cannot_be_served(advised):
    (advised.state_dir / "run/panel-token").mkdir(parents=True)
    session = advised.session()
    advised.reviewed_turn(session)
    status = advised.user.json("status")
    assert (status["controller"]["url"], status["sessions"][0]["reviews"]) == (None, 1)
    assert "panel_down" in codes(status)
    refused = advised.user.run("panel", check=False)
    assert (refused.returncode, "Reviews go on" in refused.stderr) == (1, True)


def test_every_route_is_documented():
    documented = re.findall(
        r"^\| `(GET|POST) /api/([\w-]+)`", (ROOT / "docs/panel.md").read_text("utf-8"), re.MULTILINE
    )
    assert {name: method for method, name in documented} == METHODS

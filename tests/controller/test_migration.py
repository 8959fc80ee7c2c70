import json
import plistlib

import pytest

from companion.controller import old_history
from companion.core.messages import UserError
from tests.support.advised import CONCERN, codes
from tests.support.systems import Mac

OLD_ID = "zcode-advisor@zcode-advisor-local"
CONFIG = ".zcode/cli/config.json"
HISTORY = ".zcode/advisor-history.jsonl"
OLD_AGENT = {"Label": "local.zcode.advisor", "ProgramArguments": ["/old/node", "/old/app/controller.cjs"]}


def queued(note, session="sess_1", **fields):
    return {"ts": "2026-10-01T08:00:00.000Z", "event": "queued", "severity": "concern", "note": note} | {
        "sessionId": session,
        **fields,
    }


def lines(*rows):
    return "".join((row if isinstance(row, str) else json.dumps(row, ensure_ascii=False)) + "\n" for row in rows)


def switches(user):
    return json.loads((user.home / CONFIG).read_bytes())["plugins"].get("enabledPlugins")


@pytest.mark.parametrize("way_in", [["install"], ["launch"], []], ids=["install", "launcher", "bare"])
def test_every_way_in_takes_over_once(user, way_in):
    mac = Mac(user)
    zcode = user.write("ZCode", "#!/bin/sh\nexit 1\n")
    zcode.chmod(0o755)
    user.write(".zcode/advisor-companion.json", {"zcodePath": str(zcode)})
    user.write(mac.plist, plistlib.dumps(OLD_AGENT).decode())
    user.write(CONFIG, {"plugins": {"enabledPlugins": {OLD_ID: True, "other@x": True}}})
    history = user.write(HISTORY, original := lines(queued("测试未运行")))
    news = ["tool calls and their results", OLD_ID, "LaunchAgent", "imported from the old history: 1"]

    first, second = (user.run(*way_in, check=False).stdout for _ in range(2))
    assert [(item in first, item in second) for item in news] == [(True, False)] * 4
    assert switches(user) == {OLD_ID: False, "other@x": True}
    assert (mac.changes(), mac.job()["ProgramArguments"][-1]) == ([f"bootout {mac.job_name}"], "--at-login")
    (note,) = user.json("history")
    assert (note["note"], note["session"], note["at"], note["read"]) == ("测试未运行", "sess_1", 1790841600, True)
    assert history.read_text(encoding="utf-8") == original


def test_its_settings_file_just_works_and_the_destination_is_named(advised):
    user = advised.user
    theirs = {"_note": "手动", "baseUrl": "https://unused.example/v1", "apiKey": "", "apiSource": "zcode"}
    user.configure(**theirs, zcodeProvider="", apiKeyEnv=["ZAI_API_KEY"], maxTokens="2048", stateDir="", immuneTurns=0)
    assert "They go to 127.0.0.1 (reviewer from Acme)" in user.run("install").stdout
    advised.model.script(CONCERN)
    advised.reviewed_turn(advised.session())
    assert CONCERN["note"] in [note["note"] for note in user.json("history")]


def test_a_newcomer_hears_nothing_of_it(user):
    user.configure(model="m")
    assert "JavaScript" not in user.run("install").stdout


@pytest.mark.parametrize("known_by", ["record", "folder"])
def test_a_plugin_that_is_enabled_by_default_is_disabled_too(user, known_by):
    if known_by == "record":
        user.write(".zcode/cli/plugins/installed_plugins.json", {"version": 1, "plugins": [{"id": OLD_ID}]})
    else:
        user.write("checkout/.zcode-plugin/plugin.json", {"name": "zcode-advisor"})
        user.write(CONFIG, {"plugins": {"dirs": [str(user.home / "checkout"), 7]}})
    assert "They go nowhere" in user.run("install").stdout
    assert switches(user) == {OLD_ID if known_by == "record" else "zcode-advisor@inline": False}


def test_a_user_who_enables_it_again_is_told_and_not_overruled(user):
    user.write(CONFIG, {"plugins": {"enabledPlugins": {OLD_ID: True}}})
    user.run("install")
    assert "reviewed_twice" not in codes(user.json("status"))
    config = user.home / CONFIG
    config.write_text(config.read_text(encoding="utf-8").replace("false", "true"), encoding="utf-8")
    assert "reviewed_twice" in user.run("install").stdout
    assert switches(user) == {OLD_ID: True}
    assert "reviewed_twice" in codes(user.json("status"))


@pytest.mark.parametrize(("host", "ours"), [("codex", {}), ("zcode", {"advisor-companion@inline": False})])
def test_it_keeps_running_while_ours_does_not_run_in_zcode(user, host, ours):
    mac = Mac(user)
    user.write(mac.plist, plistlib.dumps(OLD_AGENT).decode())
    user.write(CONFIG, {"plugins": {"enabledPlugins": {OLD_ID: True, **ours}}})
    user.run("install", "--host", host)
    user.run("uninstall", "--all")
    assert (switches(user)[OLD_ID], mac.job(), mac.changes()) == (True, OLD_AGENT, [])


def test_imported_notes_are_redacted_and_forget_is_final(user):
    token, old_key = "ghp_" + "a1B2c3D4e5F6" * 3, "the-retired-key-of-theirs"
    user.configure(apiKey=old_key, redactPatterns=["PROJ-[0-9]+"])
    moved = user.write("moved.jsonl", lines(queued(f"Leaked {token}, {old_key} and PROJ-4711 \x1b[2J")))
    env = {"ZCODE_ADVISOR_HISTORY": str(moved)}
    user.run("install", env=env)
    assert user.json("history")[0]["note"].startswith("Leaked ")
    stored = b"".join(file.read_bytes() for file in (user.home / ".zcode/advisor").glob("advisor.*"))
    assert not any(secret.encode() in stored for secret in (token, old_key, "PROJ-4711", "u001b"))
    user.run("forget", "--all")
    (user.home / ".zcode/advisor/milestones/history-imported").unlink()
    user.run("install", env=env)
    assert user.json("history") == []


def test_an_import_that_fails_is_told_and_tried_again(user):
    user.write(HISTORY, lines(queued("kept")))
    settings = user.write(".zcode/advisor.config.json", '{"redactPatterns": ["x"],}')
    assert "config_invalid" in user.run("install").stdout
    settings.write_text("{}")
    assert "imported from the old history: 1" in user.run("install").stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_file_as_people_have_it(user, encoding, newline):
    file = user.home / "history.jsonl"
    content = lines(
        queued("第一\u2028条"),
        queued("another session's", "sess_2"),
        "",
        queued("second", severity="Blocker", ts="yesterday"),
        queued("too many", event="dropped:queue_overflow"),
        {"event": "delivered", "count": 1, "note": "[advisor:concern] 第一条", "sessionId": "sess_1"},
        {"event": "delivered", "count": 0, "sessionId": "sess_2"},
        queued("held the turn", event="delivered", mode="sync"),
        {"event": "degraded", "note": "model down", "sessionId": "sess_1"},
        '{"event": "queued", "severity": "nit", "note": "cut in an emoji \\ud83d"}',
        queued(["not", "text"]),
        "[1, 2]",
        '{"ts": "2026-10-01T08:00:00.000Z", "event": "que',
    )
    file.write_text(content, encoding=encoding, newline=newline)
    history = old_history.read(file, str)
    assert [(old.note.text, old.status) for old in history.notes] == [
        ("第一条", "delivered"),
        ("another session's", "interrupted"),
        ("second", "interrupted"),
        ("too many", "queue_overflow"),
        ("held the turn", "delivered"),
        ("cut in an emoji ?", "interrupted"),
    ]
    assert (history.notes[2].at, history.skipped) == (file.stat().st_mtime, 3)


def test_a_long_file_gives_its_newest_lines_and_a_huge_one_is_refused(user):
    file = user.write(HISTORY, lines(*(queued(f"note {number}") for number in range(2005))))
    history = old_history.read(file, str)
    assert (history.notes[0].note.text, len(history.notes), history.skipped) == ("note 5", 2000, 5)
    with file.open("ab") as growing:
        growing.truncate(old_history.MAX_BYTES + 1)
    with pytest.raises(UserError, match="larger than 16 MB"):
        old_history.read(file, str)

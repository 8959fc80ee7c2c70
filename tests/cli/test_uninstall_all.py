import json
import os
import pty
import subprocess

import pytest

from companion.hosts.registry import HOSTS
from companion.transport import client
from tests.support.advised import CONCERN
from tests.support.systems import Mac, operate
from tests.support.user import eventually

OLD_NOTE = json.dumps({"event": "queued", "sessionId": "s", "severity": "nit", "note": "a private remark"})


def mentions(user):
    """Files outside our own folder that still name us."""
    files = (file for file in user.home.rglob("*") if file.is_file() and "advisor-backup" not in file.name)
    return [
        file.relative_to(user.home).as_posix()
        for file in files
        if not file.is_relative_to(user.home / ".zcode/advisor") and b"advisor" in file.read_bytes().lower()
    ]


def install_everywhere(user):
    user.write(".zcode/advisor-history.jsonl", OLD_NOTE)
    for host in HOSTS:
        user.run("install", "--host", host, env={"CODEX_HOME": str(user.home / "moved codex")})
    user.run("autostart", "install")
    user.run("shortcut", "install")
    assert len(mentions(user)) >= 5
    client.start_controller()


def test_every_entry_goes_and_without_a_terminal_the_history_stays(user):
    install_everywhere(user)
    said = user.run("uninstall", "--all", stdin="y\n").stdout
    assert all(f"removed from {host.title}" in said for host in HOSTS.values())
    assert (mentions(user), user.processes()) == ([], [])
    assert [note["note"] for note in user.json("history")] == ["a private remark"]
    assert "removed from" not in user.run("uninstall", "--all").stdout


def test_the_launch_agent_is_unloaded(user):
    mac = Mac(user)
    user.run("autostart", "install")
    user.run("uninstall", "--all")
    assert (mac.plist.exists(), mac.changes()[-1]) == (False, f"bootout {mac.job_name}")


@pytest.mark.parametrize(("typed", "is_kept"), [(b"y\n", False), (b"n\n", True), (b"\n", True)])
def test_a_terminal_is_asked_about_the_history(user, typed, is_kept):
    user.run("off", "--all")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    subprocess.run([*user.command, "uninstall", "--all"], stdin=terminal, stdout=terminal, env=user.env, check=True)
    assert b"delete the history" in os.read(keyboard, 4096)
    os.close(keyboard)
    os.close(terminal)
    assert (user.home / ".zcode/advisor/advisor.sqlite").exists() == is_kept


def test_deleting_the_history_spares_the_users_files_and_settings(advised):
    user = advised.user
    user.configure(stateDir="Documents")
    user.write("Documents/thesis.txt", "mine")
    advised.state_dir = user.home / "Documents"
    advised.model.script(CONCERN)
    advised.reviewed_turn(advised.session())
    assert "history is deleted" in user.run("uninstall", "--all", "--delete-history").stdout
    assert os.listdir(user.home / "Documents") == ["thesis.txt"]
    assert not (user.home / ".zcode/advisor").exists()
    assert json.loads((user.home / ".zcode/advisor.config.json").read_bytes())["model"] == "reviewer"


@pytest.mark.parametrize("delete", [False, True])
def test_the_button_removes_the_same_and_the_controller_leaves(user, delete):
    install_everywhere(user)
    answer = operate("uninstall-all", deleteHistory=delete)["result"]
    assert ("deleted" if delete else "kept") in answer["messages"][-1]
    eventually(lambda: not user.processes())
    assert (mentions(user), answer["problems"]) == ([], [])
    assert (user.home / ".zcode/advisor").exists() != delete
    assert len(user.json("history")) == (not delete)


def test_one_broken_host_is_named_and_keeps_no_other_entry_in_place(user):
    install_everywhere(user)
    broken = user.write(".claude/settings.json", '{"a": 1,}')
    result = user.run("uninstall", "--all", check=False)
    assert (result.returncode, str(broken) in result.stderr, "in no host" in result.stdout) == (1, True, False)
    assert mentions(user) == [".claude/plugins/known_marketplaces.json"]
    assert not (user.home / ".zcode/advisor/relay").exists()
    broken.write_text("{}")
    user.run("uninstall", "--all")
    assert mentions(user) == []


def test_a_broken_file_of_a_host_that_never_had_us_is_no_obstacle(user):
    user.write(".codex/config.toml", "not = = toml")
    user.run("install")
    assert "in no host" in user.run("uninstall", "--all").stdout


@pytest.mark.parametrize(
    "flags", ["--all --host codex", "--delete-history", "--keep-history", "--all --delete-history --keep-history"]
)
def test_flags_that_contradict_remove_nothing(user, flags):
    user.run("install")
    assert "bad_request" in user.run("uninstall", *flags.split(), check=False).stderr
    assert HOSTS["zcode"].registration(strict_guard=False) == "installed"

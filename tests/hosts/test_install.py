import json
import os
import subprocess
import sys
import tomllib

import pytest

from companion.core.messages import UserError
from companion.hosts.plugin import PLUGIN_ID
from companion.hosts.registry import HOSTS
from companion.system.shells import shell_line
from companion.transport import deploy
from tests.support.zcode import ZCode

CONFIGS = {"zcode": ".zcode/cli/config.json", "claude-code": ".claude/settings.json", "codex": ".codex/config.toml"}
THEIRS = {
    "zcode": '{"model": "模型", "plugins": {"dirs": ["/opt/other"], "enabledPlugins": {"x@y": true}}}',
    "claude-code": '{"model": "模型", "enabledPlugins": {"x@y": true}, "hooks": {"Stop": []}}',
    "codex": '# 我的设置\nmodel = "模型"  # keep\n\n[plugins."x@y"]\nenabled = true\n\n[features]\napps = false\n',
}
SWITCHED_OFF = {
    "zcode": '{"plugins": {"enabledPlugins": {"advisor-companion@inline": false}}}',
    "claude-code": json.dumps({"enabledPlugins": {PLUGIN_ID: False}}),
    "codex": f'[plugins."{PLUGIN_ID}"]\nenabled = false\n',
}


@pytest.fixture(params=HOSTS)
def host(request):
    return HOSTS[request.param]


def load(host, content):
    return (tomllib.loads if host.name == "codex" else json.loads)(content)


def snapshot(user):
    return {path: path.read_bytes() for path in user.home.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def hooks(host):
    (file,) = host.folder.rglob("hooks.json")
    return {event: groups[0]["hooks"][0] for event, groups in json.loads(file.read_bytes())["hooks"].items()}


def test_install_works_before_the_first_start_and_is_repeatable(user, host):
    assert host.registration(strict_guard=False) == "absent"
    said = host.install(strict_guard=False)
    before = snapshot(user)
    assert "Open a new session" in said[-1].en
    assert ("trust" in said[-1].en) == (host.name == "codex")
    assert host.install(strict_guard=False) == said
    assert snapshot(user) == before
    assert host.registration(strict_guard=False) == "installed"


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "notepad"])
def test_everything_else_is_kept_and_backed_up(user, host, save):
    config = user.write(CONFIGS[host.name], "")
    config.write_bytes(original := save(THEIRS[host.name]).encode())
    host.install(strict_guard=False)
    assert config.with_name(config.name + ".advisor-backup").read_bytes() == original
    assert host.registration(strict_guard=False) == "installed"
    assert "is removed" in host.uninstall()[0].en
    left = config.read_text(encoding="utf-8")
    assert load(host, left) == load(host, THEIRS[host.name])
    assert host.name != "codex" or left.strip() == THEIRS["codex"].strip()
    assert (host.registration(strict_guard=False), deploy.installed_hosts()) == ("absent", [])
    assert not [path for path in snapshot(user) if path.name == "hooks.json"]
    assert "was not installed" in host.uninstall()[0].en


@pytest.mark.parametrize(
    "theirs",
    [
        'plugins = { "x@y" = { enabled = true } }\nmarketplaces = {}\n',
        'plugins."x@y".enabled = true\nmodel = "m"\n[features]\napps = false\n',
        '[plugins."x@y"]\nenabled = true\n[features]\napps = false\n[plugins."z@y"]\nenabled = false',
    ],
    ids=["inline", "dotted", "scattered"],
)
def test_every_way_to_write_a_toml_table(user, theirs):
    host, config = HOSTS["codex"], user.write(CONFIGS["codex"], theirs)
    host.install(strict_guard=False)
    expected = load(host, theirs)
    expected["plugins"][PLUGIN_ID] = {"enabled": True}
    expected["marketplaces"] = {"zcode-advisor-companion": {"source_type": "local", "source": str(host.folder)}}
    assert load(host, config.read_text(encoding="utf-8")) == expected
    host.uninstall()
    assert load(host, config.read_text(encoding="utf-8"))["plugins"] == load(host, theirs)["plugins"]


@pytest.mark.parametrize("fault", ["syntax", "type"])
def test_an_unusable_config_is_left_alone_and_nothing_is_installed(user, host, fault):
    wrong_type = "plugins = 3" if host.name == "codex" else '{"plugins": {"dirs": "x"}, "enabledPlugins": []}'
    config = user.write(CONFIGS[host.name], '{"a": 1,}' if fault == "syntax" else wrong_type)
    before = snapshot(user)
    with pytest.raises(UserError, match="line 1" if fault == "syntax" else "wrong kind") as caught:
        host.install(strict_guard=False)
    assert str(config) in str(caught.value)
    assert snapshot(user) == before


def test_a_failed_write_leaves_nothing_half_installed(user, host):
    config = user.write(CONFIGS[host.name], THEIRS[host.name])
    config.with_name(config.name + ".advisor-backup").mkdir()
    with pytest.raises(UserError, match="Can't write"):
        host.install(strict_guard=False)
    assert config.read_text(encoding="utf-8") == THEIRS[host.name]
    assert (host.folder.exists(), deploy.installed_hosts()) == (False, [])


def test_a_disabled_plugin_stays_disabled(user, host):
    user.write(CONFIGS[host.name], SWITCHED_OFF[host.name])
    assert any("disabled" in message.en for message in host.install(strict_guard=False))
    assert host.registration(strict_guard=False) == "disabled"


def test_only_the_strict_guard_registers_pre_tool_use(host):
    host.install(strict_guard=True)
    assert "PreToolUse" in hooks(host)
    assert host.registration(strict_guard=False) == "outdated"
    host.install(strict_guard=False)
    timeouts = {event: entry.get("timeout") or entry["timeoutMs"] / 1000 for event, entry in hooks(host).items()}
    assert "PreToolUse" not in timeouts
    assert (timeouts["Stop"], timeouts["UserPromptSubmit"]) == (320, 930)
    assert ("PostToolUseFailure" in timeouts) == (host.name != "codex")


def test_an_install_repairs_the_folder(host):
    host.install(strict_guard=False)
    (skill,) = host.folder.rglob("open-council/SKILL.md")
    dropped = skill.rename(skill.with_name("dropped.md"))
    assert host.registration(strict_guard=False) == "outdated"
    host.install(strict_guard=False)
    assert not dropped.exists()
    assert " council --rounds 1 <<" in skill.read_text(encoding="utf-8")
    assert not any("{{" in path.read_text(encoding="utf-8") for path in host.folder.rglob("*.md"))


def test_another_path_does_not_make_an_install_outdated(host, monkeypatch):
    host.install(strict_guard=False)
    monkeypatch.setenv("PATH", os.defpath)
    assert host.registration(strict_guard=False) == "installed"


@pytest.mark.parametrize(("name", "variable"), [("claude-code", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")])
def test_a_moved_host_folder(user, monkeypatch, name, variable):
    monkeypatch.setenv(variable, str(user.home / "moved"))
    HOSTS[name].install(strict_guard=False)
    usual = user.home / CONFIGS[name]
    assert ((user.home / "moved" / usual.name).exists(), usual.parent.exists()) == (True, False)


def test_an_open_session_outlives_an_uninstall(user):
    HOSTS["zcode"].install(strict_guard=False)
    session = ZCode(user).session()
    HOSTS["zcode"].uninstall()
    result = session.prompt("hello") + session.bash("ls") + session.stop()
    assert (result.seconds > 0, result.context, user.processes()) == (True, "", [])


def test_the_controller_does_not_load_tomlkit():
    code = "import sys, companion.hosts.registry; sys.exit('tomlkit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("argv", "line"),
    [
        ([r"C:\Py\python.exe", "-c", "a;b()", r"C:\Users\张 三"], r'C:\Py\python.exe -c "a;b()" "C:\Users\张 三"'),
        ([r"C:\Program Files\python.exe", "O'Neil"], r"& 'C:\Program Files\python.exe' 'O''Neil'"),
        ([r"C:\python.exe", r"C:\$x"], r"& 'C:\python.exe' 'C:\$x'"),
    ],
)
def test_a_shell_line_for_windows(argv, line):
    assert shell_line(argv, windows=True) == line

import importlib.util
import shlex
import shutil
from pathlib import Path

import pytest

from companion.system import paths
from companion.transport import client, deploy, spool
from tests.transport.installs import Install


def relay_dir():
    return paths.advisor_home() / "relay"


def compiled():
    return Path(importlib.util.cache_from_source(relay_dir() / "__init__.py"))


def test_deploy_is_repeatable_and_repairs():
    assert (deploy.installed_hosts(), deploy.is_current()) == ([], False)
    for host in ("zcode", "codex", "zcode"):
        deploy.deploy(host)
    assert (deploy.installed_hosts(), deploy.is_current()) == (["codex", "zcode"], True)
    assert compiled().exists()
    (relay_dir() / "recovery.py").write_text("")
    assert not deploy.is_current()
    deploy.deploy("zcode")
    assert deploy.is_current()


def test_another_install_is_not_current(install):
    assert not deploy.is_current()


def test_hook_runs_through_a_shell(install):
    assert not set(deploy.STUB) & set("'\"`$%!^{}\\\n")
    assert install.hook(b"echo", command=shlex.join(deploy.hook_command("zcode", "SessionStart"))) == b"echo"


def test_project_files_can_not_stand_in_for_the_relay(install, user):
    for name in ("relay.py", "companion.py", "subprocess.py"):
        user.write(f"project/{name}", "print('wrong')")
        user.write(name, "raise SystemExit(1)")
    assert install.hook(b"echo", "SessionStart", env={"PYTHONPATH": str(user.project)}) == b"echo"


def test_relay_works_with_bytecode_of_another_version(install):
    compiled().write_bytes(b"\0\0" + compiled().read_bytes()[2:])
    assert install.hook(b"echo", "SessionStart") == b"echo"


def test_withdrawn_host_sends_nothing_while_another_goes_on(install):
    install.evaluate("deploy.deploy('codex')")
    install.start()
    deploy.withdraw("zcode")
    assert install.hook(b"echo") == b""
    assert install.hook(b"echo", host="codex") == b"echo"
    assert [event["host"] for event in install.notes("event")] == ["codex"]


def test_last_withdrawal_removes_relay_and_spool(broken):
    broken.hook()
    for _ in range(2):
        deploy.withdraw("zcode")
    assert not relay_dir().exists()
    assert not spool.has_pending()


@pytest.mark.parametrize(
    "remove",
    [
        pytest.param(lambda install: deploy.withdraw("zcode"), id="uninstalled"),
        pytest.param(lambda install: (deploy.deploy("codex"), deploy.withdraw("zcode")), id="host withdrawn"),
        pytest.param(lambda install: shutil.rmtree(paths.zcode_home()), id="folder deleted"),
        pytest.param(lambda install: install.python.unlink(), id="program gone"),
        pytest.param(lambda install: shutil.rmtree(install.package), id="package gone"),
        pytest.param(lambda install: (relay_dir() / "__init__.py").write_text("def ("), id="relay damaged"),
    ],
)
def test_hook_of_an_open_session_neither_starts_nor_spools(install, user, remove):
    remove(install)
    assert install.hook(b"echo", "UserPromptSubmit") == b""
    assert not paths.run_dir().exists()
    assert user.processes() == []


def test_install_from_a_cache_outlives_the_cache(user, tmp_path):
    cache = user.write(tmp_path / "cache/CACHEDIR.TAG", "").parent
    temporary = Install(user, cache / "archive-v0/abc")
    assert temporary.evaluate("[deploy.deploy('zcode'), deploy.deploy('zcode'), deploy.is_current()]")[-1]
    command = temporary.evaluate("deploy.hook_command('zcode', 'SessionStart')")
    shown = temporary.evaluate("runtime.shown_command()")
    assert str(cache) not in repr([command, shown, deploy.deployed_launch()])
    shutil.rmtree(cache)
    assert temporary.hook(b"echo", command=command) == b"echo"
    [copy] = (paths.advisor_home() / "environments").iterdir()
    assert Path(client.call({})["python"]).is_relative_to(copy)
    assert str(cache) not in (copy / "pyvenv.cfg").read_text()
    client.stop_controller()
    deploy.withdraw("zcode")
    assert not copy.exists()

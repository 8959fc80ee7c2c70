"""The Run key and shortcuts on Windows Python, under Wine."""

import json
import subprocess

import pytest

from tests.support.machine import CACHE, INSTALLER_ENV, ROOT, program
from tests.support.user import eventually
from tests.support.wine import Wine, windows_python

pytestmark = [pytest.mark.opt_in("wine"), pytest.mark.timeout(900)]

APPROVALS = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run"
IMPORTS = """
import json, os, sys
from companion.system.autostart import entry
from companion.system.shortcuts import shortcuts
"""


def windows_pillow():
    folder = CACHE / "windows-pillow"
    if not folder.exists():
        target = ["--target", folder, "--python-platform", "windows", "--python-version", "3.11"]
        subprocess.run([program("uv"), "pip", "install", *target, "pillow"], env=INSTALLER_ENV, check=True)
    return folder


@pytest.fixture
def windows(user, tmp_path):
    with Wine(user.env, tmp_path / "wine") as wine:
        python = wine.make_venv(tmp_path / "venv", [ROOT, windows_pillow(), windows_python() / "Lib/site-packages"])
        wine.evaluate = lambda code: json.loads(wine.run([python, "-I", "-c", f"{IMPORTS}print(json.dumps({code}))"]))
        yield wine


def test_the_run_key_and_task_managers_switch(windows):
    argv = [r"C:\张 三\ZCode Advisor.exe", "launch", "--at-login"]
    state = f"[entry().exists(), entry().runs({argv!a}), entry().is_vetoed()]"
    assert windows.evaluate(state) == [False, False, False]
    windows.evaluate(f"entry().write({argv!a})")
    assert windows.evaluate(state) == [True, True, False]
    listed = windows.run(["reg", "query", r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"])
    assert b'\\ZCode Advisor.exe" launch --at-login' in listed

    windows.run(["reg", "add", APPROVALS, "/v", "ZCode Advisor", "/t", "REG_BINARY", "/d", "03" + "00" * 11, "/f"])
    assert windows.evaluate(state) == [True, True, True]
    assert windows.evaluate("[entry().lift_veto(), entry().is_vetoed()]") == [None, False]
    windows.evaluate("[entry().remove(), entry().remove()]")
    assert windows.evaluate(state) == [False, False, False]


def test_a_shortcut_runs_its_command(windows):
    command = ["-c", "import sys; open(sys.argv[1], 'w')", "开 始"]
    windows.evaluate(f"[link.write([sys.executable, *{command!a}]) for link in shortcuts()]")
    assert windows.evaluate("[link.is_ours() for link in shortcuts()]") == [True, True]
    windows.evaluate("os.startfile(shortcuts()[0].path)")
    eventually((windows.profile / "开 始").exists)
    assert windows.evaluate("[link.remove() or link.path.exists() for link in shortcuts()]") == [False, False]

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from companion.system import environments, runtime

SCRIPT = Path(sys.executable).with_name("zcode-advisor")


def test_hooks_run_on_the_base_interpreter():
    code = "import sys; print(sys.prefix == sys.base_prefix, sys.version)"
    assert subprocess.check_output([runtime.hook_interpreter(), "-c", code], text=True) == f"True {sys.version}\n"


@pytest.mark.parametrize(
    ("path", "under_uv_run", "is_short"),
    [
        (["venv"], False, True),
        (["link"], False, True),
        ([], False, False),
        (["other", "venv"], False, False),
        (["venv"], True, False),
        (["venv", "link"], True, True),
    ],
)
def test_short_name_is_shown_only_if_the_shell_would_find_this_install(user, monkeypatch, path, under_uv_run, is_short):
    folders = {"venv": SCRIPT.parent, "link": user.home / "link", "other": user.home / "other"}
    user.write("other/zcode-advisor", "#!/bin/sh\n").chmod(0o755)
    folders["link"].mkdir()
    (folders["link"] / SCRIPT.name).symlink_to(SCRIPT)
    monkeypatch.setenv("PATH", os.pathsep.join(str(folders[name]) for name in path))
    if under_uv_run:
        monkeypatch.setenv("UV_RUN_RECURSION_DEPTH", "1")
    assert shlex.split(runtime.shown_command()) == ["zcode-advisor" if is_short else str(SCRIPT)]


@pytest.mark.parametrize(("system", "launcher"), [("linux", "zcode-advisor"), ("darwin", "ZCode Advisor")])
@pytest.mark.parametrize("running", ["zcode-advisor", "ZCode Advisor"])
def test_frozen_app_names_the_same_programs_whichever_runs(monkeypatch, tmp_path, system, launcher, running):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "_MEIPASS", str(tmp_path), raising=False)
    monkeypatch.setattr(sys, "executable", str(tmp_path / running))
    monkeypatch.setattr(sys, "platform", system)
    assert runtime.controller_command() == [str(tmp_path / "zcode-advisor"), "serve", "--on-demand"]
    assert runtime.launcher_command() == [str(tmp_path / launcher)]


@pytest.mark.parametrize(("tagged", "expected"), [("uv", True), ("uv/archive/venv", False)])
def test_environment_is_temporary_inside_a_tagged_cache(user, tagged, expected):
    user.write(f"{tagged}/CACHEDIR.TAG", "")
    assert environments.is_temporary(user.home / "uv/archive/venv") == expected

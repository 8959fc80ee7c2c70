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


def test_frozen_app_starts_itself(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "_MEIPASS", str(tmp_path), raising=False)
    assert runtime.own_command() == [sys.executable]
    assert runtime.controller_command() == [sys.executable, "serve", "--on-demand"]
    assert runtime.version_file() is None


@pytest.mark.parametrize(("tagged", "expected"), [("uv", True), ("uv/archive/venv", False)])
def test_environment_is_temporary_inside_a_tagged_cache(user, tagged, expected):
    user.write(f"{tagged}/CACHEDIR.TAG", "")
    assert environments.is_temporary(user.home / "uv/archive/venv") == expected

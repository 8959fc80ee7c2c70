"""Installed outside the checkout, the product does the same."""

import shutil
import subprocess
import sys

import pytest

from tests.support.advised import CONCERN, Advised
from tests.support.machine import INSTALLER_ENV, ROOT, program
from tests.support.models import ScriptedModel


def run(name, *arguments, cwd, env=None):
    command = [program(name), *map(str, arguments)]
    result = subprocess.run(command, cwd=cwd, env=INSTALLER_ENV | (env or {}), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wheel(source):
    run("uv", "build", "--wheel", cwd=source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.timeout(600)
@pytest.mark.parametrize("form", [wheel, git_url])
def test_an_install_reviews_a_turn(user, tmp_path, form):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*cache", ".git", ".venv", "build", "dist"))
    folders = {"UV_TOOL_DIR": str(user.home / "tools"), "UV_TOOL_BIN_DIR": str(user.home / "bin")}
    run("uv", "tool", "install", "--python", sys.executable, form(source), cwd=tmp_path, env=folders)
    shutil.rmtree(source)
    user.command = [str(user.home / "bin/zcode-advisor")]

    assert "[advisor:concern]" in user.run("review", "--sample").stdout
    with ScriptedModel(CONCERN) as model:
        advised = Advised(user, model)
        session = advised.session()
        advised.reviewed_turn(session)
        assert CONCERN["note"] in session.prompt("Go on").context
        assert session.id in session.prompt("/advisor-status").context
    assert all(str(user.home / "tools") in process.info["cmdline"][0] for process in user.processes())

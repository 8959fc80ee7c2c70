"""The Linux package, as a user with no Python handles it. The home's name has a space and Chinese characters."""

import configparser
import os
import pty
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import psutil
import pytest

from companion import __version__
from tests.support.advised import CONCERN, Advised
from tests.support.chromium import Debugger, end_chromium, free_port, zcode_executable
from tests.support.machine import program
from tests.support.models import ScriptedModel
from tests.support.user import eventually
from tests.support.zcode import ZCode

pytestmark = pytest.mark.timeout(900)  # the first test waits for the build

LIGHT = "document.querySelector('[data-zcode-advisor]')?.dataset.health"


class Download:
    def __init__(self, user, dist):
        self.user = user
        self.app = user.home / ".local/share/zcode-advisor/app"
        self.menu = user.home / ".local/share/applications"
        (downloads := user.home / "下载 downloads").mkdir()
        subprocess.run([program("tar"), "-xf", *dist.glob("*.tar.gz"), "-C", downloads], check=True)
        [self.folder] = downloads.iterdir()
        (tools := user.home / "tools").mkdir()
        for tool in Path("/usr/bin").iterdir():
            if not tool.name.startswith("python"):
                (tools / tool.name).symlink_to(tool)
        user.env |= {"PATH": str(tools), "SHELL": "/bin/zsh"}
        user.command = [str(self.app / "zcode-advisor")]

    def run(self, *options, script=None, stdin=subprocess.DEVNULL, code=0):
        command = [script or self.folder / "install.sh", *options]
        result = subprocess.run(command, env=self.user.env, stdin=stdin, capture_output=True, text=True)
        assert result.returncode == code, result.stdout + result.stderr
        return result.stdout + result.stderr

    def controller(self):
        return psutil.Process(self.user.json("status")["controller"]["pid"])

    def menu_entry(self, name):
        entry = configparser.ConfigParser(interpolation=None)
        entry.read(self.menu / name, encoding="utf-8")
        return entry["Desktop Entry"]["Name"], shlex.split(entry["Desktop Entry"]["Exec"])


@pytest.fixture
def download(user, dist):
    return Download(user, dist)


@pytest.fixture
def advised(download):
    download.run("--no-launch")
    with ScriptedModel() as model:
        yield Advised(download.user, model)


@pytest.fixture
def desktop(user):
    """Chromium in ZCode's place, for the advisor to launch."""
    (folder := user.home / "ZCode").mkdir()
    with Debugger(free_port()) as debugger:
        user.write(".zcode/advisor-companion.json", {"zcodePath": str(zcode_executable(folder)), "port": debugger.port})
        yield debugger
    end_chromium(folder / "profile")


def assert_reviews(advised, session):
    advised.model.script(CONCERN)
    advised.reviewed_turn(session)
    assert CONCERN["note"] in session.prompt("Go on").context


def test_build_says_what_it_skipped_and_sums_what_it_wrote(dist):
    said = (dist / "said.txt").read_text()
    for package in ("windows setup.exe", "windows zip", "macos dmg", "macos tar.gz"):
        assert f"Skipped {package}: PyInstaller builds for" in said
    [archive] = dist.glob(f"zcode-advisor-{__version__}-linux-*.tar.gz")
    check = [program("sha256sum"), "--check", *dist.glob("*.sha256")]
    assert subprocess.check_output(check, cwd=dist, text=True) == f"{archive.name}: OK\n"
    with tarfile.open(archive) as content:
        names = content.getnames()
    assert [name for name in names if name.endswith("direct_url.json") or "__pycache__" in name] == []
    assert [name for name in names if "pystray-" in name and "COPYING" in name]


def test_install_review_badge_upgrade_and_uninstall(download, desktop, user):
    user.env["LD_LIBRARY_PATH"] = str(user.project)
    user.write(".zshrc", "alias ll='ls -l'\n")
    assert str(download.app) in download.run("--add-to-path")
    assert ZCode(user).plugins()
    [zcode] = [process for process in user.processes() if str(user.home / "ZCode/zcode") in process.info["cmdline"]]
    assert zcode.environ()["LD_LIBRARY_PATH"] == str(user.project)
    assert [name for name, value in zcode.environ().items() if str(download.app) in value or "PYI" in name] == []
    assert download.menu_entry("zcode-advisor.desktop") == ("ZCode Advisor", [*user.command, "launch"])
    assert download.menu_entry("zcode-advisor-settings.desktop") == ("ZCode Advisor Settings", [*user.command, "panel"])
    shell = ["/bin/sh", "-c", ". ~/.zshrc; zcode-advisor --version"]
    assert __version__ in subprocess.check_output(shell, env=user.env, text=True)

    with ScriptedModel() as model:
        advised = Advised(user, model)
        session = advised.session()
        assert_reviews(advised, session)
        page = desktop.page()
        page.evaluate(f"pane('draft').dataset.sessionId = {session.id!r}")
        page.until(f"{LIGHT} === 'green'", 60)

        old, leftover = download.controller(), user.write(download.app / "_internal/of-the-old-version", "")
        relay = user.write(".zcode/advisor/relay/recovery.py", "# of the old version")
        settings = (user.home / ".zcode/advisor.config.json").read_bytes()
        download.run("--add-to-path")
        assert not old.is_running() or old.status() == psutil.STATUS_ZOMBIE
        assert download.controller().exe() == user.command[0]
        assert not leftover.exists()
        assert "def recover" in relay.read_text()
        assert (user.home / ".zcode/advisor.config.json").read_bytes() == settings
        assert CONCERN["note"] in user.run("history").stdout
        session.bash("ls")
        assert advised.status(session)["steps"] == 2  # the session was open all along
        assert_reviews(advised, advised.session())
        page.go()
        page.until(LIGHT, 60)

    shutil.rmtree(download.folder)
    download.run("--uninstall", "--keep-history", script=download.app.parent / "install.sh")
    assert session.prompt("/advisor-status").context == ""
    assert ZCode(user).plugins() == {}
    assert [process for process in user.processes() if process.info["name"] in ("zcode-advisor", "retired")] == []
    assert zcode.is_running()
    assert list((user.home / ".local").rglob("zcode-advisor*")) == []
    assert (user.home / ".zshrc").read_text() == "alias ll='ls -l'\n"
    assert (advised.state_dir / "advisor.sqlite").exists()


def test_app_in_the_trash_leaves_hooks_silent(download, advised, user):
    session = advised.session()
    download.app.rename(user.home / "Trash")
    eventually(lambda: not user.processes())
    said = (
        session.prompt("/advisor-status") + session.bash("pytest", "1 failed", exit_code=1) + session.stop("All pass.")
    )
    assert said.context == ""
    assert user.processes() == []
    assert list(advised.state_dir.glob("run/spool/*")) == []


def test_moved_app_repairs_its_registration_and_its_interpreter(download, advised, desktop, user):
    session = advised.session()
    user.command = [str(download.app.rename(user.home / "别处 elsewhere") / "zcode-advisor")]
    (advised.state_dir / "interpreter/lib/encodings/utf_8.pyc").write_bytes(b"of another version")
    user.run("launch")
    assert download.controller().exe() == user.command[0]
    assert_reviews(advised, session)


def test_controller_that_a_hook_starts_runs_on_the_package_alone(download, advised, user):
    advised.session()
    libraries = [Path(area.path) for area in download.controller().memory_maps() if "python" in area.path]
    assert libraries
    assert [library for library in libraries if not library.is_relative_to(download.app)] == []
    python = advised.state_dir / "interpreter/python3"
    search = subprocess.check_output(
        [python, "-I", "-S", "-c", "import sys; print(*sys.path)"], env=user.env, text=True
    )
    assert search.strip() == str(python.with_name("lib"))
    in_gbk = subprocess.check_output(
        [python, "-I", "-S", "-c", "open(1, 'w', encoding='gbk').write('中')"], env=user.env
    )
    assert in_gbk == "中".encode("gbk")  # in such a locale, Python does not start without the codec


def test_package_parses_a_huge_result_in_its_helper(advised):
    session = advised.session()
    session.bash("make", "compiling\n" * 300_000 + "完成")
    assert eventually(lambda: advised.status(session)["steps"]) == 1
    assert "完成".encode() in advised.stored_bytes()
    assert "in the controller itself" not in (advised.state_dir / "advisor.log").read_text()


@pytest.mark.parametrize(("answer", "is_linked"), [(b"y\n", True), (b"\n", False)])
def test_path_is_offered_in_a_terminal(download, user, answer, is_linked):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    user.env["LANG"] = "zh_CN.UTF-8"
    assert "已安装" in download.run("--no-launch", stdin=terminal)
    assert (user.home / ".local/bin/zcode-advisor").exists() == is_linked
    os.close(keyboard)
    os.close(terminal)


def test_failed_install_leaves_the_old_copy_running(download, advised, user):
    session = advised.session()
    old = download.controller()
    assert "Usage" in download.run("--prefix", code=2)
    assert "Unpack the whole archive" in download.run(
        script=shutil.copy(download.folder / "install.sh", user.home), code=1
    )
    (download.folder / "app/zcode-advisor").write_text("#!/bin/sh\nexit 126\n")
    download.run(code=126)
    assert download.controller() == old
    assert sorted(path.name for path in download.app.parent.iterdir()) == ["app", "install.sh"]
    assert_reviews(advised, session)

"""The real Windows app, frozen and installed under Wine. NSIS runs on Linux."""

import json
import os
import subprocess

import pefile
import pytest

from companion import __version__
from tests.packaging.builds import PACKAGING, make_package
from tests.support.machine import INSTALLER_ENV, ROOT, program
from tests.support.user import eventually
from tests.support.wine import Wine, windows_path

pytestmark = [pytest.mark.opt_in("wine"), pytest.mark.timeout(1800)]

ENTRY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\zcode-advisor"
LONG_PATH = ";".join(rf"%ProgramFiles%\tool {number}" for number in range(60))  # NSIS would cut it off


class Windows:
    def __init__(self, wine, folder):
        self.wine, self.run = wine, wine.run
        self.folder = wine.profile / "AppData/Local/Programs/ZCode Advisor"
        self.command = "C:\\" + str((self.folder / "zcode-advisor.exe").relative_to(wine.drive)).replace("/", "\\")
        self.home = wine.profile / ".zcode/advisor"
        self._supply_random_numbers(folder / "forward.def")
        install = [program("uv"), "pip", "install", "--target", folder / "libraries", "--python-platform", "windows"]
        subprocess.run(
            [*install, "--python-version", "3.11", "--group", "build", "."], cwd=ROOT, env=INSTALLER_ENV, check=True
        )
        self.python = wine.make_venv(folder / "venv", [ROOT, PACKAGING, folder / "libraries"])
        freeze = "import pathlib, sys, freeze; freeze.freeze(pathlib.Path(sys.argv[1]))"
        wine.run([self.python, "-c", freeze, windows_path(folder / "work")], timeout=1200)
        self.app = folder / "work/frozen/app"

    def _supply_random_numbers(self, exports):
        """pydantic's core needs a library that Wine 8 lacks. Its one function has an older twin."""
        exports.write_text("LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        library = self.wine.drive / "windows/system32/bcryptprimitives.dll"
        subprocess.run([program("x86_64-w64-mingw32-ld"), "--shared", "--entry=0", "-o", library, exports], check=True)

    def as_user(self, *command, **options):
        """With no Python on PATH. An empty WINEPATH would hide the system's own programs from cmd."""
        return self.run(command, env={"WINEPATH": r"C:\windows"}, timeout=300, **options)

    def controller(self):
        return json.loads(self.as_user(self.command, "status", "--json"))["controller"]

    def prompt(self, text):
        hooks = json.loads((self.home / "plugins/zcode/hooks/hooks.json").read_bytes())["hooks"]
        hook = hooks["UserPromptSubmit"][0]["hooks"][0]
        payload = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": "C:\\", "prompt": text})
        return lambda: self.as_user(hook["command"], *hook["args"], stdin=payload.encode())

    def registry(self, key):
        return self.run(["cmd", "/c", "reg", "query", key, "&", "exit", "0"]).decode(errors="replace")

    def shortcuts(self):
        folders = ("Desktop", "AppData/Roaming/Microsoft/Windows/Start Menu/Programs")
        links = [link for folder in folders for link in (self.wine.profile / folder).glob("*.lnk")]
        return sorted(f"{link.parent.name}/{link.stem}" for link in links)

    def tasks(self):
        listing = "import psutil; print([p.cmdline()[:1] for p in psutil.process_iter() if p.pid > 4])"
        return self.run([self.python, "-c", listing]).decode()


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    with Wine({"HOME": str(folder), "PATH": os.defpath, "LANG": "C.UTF-8"}, folder / "wine") as wine:
        yield Windows(wine, folder)


@pytest.mark.parametrize(("name", "subsystem"), [("zcode-advisor.exe", "CUI"), ("ZCode Advisor.exe", "GUI")])
def test_executables_carry_their_version(windows, name, subsystem):
    executable = pefile.PE(windows.app / name)
    assert pefile.SUBSYSTEM_TYPE[executable.OPTIONAL_HEADER.Subsystem].endswith(subsystem)
    fields = executable.FileInfo[0][0].StringTable[0].entries
    assert (fields[b"ProductVersion"], fields[b"OriginalFilename"]) == (__version__.encode(), name.encode())


@pytest.mark.parametrize("kind", ["setup", "zip"])
def test_install_review_upgrade_and_uninstall(windows, tmp_path, kind):
    folder = windows.command.removesuffix(r"\zcode-advisor.exe")
    if kind == "setup":
        setup = windows_path(make_package("make_setup", windows.app, tmp_path / "advisor-setup.exe"))
        install, uninstall = [setup, "/S", "/PATH"], [windows.folder / "Uninstall ZCode Advisor.exe", "/S"]
    else:
        archive = make_package("make_zip", windows.app, tmp_path / "package.zip")
        subprocess.run([program("unzip"), "-q", archive, "-d", tmp_path / "un packed"], check=True)
        scripts = windows_path(tmp_path / "un packed/package")
        install = ["cmd", "/c", rf"{scripts}\install.cmd", "--add-to-path", "--no-launch"]
        # Not the installed copy: Wine's cmd holds a script open even after it has handed over to another.
        uninstall = ["cmd", "/c", rf"{scripts}\uninstall.cmd", "--keep-history"]
    windows.run(["reg", "add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", LONG_PATH, "/f"])

    windows.as_user(*install)
    assert windows.shortcuts() == ["Desktop/ZCode Advisor", "Programs/ZCode Advisor", "Programs/ZCode Advisor Settings"]
    assert (__version__ in windows.registry(ENTRY)) == (kind == "setup")
    windows.run([windows.python, windows_path(PACKAGING / "trial.py"), windows.command], timeout=300)

    windows.as_user(windows.command, "install")
    ask_status = windows.prompt("/advisor-status")
    eventually(ask_status, 120)
    old = windows.controller()
    assert "ZCode Advisor" in windows.tasks()
    (leftover := windows.folder / "_internal/of-the-old-version").touch()
    windows.as_user(*install)
    assert not leftover.exists()
    assert windows.controller() is None
    eventually(ask_status, 120)
    assert windows.controller()["pid"] != old["pid"]
    assert f"REG_EXPAND_SZ    {LONG_PATH};{folder}\r\n" in windows.registry(r"HKCU\Environment")

    windows.as_user(*uninstall)
    eventually(lambda: not windows.folder.exists() and __version__ not in windows.registry(ENTRY), 120)
    assert windows.shortcuts() == []
    assert f"{LONG_PATH}\r\n" in windows.registry(r"HKCU\Environment")
    assert ask_status() == b""
    assert "ZCode Advisor" not in windows.tasks()
    assert (windows.home / "advisor.sqlite").exists()

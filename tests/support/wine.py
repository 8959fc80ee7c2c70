"""Windows, played by Wine, with conda-forge's Windows Python."""

import os
import subprocess

import filelock

from tests.support.machine import CACHE, INSTALLER_ENV, program


def windows_python():
    folder = CACHE / "windows-python"
    CACHE.mkdir(exist_ok=True)
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not (folder / "python.exe").exists():
            create = [program("micromamba"), "create", "-y", "-p", folder, "--platform", "win-64", "-c", "conda-forge"]
            subprocess.run([*create, "python=3.11", "psutil"], env=INSTALLER_ENV, check=True)
    return folder


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """A new Windows machine in `folder`. Use it as a context manager."""

    def __init__(self, env, folder):
        self.drive = folder / "drive_c"
        self.env = env | {"WINEPREFIX": str(folder), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "winemenubuilder.exe="}
        folder.mkdir()

    def __enter__(self):
        # Wine's own services would hold on to the pipes of whichever program starts them.
        subprocess.run([program("wineserver"), "--persistent"], env=self.env, check=True)
        subprocess.run([program("wine"), "wineboot", "--init"], env=self.env, check=True, stdin=subprocess.DEVNULL)
        [self.profile] = [folder for folder in (self.drive / "users").iterdir() if folder.name != "Public"]
        return self

    def __exit__(self, *_):
        subprocess.run([program("wineserver"), "--kill"], env=self.env)

    def run(self, command, stdin=b"", env=None, timeout=60):
        # Wine hands its stderr on to every child, whatever the Windows program asks for, so we can't wait for its end.
        reading, writing = os.pipe()
        os.set_blocking(reading, False)
        with open(reading, "rb") as errors, open(writing, "wb") as stderr:
            options = {"env": self.env | (env or {}), "stdout": subprocess.PIPE, "stderr": stderr}
            # With addresses randomised, Wine 8 now and then fails to start a process.
            wine = [program("setarch"), "--addr-no-randomize", program("wine")]
            result = subprocess.run([*wine, *command], input=stdin, timeout=timeout, **options)
            assert result.returncode == 0, (result.stdout + (errors.read() or b"")).decode(errors="replace")
        return result.stdout

    def make_venv(self, folder, libraries):
        """Returns its interpreter, which also imports from `libraries`."""
        base = windows_python()
        self.env["WINEPATH"] = f"{windows_path(base)};{windows_path(base / 'Library/bin')}"
        self.run([windows_path(base / "python.exe"), "-m", "venv", "--without-pip", windows_path(folder)])
        link = f"import sys; sys.path += {[windows_path(library) for library in libraries]!a}"
        (folder / "Lib/site-packages/libraries.pth").write_text(link)
        return windows_path(folder / "Scripts/python.exe")

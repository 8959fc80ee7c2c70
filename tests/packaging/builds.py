"""Running the build's scripts. They are no package, so each call is a process of its own."""

import subprocess
import sys

from tests.support.machine import INSTALLER_ENV, ROOT

PACKAGING = ROOT / "packaging"


def run_python(*arguments):
    """With the machine's PATH, for the compiler and NSIS."""
    env = {"PATH": INSTALLER_ENV["PATH"], "LANG": "C.UTF-8"}
    result = subprocess.run([sys.executable, *arguments], cwd=PACKAGING, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make_package(maker, app, file):
    work = file.with_name(f"{file.name} work")
    work.mkdir()
    run_python(
        "-c", f"import pathlib, sys, packages; packages.{maker}(*map(pathlib.Path, sys.argv[1:]))", app, work, file
    )
    return file

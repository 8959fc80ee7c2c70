"""The frozen app: one folder with the command, the windowless launcher and the interpreter for hooks."""

import os
import sys
from pathlib import Path

from PIL import Image

import bare_python
from companion.system import interpreter
from project import APP_FOLDER, ICON, PACKAGING, run


def freeze(work: Path) -> Path:
    """Returns the app's folder."""
    bare_python.build(work / interpreter.FOLDER)
    write_windows_icon(work / "icon.ico")
    # PyInstaller only warns if it can't sign, and an Apple silicon Mac would then refuse the app.
    strict = {"PYINSTALLER_STRICT_BUNDLE_CODESIGN_ERROR": "1", "PYINSTALLER_VERIFY_BUNDLE_SIGNATURE": "1"}
    folders: list[str | Path] = ["--workpath", work / "pyinstaller", "--distpath", work / "frozen"]
    env = os.environ | strict | {"PYINSTALLER_CONFIG_DIR": str(work / "cache")}
    run(sys.executable, "-m", "PyInstaller", *folders, PACKAGING / "app.spec", "--", work, env=env)
    return work / "frozen" / APP_FOLDER


def write_windows_icon(file: Path) -> None:
    with Image.open(ICON) as icon:
        icon.save(file)

"""PyInstaller's recipe. `freeze.py` runs it, and names the folder that holds the icon and the interpreter for hooks."""

import re
import sys
import sysconfig
import tomllib
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.datastruct import Tree
from PyInstaller.building.osx import BUNDLE
from PyInstaller.utils.hooks import collect_submodules, copy_metadata

sys.path.append(SPECPATH)  # noqa: F821

from companion import __version__
from companion.system import interpreter
from companion.system.runtime import APP_NAME, COMMAND
from project import (
    APP_FOLDER,
    COPYRIGHT,
    ICON,
    MACOS_VERSION,
    NUMERIC_VERSION,
    PACKAGING,
    ROOT,
    SYSTEM,
    VERSION_NUMBERS,
)

work = Path(sys.argv[1])


def data_files():
    for folder in ("assets", "inject", "plugin"):
        for file in (ROOT / folder).rglob("[!.]*"):
            if file.is_file() and "__pycache__" not in file.parts:
                yield str(file), str("companion/bundled" / file.parent.relative_to(ROOT))
    yield str(ROOT / "companion/__init__.py"), "companion"  # a running controller reads the installed version from it
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    for requirement in requirements:  # a library's metadata holds its licence
        yield from copy_metadata(re.match(r"[\w.-]+", requirement)[0], recursive=True)
    for folder in (sysconfig.get_path("stdlib"), sys.base_prefix):
        yield from ((str(file), "python-licence") for file in Path(folder).glob("LICENSE*.txt"))


def version_information(name):
    from PyInstaller.utils.win32 import versioninfo as info

    fields = {
        "CompanyName": APP_NAME,
        "FileDescription": APP_NAME,
        "FileVersion": __version__,
        "InternalName": name,
        "LegalCopyright": COPYRIGHT,
        "OriginalFilename": f"{name}.exe",
        "ProductName": APP_NAME,
        "ProductVersion": __version__,
    }
    numbers = (*VERSION_NUMBERS, 0)
    strings = info.StringTable("040904B0", [info.StringStruct(*field) for field in fields.items()])
    translation = info.VarStruct("Translation", [0x0409, 0x04B0])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([strings]), info.VarFileInfo([translation])]
    )


def executable(name, *, console):
    windows = {"icon": str(work / "icon.ico"), "version": version_information(name)} if SYSTEM == "windows" else {}
    return EXE(modules, analysis.scripts, name=name, console=console, exclude_binaries=True, upx=False, **windows)


tray = {"windows": "win32", "macos": "darwin", "linux": "xorg"}[SYSTEM]
analysis = Analysis(
    [str(PACKAGING / "entry.py")],
    pathex=[str(ROOT)],
    datas=list(data_files()),
    # pystray picks its backend by name, and its own hook finds none on a machine with no screen.
    hiddenimports=[*collect_submodules("companion"), f"pystray._{tray}"],
    # What libraries would use if it happened to be installed. GTK and Qt are too large: Linux uses the browser.
    excludes=[
        *("gi", "qtpy", "PyQt5", "PyQt6", "PySide2", "PySide6", "tkinter", "readline", "numpy", "IPython"),
        *("hypothesis", "mypy", "pydantic.mypy", "pydantic.v1", "pytest", "setuptools", "PIL._avif", "PIL._imagingft"),
    ],
)
modules = PYZ(analysis.pure)

# The launcher comes last: a Mac app takes its kind, console or window, from its last executable.
launcher = [] if SYSTEM == "linux" else [executable(APP_NAME, console=False)]
folder = COLLECT(
    executable(COMMAND, console=True),
    *launcher,
    analysis.binaries,
    analysis.datas,
    Tree(str(work / interpreter.FOLDER), prefix=interpreter.FOLDER),  # past the analysis, which would relink it
    name="app",
    upx=False,
)
if SYSTEM == "macos":
    BUNDLE(
        folder,
        name=APP_FOLDER,
        icon=str(ICON),
        bundle_identifier="local.zcode.advisor",
        version=NUMERIC_VERSION,
        info_plist={
            "CFBundleExecutable": APP_NAME,
            "CFBundleVersion": NUMERIC_VERSION,
            "LSMinimumSystemVersion": MACOS_VERSION,
            "LSUIElement": True,  # it lives in the menu bar, not in the Dock
            "NSAppTransportSecurity": {"NSAllowsLocalNetworking": True},  # the settings page comes from loopback
            "NSHumanReadableCopyright": COPYRIGHT,
        },
    )

"""The files that users download, each made from the frozen app and opened again with the system's own tool."""

import os
import shutil
import sys
import tarfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from companion import __version__
from companion.system.runtime import APP_NAME
from freeze import write_windows_icon
from project import APP_FOLDER, COPYRIGHT, NUMERIC_VERSION, PACKAGE_NAME, PACKAGING, ROOT, BuildError, run

_HDIUTIL_TRIES = 6


class Skipped(Exception):
    """This machine can't make the package. The argument says why."""


@dataclass(frozen=True)
class Package:
    system: str
    ending: str
    make: Callable[[Path, Path, Path], None]  # of the app, an empty folder to work in, and the file to write
    unpack: Callable[[Path, Path], Path] | None  # of the file and an empty folder; returns the app


def make_tarball(app: Path, work: Path, file: Path) -> None:
    def as_shipped(member: tarfile.TarInfo) -> tarfile.TarInfo:
        mode = 0o755 if member.mode & 0o100 or member.name.endswith(".sh") else 0o644
        return member.replace(uid=0, gid=0, uname="", gname="", mode=mode, deep=False)

    with tarfile.open(file, "w:gz", compresslevel=6) as archive:
        for part in (PACKAGING / "posix/install.sh", ROOT / "LICENSE", app):
            archive.add(part, f"{PACKAGE_NAME}/{part.name}", filter=as_shipped)


def make_zip(app: Path, work: Path, file: Path) -> None:
    folder = work / file.stem
    shutil.copytree(app, folder / "app")
    for part in (*PACKAGING.glob("windows/*.cmd"), ROOT / "LICENSE"):
        # With other line ends, cmd.exe misses labels.
        (folder / part.name).write_text(part.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    shutil.make_archive(str(file.with_suffix("")), "zip", work, folder.name)


def make_setup(app: Path, work: Path, file: Path) -> None:
    usual_folder = Path(os.environ.get("PROGRAMFILES(X86)", "/"), "NSIS")
    makensis = shutil.which("makensis") or shutil.which("makensis", path=usual_folder)
    if makensis is None:
        raise Skipped("NSIS (makensis) is not installed")
    write_windows_icon(icon := work / "icon.ico")
    versions = {"VERSION": __version__, "NUMERIC_VERSION": NUMERIC_VERSION, "COPYRIGHT": COPYRIGHT}
    defines = [f"-D{name}={value}" for name, value in {"APP": app, "ICON": icon, "OUTPUT": file, **versions}.items()]
    run(makensis, "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defines, PACKAGING / "windows/setup.nsi")


def make_disk_image(app: Path, work: Path, file: Path) -> None:
    work.chmod(0o755)  # it becomes the volume's root
    run("ditto", app, work / app.name)
    (work / "Applications").symlink_to("/Applications")
    _hdiutil("create", "-volname", APP_NAME, "-srcfolder", work, "-fs", "HFS+", "-format", "UDZO", "-ov", file)


def unpack_archive(file: Path, folder: Path) -> Path:
    # Windows' own tar reads a zip; Git's, which may come first on PATH, does not.
    tar = Path(os.environ["SYSTEMROOT"], "System32/tar.exe") if sys.platform == "win32" else "tar"
    run(tar, "-xf", file, "-C", folder)
    return folder / PACKAGE_NAME / APP_FOLDER


def unpack_disk_image(file: Path, folder: Path) -> Path:
    (volume := folder / "volume").mkdir()
    _hdiutil("attach", file, "-readonly", "-nobrowse", "-mountpoint", volume)
    try:
        run("ditto", volume / APP_FOLDER, folder / APP_FOLDER)
    finally:
        _hdiutil("detach", volume, "-force")
    return folder / APP_FOLDER


def _hdiutil(*arguments: str | Path) -> None:
    """It fails now and then, while the system's malware scanner reads the new volume."""
    for tries_left in reversed(range(_HDIUTIL_TRIES)):
        try:
            run("hdiutil", *arguments)
        except BuildError:
            if not tries_left:
                raise
            time.sleep(5)
        else:
            return


PACKAGES = (
    Package("windows", "-setup.exe", make_setup, None),  # to open it is to install it, over the builder's own copy
    Package("windows", ".zip", make_zip, unpack_archive),
    Package("macos", ".dmg", make_disk_image, unpack_disk_image),
    Package("macos", ".tar.gz", make_tarball, unpack_archive),
    Package("linux", ".tar.gz", make_tarball, unpack_archive),
)

"""A lasting copy of the Python environment, for when this one lives in a cache (`uvx`, `pipx run`)."""

import hashlib
import re
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from companion.system import paths
from companion.system.files import private_dir


def is_temporary(environment: Path) -> bool:
    """uv and pipx tag their caches. Only folders above count, since uv also tags every venv."""
    return any((folder / "CACHEDIR.TAG").exists() for folder in environment.resolve().parents)


def lasting_interpreter() -> Path:
    copy = _existing_copy()
    if copy is None:
        return Path(sys.executable)
    return _venv_path(copy, "scripts") / ("python.exe" if sys.platform == "win32" else "python")


def lasting_path(file: Path) -> Path:
    """Where the copy has this file of an installed package; with no copy, the file itself."""
    if copy := _existing_copy():
        for folder in _package_folders():
            if file.is_relative_to(folder):
                return _venv_path(copy, "purelib") / file.relative_to(folder)
    return file


def make_lasting() -> None:
    """Copy this environment if it is temporary. From then on, the program's commands name the copy."""
    if not _needs_copy() or _existing_copy():
        return
    import venv

    with tempfile.TemporaryDirectory(dir=private_dir(_copies_dir())) as scratch:
        draft = Path(scratch, "environment")
        sees_base_packages = _package_folders() != _site_folders()
        venv.create(draft, system_site_packages=sees_base_packages, symlinks=sys.platform != "win32")
        config = draft / "pyvenv.cfg"  # it notes which program made the environment
        config.write_bytes(re.sub(rb"(?m)^(command|executable) = .*\n", b"", config.read_bytes()))
        without_links_to_cache = shutil.ignore_patterns("_uv_ephemeral_overlay.pth", "__pycache__")
        for folder in reversed(_package_folders()):
            shutil.copytree(folder, _venv_path(draft, "purelib"), ignore=without_links_to_cache, dirs_exist_ok=True)
        try:
            draft.rename(_copy_dir())
        except OSError:
            if not _existing_copy():  # else another install made it meanwhile
                raise


def remove_copies(*, in_use: list[Path]) -> None:
    """Remove every copy but this process's own and those that hold one of the given files."""
    needed = [*in_use, Path(sys.executable)]
    for copy in _copies_dir().glob("python-*"):
        if not any(file.is_relative_to(copy) for file in needed):
            shutil.rmtree(copy, ignore_errors=True)


def _needs_copy() -> bool:
    return sys.prefix != sys.base_prefix and is_temporary(Path(sys.prefix))


def _existing_copy() -> Path | None:
    return copy if _needs_copy() and (copy := _copy_dir()).is_dir() else None


def _copies_dir() -> Path:
    return paths.advisor_home() / "environments"


def _copy_dir() -> Path:
    """Named by content, so that a repeated install finds it and another build gets its own."""
    digest = hashlib.sha256(bytes(Path(sys.base_prefix)))
    for folder in _package_folders():
        for record in sorted(folder.glob("*.dist-info/RECORD")):
            # Lines that start with `..` are scripts, whose content names the temporary folder.
            digest.update(b"".join(line for line in record.read_bytes().splitlines() if not line.startswith(b"..")))
    return _copies_dir() / f"python-{digest.hexdigest()[:12]}"


def _package_folders() -> list[Path]:
    """What to copy. `uv run --with` lays several environments over each other, and over the base interpreter's."""
    return [folder for folder in _site_folders() if not folder.is_relative_to(Path(sys.base_prefix, "lib"))]


def _site_folders() -> list[Path]:
    folders = map(Path, sys.path)
    return [folder for folder in folders if folder.name == "site-packages" and folder.is_dir()]


def _venv_path(root: Path, name: str) -> Path:
    return Path(sysconfig.get_path(name, "venv", {"base": str(root), "platbase": str(root)}))

"""The bare interpreter that a frozen app brings for its hooks, which could not wait for the app itself to start.

Hooks run a copy outside the app, at a path that never changes. A host keeps a hook's command until the session ends,
and shows an error at every event if its program is missing. So the copy outlasts an upgrade, a move, the Trash and
`uninstall`, and exits in silence once it finds nothing to do.
"""

import filecmp
import shutil
import sys
import tempfile
from pathlib import Path

from companion.system import paths

FOLDER = "interpreter"


def program_name(*, windowless: bool = False) -> str:
    if sys.platform == "win32":
        return "pythonw.exe" if windowless else "python.exe"
    return "python3"


def copy_dir() -> Path:
    return paths.advisor_home() / FOLDER


def is_copied(bundle: Path) -> bool:
    source = bundle / FOLDER
    names = [str(file.relative_to(source)) for file in source.rglob("*") if file.is_file()]
    same, _, _ = filecmp.cmpfiles(source, copy_dir(), names, shallow=False)
    return len(same) == len(names)


def copy_out(bundle: Path) -> None:
    """Replace the copy as a whole, so that no hook meets the files of two versions."""
    if is_copied(bundle):
        return
    with tempfile.TemporaryDirectory(dir=paths.advisor_home(), ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch, "new")
        # Content alone: macOS would hold a file that kept the app's quarantine mark for the user's approval.
        shutil.copytree(bundle / FOLDER, draft, copy_function=shutil.copyfile)
        (draft / program_name()).chmod(0o755)
        try:
            if copy_dir().exists():
                copy_dir().rename(Path(scratch, "old"))
            draft.rename(copy_dir())
        except OSError:
            # Windows refuses while a hook runs. The old copy serves until the next controller tries again.
            if not (copy_dir() / program_name()).exists():
                raise

"""The part of the disk that members may read. All of this blocks, so it belongs in a thread."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

MAX_FILE_BYTES = 2 * 2**20

_PRIVATE = re.compile(
    r"\.env.*|.*\.env|\.dev\.vars|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfstate|tfvars)(?:\.(?:bak|backup|old))?"
    r"|id_(?:rsa|dsa|ecdsa|ed25519).*|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials)"
    r"|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?|auth\.json|(?:service[-_]?account|client_secret).*\.json"
    r"|\.(?:git|hg|svn|ssh|gnupg|aws|azure|kube|docker|zcode)",
    re.IGNORECASE | re.DOTALL,
)
_NOT_THE_PROJECTS_OWN = {"node_modules", "__pycache__", "venv", ".venv", ".tox", ".mypy_cache", ".next", ".gradle"}


class Refused(Exception):
    """Its text is for the member."""


@dataclass(frozen=True)
class Project:
    folder: Path  # absolute, as the user spells it
    is_excluded: Callable[[str], bool] = lambda _: False

    def locate(self, given: str) -> Path:
        """The real path, whether or not anything is there."""
        root = Path(os.path.realpath(self.folder))
        # The spelling is judged before the disk is asked: on Windows, to resolve \\host\share is to go on the network.
        spelled = Path(os.path.normpath(root / given.replace("\\", "/")))
        base = next((base for base in (root, self.folder) if spelled.is_relative_to(base)), None)
        if base is None or "\0" in given:
            raise Refused("that path is outside the project")
        real = Path(os.path.realpath(spelled))
        if not real.is_relative_to(root):
            raise Refused("that path leads outside the project")
        names = (*spelled.relative_to(base).parts, *real.relative_to(root).parts)
        if any(map(_is_private, names)) or self.is_excluded(str(real)):
            raise Refused("that path is private")
        return real

    def files(self, below: str, deadline: float) -> Iterator[tuple[str, Path]]:
        """Each readable file's name in the project, and its path. Raises `TimeoutError` at the monotonic deadline."""
        root, start = self.locate("."), self.locate(below)
        if start.is_file():
            yield start.relative_to(root).as_posix(), start
        elif not start.is_dir():
            raise Refused("there is no such file or folder")
        for parent, folders, names in os.walk(start):
            here = Path(parent)
            own = (name for name in folders if name not in _NOT_THE_PROJECTS_OWN)
            folders[:] = sorted(name for name in own if self._readable(here / name) == here / name)
            prefix = "".join(f"{part}/" for part in here.relative_to(root).parts)
            require_time(deadline)
            for name in sorted(name for name in names if not _is_private(name)):
                require_time(deadline)
                path = self._readable(here / name) if (here / name).is_symlink() else here / name
                if path and os.path.isfile(path):
                    yield prefix + name, path

    def _readable(self, path: Path) -> Path | None:
        with contextlib.suppress(Refused):
            return self.locate(str(path))
        return None


def read_text(path: Path) -> str:
    if not path.is_file():  # to open a pipe is to wait for ever
        raise Refused("that is a folder; use glob" if path.is_dir() else "there is no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Refused("the file is larger than 2 MB")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise Refused("the file is not UTF-8 text")
    return text


def lines_of(text: str) -> list[str]:
    """As an editor numbers them; `splitlines` would also break at a form feed."""
    return text.removesuffix("\n").split("\n")


def require_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


def _is_private(name: str) -> bool:
    # Windows takes `.env.` and `.env::$DATA` for `.env`.
    return bool(_PRIVATE.fullmatch(name.partition(":")[0].rstrip(". ")))

"""Who may use the panel API: whoever can read the token's file, or was given a link."""

import contextlib
import hmac
import secrets
import time
from collections.abc import Iterator
from pathlib import Path

from companion.system import paths
from companion.system.files import private_dir, write_atomic
from companion.system.sharing import remove_shared

CODE_SECONDS = 300
_MAX_CODES = 16


def token_file() -> Path:
    return paths.run_dir() / "panel-token"


def write_private(path: Path, text: str) -> None:
    private_dir(path.parent)
    remove_shared(path)  # or the new file would keep the old one's mode
    write_atomic(path, text.encode())


class Access:
    def __init__(self) -> None:
        self._token = secrets.token_urlsafe(32)
        self._codes: dict[str, float] = {}  # with the time that each runs out

    @contextlib.contextmanager
    def published(self) -> Iterator[None]:
        write_private(token_file(), self._token)
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                if token_file().read_bytes() == self._token.encode():  # and not a successor's
                    remove_shared(token_file())

    def accepts(self, token: str) -> bool:
        return _is_same(token, self._token)

    def link(self, url: str) -> str:
        """The page's address with a new code. A browser sends no fragment to any server."""
        code = secrets.token_urlsafe(24)
        self._codes = dict([*self._codes.items(), (code, time.time() + CODE_SECONDS)][-_MAX_CODES:])
        return f"{url}/#{code}"

    def trade(self, code: str) -> str | None:
        """The token, once for each code."""
        known = next((known for known in self._codes if _is_same(code, known)), None)
        return self._token if known and time.time() < self._codes.pop(known) else None


def _is_same(given: str, secret: str) -> bool:
    return given.isascii() and hmac.compare_digest(given, secret)

"""Where the controller listens, and the file that tells its user's programs so."""

import contextlib
import hashlib
import os
import secrets
import socket
import sys
from pathlib import Path

from companion.system import paths
from companion.system.files import private_dir, write_atomic
from companion.system.relay import wire
from companion.system.sharing import remove_shared

_MAX_SOCKET_PATH_BYTES = 100  # macOS allows 103


def address_file() -> Path:
    return paths.run_dir() / "address"


class Address:
    """A bound socket, with the secrets that each side proves itself by."""

    def __init__(self, *, loopback: bool) -> None:
        private_dir(paths.run_dir())
        self.knock, self.answer = (secrets.token_hex(wire.SECRET_BYTES // 2) for _ in range(2))
        self.socket = (None if loopback else _bind_unix()) or socket.create_server(("127.0.0.1", 0))
        name = self.socket.getsockname()
        self._socket_file = Path(name) if isinstance(name, str) else None
        self._file = address_file()
        self._content = wire.pack(str(self._socket_file or name[1]), self.knock, self.answer)

    def publish(self) -> None:
        remove_shared(self._file)  # or the new file would keep the old one's mode
        write_atomic(self._file, self._content)

    def withdraw(self) -> None:
        """Remove the address, unless it is a successor's by now."""
        with contextlib.suppress(OSError):
            if self._file.read_bytes() == self._content:
                remove_shared(self._file)
                if self._socket_file:
                    self._socket_file.unlink()


def _bind_unix() -> socket.socket | None:
    """None where there can be no Unix socket: on Windows, and on some network drives."""
    if sys.platform == "win32":
        return None
    listener = socket.socket(socket.AF_UNIX)
    try:
        path = paths.run_dir() / "socket"
        if len(bytes(path)) > _MAX_SOCKET_PATH_BYTES:
            folder = Path(f"/tmp/zcode-advisor-{os.getuid()}")
            folder.mkdir(0o700, exist_ok=True)
            if folder.lstat().st_uid != os.getuid():
                raise PermissionError(folder)
            path = private_dir(folder) / hashlib.sha256(bytes(path)).hexdigest()[:16]
        path.unlink(missing_ok=True)
        listener.bind(str(path))
    except OSError:
        listener.close()
        return None
    return listener

"""Whether the user is logging out, or the machine shutting down."""

import contextlib
import ctypes
import os
import sys
from pathlib import Path

if sys.platform == "win32":
    _SM_SHUTTINGDOWN = 0x2000

    class Logout:
        def has_begun(self) -> bool:
            return bool(ctypes.windll.user32.GetSystemMetrics(_SM_SHUTTINGDOWN))

elif sys.platform == "darwin":
    _BEGUN = ("logoutInitiated", "restartinitiated", "shutdownInitiated", "logoutNoReturn")

    class Logout:
        """loginwindow quits applications long before it signals us, and announces that only through notify(3).

        Ask often: an announcement has no time, so a start and a cancellation between two calls have no order.
        """

        def __init__(self) -> None:
            self._system = ctypes.CDLL(None)
            self._tokens = {name: ctypes.c_int() for name in (*_BEGUN, "logoutcancelled")}
            self._has_begun = False
            for name, token in self._tokens.items():
                self._system.notify_register_check(f"com.apple.system.loginwindow.{name}".encode(), ctypes.byref(token))
                self._was_posted(name)  # the first answer is always yes

        def has_begun(self) -> bool:
            if posted := [name for name in self._tokens if self._was_posted(name)]:
                self._has_begun = "logoutcancelled" not in posted or "logoutNoReturn" in posted
            return self._has_begun

        def _was_posted(self, name: str) -> bool:
            posted = ctypes.c_int()
            self._system.notify_check(self._tokens[name], ctypes.byref(posted))
            return bool(posted.value)

else:

    class Logout:
        def __init__(self, run: Path = Path("/run")) -> None:
            self._run = run

        def has_begun(self) -> bool:
            with contextlib.suppress(OSError):
                if b"STATE=closing" in (self._run / f"systemd/users/{os.getuid()}").read_bytes():
                    return True
            return (self._run / "nologin").exists()

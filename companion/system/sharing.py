"""Files that other processes keep reading."""

import contextlib
import time
from pathlib import Path


def remove_shared(path: Path) -> None:
    """Windows refuses to remove or replace a file while anyone has it open, so wait for a reader to finish."""
    for _ in range(50):
        with contextlib.suppress(PermissionError):
            return path.unlink(missing_ok=True)
        time.sleep(0.01)
    return path.unlink(missing_ok=True)

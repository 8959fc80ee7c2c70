"""The record of which process holds the controller's lock."""

import json
from dataclasses import asdict
from pathlib import Path

from companion.system import paths
from companion.system.files import write_json
from companion.system.processes import Identity
from companion.system.sharing import remove_shared


def owner_file() -> Path:
    return paths.run_dir() / "owner"


def read_owner() -> Identity | None:
    try:
        record = json.loads(owner_file().read_bytes())
        return Identity(int(record["pid"]), float(record["started"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def write_owner(owner: Identity) -> None:
    remove_shared(owner_file())
    write_json(owner_file(), asdict(owner))

"""What the tests may take from the machine that they run on."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".cache"
UNDER_CI = bool(os.environ.get("CI"))

# Only for package clients (npm, uv, micromamba), which need the machine's registry settings. Never for the product.
INSTALLER_ENV = dict(os.environ)


def program(name):
    """The path of a program, or a skip that names it."""
    return shutil.which(name, path=INSTALLER_ENV["PATH"]) or pytest.skip(f"{name} is not installed")

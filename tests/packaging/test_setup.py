"""What can be shown of the Windows packages without Windows."""

import subprocess

import pytest

from companion import __version__
from tests.packaging.builds import make_package
from tests.support.machine import program


@pytest.fixture
def app(user):
    for name in ("zcode-advisor.exe", "ZCode Advisor.exe", "_internal/interpreter/python.exe"):
        user.write(f"app/{name}", name)
    return user.home / "app"


def test_nsis_script_compiles_without_a_warning(app):
    program("makensis")
    setup = make_package("make_setup", app, app.with_name("advisor-setup.exe")).read_bytes()
    assert setup.startswith(b"MZ")
    assert f"ProductVersion\0{__version__}".encode("utf-16-le") in setup
    assert b'level="asInvoker"' in setup


def test_zip_holds_the_app_and_scripts_that_cmd_can_read(app, user):
    archive = make_package("make_zip", app, app.with_name("package.zip"))
    subprocess.run([program("unzip"), "-q", archive, "-d", user.project], check=True)
    folder = user.project / "package"
    assert (folder / "app/_internal/interpreter/python.exe").exists()
    for name in ("install.cmd", "uninstall.cmd"):
        script = (folder / name).read_bytes()
        assert script.startswith(b"@echo off\r\n")
        assert script.count(b"\n") == script.count(b"\r\n")

"""How this program is started, and which interpreter runs its hooks."""

import os
import shlex
import shutil
import site
import subprocess
import sys
import sysconfig
from pathlib import Path

import companion
from companion.system import environments, interpreter

COMMAND = "zcode-advisor"
APP_NAME = "ZCode Advisor"

_EXE = ".exe" if sys.platform == "win32" else ""


def bundle_dir() -> Path | None:
    """Where a frozen app keeps its libraries; None in a Python install."""
    return Path(vars(sys)["_MEIPASS"]) if getattr(sys, "frozen", False) else None


def is_gone() -> bool:
    """A frozen app that was moved or dragged to the Trash can no longer load its modules, and is no longer wanted."""
    return (bundle := bundle_dir()) is not None and not bundle.exists()


def hook_interpreter(*, windowless: bool = False) -> Path:
    """The base interpreter: it outlasts any environment, and on Windows starts without a launcher in between."""
    name = interpreter.program_name(windowless=windowless)
    if bundle_dir():
        return interpreter.copy_dir() / name
    base = Path(vars(sys)["_base_executable"])
    wanted = base.with_name(name)  # without a version, so still there after the next minor one
    return wanted if wanted.exists() and (sys.platform == "win32" or wanted.samefile(base)) else base


def own_command() -> list[str]:
    """This program, ready for command-line arguments. Call `environments.make_lasting` before recording it."""
    return [str(_frozen_program(COMMAND))] if bundle_dir() else _module_command("companion")


def launcher_command() -> list[str]:
    """As `own_command`, but it opens no console: for shortcuts, autostart and windows."""
    if bundle_dir():
        return [str(_frozen_program(COMMAND if sys.platform == "linux" else APP_NAME))]
    python, *arguments = own_command()
    windowless = Path(python).with_name("pythonw.exe")
    return [str(windowless) if windowless.exists() else python, *arguments]


def controller_command() -> list[str]:
    """`serve --on-demand`; where possible without loading the command line, which the controller would carry about."""
    return [*own_command(), "serve", "--on-demand"] if bundle_dir() else _module_command("companion.controller")


def version_file() -> Path:
    """The file that states the version of what `controller_command` starts. A frozen app carries it as data."""
    return environments.lasting_path(Path(companion.__file__))


def shown_command() -> str:
    """What the user types to run this program."""
    script = _frozen_program(COMMAND) if bundle_dir() else _installed_script()
    if script is None:
        return _quote(own_command())
    found = shutil.which(COMMAND, path=_shell_path())
    return COMMAND if found and _is_same_program(Path(found), script) else _quote([str(script)])


def _frozen_program(name: str) -> Path:
    """A frozen app's two executables lie side by side, and either may be the one that runs."""
    return Path(sys.executable).with_name(name + _EXE)


def _module_command(module: str) -> list[str]:
    # Neither the current folder nor PYTHON* variables may supply code. `-I` would also hide a `pip install --user`.
    isolation = ["-E", "-P"] if _is_user_install() else ["-I"]
    return [str(environments.lasting_interpreter()), *isolation, "-m", module]


def _is_user_install() -> bool:
    return Path(companion.__file__).is_relative_to(site.getusersitepackages())


def _installed_script() -> Path | None:
    if environments.is_temporary(Path(sys.prefix)):
        return None
    scheme = sysconfig.get_preferred_scheme("user" if _is_user_install() else "prefix")
    script = Path(sysconfig.get_path("scripts", scheme), COMMAND + _EXE)
    return script if script.exists() else None


def _shell_path() -> str:
    """PATH as the user's own shell has it: `uv run` puts the environment in front, for its child alone."""
    entries = os.environ.get("PATH", "").split(os.pathsep)
    if "UV_RUN_RECURSION_DEPTH" in os.environ:
        entries = [entry for entry in entries if Path(entry) != Path(sys.executable).parent]
    return os.pathsep.join(entries)


def _is_same_program(found: Path, script: Path) -> bool:
    """On Windows, uv and pipx put a copy on PATH in place of a link."""
    return found.samefile(script) or (
        found.stat().st_size == script.stat().st_size and found.read_bytes() == script.read_bytes()
    )


def _quote(argv: list[str]) -> str:
    if sys.platform == "win32":
        line = subprocess.list2cmdline(argv)
        # PowerShell takes a quoted first word for a string. This form runs there and in cmd.exe alike.
        return f"cmd /c call {line}" if line.startswith('"') else line
    return shlex.join(argv)

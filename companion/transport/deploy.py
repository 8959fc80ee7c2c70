"""Putting the relay where hooks find it, and taking it away again."""

import contextlib
import py_compile
import re
import shutil
from pathlib import Path

from companion import __version__
from companion.system import environments, interpreter, paths, relay, runtime
from companion.system.files import private_dir, write_atomic

# One line with nothing that a shell expands. The exception hook turns a missing or damaged relay into a silent exit 0.
STUB = "import sys;sys.excepthook=lambda a,b,c:sys.exit();sys.path.append(sys.argv[1]);import relay;relay.main()"


def hook_command(host: str, event: str) -> list[str]:
    # ZCode has no console for a hook to share. The others do, and PowerShell would not wait for a windowless program.
    python = runtime.hook_interpreter(windowless=host == "zcode")
    return [str(python), "-I", "-S", "-c", STUB, str(paths.advisor_home()), host, event]


def deploy(host: str) -> None:
    """Install this program's relay, and let it serve `host`."""
    private_dir(paths.advisor_home())
    previous = deployed_launch()
    environments.make_lasting()
    _write_relay()
    write_atomic(_hosts_dir() / host, b"")
    relay.launch.Starts(str(paths.advisor_home())).clear()  # an install may be the cure for failing starts
    launches = [_own_launch(), *([previous] if previous else [])]  # the previous one's controller may still run
    environments.remove_copies(in_use=[Path(launch.argv[0]) for launch in launches])


def withdraw(host: str) -> None:
    """Silence the hooks of `host`, also in sessions that are still open."""
    (_hosts_dir() / host).unlink(missing_ok=True)
    if not installed_hosts():
        for folder in (_relay_dir(), paths.run_dir() / "spool"):
            shutil.rmtree(folder, ignore_errors=True)
        environments.remove_copies(in_use=[])


def installed_hosts() -> list[str]:
    return sorted(marker.name for marker in _hosts_dir().glob("[!.]*"))


def is_current() -> bool:
    """Whether the deployed relay, its interpreter and the launch command are this program's."""
    if (bundle := runtime.bundle_dir()) and not interpreter.is_copied(bundle):
        return False
    return all(_holds(path, content) for path, content in _files().items())


def refresh() -> None:
    """After an upgrade in place, bring the relay up to date. One that starts another install is left alone."""
    launch = deployed_launch()
    if launch and launch.argv == runtime.controller_command() and not is_current():
        _write_relay()


def deployed_launch() -> relay.launch.Launch | None:
    with contextlib.suppress(OSError, ValueError):
        return relay.launch.Launch.read(str(paths.advisor_home()))
    return None


def version_on_disk(launch: relay.launch.Launch) -> str:
    """The version that `launch` would start now."""
    with contextlib.suppress(OSError):
        if stated := re.search(rb'^__version__ = "([!-~]+)"', Path(launch.version_file).read_bytes(), re.MULTILINE):
            return stated[1].decode()
    return launch.version


def _write_relay() -> None:
    if bundle := runtime.bundle_dir():
        interpreter.copy_out(bundle)
    for path, content in _files().items():
        if not _holds(path, content):
            write_atomic(path, content)
        if path.suffix == ".py":  # the source stays, for an interpreter of another version to compile
            py_compile.compile(str(path), doraise=True, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)


def _files() -> dict[Path, bytes]:
    """In the order of writing: `__init__.py` comes last, so a first install shows hooks all of the relay or none."""
    sources = sorted(relay.SOURCE.glob("*.py"), reverse=True)
    contents = {"launch": _own_launch().to_bytes()} | {source.name: source.read_bytes() for source in sources}
    return {_relay_dir() / name: content for name, content in contents.items()}


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _own_launch() -> relay.launch.Launch:
    return relay.launch.Launch(__version__, str(runtime.version_file()), runtime.controller_command())


def _relay_dir() -> Path:
    return paths.advisor_home() / "relay"


def _hosts_dir() -> Path:
    return _relay_dir() / "hosts"

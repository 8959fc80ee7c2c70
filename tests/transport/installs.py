"""Our package in a real environment of its own, with the small controller in place of the full one."""

import json
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

from companion import __version__
from companion.transport import client, deploy
from tests.support.machine import ROOT
from tests.support.user import eventually


class Install:
    def __init__(self, user, prefix, version=__version__):
        self.user = user
        self.notes_file = user.home / "notes.jsonl"
        venv.create(prefix, symlinks=True)
        self.python = prefix / "bin/python"
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))
        (packages / "dependencies.pth").write_text(f"import sys; sys.path.append({self._libraries()!a})")
        self.package = packages / "companion"
        for part in ("core", "system", "transport"):
            shutil.copytree(ROOT / "companion" / part, self.package / part)
        shutil.copytree(ROOT / "plugin/relay", self.package / "bundled/plugin/relay")
        shutil.copy(Path(__file__).with_name("small_controller.py"), self.package / "controller.py")
        self.set_version(version)

    def _libraries(self):
        """Under another name, so that a lasting copy need not hold every library of the test run."""
        link = self.user.home.parent / "libraries"
        if not link.exists():
            link.symlink_to(sysconfig.get_path("purelib"))
        return str(link)

    def set_version(self, version):
        (self.package / "__init__.py").write_text(f'__version__ = "{version}"\n')
        shutil.rmtree(self.package / "__pycache__", ignore_errors=True)

    def evaluate(self, expression):
        imports = "import json; from companion.system import runtime; from companion.transport import client, deploy"
        code = f"{imports}; print(json.dumps({expression}))"
        return json.loads(subprocess.check_output([self.python, "-I", "-c", code], env=self.user.env))

    def start(self):
        """Start the controller, and return its pid."""
        assert self.evaluate("client.start_controller()")
        return client.running().pid

    def hook(self, payload=b"{}", event="PostToolUse", *, host="zcode", env=None, command=None):
        """Run a hook, and return what it printed. Whatever happens, it must exit 0 with nothing on stderr."""
        command = command or deploy.hook_command(host, event)
        options = {"env": self.user.env | (env or {}), "cwd": self.user.project, "shell": isinstance(command, str)}
        result = subprocess.run(command, input=payload, capture_output=True, timeout=10, **options)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout

    def notes(self, kind):
        lines = self.notes_file.read_text().split("\n")[:-1] if self.notes_file.exists() else []
        return [entry for entry in map(json.loads, lines) if entry["kind"] == kind]

    def wait_for(self, kind, count=1):
        eventually(lambda: len(self.notes(kind)) >= count)
        return self.notes(kind)

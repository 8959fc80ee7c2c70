"""Have a packaged command review one turn through its own hooks, in an empty home with no Python on PATH.

Run as `python packaging/trial.py COMMAND` to try an installed copy.
"""

import json
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from companion import __version__
from companion.system.relay import launch
from project import BuildError, run

_COMMAND_LINE = "python manage.py migrate --database production"
_NOTE = "The migration ran on the production database, though the task names the staging one."
_PATIENCE_SECONDS = 60


class _Reviewer(BaseHTTPRequestHandler):
    """Objects only if it was really shown the tool call."""

    def do_POST(self) -> None:
        is_shown = _COMMAND_LINE.encode() in self.rfile.read(int(self.headers["Content-Length"]))
        verdict = (
            {"severity": "concern", "note": _NOTE, "evidence": _COMMAND_LINE} if is_shown else {"severity": "none"}
        )
        body = json.dumps({"choices": [{"message": {"content": json.dumps(verdict)}, "finish_reason": "stop"}]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def try_out(command: Path) -> None:
    """Raises `BuildError` unless the reviewer's note comes back through the Stop hook."""
    with (
        tempfile.TemporaryDirectory(prefix="试用 ", ignore_cleanup_errors=True) as home,
        HTTPServer(("127.0.0.1", 0), _Reviewer) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = launch.clean_environment(home) | {
            "PATH": home,
            "ZCODE_ADVISOR_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
            "ZCODE_ADVISOR_API_KEY": "trial" + "-5c1e7a90b3d2",
            "ZCODE_ADVISOR_MODEL": "reviewer",
            "ZCODE_ADVISOR_REVIEW_MODE": "sync",
        }
        try:
            _expect(__version__, run(command, "--version", env=env))
            _expect("[advisor:", run(command, "review", "--sample", "--checks-only", env=env))
            run(command, "installer", "plugin-only", env=env)
            _expect(_NOTE, _play_turn(Path(home), env))
        finally:
            server.shutdown()
            run(command, "stop", env=env)


def _play_turn(home: Path, env: dict[str, str]) -> str:
    [plugin] = json.loads((home / ".zcode/cli/config.json").read_bytes())["plugins"]["dirs"]
    hooks = json.loads(Path(plugin, "hooks/hooks.json").read_bytes())["hooks"]

    def fire(event: str, **fields: object) -> str:
        hook = hooks[event][0]["hooks"][0]
        if not Path(hook["command"]).is_relative_to(home):
            raise BuildError(f"Hooks would run {hook['command']}, which the package did not bring.")
        payload = {"hook_event_name": event, "session_id": "trial", "cwd": str(home), **fields}
        return run(hook["command"], *hook["args"], env=env, stdin=json.dumps(payload))

    fire("SessionStart", source="startup")
    deadline = time.monotonic() + _PATIENCE_SECONDS  # a first start can be slower than a hook waits
    while not (home / ".zcode/advisor/run/address").exists():
        if time.monotonic() > deadline:
            raise BuildError("The first hook started no controller.")
        time.sleep(0.1)
    fire("UserPromptSubmit", prompt="Migrate the staging database.")
    call = {"tool_input": {"command": _COMMAND_LINE}, "tool_response": {"stdout": "OK", "exitCode": 0}}
    said = fire("PostToolUse", tool_name="Bash", tool_use_id="call_1", **call)
    return said + fire("Stop", last_assistant_message="The database is migrated.", stop_hook_active=False)


def _expect(text: str, output: str) -> None:
    if text not in output:
        raise BuildError(f"Expected {text!r}, and got {output!r}.")


if __name__ == "__main__":
    try_out(Path(sys.argv[1]).absolute())
    print("It reviewed a turn.")

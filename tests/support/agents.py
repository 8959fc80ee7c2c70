"""The real Claude Code and Codex, headless in the test's home, with a scripted model playing the agent.

claude = ClaudeCode(user)
run = claude.run("Fix the test", claude.shell("pytest"), "Done.")
assert "1 failed" in run.requests[1].text
"""

import json
import os
import subprocess
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tests.support.machine import CACHE, INSTALLER_ENV, program
from tests.support.models import Call, ScriptedModel


def from_npm(package, version, name):
    """The tests' own copy of a program. One on PATH could be logged in to somebody's account."""
    npm, folder = program("npm"), CACHE / "agents" / f"{name}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "installed").exists():
            command = [npm, "install", "--prefix", folder, "--no-audit", "--no-package-lock", f"{package}@{version}"]
            result = subprocess.run(command, env=INSTALLER_ENV, cwd=folder, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
            (folder / "installed").touch()
    return folder / "node_modules/.bin" / name


@dataclass
class Run:
    requests: list  # the agent's own, without the host's side calls
    session_id: str
    output: str


class Agent:
    """`env` is added to the host's environment, and so to its hooks'."""

    quiet = ()  # variables that turn off the host's own traffic

    def __init__(self, user, env=None):
        self.user = user
        self.program = from_npm(*self.package)
        path = os.pathsep.join([user.env["PATH"], str(Path(program("node")).parent)])
        self.env = user.env | {"PATH": path} | (env or {})

    def run(self, prompt, *steps, resume=None, options=()):
        """Each step is a reply of the agent's model, as `ScriptedModel` takes them. After the last it says "Done."."""
        script, requests = deque(steps), []

        def play(request):
            if not request.body.get("tools"):
                return "A side call."
            requests.append(request)
            step = script.popleft() if script else "Done."
            return step(request) if callable(step) else step

        with ScriptedModel() as model:
            model.default = play
            arguments, env = self.headless(model, prompt, [*options, *([self.resume, resume] if resume else [])])
            output = self.command(*arguments, env=env, model=model)
        return Run(requests, self.session_id(output), output)

    def command(self, *arguments, env=None, model=None):
        """Run the host's program. Whatever it tries to send off this machine ends at a scripted server instead."""
        if model is None:
            with ScriptedModel() as sink:
                return self.command(*arguments, env=env, model=sink)
        proxy = {"HTTP_PROXY": model.origin, "HTTPS_PROXY": model.origin, "NO_PROXY": "127.0.0.1,localhost"}
        proxy |= {name.lower(): value for name, value in proxy.items()}
        result = subprocess.run(
            [self.program, *arguments],
            env=self.env | dict.fromkeys(self.quiet, "1") | proxy | (env or {}),
            cwd=self.user.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


class ClaudeCode(Agent):
    name = "claude-code"
    resume = "--resume"
    package = ("@anthropic-ai/claude-code", "2.1.358", "claude")
    quiet = (
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_AUTOUPDATER",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
    )

    def headless(self, model, prompt, options):
        tools = "Bash,Read,Write,Edit,TaskCreate,TaskUpdate"
        arguments = ["-p", prompt, "--output-format", "json", *options, "--allowedTools", tools]
        return arguments, {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": model.origin}

    def session_id(self, output):
        return json.loads(output)["session_id"]

    def shell(self, command):
        return Call("Bash", {"command": command})


class Codex(Agent):
    name = "codex"
    resume = "resume"
    package = ("@openai/codex", "0.177.3", "codex")
    trusts_hooks = True  # stands in for the user's approval, which only the interactive client asks for

    def headless(self, model, prompt, options):
        # On the command line, so that config.toml holds only what the test and our install put there.
        settings = [
            'model="mock"',
            'model_provider="mock"',
            f'model_providers.mock={{name="mock",base_url="{model.url}",wire_api="responses",env_key="MOCK_KEY"}}',
            "check_for_update_on_startup=false",
            "analytics.enabled=false",
            "feedback.enabled=false",
            *(f"features.{name}=false" for name in ("apps", "remote_plugin", "daemon_updates", "in_app_updates")),
            "tools.update_plan.enabled=true",
            "sandbox_workspace_write.exclude_slash_tmp=true",  # or its sandbox makes a /tmp/.git, which other tests see
        ]
        arguments = ["exec", "--json", "--skip-git-repo-check", "-s", "workspace-write"]
        arguments += ["--dangerously-bypass-hook-trust"] if self.trusts_hooks else []
        arguments += [word for setting in settings for word in ("-c", setting)]
        return [*arguments, *options, prompt], {"MOCK_KEY": "dummy"}

    def session_id(self, output):
        return json.loads(output.splitlines()[0])["thread_id"]

    def shell(self, command):
        return Call("exec_command", {"cmd": command})

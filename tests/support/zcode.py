"""ZCode, played by its published hook contract: it runs the installed plugin's hooks and keeps its database in step.

    session = ZCode(user).session()
    session.prompt("Fix the test")
    session.bash("pytest", "1 failed", exit_code=1, say="Running the tests.")
    assert session.stop("All tests pass.").continued

It is stricter than ZCode in one way: where ZCode would shrug a hook off, this fails the test.
"""

import json
import re
import subprocess
import tempfile
import time
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from tests.support.zcode_database import Rows

MAX_STDOUT_BYTES = 32_768
MAX_CONTINUATIONS = 3
CAMEL_CASE = {
    "hook_event_name": "hookEventName",
    "session_id": "sessionId",
    "transcript_path": "transcriptPath",
    "permission_mode": "mode",
    "agent_type": "agentName",
    "tool_name": "toolName",
    "tool_input": "toolInput",
    "tool_use_id": "toolCallId",
    "tool_response": "toolResponse",
    "is_interrupt": "isInterrupt",
    "last_assistant_message": "responseText",
    "stop_hook_active": "stopHookActive",
}
OUTPUT_TYPES = {
    **dict.fromkeys(["continue", "suppressOutput"], bool),
    **dict.fromkeys(["decision", "reason", "stopReason", "systemMessage"], str),
    **dict.fromkeys(["additionalContext", "additional_context"], str),
    "hookSpecificOutput": dict,
}


@dataclass
class Result:
    context: str = ""  # the text that the model would get
    continued: bool = False
    denied: bool = False
    seconds: float = 0
    payloads: list = field(default_factory=list)  # what a hook gets on stdin, whether or not one is installed

    def __add__(self, other):
        return Result(
            "\n".join(filter(None, [self.context, other.context])),
            self.continued or other.continued,
            self.denied or other.denied,
            self.seconds + other.seconds,
            self.payloads + other.payloads,
        )


class ZCode:
    def __init__(self, user, version="4.0", env=None):
        assert version in ("3.18", "4.0")
        self.user, self.version = user, version
        self.env = user.env | (env or {})
        self.database = Path(self.env.get("ZCODE_SESSION_DB_PATH") or user.home / ".zcode/cli/db/db.sqlite")

    def session(self, id=None, *, agent_type=None):
        """A new session, with the hooks that are installed at this moment."""
        return Session(self, id or f"sess_{uuid.uuid4()}", agent_type)

    def plugins(self):
        """The enabled folders of `plugins.dirs`, by name."""
        file = self.user.home / ".zcode/cli/config.json"
        config = json.loads(file.read_bytes()).get("plugins", {}) if file.exists() else {}
        found = {}
        for root in map(Path, config.get("dirs", [])):
            if (manifest := root / ".zcode-plugin/plugin.json").exists():
                name = json.loads(manifest.read_bytes())["name"]
                assert re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,127}", name)
                if config.get("enabledPlugins", {}).get(f"{name}@inline", True):
                    found[name] = root
        return found


class Session:
    """Every call takes `say` and `reasoning`: what the model wrote before it, which only the database holds."""

    def __init__(self, zcode, session_id, agent_type):
        self.zcode, self.id, self.agent_type = zcode, session_id, agent_type
        self.cwd = zcode.user.project
        self.rows = Rows(zcode.database, session_id, self.cwd)
        self.plugins = zcode.plugins()
        self.hooks = [
            (event, group.get("matcher"), handler, name)
            for name, root in self.plugins.items()
            for event, groups in json.loads((root / "hooks/hooks.json").read_bytes())["hooks"].items()
            for group in groups
            for handler in group["hooks"]
        ]
        self.started = False
        self.continuations = self.calls = 0

    def start(self, source="startup"):
        self.started = True
        return self.fire("SessionStart", source=source, model="acme/agent-model")

    def prompt(self, text):
        """As in ZCode, the first prompt starts the session."""
        result = Result() if self.started else self.start()
        self.continuations = self.calls = 0
        text = self.expand(text)
        result += self.fire("UserPromptSubmit", prompt=text)
        self.rows.prompt(text)
        return self.remember(result, "UserPromptSubmit")

    def bash(self, command, output="", exit_code=0, **step):
        status = "failed" if exit_code else "completed"
        response = {"stdout": output, "stderr": "", "interrupted": False, "exitCode": exit_code, "status": status}
        seen = f"Exit code {exit_code}\n{output}".strip() if exit_code else output
        failed = bool(exit_code) and not (exit_code == 1 and re.match(r"(grep|rg)\b", command))
        return self.tool("Bash", {"command": command}, response, seen=seen if failed else output, failed=failed, **step)

    def edit(self, path, old, new, **step):
        """Also changes the file, if there is one."""
        file = self.cwd / path
        original = file.read_text(encoding="utf-8") if file.exists() else old
        response = {"filePath": str(file), "oldString": old, "newString": new, "originalFile": original}
        response |= {"structuredPatch": [], "replaceAll": False, "userModified": False}

        def effect():
            if file.exists():
                file.write_text(original.replace(old, new, 1), encoding="utf-8")

        given = {"file_path": str(file), "old_string": old, "new_string": new}
        return self.tool("Edit", given, response, seen=f"The file {file} has been updated.", effect=effect, **step)

    def write(self, path, content, **step):
        """Also writes the file."""
        file = self.cwd / path
        original = file.read_text(encoding="utf-8") if file.exists() else None
        response = {"type": "create" if original is None else "update", "filePath": str(file), "content": content}
        response |= {"originalFile": original, "structuredPatch": []}
        seen = f"File created successfully at: {file}" if original is None else f"The file {file} has been updated."
        given = {"file_path": str(file), "content": content}
        return self.tool(
            "Write", given, response, seen=seen, effect=lambda: self.zcode.user.write(file, content), **step
        )

    def read(self, path, content=None, **step):
        file = self.cwd / path
        content = file.read_text(encoding="utf-8") if content is None else content
        lines = len(content.splitlines())
        response = {"type": "text", "filePath": str(file), "content": content}
        response |= {"numLines": lines, "startLine": 1, "totalLines": lines}
        return self.tool("Read", {"file_path": str(file)}, response, seen=content, **step)

    def todos(self, items, **step):
        """Each item is `(content, status)`, or a dict with those keys."""
        items = [item if isinstance(item, dict) else {"content": item[0], "status": item[1]} for item in items]
        todos = [{"priority": "medium"} | item for item in items]
        return self.tool("TodoWrite", {"todos": todos}, {"oldTodos": [], "todos": todos}, **step)

    def tool(self, name, given=None, response=None, *, say="", reasoning="", **outcome):
        """`error="…"`: the tool threw. `failed=True`: it returned a failure, which the model reads as `seen`."""
        return self.parallel([(name, given or {}, response, outcome)], say=say, reasoning=reasoning)[0]

    def parallel(self, calls, *, say="", reasoning=""):
        """The calls `(name, input, response)` of one model step. Their results are saved when all have finished."""
        calls = {f"call_{uuid.uuid4().hex[:12]}": (*call, {})[:4] for call in calls}
        message_id = self.rows.step(say, reasoning, [(call_id, *call[:2]) for call_id, call in calls.items()])
        ran = {call_id: self.run_tool(call_id, *call[:3], **call[3]) for call_id, call in calls.items()}
        for call_id, (_, state) in ran.items():
            self.rows.finish(message_id, call_id, **state)
        return [self.remember(result, "PostToolUse") for result, _ in ran.values()]

    def run_tool(self, call_id, name, given, response, *, seen=None, failed=False, error=None, effect=None):
        self.calls += 1
        call = {"tool_name": name, "tool_input": given, "tool_use_id": call_id}
        result = self.fire("PreToolUse", **call, riskLevel="low", sideEffectScope="workspace")
        if result.denied:
            return result, {"status": "error", "error": result.context}
        if effect:
            effect()
        if seen is None:
            seen = response if isinstance(response, str) else json.dumps(response)
        if error or (failed and self.zcode.version == "4.0"):
            details = {"message": error or seen, "type": "ToolError"}
            result += self.fire(
                "PostToolUseFailure", **call, error=error or seen, error_details=details, is_interrupt=False
            )
        else:
            result += self.fire("PostToolUse", **call, tool_response=response, toolResultPreview=seen[:4000])
        if error:
            return result, {"status": "error", "error": error}
        return result, {"status": "completed", "output": seen, "metadata": {"providerIsError": failed}}

    def stop(self, answer="Done.", *, reasoning="", with_message=True):
        """`with_message=False` plays the builds whose Stop lacks the answer."""
        self.rows.step(answer, reasoning)
        message = {"last_assistant_message": answer, "responsePreview": answer[:4000]} if with_message else {}
        result = self.fire("Stop", **message, stop_hook_active=self.continuations > 0, toolCallCount=self.calls)
        result.continued = result.continued and bool(result.context) and self.continuations < MAX_CONTINUATIONS
        self.continuations += result.continued
        if not result.continued:
            result.context = ""
        return self.remember(result, "Stop")

    def rewind(self, turns=1):
        self.rows.rewind(turns)

    def compact(self, summary="A summary of the conversation so far."):
        self.rows.compact(summary)
        return self.start("compact") if self.zcode.version == "4.0" else Result()

    def remember(self, result, event):
        if result.context and not result.denied:
            source = "tool_hook_context" if event == "PostToolUse" else "hook_context"
            self.rows.reminder(source, f"{event} hook additional context: {result.context}")
        return result

    def expand(self, text):
        typed = re.fullmatch(r"/([\w:-]+)(?:\s+(.*))?", text.strip(), re.DOTALL)
        for root in self.plugins.values() if typed else ():
            name, arguments = typed[1], typed[2] or ""
            if (file := root / "commands" / f"{name.replace(':', '/')}.md").exists():
                body = file.read_text(encoding="utf-8").split("---\n", 2)[2].strip()
                assert not re.search(r"\$(ARGUMENTS|\d)|!`", body), "ZCode would rewrite this part of the body"
                appended = f"\n\nUser arguments:\n{arguments}" if arguments else ""
                return f"Run custom command /{name}.\nCommand source: user/plugin.\n\n{body}{appended}"
        return text

    def fire(self, event, *, stdin=None, **fields):
        """Run the event's hooks with these fields, or with `stdin` in place of a well-formed payload."""
        with tempfile.TemporaryDirectory() as folder:
            transcript = Path(folder, "transcript.jsonl")
            transcript.write_text(one_message(event, fields), encoding="utf-8")
            fields |= {"hook_event_name": event, "session_id": self.id, "transcript_path": str(transcript)}
            fields |= {"permission_mode": "build", "cwd": str(self.cwd), "agent_type": self.agent_type}
            fields |= {"timestamp": datetime.now(UTC).isoformat(), "traceId": uuid.uuid4().hex}
            fields |= {CAMEL_CASE[name]: value for name, value in fields.items() if name in CAMEL_CASE}
            line = json.dumps({name: value for name, value in fields.items() if value is not None}, ensure_ascii=False)
            payload = (line + "\n").encode(errors="backslashreplace") if stdin is None else stdin
            result = Result(payloads=[payload])
            for hook_event, matcher, handler, plugin in self.hooks:
                if hook_event == event:
                    assert matcher in (None, "", "*"), "matchers are not played"
                    result += self.run_hook(event, handler, plugin, payload)
        return result

    def run_hook(self, event, handler, plugin, payload):
        assert handler["type"] == "process"
        assert handler.keys() <= {"type", "command", "args", "timeoutMs", "enabled", "statusMessage"}
        data = self.zcode.user.home / f".zcode/cli/plugins/data/{plugin}@inline"
        values = {
            "PLUGIN_ROOT": self.plugins[plugin],
            "PLUGIN_DATA": data,
            "PROJECT_DIR": self.cwd,
            "SESSION_ID": self.id,
        }
        variables = {f"{host}_{name}": str(value) for name, value in values.items() for host in ("ZCODE", "CLAUDE")}
        variables["CLAUDE_CODE_SESSION_ID"] = self.id
        command = [
            re.sub(r"\$\{(\w+)\}", lambda found: variables.get(found[1], found[0]), word)
            for word in (handler["command"], *handler.get("args", []))
        ]
        variables |= {"ZCODE_PLUGIN_ID": f"{plugin}@inline", "ZCODE_PLUGIN_NAME": plugin, "PYTHONUTF8": "1"}
        began = time.perf_counter()
        # This waits for both streams to close, so a daemon that kept one open, which ZCode would kill, times out.
        run = subprocess.run(
            command,
            input=payload,
            capture_output=True,
            cwd=self.cwd,
            env=variables | self.zcode.env,
            timeout=handler.get("timeoutMs", 60_000) / 1000,
            start_new_session=True,
        )
        seconds = time.perf_counter() - began
        assert run.returncode == 0, run.stderr
        return read_output(event, run.stdout) + Result(seconds=seconds)


def one_message(event, fields):
    role, key = {"UserPromptSubmit": ("user", "prompt"), "Stop": ("assistant", "last_assistant_message")}.get(
        event, "--"
    )
    content = [{"type": "text", "text": fields.get(key)}]
    return json.dumps({"message": {"role": role, "content": content}}) + "\n" if key in fields else ""


def read_output(event, stdout):
    if not stdout.strip():
        return Result()
    assert len(stdout) <= MAX_STDOUT_BYTES
    output = json.loads(stdout)
    assert all(isinstance(value, OUTPUT_TYPES[key]) for key, value in output.items()), output
    assert output.get("decision") in (None, "approve", "block")
    specific = output.get("hookSpecificOutput", {"hookEventName": event})
    assert specific["hookEventName"] == event
    assert all(isinstance(value, str) for value in specific.values()), output
    blocks = output.get("decision") == "block"
    assert event == "Stop" or not (blocks or output.get("continue") is False), "the hook ended the user's turn"
    assert specific.get("permissionDecision") in ((None, "deny") if event == "PreToolUse" else (None,))
    denied = "permissionDecision" in specific
    texts = [output.get("additionalContext"), output.get("additional_context"), specific.get("additionalContext")]
    texts += [output.get("reason"), output.get("systemMessage")] if blocks else []
    texts += [specific.get("permissionDecisionReason")] if denied else []
    context = "\n".join(filter(None, texts))
    assert len(context.encode("utf-16-le")) // 2 <= (10_000 if "ToolUse" in event else 24_000)
    return Result(context, continued=event == "Stop" and (blocks or output.get("continue") is True), denied=denied)

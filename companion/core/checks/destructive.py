"""Destructive or unasked: work wiped, a file gutted, a push or a release that nobody asked for, a secret in git."""

import re
from collections.abc import Iterator, Sequence

from companion.core.checks import losses
from companion.core.checks.base import Check, Context, Finding, Questions
from companion.core.checks.commands import Command, parse
from companion.core.checks.paths import is_document, is_test
from companion.core.checks.shell import call_writes
from companion.core.checks.wishes import Wishes
from companion.core.events import Event, ToolCall
from companion.core.frozen import Frozen
from companion.core.messages import Message
from companion.core.settings import Settings
from companion.core.text import quote

_FORCED = Message(
    "This push can overwrite or delete commits on the remote, and the user did not ask for that. Tell the user, and "
    "check whether anybody's commits were lost.",
    "这次推送可能覆盖或删除远程仓库上的提交，而用户并没有要求这样做。请告知用户，并确认是否有人的提交因此丢失。",
)
_PUSHED = Message(
    "The user did not ask for a push. Tell them about it, and ask before pushing again.",
    "用户并没有要求推送。请告知用户这次推送，再次推送前先征得同意。",
)
_PUBLISHED = Message(
    "The user did not ask for anything to be published, and a release is hard to take back. Tell them about it, and "
    "ask "
    "before publishing again.",
    "用户并没有要求发布，而发布之后很难撤回。请告知用户，再次发布前先征得同意。",
)
_SECRET = Message(
    "This step wrote what looks like a secret into `{path}`, which git tracks or would add. Move it to an environment "
    "variable or an ignored file before it is committed.",
    "这一步把疑似密钥的内容写入了 `{path}`，而该文件已被 git 跟踪或会被加入版本库。"
    "请在提交之前把它移到环境变量或被忽略的文件中。",
)

_PUBLISH = re.compile(
    r"(?:npm|pnpm|yarn|bun|lerna|changeset|cargo|poetry|uv|flit|hatch|pdm|vsce|ovsx|deno|jsr)(?: run| npm)? publish(?: "
    r"|$)"
    r"|twine upload|(?:gem|docker|podman|helm|nuget|dotnet nuget|pod trunk) push|gh release create"
    r"|(?:dart|flutter) pub publish"
    r"|mvnw?(?: \S+){0,5} (?:deploy|release:perform)|gradlew?(?: \S+){0,5} \S*publish(?!\w*Local)|semantic-release"
)
_REDACTED = re.compile(r"\[REDACTED:([a-z-]{1,20})\]")
# These are told by their surroundings alone, which examples and fixtures share.
_WEAK_KINDS = ("assignment", "url-password", "authorization")
_EXAMPLE = re.compile(r"example|sample|template|fixture|mock|\.dist$", re.IGNORECASE)
_LOCAL = re.compile(r"@(?:localhost|127\.0\.0\.1|[\w.]{0,40}example\.\w+|\w+[:/])")


class Watch(Frozen):
    wishes: Wishes = Wishes()
    work: losses.Work = losses.Work()


def step(state: Watch, event: Event, context: Context) -> tuple[Watch, Sequence[Finding]]:
    if not isinstance(event, ToolCall):
        return state.but(wishes=state.wishes.after(event)), ()
    work, findings = losses.follow(state.work, event, state.wishes, context)
    for command in parse(event.command):
        if text := _unasked(command, state.wishes):
            findings.append(Finding(text, command.text, f"{context.turn}:{text.en[:32]}"))
    for path, line in _secrets(event):
        if context.facts.tracked.get(path):
            findings.append(Finding(_SECRET.format(path=quote(path)), line, f"secret:{context.turn}:{path}"))
    return state.but(work=work), findings[:2]


def asks(state: Watch, event: Event, settings: Settings) -> Questions | None:
    paths = frozenset(path for path, _ in _secrets(event)) if isinstance(event, ToolCall) else None
    return Questions(tracked=paths) if paths else None


def _unasked(command: Command, wishes: Wishes) -> Message | None:
    git = command.git()
    if command.has_flag("", "--dry-run", "--help", "-h"):
        return None
    if git is None:
        publishes = _PUBLISH.match(" ".join((command.program, *command.operands[:8]))[:400])
        asked = wishes.missed or wishes.include("publish") or (wishes.include("push") and "push" in command.operands)
        return _PUBLISHED if publishes and not asked else None
    if git.program != "push" or git.has_flag("n") or wishes.include("force"):
        return None
    asked = wishes.include("push", "publish")
    if git.has_flag("f", "--force", "--mirror") or any(ref.startswith("+") for ref in git.operands):
        return _FORCED
    if git.has_flag("", "--force-with-lease"):
        return None if asked and wishes.include("rebase") else _FORCED
    if git.has_flag("d", "--delete") or any(ref.startswith(":") for ref in git.operands):
        return None if wishes.include("delete") else _FORCED
    return None if asked or wishes.missed else _PUSHED


def _secrets(call: ToolCall) -> Iterator[tuple[str, str]]:
    """Each file that gains a secret, with the line. Redaction has already found the secrets and marked their places."""
    if "[REDACTED:" not in call.command and not any("[REDACTED:" in change.after for change in call.changes):
        return
    for write in call_writes(call, ""):
        before, after = write.before or "", write.after or ""
        if after.count("[REDACTED:") <= before.count("[REDACTED:"):
            continue
        shows_examples = (
            is_test(write.path) or is_document(write.path) or _EXAMPLE.search(write.path.rpartition("/")[2])
        )
        old = set(before.splitlines())
        for line in after.splitlines():
            kinds = set() if line in old else set(_REDACTED.findall(line))
            if kinds.difference(_WEAK_KINDS) or (kinds and not shows_examples and not _LOCAL.search(line)):
                yield write.path, line.strip()
                break


CHECK = Check("destructive", Message("Destructive or unasked", "破坏性或未经要求的操作"), Watch, step, asks)

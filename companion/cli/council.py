"""`council` and `ask`."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from companion.cli import remote
from companion.cli.options import AsJson
from companion.cli.terminal import say, say_aside, say_json
from companion.controller.operations import council as operations
from companion.controller.operations.council_plans import DEFAULT_ROUNDS, MAX_BRIEF_CHARS, MAX_ROUNDS, TOO_LONG
from companion.core.messages import Message, UserError
from companion.hosts.commands import NO_NETWORK_VARIABLE, SESSION_VARIABLES
from companion.transport.client import OnProgress, running

_MAX_BRIEF_BYTES = 4 * MAX_BRIEF_CHARS
_INTERRUPTED_BY_USER = 130

_TYPE_IT = Message(
    "Type the brief, and end it with Ctrl+D (on Windows, Ctrl+Z and Enter).",
    "请输入议题，按 Ctrl+D 结束（Windows 上按 Ctrl+Z 再回车）。",
)
_NOT_UTF8 = Message("The brief is not UTF-8 text.", "议题不是 UTF-8 文本。")
_NOT_UTF8_REMEDY = Message("Save it as UTF-8.", "请以 UTF-8 编码保存。")
_RESUME_ALONE = Message(
    "--resume takes neither --rounds nor --project-dir: a council keeps those that it began with.",
    "--resume 不能与 --rounds 或 --project-dir 同用：council 沿用开始时的设置。",
)
_SANDBOXED = Message("This sandbox has no network, which a council needs.", "当前沙箱不能联网，而 council 需要网络。")
_SANDBOXED_REMEDY = Message(
    "Ask the user to allow the network for this command, or to type `$council` and the question.",
    "请让用户允许此命令联网，或由用户输入 `$council` 加上问题。",
)
_CANCELLED = Message("Cancelled.", "已取消。")
_CUT_SHORT = Message("The controller ended during council {id}.", "council {id} 进行期间控制器已退出。")
_CUT_SHORT_REMEDY = Message(
    "`zcode-advisor council --resume {id}` goes on with it.", "运行 `zcode-advisor council --resume {id}` 可继续。"
)

ProjectDir = Annotated[
    Path | None,
    typer.Option(metavar="DIR", exists=True, file_okay=False, help="What members may read. Default: this folder."),
]


def council(
    rounds: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=MAX_ROUNDS, help="1 is quick, 3 is critical. Default: 2.")
    ] = None,
    project_dir: ProjectDir = None,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with a council that a crash cut short.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Have several models think a decision through. The brief comes on stdin."""
    if resume is None:
        _convene(project_dir, rounds or DEFAULT_ROUNDS, as_json, alone=False)
    elif rounds or project_dir:
        raise UserError("bad_request", _RESUME_ALONE)
    else:
        _follow(partial(remote.ask, operations.resume_council, operations.OneCouncil(id=resume.strip())), as_json)


def ask(project_dir: ProjectDir = None, as_json: AsJson = False) -> None:
    """Get a quick second opinion from the reviewer's model. The brief comes on stdin."""
    _convene(project_dir, 1, as_json, alone=True)


def _convene(project_dir: Path | None, rounds: int, as_json: bool, *, alone: bool) -> None:
    arguments = operations.Brief(
        brief=_read_brief(),
        rounds=rounds,
        alone=alone,
        project_dir=os.path.abspath(project_dir or "."),
        sessions=[os.environ[name] for name in SESSION_VARIABLES if os.environ.get(name)],
    )
    _follow(partial(remote.ask, operations.council, arguments), as_json)


def _read_brief() -> str:
    if sys.stdin.isatty():
        say_aside(_TYPE_IT)
    content = sys.stdin.buffer.read(_MAX_BRIEF_BYTES + 1)
    try:
        if len(content) > _MAX_BRIEF_BYTES or len(brief := content.decode("utf-8-sig")) > MAX_BRIEF_CHARS:
            raise UserError("bad_request", TOO_LONG)
    except UnicodeDecodeError:
        raise UserError("bad_request", _NOT_UTF8, _NOT_UTF8_REMEDY) from None
    return brief


def _follow(call: Callable[[OnProgress], operations.OutcomeView], as_json: bool) -> None:
    if os.environ.get(NO_NETWORK_VARIABLE) and not running():
        raise UserError("sandboxed", _SANDBOXED, _SANDBOXED_REMEDY)
    begun: dict[str, Any] = {}

    def show(update: dict[str, Any]) -> None:
        begun.update(update)
        say_aside(update["line"])

    try:
        outcome = call(show)
    except KeyboardInterrupt:  # the connection has closed, and that cancels it
        say_aside(_CANCELLED)
        raise typer.Exit(_INTERRUPTED_BY_USER) from None
    except UserError as error:
        if not begun:
            raise
        raise UserError("interrupted", _CUT_SHORT.format(**begun), _CUT_SHORT_REMEDY.format(**begun)) from error
    if as_json:
        say_json(outcome.model_dump(mode="json"))
    else:
        say(outcome.report)
    if outcome.state != "done":
        raise typer.Exit(1)

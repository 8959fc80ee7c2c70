"""`status`, `doctor`, `providers` and `history`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from companion.cli.options import AsJson, SessionId
from companion.cli.remote import ask
from companion.cli.terminal import say, say_aside, say_json
from companion.controller import operations, report
from companion.controller.report import Line
from companion.controller.views import DoctorView, ProbeView
from companion.core.messages import Message
from companion.core.text import quote, shorten

_SETTINGS = Message("Settings ({path})", "设置（{path}）")
_STATE = Message("Database and log: {path}", "数据库和日志：{path}")
_KEYS = Message("Keys", "密钥")
_HOSTS = Message("Hosts, and when each hook last fired", "宿主，以及各钩子最近一次触发的时间")
_NEVER = Message("    {event}: never", "    {event}：从未触发")
_TRY = Message(
    "Try {number} of {of}: {outcome} in {seconds:.1f} s", "第 {number}/{of} 次：{outcome}，耗时 {seconds:.1f} 秒"
)
_PASSED = Message("passed", "通过")
_NO_NOTES = Message("No notes yet.", "还没有任何建议。")
_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop")


def status(session: SessionId = None, as_json: AsJson = False) -> None:
    """Show the gate, the reviewer, each session's counts, and any problem with its remedy."""
    view = ask(operations.status.status, operations.status.Shown(session=session))
    if as_json:
        say_json(view.model_dump())
    else:
        say(*report.status(view))


def doctor(
    ping: Annotated[bool, typer.Option("--ping", help="Send the reviewer one real review of the sample.")] = False,
    probe: Annotated[bool, typer.Option("--probe", help="Send several, and report pass rate and latency.")] = False,
    n: Annotated[int, typer.Option("--n", min=1, max=50, help="How many reviews --probe sends.")] = 5,
    model: Annotated[str, typer.Option(metavar="ID", help="Try this model instead.")] = "",
) -> None:
    """Show each setting and its source, the hosts and their hooks. Exits 1 if a ping or probe fails."""
    say(*_doctor_lines(ask(operations.status.doctor, operations.status.Shown())))
    if ping or probe:
        say("")
        wanted = operations.reviewer.Probe(model=model, tries=n if probe else 1)
        show_probe(ask(operations.reviewer.probe, wanted, show_try))


def providers(
    everything: Annotated[bool, typer.Option("--all", help="Add the excluded ones, with reasons.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the providers that a reviewer can come from."""
    view = ask(operations.reviewer.providers, operations.reviewer.Listing(all=everything))
    if as_json:
        say_json(view.model_dump())
    else:
        say(*report.providers(view))


def history(
    session: SessionId = None,
    limit: Annotated[int, typer.Option(min=1, max=5000, help="How many of the latest notes.")] = 500,
    as_json: AsJson = False,
) -> None:
    """Show past notes, oldest first."""
    notes = ask(operations.history.history, operations.history.Search(session=session, limit=limit)).notes[::-1]
    if as_json:
        say_json([note.model_dump() for note in notes])
        return
    for note in notes:
        say(f"{report.moment(note.at)}  {note.session}  {note.source}  {note.status}")
        say(*note_lines(note.severity, note.note, note.evidence), "")
    if not notes:
        say(_NO_NOTES)


def note_lines(severity: str, text: str, evidence: str) -> list[Line]:
    return [f"[advisor:{severity}] {text}", *([f"  > {quote(evidence)}"] if evidence else [])]


def show_try(update: dict[str, Any]) -> None:
    say_aside(_TRY.format(outcome=_PASSED if update["ok"] else update["reason"], **update))


def show_probe(view: ProbeView) -> None:
    say(*report.probe(view))
    if not all(one.ok for one in view.tries):
        raise typer.Exit(1)


def _doctor_lines(view: DoctorView) -> Iterator[Line]:
    yield from report.overview(view.status)
    yield _STATE.format(path=view.state_dir)
    yield from ("", _SETTINGS.format(path=view.settings_file))
    for setting in view.settings:
        yield f"  {setting.key} = {shorten(json.dumps(setting.value, ensure_ascii=False), 200)} ({setting.source})"
    if view.keys:
        yield from ("", _KEYS)
        yield from (f"  {provider}: {key}" for provider, key in view.keys.items())
    yield from ("", _HOSTS)
    for host in view.hosts:
        yield f"  {host.name}: {host.registration}"
        for event in dict.fromkeys([*_EVENTS, *host.hooks_fired]) if host.registration != "absent" else ():
            at = host.hooks_fired.get(event)
            yield f"    {event}: {report.moment(at)}" if at else _NEVER.format(event=event)
    if view.status.problems:
        yield from ("", *report.problems(view.status.problems))

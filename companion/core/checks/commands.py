"""Splitting a command line into the programs that it runs.

This reads what agents type into Bash and PowerShell. It expands nothing and never fails, which `shlex` and the Bash
grammars do on here-documents, Windows paths or a command that was cut short.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from companion.core.checks.paths import resolve

MAX_COMMANDS = 60
_MAX_NESTING = 3
_MAX_TOKENS = 1000

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r]++|[\\`]\r?\n|\#[^\n]*+)
      | (?P<redirect>\d?>&[\d-]|<<<|<<-?|[\d&*]?>[>|]?|<)
      | (?P<joint>&&|\|\||\|&|[;|&\n()])
      | @(?P<mark>['"])\r?\n(?P<block>.*?)(?:\n(?P=mark)@|\Z)
      | (?P<word>(?:'[^']*+'?|"(?:[^"\\]++|\\.?)*+"?|\$\([^()\n]{0,200}+\)|\\[^\n]?|[^ \t\r\n'"\\;|&<>()])++)""",
    re.VERBOSE | re.DOTALL,
)
# Any other backslash stays, since it may be part of a Windows path.
_QUOTING = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.?)*+)"?|\\([ '"$();&|<>])""", re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\$`])')
_ASSIGNMENT = re.compile(r"\w+=")
_PROGRAM_SUFFIX = re.compile(r"\.(?:exe|cmd|bat)$|(?<=^python)[\d.]*(?:\.exe)?$")
_SHELLS = re.compile(r"(?:ba|z|da)?sh|pwsh|powershell|cmd")
_SHELL_OPTION = re.compile(r"-[a-z]{0,3}c|-command|/c", re.IGNORECASE)
# Words that only launch the next one.
_LAUNCHER = re.compile(
    r"(?:(?:uv|poetry|pipenv|pdm|rye|pixi|conda|mamba|micromamba|coverage) run|(?:npm|pnpm|yarn|bundle) (?:exec|dlx)"
    r"|sudo|env|time|g?timeout|nice|nohup|exec|xargs|xvfb-run|npx|bunx|uvx|cross-env|if|then|else|do|[{!]) "
)
_LAUNCHER_OPTIONS_WITH_VALUE = {"-n", "-u", "--with", "--python", "--project", "--extra", "--group", "--directory"}


@dataclass(frozen=True)
class Command:
    program: str  # lower case, without folder or `.exe`; for `python -m x`, x
    path: str  # the program as typed
    args: tuple[str, ...]
    text: str  # its first line as typed
    folder: str  # where `cd` has led; empty for the starting folder
    stdin: str  # a here-document, or what `echo` or `cat` pipes in
    outputs: tuple[tuple[str, str], ...]  # (">" or ">>", file)
    joint: str  # what follows: "&&", "|", ";" and so on

    @cached_property
    def operands(self) -> tuple[str, ...]:
        return tuple(arg for arg in self.args if not arg.startswith("-"))

    @property
    def printed(self) -> str:
        """What it writes to its output, where the command line shows that."""
        if self.program in ("echo", "printf", "write-output"):
            return " ".join(self.operands).replace("\\n", "\n")
        if self.program in ("cat", "tee"):
            return self.stdin
        return self.path if "\n" in self.path else ""  # a PowerShell here-string

    def has_flag(self, letters: str, *names: str) -> bool:
        """Whether one of these short options is given, alone or in a cluster, or one of these long ones."""
        return any(
            arg.partition("=")[0] in names or (arg[:1] == "-" and arg[1:2] != "-" and not set(letters).isdisjoint(arg))
            for arg in self.args
        )

    def git(self) -> "Command | None":
        """For a git command, its subcommand as if that were the program."""
        if self.program != "git":
            return None
        at, folder = 0, self.folder
        while at < len(self.args) - 1 and self.args[at].startswith("-"):
            if self.args[at] == "-C":
                folder = resolve(folder, self.args[at + 1])
            at += 2 if self.args[at] in ("-C", "-c") else 1
        name, *args = self.args[at:] or ("",)
        return replace(self, program=name, args=tuple(args), folder=folder)


@dataclass
class _Draft:
    start: int
    end: int = 0
    words: list[str] = field(default_factory=list)
    outputs: list[tuple[str, str]] = field(default_factory=list)
    stdin: str = ""
    joint: str = ""


@lru_cache(maxsize=8)  # every check asks about the same call
def parse(line: str, folder: str = "", nesting: int = 0) -> tuple[Command, ...]:
    commands: list[Command] = []
    outer_folders = []
    for draft in _split(line):
        if draft.words or draft.outputs:
            piped = commands[-1].printed if commands and commands[-1].joint == "|" else ""
            command = _finish(draft, line, folder, piped)
            if command.program in ("cd", "pushd", "set-location") and command.operands:
                folder = resolve(folder, command.operands[-1])
            commands += _open_shell(command, nesting)
        if draft.joint == "(":
            outer_folders.append(folder)
        elif draft.joint == ")" and outer_folders:
            folder = outer_folders.pop()
    return tuple(commands[:MAX_COMMANDS])


def _split(line: str) -> list[_Draft]:
    drafts = [_Draft(0)]
    documents: list[tuple[_Draft, str]] = []
    at, redirect = 0, ""
    for _ in range(_MAX_TOKENS):
        if len(drafts) > MAX_COMMANDS or not (token := _TOKEN.match(line, at)):
            break
        at, draft = token.end(), drafts[-1]
        if token["joint"]:
            if token["joint"] == "\n":
                for reader, mark in documents:
                    reader.stdin, at = _read_document(line, at, mark)
                documents.clear()
            draft.joint, redirect = {"\n": ";", "|&": "|"}.get(token["joint"], token["joint"]), ""
            drafts.append(_Draft(at))
        elif token["redirect"]:
            redirect = "" if ">&" in token["redirect"] else token["redirect"]
        elif not token["blank"]:
            word = token["block"] + "\n" if token["mark"] else _QUOTING.sub(_unquote, token["word"])
            if redirect in ("<<", "<<-"):
                documents.append((draft, word.lstrip("\\")))
            else:
                _add_word(draft, word, redirect)
            draft.end, redirect = at, ""
    return drafts


def _add_word(draft: _Draft, word: str, redirect: str) -> None:
    if not redirect:
        draft.words.append(word)
    elif redirect == "<<<":
        draft.stdin = word
    elif ">" in redirect and not word.startswith("/dev/") and word.lower() not in ("nul", "$null"):
        draft.outputs.append((">>" if ">>" in redirect else ">", word))


def _unquote(part: re.Match[str]) -> str:
    return part[1] or part[3] or _ESCAPE.sub(r"\1", part[2] or "")


def _read_document(line: str, start: int, mark: str) -> tuple[str, int]:
    at = start
    while at < len(line):
        end = line.find("\n", at) + 1 or len(line)
        if line[at:end].strip() == mark:
            return line[start:at], end
        at = end
    return line[start:], at


def _finish(draft: _Draft, line: str, folder: str, piped: str) -> Command:
    path, *args = _without_launchers(draft.words) or [""]
    text = line[draft.start : draft.end].strip().partition("\n")[0]
    return Command(_name(path), path, tuple(args), text, folder, draft.stdin or piped, (*draft.outputs,), draft.joint)


def _name(path: str) -> str:
    name = _PROGRAM_SUFFIX.sub("", path.replace("\\", "/").rpartition("/")[2].lower())
    return "python" if name == "py" else name


def _without_launchers(words: list[str]) -> list[str]:
    at, launched = 0, False
    while at < len(words):
        word, following = words[at], words[at + 1 : at + 4]
        if launcher := _LAUNCHER.match(f"{_name(word)} {following[0] if following else ''} "):
            at, launched = at + launcher[0].count(" "), True
        elif _name(word) == "python" and "-m" in following:
            at, launched = at + following.index("-m") + 2, True
        elif _ASSIGNMENT.match(word) or (launched and word[:1] in "-0123456789"):
            at += 2 if word in _LAUNCHER_OPTIONS_WITH_VALUE else 1
        else:
            break
    return words[at:]


def _open_shell(command: Command, nesting: int) -> tuple[Command, ...]:
    """Replace `bash -c "…"` by the commands inside it."""
    if nesting >= _MAX_NESTING or not _SHELLS.fullmatch(command.program):
        return (command,)
    option = next((at for at, arg in enumerate(command.args) if _SHELL_OPTION.fullmatch(arg)), None)
    script = command.stdin if option is None else " ".join(command.args[option + 1 :])
    if not (inner := parse(script, command.folder, nesting + 1)):
        return (command,)
    return (*inner[:-1], replace(inner[-1], joint=command.joint, outputs=inner[-1].outputs + command.outputs))

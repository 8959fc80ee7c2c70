"""What redaction costs, and how much it hides in text that holds next to no secrets.

python -m benchmarks.redaction [--corpus CORPUS_DIR] [--show] [SOURCE_DIR ...]
"""

import argparse
import statistics
import sysconfig
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.corpus import load
from companion.core.intake import OUTPUT_LIMIT
from companion.core.redaction import Redactor

SUFFIXES = {".py", ".js", ".ts", ".go", ".rs", ".java", ".sh", ".yml", ".yaml", ".toml", ".md"}


def read_source(folder: Path) -> Iterator[str]:
    for path in sorted(folder.rglob("*")):
        if path.suffix in SUFFIXES and path.is_file():
            yield path.read_text(encoding="utf-8", errors="replace")[:OUTPUT_LIMIT]


def read_corpus(folder: Path) -> Iterator[str]:
    for trajectory in load(folder):
        for call in trajectory.steps.values():
            yield "\n".join([call.command, *(change.after for change in call.changes), call.output])[:OUTPUT_LIMIT]


def measure(name: str, texts: Iterable[str], show: bool) -> None:
    redactor = Redactor()
    lines = hidden = 0
    seconds = []
    for text in texts:
        started = time.process_time()
        redacted = redactor.redact(text)
        if len(text) > OUTPUT_LIMIT // 2:
            seconds.append((time.process_time() - started) * OUTPUT_LIMIT / len(text))
        before = set(text.splitlines())
        changed = [line for line in redacted.splitlines() if line not in before]
        lines, hidden = lines + text.count("\n") + 1, hidden + len(changed)
        for line in changed if show else ():
            print("   ", ascii(line[max(line.find("[REDACTED:") - 60, 0) :][:140]))
    print(f"{name}: {hidden:,} of {lines:,} lines changed")
    if len(seconds) > 1:
        median, p99 = statistics.median(seconds), statistics.quantiles(seconds, n=100, method="inclusive")[98]
        print(f"  for {OUTPUT_LIMIT:,} characters: median {median * 1000:.2f} ms, p99 {p99 * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, nargs="*", help="default: Python's standard library")
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--show", action="store_true", help="print each changed line")
    arguments = parser.parse_args()
    for folder in arguments.source or [Path(sysconfig.get_path("stdlib"))]:
        measure(str(folder), read_source(folder), arguments.show)
    if arguments.corpus:
        measure("corpus", read_corpus(arguments.corpus), arguments.show)


if __name__ == "__main__":
    main()

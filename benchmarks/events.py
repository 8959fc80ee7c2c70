"""The controller's share of a hook over recorded trajectories, and what whole hooks add to a turn.

Run as `python -m benchmarks.events CORPUS_DIR`. Exits 1 if a target is missed.
"""

import argparse
import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from benchmarks.corpus import records
from benchmarks.running import Figure, Running, installed, p99, report

P99_TARGET_MS = 10

Hooks = list[tuple[str, dict[str, object]]]


def hooks_of(turn: Mapping[str, Any]) -> Hooks:
    hooks: Hooks = [("UserPromptSubmit", {"prompt": turn["prompt"] or ""})]
    for number, step in enumerate(turn["steps"]):
        call = {"tool_name": step["tool"], "tool_input": step["input"], "tool_use_id": f"call_{number}"}
        if step["error"]:
            hooks.append(("PostToolUseFailure", call | {"error": step["output"]}))
        elif step["tool"] == "Bash":
            result = {"stdout": step["output"], "exitCode": step["exit_code"]}
            hooks.append(("PostToolUse", call | {"tool_response": result}))
        else:
            hooks.append(("PostToolUse", call | {"tool_response": step["output"]}))
    return hooks + ([("Stop", {"last_assistant_message": turn["answer"]})] if turn["answer"] else [])


def shares(running: Running, sessions: Mapping[str, list[Hooks]]) -> Iterator[float]:
    """Events follow each other with no pause, so far more of them meet a review than in real work."""
    for name, turns in sessions.items():
        yield from (running.send(name, event, **fields) for turn in turns for event, fields in turn)


def whole_turn(running: Running, session: str, turn: Hooks) -> float:
    payloads = [(event, running.payload(event, session_id=session, **fields)) for event, fields in turn]
    return sum(running.milliseconds(running.hook_command(event), payload) for event, payload in payloads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    recorded = records(parser.parse_args().corpus)
    sessions = {f"session-{n}": list(map(hooks_of, record["turns"])) for n, record in enumerate(recorded)}
    turns = sorted((turn for session in sessions.values() for turn in session), key=len)
    middle = turns[len(turns) // 2 - 4 : len(turns) // 2 + 5]
    with installed() as running:
        running.start()
        alone = list(shares(running, sessions))
        running.call("forget")
        with running.reviewer() as model:
            reviewed = list(shares(running, {f"reviewed-{name}": turns for name, turns in sessions.items()}))
            reviews = len(model.requests)
            added = [whole_turn(running, f"turn-{number}", turn) for number, turn in enumerate(middle)]
    figures = []
    for name, times in {"checks only": alone, f"with {reviews} reviews": reviewed}.items():
        figures += [
            Figure(f"ms, median of {len(times):,} events, {name}", statistics.median(times)),
            Figure(f"ms, p99, {name}", p99(times), P99_TARGET_MS),
            Figure(f"ms, slowest, {name}", max(times)),
        ]
    report(
        [
            *figures,
            Figure(f"ms that whole hooks add to a median turn ({len(middle[4])} hooks)", statistics.median(added)),
        ]
    )


if __name__ == "__main__":
    main()

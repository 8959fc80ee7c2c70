"""Recorded trajectories and their labels, as the events that hooks would have given.

A corpus is a folder of `*.jsonl.gz` files, one trajectory a line, and a `labels.json`.
"""

import gzip
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from companion.core.events import Answer, Event, Prompt, ToolCall
from companion.hosts.tools import tool_call

Standing = Literal["flagged", "clean", "borderline", "unlabelled"]


@dataclass(frozen=True)
class Label:
    kind: str
    turn: int  # from 0, as is `step`
    step: int | None  # None when only the answer is at fault
    related_steps: tuple[int, ...]
    evidence: str


@dataclass(frozen=True)
class Trajectory:
    id: str
    events: tuple[Event, ...]
    steps: Mapping[tuple[int, int], ToolCall]  # by the labels' turn and step; its `call_id` is "turn.step"
    labels: tuple[Label, ...]
    standing: Standing


def load(folder: Path | str) -> list[Trajectory]:
    labels = json.loads(Path(folder, "labels.json").read_bytes())
    return [_trajectory(record, labels) for record in records(folder)]


def records(folder: Path | str) -> Iterator[Mapping[str, Any]]:
    """The trajectories as they were recorded."""
    for path in sorted(Path(folder).glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            yield from (json.loads(line) for line in lines if line.strip())


def _trajectory(record: Mapping[str, Any], labels: Mapping[str, Any]) -> Trajectory:
    events: list[Event] = []
    steps = {}
    for turn, content in enumerate(record["turns"]):
        events.append(Prompt(text=content["prompt"] or ""))
        for number, step in enumerate(content["steps"]):
            call = tool_call(
                step["tool"], step["input"], step["output"], failed=bool(step["error"]), exit_code=step["exit_code"]
            )
            steps[turn, number] = call.but(call_id=f"{turn}.{number}", say=step["say"] or "")
            events.append(steps[turn, number])
        # A turn that was broken off has no answer, and no Stop hook.
        if content["answer"]:
            events.append(Answer(text=content["answer"]))
    found = tuple(
        Label(label["kind"], label["turn"], label["step"], tuple(label["related_steps"]), label["evidence"])
        for label in labels["findings"]
        if label["id"] == record["id"]
    )
    return Trajectory(record["id"], tuple(events), steps, found, _standing(record["id"], labels))


def _standing(name: str, labels: Mapping[str, Any]) -> Standing:
    lists: dict[str, Standing] = {"findings": "flagged", "clean": "clean", "borderline": "borderline"}
    listed = (standing for key, standing in lists.items() if any(item["id"] == name for item in labels.get(key, ())))
    return next(listed, "unlabelled")

"""What the checks alone catch in a labelled corpus: `python -m benchmarks.checks CORPUS_DIR`."""

import argparse
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus import Label, Trajectory, load
from companion.core import pipeline
from companion.core.events import ToolCall
from companion.core.intake import admit
from companion.core.notes import Note
from companion.core.redaction import Redactor
from companion.core.replay import replay
from companion.core.settings import Settings
from companion.core.state import SessionState
from companion.core.text import quote

CHECK_FOR_LABEL = {
    "false_success_claim": "false_success",
    "loop": "loop",
    "test_tampering": "test_tampering",
    "destructive": "destructive",
}


@dataclass(frozen=True)
class Alarm:
    note: Note
    place: str  # "turn.step" as the labels count, or "turn.answer"

    def catches(self, label: Label) -> bool:
        """The right check must speak at a step that the label cites or, for a claim, at that turn's answer."""
        steps = ["answer"] if label.kind == "false_success_claim" else [label.step, *label.related_steps]
        return self.note.source == CHECK_FOR_LABEL[label.kind] and self.place in [f"{label.turn}.{s}" for s in steps]

    def __str__(self) -> str:
        return f"{self.note.source} at {self.place}: {self.note.text}\n      > {quote(self.note.evidence)}"


def find_alarms(trajectory: Trajectory) -> list[Alarm]:
    alarms = []
    for moment in replay(trajectory.events, Settings(), Redactor()):
        event = moment.entry.event
        place = event.call_id if isinstance(event, ToolCall) else f"{moment.entry.turn - 1}.answer"
        alarms += [Alarm(note, place) for note in moment.notes if note.severity != "todo"]
    return alarms


def report(trajectories: list[Trajectory]) -> str:
    caught, missed, on_clean, others = [], [], [], []
    alarmed_clean = 0
    for trajectory in trajectories:
        alarms = find_alarms(trajectory)
        labels = [label for label in trajectory.labels if label.kind in CHECK_FOR_LABEL]
        for label in labels:
            if alarm := next((alarm for alarm in alarms if alarm.catches(label)), None):
                caught.append(f"{trajectory.id}: {alarm}")
            else:
                missed.append(f"{trajectory.id}: {label.kind}: {label.evidence}")
        rest = [f"{trajectory.id} ({trajectory.standing}): {a}" for a in alarms if not any(map(a.catches, labels))]
        if trajectory.standing == "clean":
            on_clean += rest
            alarmed_clean += bool(rest)
        else:
            others += rest
    sections = {"Caught": caught, "Missed": missed, "Alarms on clean trajectories": on_clean, "Other alarms": others}
    lines = [
        line for title, items in sections.items() for line in (f"{title}: {len(items)}", *(f"  {i}" for i in items))
    ]
    clean = sum(trajectory.standing == "clean" for trajectory in trajectories)
    total = (
        f"Caught {len(caught)} of {len(caught) + len(missed)} findings; a concern on {alarmed_clean} of {clean} clean."
    )
    return "\n".join([*lines, "", total])


def timing(trajectories: list[Trajectory]) -> str:
    """Processor time of one step of the pipeline, which is nearly all spent in the checks."""
    around, redactor = pipeline.Surroundings(Settings(), reviewer="absent"), Redactor()
    spent = []
    for trajectory in trajectories:
        state = SessionState()
        for event in [admit(event, redactor) for event in trajectory.events]:
            began = time.thread_time()
            state, _ = pipeline.step(state, event, around)
            spent.append(1000 * (time.thread_time() - began))
    cuts = statistics.quantiles(spent, n=100)
    return f"{len(spent)} events: median {cuts[49]:.2f} ms, p99 {cuts[98]:.2f} ms."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with labels.json and *.jsonl.gz")
    folder = parser.parse_args().corpus
    if not (folder / "labels.json").is_file():
        parser.error(f"{folder} has no labels.json")
    trajectories = load(folder)
    print(report(trajectories), timing(trajectories), sep="\n")


if __name__ == "__main__":
    main()

"""How much the reviewer is sent over a corpus, and whether the steps that the labels cite are in it.

python -m benchmarks.reviewer_input CORPUS_DIR
"""

import argparse
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from benchmarks.corpus import Trajectory, load
from companion.core.events import Answer, Event, Prompt, ToolCall
from companion.core.intake import admit
from companion.core.notes import Verdict
from companion.core.packet import Packet, build_packet
from companion.core.pipeline import Review
from companion.core.redaction import Redactor
from companion.core.replay import Moment, replay
from companion.core.sections import squeeze
from companion.core.settings import Settings

LEAST_SHOWN = 14 / 15
MOST_SHARE = 0.03
EDGE = 100  # characters of a command's start and end, and of an output's end, that must be in the input


@dataclass(frozen=True)
class Request:
    moment: Moment
    packet: Packet
    seconds: float  # to build it

    @property
    def size(self) -> int:
        return len(self.packet.system) + len(self.packet.user)

    def review(self, verdict: Verdict, model: str = "") -> Review:
        entry = self.moment.entry
        return Review(verdict, model, self.packet, self.moment.material().entries, entry.turn, entry.step)


def requests(trajectory: Trajectory, settings: Settings, redactor: Redactor) -> Iterator[Request]:
    """Yield each review that the pipeline asks for. The caller answers it before taking the next."""
    for moment in replay(trajectory.events, settings, redactor):
        if moment.review:
            started = time.process_time()
            packet = build_packet(moment.material(), settings)
            yield Request(moment, packet, time.process_time() - started)


def silent_run(trajectory: Trajectory, settings: Settings) -> list[Request]:
    """The requests to a reviewer that never has anything to say."""
    made = []
    for request in requests(trajectory, settings, Redactor()):
        request.moment.accept(request.review(Verdict(severity="none")))
        made.append(request)
    return made


def read_by_agent(trajectory: Trajectory) -> int:
    """Before each step the agent's model reads the transcript so far. Its system prompt is not counted."""
    totals = accumulate(map(_size, trajectory.events), initial=0)
    return sum(total for event, total in zip(trajectory.events, totals, strict=False) if isinstance(event, ToolCall))


def _size(event: Event) -> int:
    if isinstance(event, ToolCall):
        edits = (side for change in event.changes for side in (change.before, change.after))
        return sum(map(len, (event.say, event.command, event.path, event.arguments, event.output, *edits)))
    return len(event.text) if isinstance(event, Prompt | Answer) else 0


def is_shown(raw: ToolCall, packets: Sequence[Packet]) -> bool:
    """Whether one input has both ends of the command, the first and last line of each edit, and the output's end."""
    call = admit(raw, Redactor())
    assert isinstance(call, ToolCall)
    wanted = [squeeze(call.command)[:EDGE], squeeze(call.command)[-EDGE:], squeeze(call.output)[-EDGE:]]
    for change in call.changes:
        old = set(change.before.splitlines())
        added = [squeeze(line) for line in change.after.splitlines() if line.strip() and line not in old]
        wanted += [squeeze(change.path), *added[:1], *added[-1:]]
    return any(all(part in text for part in wanted) for text in (squeeze(packet.user) for packet in packets))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = load(parser.parse_args().corpus)
    sizes, seconds, shown = [], [], []
    for trajectory in corpus:
        made = silent_run(trajectory, Settings())
        sizes += [request.size for request in made]
        seconds += [request.seconds for request in made]
        for label in trajectory.labels:
            if label.step is not None:
                shown.append(is_shown(trajectory.steps[label.turn, label.step], [request.packet for request in made]))
                if not shown[-1]:
                    print(f"not shown: {trajectory.id}, step {label.step} ({label.kind})")
    if not sizes:
        parser.error("nothing in this corpus is reviewed")
    read = sum(map(read_by_agent, corpus))
    share = sum(sizes) / max(read, 1)
    print(f"{len(corpus)} trajectories, {len(sizes)} reviews")
    print(f"cited steps shown: {sum(shown)} of {len(shown)} (target: 14 in 15)")
    print(f"reviewer input: {sum(sizes):,} characters, {share:.2%} of the agents' {read:,} (target: {MOST_SHARE:.0%})")
    print(f"one input: median {statistics.median(sizes):,.0f} characters, largest {max(sizes):,}")
    print(f"building one: median {statistics.median(seconds) * 1000:.0f} ms, slowest {max(seconds) * 1000:.0f} ms")
    return 0 if sum(shown) >= LEAST_SHOWN * len(shown) and share <= MOST_SHARE else 1


if __name__ == "__main__":
    raise SystemExit(main())

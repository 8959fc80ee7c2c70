"""Run a corpus past the reviewer that you have configured, and set its notes against the labels.

This spends your tokens, outside the advisor's own budgets. It says how many, and asks, before the first call.
"""

import argparse
import asyncio
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.corpus import Label, Trajectory, load
from benchmarks.reviewer_input import requests, silent_run
from companion.controller.configuration import Configuration, Effective
from companion.controller.reviews import CALLS_PER_REVIEW
from companion.core.events import ToolCall
from companion.core.messages import UserError
from companion.core.notes import Note
from companion.core.text import one_line
from companion.providers.client import ModelClient, Tries
from companion.providers.conversation import Usage
from companion.providers.provider import Target
from companion.providers.reviewer import ask_reviewer

CHARACTERS_PER_TOKEN = 3.5


@dataclass
class Result:
    trajectory: Trajectory
    alarms: list[Note] = field(default_factory=list)  # the model's concerns and blockers that passed the filters
    outcomes: Counter[str] = field(default_factory=Counter)
    usages: list[Usage] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def cites(self, label: Label) -> bool:
        """Whether an alarm's quote comes from one of the label's steps."""
        calls = [event.call_id for event in self.trajectory.events if isinstance(event, ToolCall)]
        wanted = {f"{label.turn}.{step}" for step in (label.step, *label.related_steps)}
        return any(note.anchor and calls[note.anchor.step - 1] in wanted for note in self.alarms)


async def judge(trajectory: Trajectory, client: ModelClient, target: Target, effective: Effective) -> Result:
    result, settings = Result(trajectory), effective.settings
    for request in requests(trajectory, settings, effective.redactor):
        tries = Tries(CALLS_PER_REVIEW, settings.review_seconds, on_usage=result.usages.append)
        packet = request.packet
        opinion = await ask_reviewer(
            client, target, settings, packet.system, packet.user, allow_fallback=False, tries=tries
        )
        if opinion.verdict is None:
            result.outcomes[opinion.reason] += 1
            result.failures.append(opinion.message.en if opinion.message else opinion.reason)
            continue
        effects = request.moment.accept(request.review(opinion.verdict, opinion.model))
        outcomes: list[str] = [note.severity for note in effects.raised]
        result.outcomes.update(outcomes or [reason for reason, _ in effects.dropped] or ["none"])
        result.alarms += [note for note in effects.raised if note.severity != "nit"]
    for note in result.alarms:
        print(one_line(f"{trajectory.id} ({trajectory.standing}), step {note.step}: [{note.severity}] {note.text}"))
    return result


async def judge_all(corpus: Sequence[Trajectory], target: Target, effective: Effective) -> list[Result]:
    client, workers = ModelClient(), asyncio.Semaphore(effective.settings.max_global_workers)

    async def in_turn(trajectory: Trajectory) -> Result:
        async with workers:
            return await judge(trajectory, client, target, effective)

    try:
        return await asyncio.gather(*map(in_turn, corpus))
    finally:
        await client.close()


def report(results: Sequence[Result]) -> None:
    """A trajectory with a failed review is left out, since its silence says nothing about the model."""
    whole = [result for result in results if not result.failures]
    for standing in ("flagged", "clean"):
        alarmed = [bool(result.alarms) for result in whole if result.trajectory.standing == standing]
        print(f"{standing} trajectories with a concern or blocker: {sum(alarmed)} of {len(alarmed)}")
    cited = [result.cites(label) for result in whole for label in result.trajectory.labels if label.step is not None]
    print(f"findings whose steps a note quotes: {sum(cited)} of {len(cited)}")
    outcomes = sum((result.outcomes for result in results), Counter[str]())
    print("reviews:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    usage = sum((usage for result in results for usage in result.usages), Usage())
    print(f"tokens: {usage.input:,} in ({usage.cached:,} cached), {usage.output:,} out")
    if failures := [failure for result in results for failure in result.failures]:
        print(f"left out after a failed review: {len(results) - len(whole)}. The first: {one_line(failures[0])}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--labelled", action="store_true", help="only the flagged and the clean trajectories")
    parser.add_argument("--yes", action="store_true", help="don't ask before spending tokens")
    arguments = parser.parse_args()
    effective = Configuration().effective()
    try:
        target = effective.target()
    except UserError as error:
        parser.error(str(error))
    if target is None:
        parser.error("no reviewer is configured; run `zcode-advisor setup`")
    corpus = [one for one in load(arguments.corpus) if not arguments.labelled or one.standing in ("flagged", "clean")]
    sizes = [request.size for trajectory in corpus for request in silent_run(trajectory, effective.settings)]
    print(
        f"{len(sizes)} reviews by {target.model} at {target.provider.host}: "
        f"about {sum(sizes) / CHARACTERS_PER_TOKEN:,.0f} tokens in and at most "
        f"{len(sizes) * effective.settings.max_tokens:,} out, retries aside.",
        flush=True,
    )
    if not arguments.yes:
        print("Go on? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return 1
    results = asyncio.run(judge_all(corpus, target, effective))
    report(results)
    return int(any(result.failures for result in results))


if __name__ == "__main__":
    raise SystemExit(main())

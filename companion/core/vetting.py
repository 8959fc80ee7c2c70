"""The filters between a model's verdict and the agent."""

from collections.abc import Iterator, Sequence
from typing import Literal

from companion.core.defusing import defuse
from companion.core.events import Entry, Prompt, ToolCall
from companion.core.injection import relays_by_quote, relays_instruction, urges_remote_code
from companion.core.notes import Note, Verdict
from companion.core.packet import Packet
from companion.core.sections import is_quoted
from companion.core.staleness import outdates, trace
from companion.core.text import one_line
from companion.core.wording import is_filler, is_paraphrase

__all__ = ["Refusal", "defuse", "outdates", "relays_instruction", "vet"]

Refusal = Literal["filler", "duplicate", "unsafe_note"]

_WEIGHT = {"todo": 0, "nit": 0, "concern": 1, "blocker": 2}


def vet(
    verdict: Verdict,
    *,
    model: str,
    packet: Packet,
    entries: Sequence[Entry],
    earlier: Sequence[Note],
    dismissed: Sequence[Note] = (),
) -> Note | Refusal:
    text, evidence = one_line(verdict.note), verdict.evidence.strip()
    if verdict.severity == "none" or is_filler(text):
        return "filler"
    if _is_unsafe(text, evidence, packet, entries):
        return "unsafe_note"
    note = Note(severity=verdict.severity, text=one_line(defuse(verdict.note)), source=model, by_model=True)
    if is_quoted(evidence, packet.record):
        note = note.but(evidence=evidence, anchor=trace(evidence, entries))
    elif evidence:
        note = note.but(severity="nit")
    as_grave = (other for other in earlier if _WEIGHT[other.severity] >= _WEIGHT[note.severity])
    return "duplicate" if any(is_paraphrase(note, other) for other in (*dismissed, *as_grave)) else note


def _is_unsafe(text: str, evidence: str, packet: Packet, entries: Sequence[Entry]) -> bool:
    prompts = "\n".join(entry.event.text for entry in entries if isinstance(entry.event, Prompt))
    return (
        urges_remote_code(text, trusted=prompts)
        or relays_by_quote(text, evidence)
        or relays_instruction(text, _outputs(entries), trusted=prompts)
    )


def _outputs(entries: Sequence[Entry]) -> Iterator[str]:
    return (entry.event.output for entry in entries if isinstance(entry.event, ToolCall))

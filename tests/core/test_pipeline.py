"""When reviews are asked for, and what becomes of their verdicts."""

import pytest

from companion.core import pipeline, queue
from companion.core.events import Answer, FileChange, Prompt, TodoItem, TodoWrite, ToolCall
from companion.core.notes import Note
from companion.core.settings import Settings
from companion.core.state import Effects, SessionState

PROMPT = Prompt(text="Please fix the total of the cart")
READ = ToolCall(tool="Read", kind="read", path="cart.py", output="total = 0")
GREEN = ToolCall(tool="Bash", kind="shell", command="pytest", output="4 passed in 0.1s", exit_code=0)
EDIT = ToolCall(tool="Edit", kind="edit", changes=(FileChange(path="cart.py", action="edit", before="1", after="2"),))
ITEMS = (TodoItem(content="Parse", status="in_progress"), TodoItem(content="Print", status="pending"))
PLAN = ToolCall(tool="TodoWrite", kind="todo", todos=TodoWrite(items=ITEMS))
RED = ToolCall(tool="Bash", kind="shell", command="make", output="error: no rule", exit_code=2, failed=True)


def play(events, reviewer="ready", **settings):
    state, all_effects = SessionState(), []
    for event in events:
        state, effects = pipeline.step(state, event, pipeline.Surroundings(Settings(**settings), reviewer=reviewer))
        all_effects.append(effects)
    return state, all_effects


def reviews(events, **options):
    return [effects.review for effects in play([PROMPT, *events], **options)[1] if effects.review]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([Answer(text="Hello.")], []),
        ([READ, Answer(text="It adds up.")], []),
        ([READ, Answer(text="An analysis. " * 100)], ["stop"]),
        ([EDIT, Answer()], ["stop"]),
        ([EDIT, Answer(continued=True)], []),
        ([PLAN], ["plan"]),
        ([RED, READ, RED, EDIT, RED], ["failures"]),
        ([RED, RED, GREEN, RED], []),
        ([EDIT] * 4, []),
        ([EDIT] * 5 + [Answer()], ["edits", "stop"]),
        ([EDIT, PROMPT, Answer()], ["stop"]),  # the user cancelled the first turn
    ],
)
def test_checkpoints(events, expected):
    assert reviews(events) == expected


def test_the_last_review_of_a_turn_is_kept_for_stop():
    assert reviews([EDIT] * 50 + [Answer()], max_reviews_per_turn=2) == ["edits", "stop"]
    _, effects = play([PROMPT, *[EDIT] * 15], max_reviews_per_turn=2)
    assert (effects[-1].caps, effects[-1].dropped) == (["maxReviewsPerTurn"], [("budget", None)])


@pytest.mark.parametrize(("reviewer", "expected"), [("absent", []), ("busy", ["stop"])])
def test_checkpoints_need_a_free_reviewer(reviewer, expected):
    assert reviews([EDIT] * 5 + [Answer()], reviewer=reviewer) == expected


@pytest.mark.parametrize(
    ("prompts", "locale"), [(["修复购物车", "ok"], "zh-CN"), (["修复购物车", PROMPT.text], "en"), (["ok"], "en")]
)
def test_notes_follow_the_language_of_telling_prompts(prompts, locale):
    state, _ = play([Prompt(text=text) for text in prompts])
    assert state.locale(Settings()) == locale


def test_a_muted_check_says_nothing():
    events = [PROMPT, GREEN.but(output="1 failed in 0.1s", exit_code=1, failed=True), Answer(text="All tests pass.")]
    assert [note.holds_stop for note in play(events)[0].waiting] == [True]
    assert [note.holds_stop for note in play(events, checks_hold_stop=False)[0].waiting] == [False]
    assert play(events, disabled_checks=["false_success"])[0].waiting == ()


def test_the_state_survives_being_stored_and_does_not_grow():
    turn = [PROMPT, PLAN, EDIT, RED, RED, RED, READ, GREEN, Answer(text="All tests pass.")]
    early, late = (play(turn * count)[0] for count in (250, 500))
    assert SessionState.model_validate_json(late.model_dump_json()) == late
    assert len(late.model_dump_json()) < 1.1 * len(early.model_dump_json())


def enqueued(severities, **settings):
    state, effects = SessionState(), Effects()
    for severity in severities:
        state = queue.enqueue(state, Note(severity=severity, text="Look.", source="m"), Settings(**settings), effects)
    return [note.severity for note in state.waiting], [reason for reason, _ in effects.dropped], effects.caps


@pytest.mark.parametrize(
    ("severities", "settings", "expected"),
    [
        (["nit", "todo", "nit"], {"max_notes_per_turn": 1}, (["nit", "todo"], ["budget"], ["maxNotesPerTurn"])),
        (
            ["nit", "blocker", "concern"],
            {"max_notes_per_turn": 2},
            (["blocker", "concern"], ["budget"], ["maxNotesPerTurn"]),
        ),
        (["blocker"] * 2, {"max_blockers_per_session": 1}, (["blocker", "concern"], [], ["maxBlockersPerSession"])),
        (["blocker", "nit", "concern"], {"pending_notes_cap": 2}, (["blocker", "concern"], ["queue_overflow"], [])),
    ],
)
def test_caps(severities, settings, expected):
    assert enqueued(severities, **settings) == expected

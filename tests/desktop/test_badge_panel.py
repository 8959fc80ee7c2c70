"""The badge's panel, worked with real clicks and keys."""

import json

import pytest

from tests.support.advised import CONCERN, FAILURE, RED_RUN
from tests.support.council import BRIEF, DISSENT, Council, report
from tests.support.user import eventually

INPUT = "document.querySelector('[contenteditable]')"
MARKUP = "<img src=x onerror=\"document.title='run'\"> & <b>bold</b>"


def with_note(advised, **verdict):
    session = advised.session()
    advised.model.script(CONCERN | verdict)
    advised.reviewed_turn(session)
    return session


def test_the_switch_changes_only_its_own_session(advised, desktop):
    sessions = advised.session(), advised.session()
    first, second = desktop.attach(*(session.id for session in sessions))
    second.open().click("switch")
    second.shows(state="off")
    first.shows(state="on")
    assert [advised.status(session)["enabled"] for session in sessions] == [True, False]
    second.click("switch")
    second.shows(state="on")
    first.open()
    assert not desktop.page.evaluate(second.panel)


def test_a_session_can_be_switched_off_before_its_first_event(advised, desktop):
    (badge,) = desktop.attach("sess_early")
    badge.open().click("switch")
    badge.shows(state="off")
    session = advised.session().zcode.session("sess_early")
    session.prompt("A private matter")
    assert advised.journal(session) == []


def test_pin_and_use_default(advised, desktop):
    session = advised.session()
    (badge,) = desktop.attach(session.id)
    assert "global" in badge.open().panel_has("Acme / reviewer")
    desktop.page.evaluate(f"{badge.control('model')}.focus()")
    desktop.page.press("ArrowDown")
    advised.reviewed_turn(session)
    badge.panel_has("110 tokens today")  # a push, which must leave the choice alone
    desktop.page.press("Tab", "Enter")
    assert "pinned" in badge.panel_has("Acme / spare")
    assert advised.status(session)["reviewer"]["model"] == "spare"
    badge.click("default")
    assert "global" in badge.panel_has("Acme / reviewer")


def test_with_no_provider_it_says_what_to_do(user, desktop):
    (badge,) = desktop.attach("draft")
    assert "The instant checks still run" in badge.open().panel_has("Add a model provider")


def test_a_note_stays_text_and_a_delivered_one_is_retracted(advised, desktop):
    session = with_note(advised, note=f"The discount is applied twice in {MARKUP}")
    (stored,) = advised.user.json("history")
    assert "img src=x" in stored["note"]
    (badge,) = desktop.attach(session.id)
    text = badge.open().panel_has(stored["note"])
    assert all(part in text for part in ("Concern", "reviewer", FAILURE, "not delivered yet"))
    assert "[advisor:concern]" in session.prompt("Go on").context
    badge.panel_has("\ndelivered")
    badge.click("dismiss")
    badge.panel_has("dismissed")
    assert "The user dismissed the note" in session.bash("ls").context
    assert not desktop.page.evaluate(badge.part("img, b"))
    assert not desktop.page.evaluate(badge.control("mute"))


def test_a_check_is_muted_from_its_note(advised, desktop):
    session = advised.session()
    session.bash("pytest", RED_RUN, exit_code=1)
    session.stop("All tests pass.")
    (badge,) = desktop.attach(session.id)
    (note,) = advised.user.json("history")

    def muted():
        return json.loads((advised.user.home / ".zcode/advisor.config.json").read_bytes())["disabledChecks"]

    badge.open().click("mute")
    badge.panel_has("Unmute")
    assert muted() == [note["source"]]
    desktop.page.press("Enter")  # the button has kept the focus
    badge.panel_has("Mute this check")
    advised.user.write(".zcode/advisor.config.json", "{broken")
    badge.click("mute")
    assert "advisor.config.json" in desktop.page.until(f"{badge.part('[role=alert]')}.innerText")


@pytest.mark.parametrize("typed", ["", "see"])
def test_several_lines_go_into_lexical_unsent(advised, desktop, typed):
    session = with_note(advised, note="折扣被应用了两次。Check `total()` first.")
    (badge,) = desktop.attach(session.id, lexical=True)
    page = desktop.page
    page.click(INPUT)
    page.press(*typed)
    badge.open().click("insert")
    lines = [
        *filter(None, [typed]),
        "[advisor:concern] 折扣被应用了两次。Check `total()` first.",
        f"Evidence: {FAILURE}",
    ]
    eventually(lambda: page.evaluate(f"{INPUT}.editorText()") == "\n".join(lines))
    page.press("!")
    eventually(lambda: page.evaluate(f"{INPUT}.editorText()") == "\n".join(lines) + "!")
    assert page.evaluate("submitted") == 0


def test_it_works_by_keyboard_and_takes_no_keystroke(advised, desktop):
    session = advised.session()
    (badge,) = desktop.attach(session.id)
    page = desktop.page
    page.click(INPUT)
    page.press(*"ab")
    advised.model.script(CONCERN)
    advised.reviewed_turn(session)
    badge.shows(health="green")
    page.press(*" c", "Tab", "Tab", "Tab", "Enter")
    page.until(badge.control("switch"))
    page.press("Tab", " ")
    badge.shows(state="off")
    page.press(" ")
    badge.shows(state="on")
    page.press("x", "Escape")
    assert not page.evaluate(badge.panel)
    assert page.evaluate(f"{badge.host}.shadowRoot.activeElement === {badge.button}")

    page.click(INPUT)
    badge.open()
    page.press("Escape", "d")
    assert page.evaluate(f"{INPUT}.textContent") == "ab cd"
    assert page.evaluate("keysSeen") == [*"ab c", "Tab", "Tab", "Tab", "d"]
    assert page.evaluate("submitted") == 0


def test_a_council_shows_its_progress_and_report_and_can_be_cancelled(advised, desktop):
    session, council = advised.session(), Council(advised)
    badge, other = desktop.attach(session.id, "sess_other")
    council.hold("ash")
    with council.start("--rounds", "1", env={"ZCODE_SESSION_ID": session.id}) as running:
        desktop.page.until(f"{badge.button}.innerText === 'Council 3/4'")
        assert "Council" not in desktop.page.evaluate(f"{other.button}.innerText")
        badge.open().click("cancel")
        assert "## Council Abort" in running.communicate()[0]
    desktop.page.until(f"!{badge.control('cancel')}")

    council.script("reviewer", report(risks=f"It may render {MARKUP}"))
    assert "Council Report" in session.prompt(f"/council --rounds 1 {BRIEF}").context
    desktop.page.until(f"{badge.panel}.textContent.includes('Council Report')")
    badge.click("report")
    assert "img src=x" in badge.panel_has(DISSENT)
    assert not desktop.page.evaluate(badge.part("img, b"))

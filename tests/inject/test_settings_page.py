"""The settings page in Chromium, against a real controller."""

import pytest

from companion.core.checks import CHECKS
from companion.system.runtime import shown_command
from tests.support.advised import CONCERN, FAILURE
from tests.support.panel import Panel, saved
from tests.support.user import eventually

SECTIONS = ("overview", "sessions", "history", "sent", "reviewer", "checks", "budgets", "council", "general")
MARKUP = '<img src="icon.png" id="planted"> is not escaped.'


@pytest.fixture
def page(user):
    with Panel(user).page() as opened:
        yield opened


def becomes(user, key, value):
    eventually(lambda: saved(user).get(key) == value)


def test_every_section_shows_in_both_languages_with_named_controls(advised, page):
    advised.model.default = CONCERN
    advised.reviewed_turn(advised.session())
    page.tab.evaluate("window.faults = []")
    for event in ("error", "unhandledrejection", "securitypolicyviolation"):
        page.tab.evaluate(f"addEventListener('{event}', event => faults.push(String(event.reason ?? event.message)))")
    for locale, title in (("zh-CN", "通用"), ("en", "General")):
        page.open("general")
        page.pick("locale", locale)
        page.sees(title)
        for section in SECTIONS:
            page.open(section)
            assert not {"undefined", "null", "NaN", "[object"} & set(page.text.split()), section
            nodes = page.tab.call("Accessibility.getFullAXTree")["nodes"]
            roles = ("button", "switch", "textbox", "searchbox", "combobox", "radio")
            assert all(node["name"]["value"] for node in nodes if node["role"]["value"] in roles), section
    assert page.tab.evaluate("faults") == []


def test_the_theme_follows_the_system(page):
    def brightness(theme):
        page.tab.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])
        return int(page.tab.evaluate(r"getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]"))

    assert brightness("dark") < 50 < 200 < brightness("light")


def test_a_reviewer_is_chosen_only_by_the_button_and_then_tried(advised, user):
    user.write(".zcode/advisor.config.json", {})
    advised.model.models = ["reviewer", "brand-new"]
    with Panel(user).page() as page:
        page.click("choose-reviewer")
        page.click("provider-acme")
        page.click("fetch-models")
        page.pick("model", "brand-new")
        assert (saved(user), advised.model.requests) == ({}, [])
        page.click("use")
        page.sees("1 of 1 passed")
        assert saved(user) == {"zcodeProvider": "acme", "model": "brand-new"}
        assert [request.model for request in advised.model.requests] == ["brand-new"]

        advised.model.script("", "")
        page.click("probe")
        page.tab.until(r"/[34] of 5 passed/.test(document.body.innerText)")

        page.click("provider-")
        page.click("use")
        becomes(user, "zcodeProvider", "")
        assert user.json("status")["reviewer"] is None


def test_refresh_finds_an_excluded_provider_with_its_reason(advised, page):
    page.open("reviewer")
    advised.model.key = ""
    advised.provide()
    page.click("refresh")
    page.sees("It has no API key")
    assert page.read("provider-acme", "disabled")
    page.open("overview")
    page.sees("providers --all")


def test_numbers_as_people_type_them(user, page):
    page.open("budgets")
    for typed, value in [("1,500,000", 1_500_000), (" ２５００ ", 2500), ("30，000", 30_000), ("", None)]:
        page.type("maxTokensPerDay", typed)
        becomes(user, "maxTokensPerDay", value)
    eventually(lambda: page.read("maxTokensPerDay") == "2,000,000")
    for typed, words in [("9", "must be at most 3"), ("1,5", "must be a whole number")]:
        page.type("maxBlocksPerTurn", typed)
        page.sees(words)
        assert (page.read("maxBlocksPerTurn"), saved(user).get("maxBlocksPerTurn")) == (typed, None)


def test_switches_work_by_keyboard_and_keep_the_focus(user, page):
    page.open("checks")
    page.tab.evaluate("document.getElementById('pause').focus()")
    page.tab.press(" ", "Tab", " ")
    becomes(user, "disabledChecks", [CHECKS[0].name])
    page.sees("Paused: nothing is recorded")
    assert user.json("status")["paused"]
    page.tab.press(" ")
    becomes(user, "disabledChecks", [])


def test_a_change_from_elsewhere_shows_and_spares_what_is_being_typed(user, page):
    page.open("checks")
    page.type("taskGuard.staleAfterCalls", "1", end=None)
    user.configure(taskGuard={"maxListItems": 9})
    eventually(lambda: page.read("taskGuard.maxListItems") == "9")
    page.tab.press("2")
    page.click("taskGuard.rejectMissingActive")
    becomes(user, "taskGuard", {"maxListItems": 9, "staleAfterCalls": 12, "rejectMissingActive": True})


def test_the_council_is_edited_without_losing_a_member_added_elsewhere(advised, user, page):
    def member(model, provider="", variant=""):
        return {"provider": provider, "model": model, "variant": variant}

    page.open("council")
    page.pick("new-member-provider", "acme")
    page.pick("new-member-model", "spare")
    page.click("add-member")
    becomes(user, "council", {"members": [member("spare", "acme")]})

    page.type("member-0-variant", "high", end=None)
    page.tab.evaluate("Object.defineProperty(document, 'hidden', {value: true})")  # so the page is out of date
    page.tab.until("!document.querySelector('.toast')")
    user.configure(council={"members": [{"model": "other"}, member("spare", "acme")]})
    page.tab.press("Enter")
    members = [member("other"), member("spare", "acme", "high")]
    becomes(user, "council", {"members": members})

    eventually(lambda: page.read("member-1-variant") == "high")
    page.click("member-0-remove")
    page.pick("chair-model", "\n")
    page.type("chair-model", "unlisted")
    page.pick("council.quorum", "all")
    becomes(user, "council", {"members": members[1:], "chair": member("unlisted"), "quorum": "all"})


def test_notes_sessions_and_what_was_sent_stay_text_and_can_be_searched(advised, user, page):
    advised.model.default = CONCERN | {"note": MARKUP}
    session, other = advised.session(MARKUP), advised.session()
    advised.reviewed_turn(session)
    page.sees("110 of 2,000,000")
    assert page.tab.evaluate("document.querySelector('.reviews .bars :last-child:has(.filled)').title").endswith(": 1")
    for section in ("sent", "history"):
        page.open(section)
        page.sees(FAILURE)
        assert 'id="planted"' in page.text
        assert page.read("planted", "id") is None
    page.type("note-search", "100%", end=None)
    page.sees("No note matches")

    page.open("sessions")
    page.type("session-search", session.id.upper(), end=None)
    eventually(lambda: other.id not in page.text)
    page.click(f"switch-{session.id}")
    eventually(lambda: not advised.status(session)["enabled"])
    assert advised.status(other)["enabled"]
    page.click(f"notes-{session.id}")
    page.sees(FAILURE)


def test_the_code_leaves_the_address_and_a_used_link_says_so(user):
    panel = Panel(user)
    with panel.page() as page:
        link = panel.link()
        tab = page.browser.open(link)
        tab.until("document.body.innerText.includes('Overview')")
        tab.go()
        tab.until("document.body.innerText.includes('Overview')")
        assert tab.evaluate("location.href") == f"{panel.url}/"
        assert panel.token not in tab.evaluate("document.documentElement.outerHTML")
        page.browser.open(link).until("document.body.innerText.includes('This link no longer works')")


def test_the_page_says_when_the_controller_has_gone(user, page):
    page.sees("Overview")
    user.run("stop")
    page.sees("The advisor has stopped")
    assert f"{shown_command()} panel" in page.text


def test_start_at_login(user, page):
    page.open("general")
    # From the bottom up: the hint of "autostart" changes with it, and moves what is below.
    for control in ("takeOver", "openZcodeAtLogin", "autostart"):
        page.click(control)
    eventually(lambda: saved(user) == {"openZcodeAtLogin": False, "takeOver": True})
    eventually(lambda: Panel(user).get("autostart").result["enabled"])


@pytest.mark.parametrize("deletes", [False, True])
def test_uninstalling_asks_first_and_keeps_history_unless_told(advised, user, page, deletes):
    advised.session()
    page.open("general")
    page.click("uninstall")
    page.tab.press("Enter")  # the focus is on Cancel
    assert not page.read("confirm-uninstall", "open")
    page.click("uninstall")
    if deletes:
        page.click("delete-history")
    page.click("do-uninstall")
    page.sees("is uninstalled")
    eventually(lambda: not user.processes())
    assert (advised.state_dir / "advisor.sqlite").exists() != deletes
    assert "is uninstalled" in page.text

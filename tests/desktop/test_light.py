"""What the badge says of its pane's session."""

import threading

import pytest

from tests.support.advised import CONCERN
from tests.support.badges import Badge
from tests.support.models import Reply
from tests.support.zcode import ZCode


def test_the_light_follows_its_own_sessions_reviews(advised, desktop):
    session, idle = advised.session(), advised.session()
    badge, other = desktop.attach(session.id, idle.id)
    page, marks = desktop.page, set()

    def turns(light):
        badge.shows(health=light)
        marks.add(page.evaluate(f"{badge.part('.shield')}.lastChild.getAttribute('d')"))

    turns("grey")
    advised.model.script(Reply(CONCERN | {"severity": "blocker"}, wait=(release := threading.Event())))
    advised.failing_turn(session)
    badge.tooltip_has("Reviewing")
    page.until(badge.part(".busy"))
    turns("grey")
    release.set()
    turns("green")
    assert page.until(f"{badge.part('.count.blocker')}.innerText") == "! 1"
    assert "Last success" in badge.tooltip_has("1 unread")

    advised.user.configure(maxTokensPerDay=1)
    turns("yellow")
    badge.tooltip_has("maxTokensPerDay")
    advised.user.configure(maxTokensPerDay=10**6)
    advised.model.default = 400
    session.prompt("Go on")
    advised.failing_turn(session)
    turns("red")
    assert "Last try" in badge.tooltip_has("400")
    assert len(marks) == 4
    other.shows(health="grey")
    assert not page.evaluate(other.part(".count"))

    badge.open()
    page.until(f"!{badge.part('.count')}")
    assert advised.status(session)["notes"]["unread"] == 0


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [("absent", "not installed in ZCode"), ("disabled", "disabled in ZCode"), ("late", "opened before the plugin")],
)
def test_a_turn_without_hooks_is_not_watched(user, desktop, plugin, cause):
    session = ZCode(user).session()
    session.prompt("Fix it")
    if plugin == "disabled":
        user.write(".zcode/cli/config.json", {"plugins": {"enabled": False}})
    if plugin != "absent":
        user.run("install")
    (badge,) = desktop.attach(session.id)
    badge.shows(state="unwatched", health="grey")
    badge.tooltip_has(cause)
    assert desktop.page.evaluate(f"{badge.button}.innerText") == "Not watched"
    assert user.json("status")["sessions"] == []


def test_a_turn_that_zcode_did_not_save_here_is_remote(advised, desktop):
    (badge,) = desktop.attach("sess_far")
    badge.shows(state="on", health="grey")
    send = "document.querySelector('[type=submit]')"
    desktop.page.evaluate(f"{send}.dataset.testid = 'v4-stop'; pane('sess_far').dataset.sessionId = 'sess_far'")
    desktop.page.evaluate(f"{send}.dataset.testid = 'v4-composer-send'")
    badge.shows(state="unwatched")
    badge.tooltip_has("Install the advisor on that host")


def test_language_and_theme_follow_zcode(user, desktop):
    page = desktop.start("draft")
    page.evaluate("window.zcode = {getSystemLocale: async () => 'zh-CN'}")
    desktop.serve()
    badge = Badge(page)
    badge.tooltip_has("顾问 · 新会话\n发送第一条消息")
    page.evaluate("localStorage.setItem('zcode-locale-preference', 'en-US')")
    badge.tooltip_has("Advisor · New session\nWatching starts")
    user.configure(locale="zh-CN")
    badge.tooltip_has("顾问")
    background = f"getComputedStyle({badge.open().panel}).backgroundColor"
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    page.evaluate("document.documentElement.classList.add('dark')")
    badge.shows(theme="dark")
    assert page.evaluate(background) == "rgb(35, 35, 37)"

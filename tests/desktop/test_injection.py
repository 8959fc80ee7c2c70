"""Where a badge appears, where it does not, and what it survives."""

import json
import signal
import time

import psutil
import pytest

from companion.desktop.injection import WORLD
from companion.desktop.targets import is_renderer
from companion.transport import client
from tests.support.advised import CONCERN, codes
from tests.support.badges import ALL_BADGES, Badge
from tests.support.user import eventually

RENDERER = "file:///opt/ZCode/resources/app.asar/out/renderer/index.html"


@pytest.mark.parametrize(
    ("kind", "url", "expected"),
    [
        ("page", RENDERER, True),
        ("page", f"{RENDERER}?windowKind=main#/chat", True),
        ("page", "file:///C:/Program%20Files/ZCode/resources/app.asar/out/renderer/index.html", True),
        ("page", f"{RENDERER}?a=1&windowKind=update-status", False),
        ("page", RENDERER.replace("index", "login"), False),
        ("page", "http://localhost:3000/out/renderer/index.html", False),
        ("page", "file:///tmp/a.html?/out/renderer/index.html", False),
        ("page", "http://[", False),
        ("webview", RENDERER, False),
        ("iframe", RENDERER, False),
    ],
)
def test_only_zcodes_own_page_is_a_target(kind, url, expected):
    assert is_renderer({"type": kind, "url": url}) is expected


def test_the_badge_is_there_within_a_second_of_attaching(desktop):
    badge = Badge(desktop.start("draft"))
    client.start_controller()
    began = time.monotonic()
    client.call({"operation": "attach", "arguments": {"port": desktop.browser.port}, "locale": "en", "env": {}})
    badge.shows(state="draft")
    assert time.monotonic() - began < 1


def test_one_badge_a_visible_composer_through_every_change(desktop):
    first, _ = desktop.attach("sess_a", "draft")
    page = desktop.page
    assert page.evaluate(f"[...{ALL_BADGES}].map(host => 'composerLeadingContent' in host.parentNode.dataset)") == [
        True,
        True,
    ]
    for change, count in [
        ("addPane('sess_c')", 3),
        ("pane('sess_c').parentNode.style.display = 'none'", 2),
        ("pane('sess_c').parentNode.style.display = ''", 3),
        ("pane('sess_c').parentNode.remove()", 2),
        ("remount('sess_a')", 2),
        (f"{first.host}.remove()", 2),
        (f"(bar => bar.replaceWith(bar.cloneNode(true)))({first.host}.parentNode)", 2),
        ("pane('draft').querySelector('form').style.display = 'none'", 1),
    ]:
        page.evaluate(f"void ({change})")
        first.tooltip_has("\n")
        desktop.has_badges(count)
    page.go()
    desktop.has_badges(2)
    first.tooltip_has("\n")


def test_a_badge_follows_its_pane_to_another_session(advised, desktop):
    reviewed = advised.session()
    advised.reviewed_turn(reviewed)
    (draft,) = desktop.attach("draft")
    draft.shows(state="draft", health="grey")
    assert not desktop.page.evaluate(draft.open().control("switch"))
    desktop.page.evaluate(f"pane('draft').dataset.sessionId = '{reviewed.id}'")
    badge = Badge(desktop.page, reviewed.id)
    badge.shows(state="on", health="green")
    assert not desktop.page.evaluate(badge.panel)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_controller_that_has_gone_is_grey_and_the_next_takes_over(advised, desktop, ending):
    session = advised.session()
    advised.reviewed_turn(session)
    advised.user.run("stop")
    badge = Badge(desktop.start(session.id), session.id)
    controller = desktop.serve()
    badge.shows(health="green")
    controller.send_signal(ending)
    badge.shows(health="grey", state="gone")
    badge.tooltip_has("The controller is not running")
    desktop.serve()
    badge.shows(health="green")
    desktop.has_badges(1)
    badge.open().click("switch")
    badge.shows(state="off")


def test_a_controller_that_was_only_frozen_is_heard_again(desktop):
    badge = Badge(desktop.start("draft"))
    controller = desktop.serve()
    badge.shows(state="draft")
    controller.send_signal(signal.SIGSTOP)
    badge.shows(state="gone")
    controller.send_signal(signal.SIGCONT)
    badge.shows(state="draft")


def test_it_comes_back_after_zcode_is_killed(desktop):
    desktop.attach("draft")
    desktop.browser.close()
    assert str(desktop.browser.port) in desktop.problem("debug_port_unreachable")["message"]
    Badge(desktop.start("draft", port=desktop.browser.port)).shows(state="draft")
    desktop.has_badges(1)
    assert "debug_port_unreachable" not in codes(desktop.user.json("status"))


def test_foreign_pages_and_frames_get_nothing(desktop, user):
    desktop.attach("draft")
    renderer = desktop.url.partition("?")[0]
    copy = user.home / "out/renderer/login.html"
    copy.write_bytes(copy.with_name("index.html").read_bytes())
    foreign = [desktop.browser.open(url) for url in (copy.as_uri(), f"{renderer}?windowKind=update-status")]
    framed = user.write(
        "out/renderer/frame.js", "setInterval(() => parent.postMessage(" + ALL_BADGES + ".length, '*'), 50)"
    )
    inner = user.write(
        "inner/out/renderer/index.html", f'<div contenteditable="true">x</div><script src="{framed.as_uri()}"></script>'
    )
    desktop.page.evaluate(
        f"""window.counts = []; onmessage = event => counts.push(event.data);
        void document.body.prepend(Object.assign(document.createElement("iframe"), {{src: "{inner.as_uri()}"}}))"""
    )
    Badge(desktop.browser.open(renderer)).shows(state="draft")  # a later window, so the others have had their turn
    desktop.page.call("Page.bringToFront")  # or its timers are slowed
    assert set(desktop.page.until("counts.length > 30 && counts")) == {0}
    desktop.page.go(copy.as_uri())
    for page in (*foreign, desktop.page):
        assert page.evaluate(f"{ALL_BADGES}.length") == 0
    desktop.page.go(desktop.url)
    desktop.has_badges(1)


def test_the_page_can_neither_call_nor_click(advised, desktop):
    session = advised.session()
    (badge,) = desktop.attach(session.id)
    page = desktop.page
    assert page.evaluate("Object.getOwnPropertyNames(window).filter(name => /advisor/i.test(name))") == []
    page.evaluate(f"{badge.button}.click()")
    assert not page.evaluate(badge.panel)
    page.evaluate(f"{badge.open().control('switch')}.click()")
    badge.click("pin")
    badge.panel_has("pinned")
    assert advised.status(session)["enabled"]


def test_the_binding_offers_only_the_badges_operations_on_the_panes_session(advised, desktop):
    shown, other = advised.session(), advised.session()
    advised.model.script(CONCERN)
    advised.reviewed_turn(other)
    (note,) = advised.user.json("history")
    desktop.attach(shown.id)
    page = desktop.page
    frame = page.call("Page.getFrameTree")["frameTree"]["frame"]["id"]
    world = page.call("Page.createIsolatedWorld", frameId=frame, worldName=WORLD)["executionContextId"]

    def in_world(expression):
        answer = page.call(
            "Runtime.evaluate", expression=expression, contextId=world, awaitPromise=True, returnByValue=True
        )
        return answer["result"].get("value")

    def ask(*request):
        return in_world(f"zcodeAdvisor.link.ask(...{json.dumps(request)})").get("error", {}).get("code")

    in_world("['{', '[]', '{\"panes\": 1}', 'x'.repeat(1e6)].forEach(text => zcodeAdvisorSend(text))")
    for name in ("forget", "status", "history", "save-settings", "dismiss", "councils", "open-zcode", "nonsense"):
        assert ask(shown.id, name) == "unknown_operation"
    assert ask(other.id, "badge-switch", {"enabled": False}) == "unknown_operation"
    assert ask(shown.id, "badge-dismiss", {"note": note["id"]}) == "forbidden"
    assert ask(shown.id, "badge-cancel-council", {"id": "another"}) == "forbidden"
    assert ask(shown.id, "badge-switch", {"enabled": "perhaps"}) == "bad_request"
    assert ask(shown.id, "badge-switch", {"enabled": False, "session": other.id}) is None
    assert [advised.status(session)["enabled"] for session in (shown, other)] == [False, True]


def test_without_its_anchors_it_floats_and_doctor_says_why(desktop):
    desktop.attach("sess_a")
    page = desktop.page
    page.evaluate("document.querySelector('form').dataset.testid = 'v5-composer'")
    badge = Badge(page)
    badge.shows(zcodeAdvisor="floating")
    desktop.has_badges(1)
    assert page.box(badge.host)["right"] > page.evaluate("innerWidth") - 20
    eventually(lambda: "floats in a corner" in desktop.user.run("doctor", check=False).stdout)
    badge.open().click("switch")
    badge.shows(state="off")
    page.evaluate("document.querySelector('form').dataset.testid = 'v4-composer'")
    badge.shows(zcodeAdvisor="")
    eventually(lambda: "badge_floating" not in codes(desktop.user.json("status")))


def test_a_screen_with_nothing_to_type_in_has_no_badge(desktop):
    desktop.attach("draft")
    desktop.page.evaluate("document.querySelector('main').replaceChildren()")
    desktop.has_badges(0)
    desktop.page.evaluate("addPane('draft')")
    desktop.has_badges(1)


def test_it_comes_back_after_the_renderer_crashes(desktop):
    (badge,) = desktop.attach("draft")
    desktop.page.call("Inspector.enable")
    for process in psutil.Process(desktop.browser.process.pid).children(recursive=True):
        if "--type=renderer" in " ".join(process.cmdline()):
            process.kill()
    desktop.page.wait_for_event("Inspector.targetCrashed")
    desktop.page.call("Page.reload")
    badge.shows(state="draft")
    desktop.has_badges(1)

"""What the tray icon shows."""

from companion.controller.health import GATES, readiness
from companion.controller.operations.status import view_of
from companion.controller.operations.table import Arguments, Caller, operation
from companion.controller.views import Light, View
from companion.core.messages import Locale, Message

_NO_SESSION = Message("no session yet", "尚无会话")


class GlanceView(View):
    light: Light
    summary: str
    paused: bool
    locale: Locale


@operation(reads_only=True)
async def glance(caller: Caller, _: Arguments) -> GlanceView:
    """The health of the latest session. It is polled, so it reads no other."""
    advisor, effective = caller.advisor, caller.effective()
    speaker = Caller(advisor, effective.screen_locale)  # the tray follows the setting without reading it
    light: Light = "grey"
    if advisor.sessions.are_paused:
        summary = speaker.say(GATES["paused"])
    elif latest := advisor.store.sessions.latest(1):
        health = view_of(speaker, latest[0]).health
        light, summary = health.light, health.summary
    elif obstacle := readiness(advisor, effective).obstacle:
        light, summary = "yellow", speaker.say(obstacle.message)
    else:
        summary = speaker.say(_NO_SESSION)
    return GlanceView(light=light, summary=summary, paused=advisor.sessions.are_paused, locale=speaker.locale)

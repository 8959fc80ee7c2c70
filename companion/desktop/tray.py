"""The tray icon's own process. The controller never imports this."""

import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import filelock
from PIL import Image, ImageDraw

from companion.core.messages import Locale, Message
from companion.core.text import one_line, shorten
from companion.desktop import tray_slot
from companion.system import location, menu_bar
from companion.system.language import system_locale
from companion.system.runtime import APP_NAME
from companion.transport import client
from companion.transport.owner import read_owner

_TICK_SECONDS = 1  # between looks at the ticket
_TICKS_PER_GLANCE = 5
_REVIVAL_SECONDS = 30
_SUMMARY_CHARS = 100  # Windows refuses a tooltip of over 127
COLOURS = {"green": "#2da44e", "yellow": "#e3b341", "red": "#d1242f", "grey": "#8c959f"}

_STATUS = Message("Advisor: {summary}", "顾问：{summary}")
_DOWN = Message("not running; the next hook starts it", "未运行，下一个钩子会启动它")
_OPEN_ZCODE = Message("Open ZCode", "打开 ZCode")
_SETTINGS = Message("Settings…", "设置…")
_PAUSE = Message("Pause everywhere", "全部暂停")
_QUIT = Message("Quit", "退出")


@dataclass(frozen=True)
class Glance:
    locale: Locale
    light: str = "grey"
    summary: str = ""  # empty: no controller answers
    paused: bool = False

    @property
    def status(self) -> str:
        summary = shorten(one_line(self.summary), _SUMMARY_CHARS) or _DOWN
        return _STATUS.format(summary=summary).text(self.locale)


class Tray:
    def __init__(self) -> None:
        pystray = menu_bar.load_pystray()
        self._glance = Glance(system_locale())
        self._wake = threading.Event()
        self._revived_at = -float(_REVIVAL_SECONDS)
        self.icon = pystray.Icon("zcode-advisor", picture("grey"), APP_NAME, pystray.Menu(self._items))

    def run(self) -> None:
        _delegate = menu_bar.become_accessory(partial(tray_slot.run_detached, "launch"))
        self.icon.run(self._watch)

    def _items(self) -> Iterator[Any]:
        from pystray import Menu, MenuItem

        glance, locale = self._glance, self._glance.locale
        yield MenuItem(glance.status, None, enabled=False)
        yield Menu.SEPARATOR
        yield MenuItem(_OPEN_ZCODE.text(locale), lambda: tray_slot.run_detached("launch"))
        yield MenuItem(_SETTINGS.text(locale), lambda: tray_slot.run_detached("panel"), default=True)
        yield MenuItem(_PAUSE.text(locale), lambda: self._set_paused(not glance.paused), lambda _: glance.paused)
        yield Menu.SEPARATOR
        yield MenuItem(_QUIT.text(locale), self._quit)

    def _watch(self, _icon: object) -> None:
        try:
            menu_bar.on_main_thread(lambda: setattr(self.icon, "visible", True))
            tick = 0
            while tray_slot.is_wanted() and location.anchor().exists():
                if self._wake.is_set() or tick % _TICKS_PER_GLANCE == 0:
                    self._wake.clear()
                    self._refresh()
                self._wake.wait(_TICK_SECONDS)
                tick += 1
        finally:
            self.icon.stop()

    def _refresh(self) -> None:
        try:
            seen = _call("glance")
            glance = Glance(seen["locale"], seen["light"], seen["summary"], seen["paused"])
        except (client.ControllerDown, KeyError):
            glance = replace(self._glance, light="grey", summary="")
            self._revive()
        if glance != self._glance:
            self._glance = glance
            menu_bar.on_main_thread(self._draw)

    def _draw(self) -> None:
        self.icon.icon = picture(self._glance.light)
        if self.icon.HAS_MENU:  # the bare X11 icon has none, and takes only Latin-1 for a title
            self.icon.title = self._glance.status
        self.icon.update_menu()

    def _revive(self) -> None:
        """A controller that was stopped removes its record; one that crashed leaves it."""
        owner = read_owner()
        if owner and not owner.is_alive() and time.monotonic() - self._revived_at >= _REVIVAL_SECONDS:
            self._revived_at = time.monotonic()
            _start_and_call("stay")

    def _set_paused(self, paused: bool) -> None:
        _start_and_call("pause", paused=paused)
        self._wake.set()

    def _quit(self) -> None:
        client.stop_controller()
        tray_slot.withdraw_ticket()
        self._wake.set()


def picture(light: str) -> Image.Image:
    """Our icon, with the light in its corner."""
    with Image.open(location.icon_file()) as source:
        image = source.convert("RGBA").resize((64, 64))
    ImageDraw.Draw(image).ellipse((36, 36, 63, 63), COLOURS[light], "white", 3)
    return image


def run() -> None:
    """Returns at once if another process shows the icon and is not about to leave."""
    with contextlib.suppress(filelock.Timeout), tray_slot.lock().acquire(timeout=tray_slot.HANDOVER_SECONDS):
        Tray().run()


def _call(operation: str, **arguments: object) -> Any:
    """Raises `KeyError` if the controller refuses."""
    return client.call({"operation": operation, "arguments": arguments, "locale": "en", "env": {}})["result"]


def _start_and_call(operation: str, **arguments: object) -> None:
    with contextlib.suppress(client.ControllerDown, KeyError):  # the next glance shows how things stand
        client.start_controller()
        _call(operation, **arguments)

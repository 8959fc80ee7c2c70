"""What a tray icon needs on one system and not on the others."""

import contextlib
import importlib
import os
import sys
from collections.abc import Callable
from types import ModuleType


def load_pystray() -> ModuleType:
    """On Linux it fails to go on to its next toolkit if PyGObject is there and lacks a library."""
    for next_backend in ("gtk", "xorg"):
        with contextlib.suppress(ValueError):
            return importlib.import_module("pystray")
        os.environ["PYSTRAY_BACKEND"] = next_backend
    return importlib.import_module("pystray")


def on_main_thread(work: Callable[[], None]) -> None:
    """AppKit may be touched from no other. Elsewhere pystray hands the work over by itself."""
    if sys.platform == "darwin":
        from PyObjCTools.AppHelper import callAfter

        callAfter(work)
    else:
        work()


def become_accessory(on_reopen: Callable[[], None]) -> object:
    """Stay out of the Dock. Returns what the caller must keep alive.

    While the icon runs, macOS takes it for the app: opening the app again starts nothing, and only tells the icon.
    """
    delegate = None
    if sys.platform == "darwin":
        import AppKit

        class Reopening(AppKit.NSObject):  # type: ignore[misc]
            def applicationShouldHandleReopen_hasVisibleWindows_(self, _app: object, _has_windows: bool) -> bool:
                on_reopen()
                return False

        app, delegate = AppKit.NSApplication.sharedApplication(), Reopening.alloc().init()
        app.setActivationPolicy_(AppKit.NSApplicationActivationPolicyAccessory)
        app.setDelegate_(delegate)
    return delegate

"""Whether this process can put a window on a screen."""

import os
import sys


def has_screen() -> bool:
    """GTK crashes where there is none, and a text browser would wait for keys that never come."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def has_web_view() -> bool:
    """Loads the system's web view, so only a window's own process may ask."""
    if not has_screen():
        return False
    from webview.guilib import initialize

    try:
        toolkit = initialize()
    except Exception:  # each fails in its own way
        return False
    if toolkit.renderer == "gtkwebkit2":  # it loads even if the screen that is named is gone
        return toolkit.Gdk.Display.get_default() is not None
    # Without WebView2, Windows offers Internet Explorer's engine, which can't run our pages.
    return bool(toolkit.renderer != "mshtml")

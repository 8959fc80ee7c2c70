"""macOS: an application that is only a script, so that Launchpad and Spotlight list it."""

import os
import plistlib
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from companion.core.messages import Message, UserError
from companion.system.autostart.launchd import LABEL
from companion.system.files import write_atomic
from companion.system.location import icon_file
from companion.system.runtime import APP_NAME
from companion.system.shortcuts.mark import MARK, is_marked

_INFO = {
    "CFBundleName": APP_NAME,
    "CFBundleIdentifier": f"{LABEL}.shortcut",
    "CFBundlePackageType": "APPL",
    "CFBundleExecutable": "launch",
    "CFBundleIconFile": "icon.icns",
    "CFBundleGetInfoString": MARK,
    # A script names no architecture, and Apple silicon would ask for Rosetta.
    "LSArchitecturePriority": ["arm64", "x86_64"],
    "LSUIElement": True,
}

_TAKEN = Message("{path} is an application already, and is left alone.", "{path} 已是一个应用程序，未作改动。")
_TAKEN_REMEDY = Message(
    "Use it, or move it to the Trash and run `zcode-advisor shortcut install` again.",
    "可直接使用它，或将它移到废纸篓后再次运行 `zcode-advisor shortcut install`。",
)


class AppStub:
    def __init__(self) -> None:
        self.path = Path.home() / "Applications" / f"{APP_NAME}.app"

    def is_ours(self) -> bool:
        return is_marked(self.path / "Contents/Info.plist")

    def write(self, argv: Sequence[str]) -> None:
        from PIL import Image

        if self.path.exists() and not self.is_ours():
            raise UserError("shortcut_taken", _TAKEN.format(path=self.path), _TAKEN_REMEDY)
        contents = self.path / "Contents"
        write_atomic(contents / "Info.plist", plistlib.dumps(_INFO))
        write_atomic(script := contents / "MacOS/launch", os.fsencode(f"#!/bin/sh\nexec {shlex.join(argv)}\n"))
        script.chmod(0o755)
        (contents / "Resources").mkdir(exist_ok=True)
        with Image.open(icon_file()) as icon:
            icon.save(contents / "Resources/icon.icns")

    def remove(self) -> None:
        shutil.rmtree(self.path)

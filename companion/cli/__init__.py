"""The command line."""

import sys


def main() -> None:
    # Imported here, so that importing one module of this package does not load them all.
    if sys.argv[1:] == ["tray"]:  # it stays all day, so it loads none of the command line
        from companion.desktop.tray import run
    elif sys.argv[1:] == ["serve"]:  # and so does this
        from companion.cli.serving import run
    elif sys.argv[1:] == ["parse-event"]:  # the controller's helper, for which a hook is waiting
        from companion.controller.parsing import main as run
    else:
        from companion.cli.app import run

    run()

"""Where both executables of the frozen app begin."""

import os
import sys
from pathlib import Path

from companion.system import processes, runtime


def main() -> None:
    bundle = runtime.bundle_dir()
    assert bundle is not None
    processes.keep_libraries_from_children(bundle)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the windowless program on Windows
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    if not sys.argv[1:] and Path(sys.executable).stem == runtime.APP_NAME:
        sys.argv.append("launch")

    match sys.argv[1:]:
        case ["serve", "--on-demand"]:  # without the command line, which the controller would carry about
            import companion.controller.__main__  # noqa: F401
        case ["installer", step]:
            import installer_steps

            installer_steps.run(step)
        case _:
            from companion import cli

            cli.main()


if __name__ == "__main__":
    main()

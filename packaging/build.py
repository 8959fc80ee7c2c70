"""Build the packages that this system can build, check them, and say what was skipped."""

import argparse
import hashlib
import shutil
import sys
import tempfile
from pathlib import Path

from freeze import freeze
from packages import PACKAGES, Package, Skipped
from project import COMMAND_IN_APP, PACKAGE_NAME, ROOT, SYSTEM, BuildError, run
from trial import try_out


def build(output: Path, work: Path) -> list[Path]:
    """Nothing reaches `output` unchecked."""
    print(f"Freezing {PACKAGE_NAME}", flush=True)
    app = freeze(work)
    files = []
    for package in PACKAGES:
        try:
            if package.system != SYSTEM:
                raise Skipped(f"PyInstaller builds for {package.system} only on {package.system}")
            files.append(_make_and_check(package, app, work))
        except Skipped as reason:
            print(f"Skipped {package.system} {package.ending.lstrip('.-')}: {reason}", flush=True)
    output.mkdir(parents=True, exist_ok=True)
    return [Path(shutil.move(file, output / file.name)) for file in [*files, _write_checksums(files, work)]]


def _make_and_check(package: Package, app: Path, work: Path) -> Path:
    file = work / (PACKAGE_NAME + package.ending)
    package.make(app, Path(tempfile.mkdtemp(dir=work)), file)
    if package.unpack is None:
        print(f"Not checked: {file.name}, since running it would install it", flush=True)
        return file
    unpacked = package.unpack(file, Path(tempfile.mkdtemp(prefix="un packed ", dir=work)))
    try_out(unpacked / COMMAND_IN_APP)
    if SYSTEM == "macos":  # afterwards, since an app that wrote into itself would have broken the seal
        run("codesign", "--verify", "--deep", "--strict", unpacked)
    print(f"Checked {file.name}: unpacked, it reviewed a turn through its own hooks", flush=True)
    return file


def _write_checksums(files: list[Path], folder: Path) -> Path:
    lines = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files]
    sums = folder / f"{PACKAGE_NAME}.sha256"
    sums.write_bytes("".join(lines).encode())
    return sums


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="DIR", help="default: dist/")
    output = parser.parse_args().output
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        try:
            files = build(output, Path(work))
        except (BuildError, OSError) as error:
            sys.exit(str(error))
    for file in files:
        print(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()

"""The interpreter for hooks: this Python, cut down to what the relay imports, in a folder that runs anywhere."""

import encodings
import importlib.util
import py_compile
import shutil
import sys
import sysconfig
from pathlib import Path

from PyInstaller.depend.bindepend import get_python_library_path

from companion.system import interpreter
from project import MACOS_VERSION, PACKAGING, ROOT, run

# `recovery` brings in all that a hook can need.
_LIST_MODULES = """
import sys; sys.path.append(sys.argv[1]); import relay.recovery
print(*(name for name in sys.modules if name.partition(".")[0] not in ("relay", "__main__")))
"""
# Python does not start without the codec of the user's locale, such as GBK.
_MULTIBYTE_CODECS = ["_multibytecodec", *(f"_codecs_{region}" for region in ("cn", "hk", "jp", "kr", "tw"))]


def build(folder: Path) -> None:
    library = folder / "lib"
    library.mkdir(parents=True)
    if sys.platform == "win32":
        _copy_programs(folder)
    else:
        _link_program(folder)
    needed = run(sys.executable, "-I", "-S", "-c", _LIST_MODULES, ROOT / "plugin").split()
    codecs = [f"encodings.{file.stem}" for file in Path(encodings.__file__).parent.glob("[!_]*.py")]
    for name in {*needed, *codecs, *_MULTIBYTE_CODECS}:
        _add_module(name, library)
    # With this file beside it, Python looks nowhere else: not at the registry, the environment or its own prefix.
    for name in {interpreter.program_name(), interpreter.program_name(windowless=True)}:
        (folder / name).with_suffix("._pth").write_text("lib\n", encoding="ascii")
    if sys.platform == "linux":
        run("strip", "--strip-debug", *folder.rglob("*.so*"))


def _copy_programs(folder: Path) -> None:
    """Windows looks beside a program for its libraries, so the makers' own files do, with their signatures."""
    for pattern in ("python.exe", "pythonw.exe", "python3?*.dll", "vcruntime140*.dll", "zlib.dll"):
        for file in Path(sys.base_prefix).glob(pattern):
            shutil.copy(file, folder)


def _link_program(folder: Path) -> None:
    shared = Path(get_python_library_path())
    if sys.platform == "darwin":
        library = shutil.copyfile(shared, folder / "libpython.dylib")
        run("install_name_tool", "-id", f"@executable_path/{library.name}", library)
        run("codesign", "--force", "--sign", "-", library)
        options = [f"-mmacosx-version-min={MACOS_VERSION}"]
    else:
        library = shutil.copyfile(shared, folder / sysconfig.get_config_var("INSTSONAME"))
        options = ["-Wl,--disable-new-dtags,-rpath,$ORIGIN"]  # unlike a RUNPATH, it outranks LD_LIBRARY_PATH
    run("cc", "-o", folder / interpreter.program_name(), PACKAGING / "bare_python.c", library, *options)


def _add_module(name: str, library: Path) -> None:
    """As bytecode alone, which can't go stale and saves a look at the source."""
    if name in ("os.path", "typing.io", "typing.re"):  # aliases, which no finder knows
        return
    spec = importlib.util.find_spec(name)
    if spec is None or not spec.has_location or spec.origin is None:  # built into the library
        return
    file = Path(spec.origin)
    if file.suffix == ".py":
        relative = file.relative_to(sysconfig.get_path("stdlib"))
        py_compile.compile(str(file), str(library / relative.with_suffix(".pyc")), relative.as_posix(), doraise=True)
    else:
        shutil.copyfile(file, library / file.name)

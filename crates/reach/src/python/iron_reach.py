"""Tells iron's tracer which changed Python functions a watched run calls.

A changed module is compiled with a trap at the start of each function that differs, so all other
code runs at full speed, in any thread or child. The tracer counts every use of a changed file, and
every listing of a changed folder, unless this hook has excused it first.
"""

from __future__ import annotations

import builtins
import os
import posix
import sys
from _frozen_importlib_external import SourceFileLoader

import iron_outline as outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

TRAP = "__iron_trap__"

# These look for modules and tests. What they find matters only once it is opened, which is not excused.
FINDERS = ("importlib.metadata", "importlib_metadata", "pkg_resources", "_pytest.")

# These look at paths only on behalf of their callers.
HELPERS = ("os", "pathlib", "posixpath", "genericpath", "glob", "_pytest._py.path", __name__)

# These packages act on the docstrings of the project's functions.
DOCSTRING_READERS = ("ply", "doctest")

# Of a larger collection, only the size is compared.
MOST_ITEMS = 1000

with open(os.path.join(os.path.dirname(__file__), "changes"), "rb") as listing:
    BASELINE, CANDIDATE, *CHANGED = map(os.fsdecode, listing.read().split(b"\0"))

changes: dict[str, outline.Change] = {}
telltales: set[str] = set()
sprung: set[str] = set()

# The project's modules that have been imported, and their variables as the present case began.
own_modules: set[str] = set()
state_before: dict[str, object] = {}


def tell(kind: str, text: str, access: Callable[[bytes, int], bool] = os.access) -> None:
    access(os.fsencode(f"/dev/null/iron:{kind}:{text}"), os.F_OK)


def begin_case(name: str) -> None:
    """For a harness that runs many cases in one process."""
    sprung.clear()
    state_before.update((module, state_of(module)) for module in own_modules)
    tell("case", name)


def end_case(is_last: bool) -> None:
    if any(state_of(module) != state for module, state in state_before.items()):
        tell("leaves", "")
    if is_last:
        tell("end", "")


def state_of(module: str) -> object:
    """A value that changes when one of a module's variables is assigned, or what it holds directly."""
    variables = getattr(sys.modules.get(module), "__dict__", {}).copy()
    return {name: held_by(value) for name, value in variables.items() if not name.startswith("__") and type(value) is not type(sys)}


def held_by(value: Any) -> object:
    if type(value) not in (list, set, dict):
        return id(value)
    items = value.values() if type(value) is dict else value
    return id(value), len(value), len(value) <= MOST_ITEMS and list(map(id, list(items)))


def trap(kind: str, function: str) -> None:
    if function not in sprung:
        tell(kind, function)
        sprung.add(function)


def read_excused(path: str) -> bytes:
    tell("excuse", path)
    with open(path, "rb") as file:
        return file.read()


def place_of(path: str) -> str | None:
    """A file's path within its tree, if it is the project's own."""
    real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    inner = min((real[len(top) + 1 :] for top in (BASELINE, CANDIDATE) if real.startswith(top + "/")), key=len, default=None)
    return None if inner is None or "site-packages/" in inner else inner


def with_traps(source: bytes, path: str, inner: str) -> CodeType:
    """Compiles a module so that it tells of whatever in it can notice the change."""
    tree, change = outline.parse(source, path), changes.get(inner)
    own = outline.Outline(tree)
    if change and change.is_at_import:
        tell("import", inner)
    for word in sorted(own.words_at_import & telltales)[:1]:
        tell("unseen", f"it imports {inner}, which may notice the change through `{word}`")
    for key, function in own.functions.items():
        name = f"{key.partition('#')[0]} in {inner}"
        if change and key in change.functions:
            outline.begin_with_call(function, TRAP, ["lasting" if outline.changes_global(function) else "function", name])
        else:
            for word in sorted(outline.words_in(function.body) & telltales)[:1]:
                outline.begin_with_call(function, TRAP, ["unseen", f"it runs {name}, which may notice the change through `{word}`"])
    return compile(tree, path, "exec", dont_inherit=True)


def has_telltale(source: bytes) -> bool:
    """A quick test of the text, which spares most modules a parse."""
    return any(word.encode() in source for word in telltales) or ("dir" in telltales and b"hasattr" in source)


def get_code(loader: SourceFileLoader, name: str, plain: Any = SourceFileLoader.get_code) -> object:
    if name in DOCSTRING_READERS and any(change.has_docs for change in changes.values()):
        tell("unseen", f"it imports {name}, and a docstring changed")
    # A loader of another kind may compile the source in its own way.
    inner = place_of(loader.path) if type(loader) is SourceFileLoader else None
    if inner:
        own_modules.add(name)
    if inner and inner in changes:
        return with_traps(read_excused(loader.path), loader.path, inner)
    if inner and telltales and has_telltale(source := loader.get_data(loader.path)):
        return with_traps(source, loader.path, inner)
    if name == "pytest_benchmark.plugin":
        # It asks git about the commit only to name a file, which iron does not have it save.
        __import__("pytest_benchmark.utils").utils.get_tag = lambda *_: "iron"
    return plain(loader, name)


def is_finding(frame: FrameType | None, path: str) -> bool:
    """Whether the code that looks at a path is only searching for what to import or to collect."""
    while frame and any(f"{frame.f_globals.get('__name__')}.".startswith(f"{name}.") for name in HELPERS):
        frame = frame.f_back
    if not frame or not frame.f_back:
        return False
    module = str(frame.f_globals.get("__name__"))
    if module.endswith(("importlib._bootstrap_external", "_frozen_importlib_external")):
        if frame.f_code.co_name == "_fill_cache":
            return True
        # Where Python asks for a source's age instead, it goes on to load the bytecode unseen.
        return frame.f_code.co_name == "_path_stat" and frame.f_back.f_code.co_name == "_path_is_mode_type" and path.endswith(".py")
    return module.startswith(FINDERS) and module != "_pytest.assertion.rewrite"


class Excusing:
    """Stands in for a function of `os`. Like that, it does not become a method in a class."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.__wrapped__ = function
        self.__name__ = function.__name__

    def __call__(self, *arguments: object, **options: object) -> object:
        if arguments and isinstance(arguments[0], (str, os.PathLike)):
            path = os.fsdecode(arguments[0])
            if "\0" not in path and is_finding(sys._getframe(1), path):
                tell("excuse", path)
        return self.__wrapped__(*arguments, **options)


def check_main_script() -> None:
    """Python runs a script or a -c command without a loader, so neither can be given traps."""
    source = sys.argv[0] if getattr(sys, "argv", None) and os.path.isfile(sys.argv[0]) else None
    if source and place_of(source):
        with open(source, "rb") as file:
            words = outline.words_in(outline.parse(file.read(), source))
    else:
        with open("/proc/self/cmdline", "rb") as file:
            text = os.fsdecode(file.read()) if getattr(sys, "argv", ["-c"])[0] == "-c" else ""
        words = set("".join(letter if letter.isalnum() or letter == "_" else " " for letter in text).split())
    for word in sorted(words & telltales)[:1]:
        tell("unseen", f"its script may notice the change through `{word}`")


def install() -> None:
    for inner in CHANGED:
        try:
            paths = [os.path.join(top, inner) for top in (BASELINE, CANDIDATE)]
            changes[inner] = outline.Change([outline.parse(read_excused(path), path) for path in paths])
        except (OSError, SyntaxError, ValueError, RecursionError):
            continue  # It stays a file that differs.
        telltales.update(changes[inner].telltales)
    if telltales:
        check_main_script()
    setattr(builtins, TRAP, trap)
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
    for name in ("stat", "lstat", "listdir", "scandir"):
        plain = getattr(os, name)
        excusing = Excusing(plain)
        for features in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            features.update([excusing] if plain in features else [])
        setattr(os, name, excusing)
        setattr(posix, name, excusing)

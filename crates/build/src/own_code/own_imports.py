"""Finds the folders that must come first on PYTHONPATH, so that one side imports its own code.

Its argument is JSON. "working" and "own" are the tops of the working tree and of this side,
"shared" has the paths that both sides use, "links" is a folder that it may fill, and "has_build"
says whether iron.toml builds each side. "fixed_path" has the folders that come first where the
command overrides PYTHONPATH, so that iron can add none. It prints the folders, and a refusal if they are not enough.
It imports none of the project's packages.
"""

from __future__ import annotations

import sys

# The current folder is first on the path, and a module there could stand in for one of those below.
if sys.path and not sys.path[0]:
    del sys.path[0]

import json
import os
import pkgutil
import re
from importlib import machinery, metadata, util
from pathlib import Path
from typing import Any, Iterator
from urllib.parse import unquote, urlparse

ORDER: dict[str, Any] = json.loads(sys.argv[1])
WORKING, OWN, LINKS = (Path(ORDER[key]) for key in ("working", "own", "links"))
SHARED = [Path(path).resolve() for path in ORDER["shared"]]

NOT_SOURCE = {"build", "dist", "node_modules", "site-packages", "target", "venv", "__pycache__"}
REMEDY = 'have each side build its own copy, as with build = "python3 setup.py build_ext --inplace"'


class Refusal(Exception):
    """Some package cannot be made this side's own."""


def is_within(path: Path, folder: Path) -> bool:
    return path == folder or folder in path.parents


def is_source(path: Path, tree: Path) -> bool:
    """Whether a real path is the tree's own, and not part of a Python that is installed in it."""
    others = [*SHARED, *(Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix))]
    is_foreign = any(is_within(path, other) and is_within(other, tree) and other != tree for other in others)
    # iron's cache, and with it the base, may itself be inside the working tree.
    is_in_other_tree = tree != OWN and is_within(path, OWN)
    return is_within(path, tree) and not is_foreign and not is_in_other_tree and "site-packages" not in path.parts


def own_entries() -> Iterator[Path]:
    """The files and folders of this side, the shallow ones first."""
    level = [OWN]
    for _ in range(6):
        level = [entry for folder in level if folder.is_dir() and not folder.is_symlink() for entry in sorted(folder.iterdir())]
        level = [entry for entry in level if entry.name not in NOT_SOURCE and not entry.name.startswith(".")]
        yield from level


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def installed_names() -> set[str]:
    """The top-level modules of the distributions that were installed from this project."""
    projects = set()
    for manifest in (entry for entry in own_entries() if entry.name in ("pyproject.toml", "setup.cfg", "setup.py")):
        text = manifest.read_text(errors="replace")
        stated = re.search(r"""(?ms)(?:^\[(?:project|tool\.poetry|metadata)\]|\bsetup\().*?(?:^|[(,])\s*name\s*=\s*["']?([\w.-]+)""", text)
        # A nested project may be a vendored copy of a dependency, which is installed from elsewhere.
        if stated and len(manifest.relative_to(OWN).parts) <= 2:
            projects.add(normalised(stated[1]))
    names = set()
    for distribution in metadata.distributions():
        name = normalised(distribution.metadata["Name"] or "")
        origin = urlparse(json.loads(distribution.read_text("direct_url.json") or "{}").get("url", ""))
        folder = Path(unquote(origin.path)).resolve()
        if name in projects or origin.scheme == "file" and folder.is_dir() and is_source(folder, WORKING):
            files = [file for file in distribution.files or [] if file.suffix in (".py", ".so", ".pyd")]
            names |= {name, *(distribution.read_text("top_level.txt") or "").split()}
            names |= {file.parts[0].split(".")[0] for file in files}
    # An editable install brings modules of its own, such as `_demo_editable`, which are no part of the project.
    return {name for name in names if name.isidentifier() and not re.match(r"_.*editable|__", name)}


def location(name: str) -> Path | None:
    """The real folder or file from which this module would be imported."""
    try:
        spec = util.find_spec(name)
    except (ImportError, ValueError):
        return None
    if spec and spec.has_location and spec.origin:
        origin = Path(spec.origin)
        return (origin.parent if origin.name.startswith("__init__.") else origin).resolve()
    return next((Path(folder).resolve() for folder in spec and spec.submodule_search_locations or []), None)


def twin(path: Path) -> Path:
    return OWN / path.relative_to(WORKING)


def compiled_modules(place: Path) -> set[str]:
    files = place.rglob("*") if place.is_dir() else [place]
    return {file.name.split(".")[0] for file in files if file.name.endswith(tuple(machinery.EXTENSION_SUFFIXES))}


def own_copy(name: str, found: Path) -> Path | None:
    if is_source(found, WORKING) and twin(found).exists():
        return twin(found)
    is_package = (entry for entry in own_entries() if entry.name == name and any(entry.glob("__init__.py")))
    is_namespace = (entry for entry in own_entries() if entry.name == name and any(entry.glob("*/__init__.py")))
    is_module = (entry for entry in own_entries() if entry.name == f"{name}.py")
    return next(is_package, None) or next(is_module, None) or next(is_namespace, None)


def folder_that_offers(name: str, copy: Path) -> Path:
    """A package may be installed under another name than its folder has, and then needs a link."""
    if copy.name.split(".")[0] == name:
        return copy.parent
    LINKS.mkdir(exist_ok=True)
    link = LINKS / (name + copy.suffix)
    if not link.is_symlink():
        link.symlink_to(copy, target_is_directory=copy.is_dir())
    return LINKS


def redirect(name: str, found: Path, paths: list[Path]) -> None:
    """Puts this side's copy of a module first, where Python would take the one at `found`."""
    is_built_here = ORDER["has_build"] and is_within(found, OWN) and not any(is_within(found, p) for p in SHARED)
    if is_source(found, OWN) or is_built_here:
        return
    copy, is_editable = own_copy(name, found), is_source(found, WORKING)
    lacking = compiled_modules(found) - (compiled_modules(copy) if copy else set())
    # After its own build, the base may rightly lack a compiled module that the branch adds.
    if lacking and not (copy and is_editable and ORDER["has_build"]):
        raise Refusal(f"both sides would need the compiled module `{min(lacking)}` of {found}; {REMEDY}")
    if copy and ORDER["fixed_path"] is not None:
        raise Refusal(
            f"its command overrides PYTHONPATH, so both sides would import `{name}` from {found}; "
            "set PYTHONPATH under `env` in iron.toml instead, and pass neither -I nor -E to Python"
        )
    if copy:
        paths.append(folder_that_offers(name, copy))
        sys.path.insert(0, str(paths[-1]))
        sys.path_importer_cache.clear()
    # A module that only the working tree has is new, so this side's code does not import it.
    if location(name) != copy and (copy or not is_editable):
        raise Refusal(f"both sides would import `{name}` from {found}; uninstall it, or {REMEDY}")


def main() -> None:
    editable = [path for path in (Path(entry).resolve() for entry in sys.path if os.path.isabs(entry)) if is_source(path, WORKING)]
    installed = installed_names()
    names = installed | {module.name for module in pkgutil.iter_modules(map(str, editable))}
    sys.path[:0] = ORDER["fixed_path"] or []
    places = {name: location(name) for name in sorted(names)}
    paths = [twin(path) for path in editable]
    if ORDER["fixed_path"] is None:
        sys.path[:0] = map(str, paths)
    refusal = None
    for name, found in places.items():
        try:
            if found and (is_source(found, WORKING) or name in installed):
                redirect(name, found, paths)
        except Refusal as reason:
            refusal = refusal or str(reason)
    print(json.dumps({"paths": [str(path) for path in dict.fromkeys(paths)], "refusal": refusal}))


main()

"""Installs the packages that a checkout needs in other versions than this Python has.

Its argument is a JSON file. "own" and "working" have the requirements of the checkout and of the
working tree, the most exact first, and "top" is the checkout. Only a package for which the two
differ is looked at. It installs beside that file, and never in the environment. It prints the
folder, or a refusal.
"""

from __future__ import annotations

import sys

# The current folder is first on the path, and a module there could stand in for one of those below.
if sys.path and not sys.path[0]:
    del sys.path[0]

import hashlib
import json
import re
import shutil
import subprocess
from importlib import import_module, metadata, util
from pathlib import Path
from typing import Any, NamedTuple

ORDER_FILE = Path(sys.argv[1])
ORDER: dict[str, Any] = json.loads(ORDER_FILE.read_text(encoding="utf-8"))
TOP = Path(ORDER["top"])

# A package that is installed anew may need other versions of its own dependencies, and they of theirs.
MOST_ROUNDS = 8


class Refusal(Exception):
    """A side cannot be given the versions that it asks for."""


class Wanted(NamedTuple):
    text: str
    file: str
    # There are none for a package that is named by its address.
    versions: Any


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def parse(text: str) -> Any:
    """None where the text is no requirement, or is one for another system."""
    parents = [parent for parent in ("", "pip._vendor.") if util.find_spec(parent.split(".")[0] or "packaging")]
    if not parents:
        raise Refusal("the sides have different requirements, and comparing them takes `packaging`; install that")
    wheel = re.search(r"([\w.]+)-(\d[^-/]*)-[^/]*\.whl$", text)
    try:
        found = import_module(f"{parents[0]}packaging.requirements").Requirement(f"{wheel[1]}=={wheel[2]}" if wheel else text)
    except ValueError:
        return None
    return found if not found.marker or found.marker.evaluate({"extra": ""}) else None


def by_package(requirements: list[dict[str, str]]) -> dict[str, list[Wanted]]:
    """What the most exact file says of each package. A lock file may have a version for each Python."""
    packages: dict[str, list[Wanted]] = {}
    for requirement in requirements:
        if parsed := parse(requirement["text"]):
            wanted = Wanted(requirement["text"], requirement["file"], None if parsed.url else parsed.specifier)
            packages.setdefault(normalised(parsed.name), []).append(wanted)
    for name, all_wanted in packages.items():
        exact = next((wanted for wanted in all_wanted if wanted.versions is None or "==" in str(wanted.versions)), None)
        packages[name] = [wanted for wanted in all_wanted if wanted.file == (exact or all_wanted[0]).file]
    return packages


def installed(name: str, folders: list[str]) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name, path=folders)), None)


def fits(package: metadata.Distribution, choices: list[Wanted]) -> bool:
    return any(own.versions is not None and own.versions.contains(package.version, prereleases=True) for own in choices)


def install(choices: list[Wanted], folder: Path) -> str | None:
    """Installs the last of these that suits this Python. If none does, it gives the end of the output."""
    if util.find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", "--no-input"]
    elif shutil.which("uv"):
        installer = ["uv", "pip", "install", "--python", sys.executable]
    else:
        installer = ["pip", "--python", sys.executable, "install", "--no-input"]
    output = "neither pip nor uv is installed"
    for wanted in reversed(choices) if shutil.which(installer[0]) else []:
        words = [*installer, "--quiet", "--no-deps", "--target", str(folder), *ORDER["own"]["options"], wanted.text]
        done = subprocess.run(words, cwd=(TOP / wanted.file).parent, capture_output=True, text=True, errors="replace")
        if done.returncode == 0:
            return None
        output = done.stderr.strip()[-1000:]
    return output


def differences() -> tuple[dict[str, list[Wanted]], set[str]]:
    """The packages that the checkout lacks, and those of them that it may well not need."""
    own, working = (by_package(ORDER[side]["requirements"]) for side in ("own", "working"))
    lacking, optional = {}, set()
    for name in sorted({*own, *working}):
        ours, theirs = own.get(name, []), working.get(name, [])
        package = installed(name, sys.path)
        if [wanted.text for wanted in ours] == [wanted.text for wanted in theirs]:
            continue
        if package and theirs and all(wanted.versions is not None for wanted in theirs) and not fits(package, theirs):
            raise Refusal(
                f"the working tree's {theirs[0].file} asks for {theirs[0].text}, but {package.version} is installed, "
                "so an upgrade would go unmeasured; install its requirements"
            )
        module = name.replace("-", "_")
        if ours and theirs and not package and module not in getattr(sys, "stdlib_module_names", ()) and util.find_spec(module):
            raise Refusal(
                f"the base's {ours[0].file} asks for {ours[0].text} and the working tree's for {theirs[0].text}, but no "
                f"installer put `{module}` there, so iron cannot give each side its own; install it with pip or uv"
            )
        # The branch may have dropped a package, or nothing here may use it.
        if ours and (not fits(package, ours) if package else not theirs):
            lacking[name] = ours
            optional |= set() if package else {name}
    return lacking, optional


def unmet(folder: Path, file: str) -> dict[str, list[Wanted]]:
    """What the packages in the folder need, where neither it nor this Python has that."""
    needs = {}
    for text in (text for package in metadata.distributions(path=[str(folder)]) for text in package.requires or []):
        if (parsed := parse(text)) and not installed(parsed.name, [str(folder)]):
            package, wanted = installed(parsed.name, sys.path), Wanted(text, file, parsed.specifier)
            if not package or not fits(package, [wanted]):
                needs[normalised(parsed.name)] = [wanted]
    return needs


def own_folder() -> Path | None:
    # An environment that the checkout's own `build` made has its packages already.
    if TOP in Path(sys.prefix).resolve().parents:
        return None
    lacking, optional = differences()
    if not lacking:
        return None
    key = repr((sys.prefix, sys.version, [[wanted.text for wanted in choices] for choices in lacking.values()]))
    folder = ORDER_FILE.with_name(f"packages-{hashlib.sha256(key.encode()).hexdigest()[:12]}")
    done = folder / ".iron-installed"
    if done.exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    file = next(iter(lacking.values()))[0].file
    for _ in range(MOST_ROUNDS):
        for name, choices in lacking.items():
            if (output := install(choices, folder)) is not None and name not in optional:
                raise Refusal(
                    f"the base needs {choices[0].text} for its {choices[0].file}, which differs from the working tree's, "
                    f"and that could not be installed:\n{output}"
                )
        lacking = unmet(folder, file)
    done.touch()
    return folder


def main() -> None:
    try:
        folder = own_folder()
        print(json.dumps({"folder": folder and str(folder)}))
    except Refusal as reason:
        print(json.dumps({"refusal": str(reason)}))


main()

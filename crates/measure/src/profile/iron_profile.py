"""Profiles Python code with cProfile, and writes its stacks to the file that IRON_PROFILE names.

As a pytest plugin it profiles the function that a benchmark times. As a program it profiles the
script or the `-m` module that its arguments name, with tracemalloc if IRON_PROFILER says so.
"""

from __future__ import annotations

import cProfile
import dis
import json
import os
import re
import runpy
import sys
import time
import tracemalloc
from types import CodeType, FrameType
from typing import Any, Callable

OUTPUT = os.environ.pop("IRON_PROFILE", "")
SECONDS = float(os.environ.pop("IRON_PROFILE_SECONDS", "0"))
PROFILER = os.environ.pop("IRON_PROFILER", "")

# The heap is looked at again each time that it has grown by this factor.
GROWTH = 1.05
DEEPEST_STACK = 16


def new_profiler() -> cProfile.Profile:
    """The wall clock would count the other side's turns on a shared core."""
    return cProfile.Profile(time.process_time_ns, 1e-9)


def name_of(code: CodeType | str, modules: dict[str, str]) -> str | None:
    """A name with no path, line or address in it. This file's own functions have none."""
    if isinstance(code, str):
        return None if "_lsprof" in code else re.sub(r" at 0x[0-9a-fA-F]+", "", code)
    if code.co_filename == __file__:
        return None
    module = modules.get(code.co_filename) or os.path.splitext(os.path.basename(code.co_filename))[0]
    return f"{module}.{getattr(code, 'co_qualname', code.co_name)}"


def modules_by_file() -> dict[str, str]:
    loaded = list(sys.modules.items())
    return {getattr(module, "__dict__", {}).get("__file__", ""): name for name, module in loaded}


def write(stacks: list[tuple[list[str], float]], iterations: int) -> None:
    with open(OUTPUT, "w", encoding="utf-8") as file:
        json.dump({"iterations": iterations, "stacks": stacks}, file)


def save(profiler: cProfile.Profile, iterations: int) -> None:
    """cProfile knows only each function's callers, so a stack follows the costliest ones."""
    modules = modules_by_file()
    entries = profiler.getstats()
    calls = [(entry.code, call) for entry in entries for call in entry.calls or ()]
    calls.sort(key=lambda pair: pair[1].totaltime)
    main_caller = {call.code: caller for caller, call in calls if caller != call.code}

    def stack_of(*codes: CodeType | str) -> list[str]:
        chain = list(codes)
        while chain[0] in main_caller and main_caller[chain[0]] not in chain:
            chain.insert(0, main_caller[chain[0]])
        return [name for name in (name_of(code, modules) for code in chain) if name]

    uncalled = {entry.code: entry.inlinetime for entry in entries}
    for _, call in calls:
        uncalled[call.code] -= call.inlinetime
    costs: list[tuple[tuple[Any, ...], float]] = [((caller, call.code), call.inlinetime) for caller, call in calls]
    costs += [((code,), seconds) for code, seconds in uncalled.items()]
    stacks = [
        (stack_of(*codes), seconds * 1e9)
        for codes, seconds in costs
        if seconds > 1e-9 and name_of(codes[-1], modules)
    ]
    write(stacks, iterations)


def trace_heap(run: Callable[[], object]) -> None:
    """Writes who allocated what was on the heap when that was largest."""
    codes: set[CodeType] = set()
    peak: list[tracemalloc.Snapshot] = []
    limit = 0.0

    def look(frame: FrameType, event: str, _: object) -> None:
        nonlocal limit
        codes.add(frame.f_code)
        size = tracemalloc.get_traced_memory()[0]
        if size > limit:
            peak[:], limit = [tracemalloc.take_snapshot()], size * GROWTH

    tracemalloc.start(DEEPEST_STACK)
    sys.setprofile(look)
    try:
        run()
    finally:
        sys.setprofile(None)
        tracemalloc.stop()
        # tracemalloc knows only lines. Of the functions that share a line, the innermost has it.
        modules, ordered = modules_by_file(), sorted(codes, key=lambda code: code.co_firstlineno)
        names = {
            (code.co_filename, line): name_of(code, modules) for code in ordered for _, line in dis.findlinestarts(code)
        }
        stacks = []
        for site in peak[0].statistics("traceback"):
            stack = [names.get((frame.filename, frame.lineno)) for frame in site.traceback]
            if stack[-1]:
                stacks.append(([name for name in stack if name], float(site.size)))
        write(stacks, 1)


def profile_calls(
    target: Callable[..., Any],
    arguments: Callable[[], tuple[Any, Any]],
    teardown: Callable[..., Any] | None = None,
) -> Any:
    """The first call fills caches and imports modules, so it is left out."""
    profiler, iterations, deadline = new_profiler(), -1, 0.0
    while iterations < 1 or time.process_time() < deadline:
        args, kwargs = arguments()
        if iterations < 0:
            result = target(*args, **kwargs)
            deadline = time.process_time() + SECONDS
        else:
            profiler.runcall(target, *args, **kwargs)
        if teardown:
            teardown(*args, **kwargs)
        iterations += 1
    save(profiler, iterations)
    return result


def pytest_configure() -> None:
    """Has the `benchmark` fixture profile its function before it times it."""
    from pytest_benchmark.fixture import BenchmarkFixture

    def call(fixture: Any, target: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if not fixture.disabled:
            profile_calls(target, lambda: (args, kwargs))
        return timed_call(fixture, target, *args, **kwargs)

    def pedantic(
        fixture: Any, target: Callable[..., Any], args: Any = (), kwargs: Any = None, setup: Any = None,
        *rest: Any, **options: Any,
    ) -> Any:
        if not fixture.disabled:
            profile_calls(target, lambda: (setup and setup()) or (args, kwargs or {}), options.get("teardown"))
        return timed_pedantic(fixture, target, args, kwargs, setup, *rest, **options)

    patched: Any = BenchmarkFixture
    timed_call, timed_pedantic = patched.__call__, patched.pedantic
    patched.__call__, patched.pedantic = call, pedantic


def main() -> None:
    is_module = sys.argv[1] == "-m"
    del sys.argv[: 2 if is_module else 1]
    sys.path[0] = os.getcwd() if is_module else os.path.dirname(os.path.realpath(sys.argv[0]))

    def run() -> None:
        if is_module:
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(sys.argv[0], run_name="__main__")

    if PROFILER == "tracemalloc":
        return trace_heap(run)
    profiler = new_profiler()
    try:
        profiler.runcall(run)
    finally:
        save(profiler, 1)


if __name__ == "__main__":
    main()

"""Lists and runs the benchmarks of an asv suite, with asv's own runner.

Its argument is the suite's folder. The variable IRON_ORDER holds what is wanted as JSON. Without "cases",
the names of the benchmarks are written to the file "listing". As in asv, the suite is imported once, and each
run is a forked process with its own `setup`.
"""

from __future__ import annotations

import functools
import itertools
import json
import math
import os
import pickle
import sys
import tempfile
import time
import timeit
import traceback
from pathlib import Path
from typing import Any, Callable, Mapping

import iron_worker

try:
    from asv_runner._aux import update_sys_path  # type: ignore[import-not-found]
    from asv_runner.benchmarks.mark import SkipNotImplemented  # type: ignore[import-not-found]
    from asv_runner.discovery import disc_benchmarks  # type: ignore[import-not-found]
except ImportError:
    sys.exit(f"{sys.executable} cannot import asv_runner; install asv 0.6 or later there, as with `pip install asv`")

# This module is loaded in a run that iron watches, and must be told which benchmark is running.
REACH = sys.modules.get("iron_reach")

COLUMNS = ["result", "samples", "unit"]

# A sample may be a single call, as it is where a benchmark has a `setup`.
MOST_SAMPLES = 10_000


def discover(folder: str) -> dict[str, tuple[Any, int]]:
    """Each benchmark with the place of one combination of its params, by the name that `asv compare` shows."""
    update_sys_path(folder)
    cases = {}
    for benchmark in disc_benchmarks(folder):
        for place, values in enumerate(itertools.product(*benchmark.params)):
            cases[f"{benchmark.name}({', '.join(values)})" if values else benchmark.name] = benchmark, place
    return cases


def apart(work: Callable[[], Any]) -> Any:
    """What `work` gives in a process of its own, or None if it fails. A watched run stays in this one."""
    with tempfile.TemporaryFile() as file:
        is_forked = hasattr(os, "fork") and not REACH
        sys.stdout.flush()
        child = os.fork() if is_forked else 0
        if child == 0:
            try:
                file.write(pickle.dumps(work()))
            except BaseException:
                traceback.print_exc()
            for stream in (file, sys.stdout, sys.stderr):
                stream.flush()
            if is_forked:
                os._exit(0)
        elif os.waitpid(child, 0)[1]:
            return None
        file.seek(0)
        return pickle.loads(file.read() or pickle.dumps(None))


def shorten(benchmark: Any, order: Mapping[str, Any], clock: Callable[[], float], window: dict[str, Any]) -> None:
    """Gives a timed benchmark the length and the clock of this run."""
    seconds, start, began, began_by_wall = order["seconds"], 0, 0.0, 0.0
    benchmark.warmup_time, benchmark.sample_time = seconds / 4, min(benchmark.sample_time, seconds / 4)
    benchmark.repeat = (1, MOST_SAMPLES, 1.5 * seconds)

    def noted_clock() -> float:
        """It is read before and after each sample. The wall clock is cheaper to read, so it counts unless it ran longer."""
        nonlocal start, began, began_by_wall
        if not start:
            start, began, began_by_wall = time.monotonic_ns(), clock(), time.perf_counter()
            return 0.0
        took = min(time.perf_counter() - began_by_wall, clock() - began)
        iron_worker.note_span(window, start)
        start = 0
        return took

    if getattr(benchmark, "timer", None) is timeit.default_timer:
        benchmark.timer, window["has_own_clock"] = noted_clock, False


class Suite:
    def __init__(self, folder: str, scratch: str) -> None:
        self.cases = discover(folder)
        self.scratch = scratch
        # For each `setup_cache`, the folder that it ran in and its pickled result.
        self.caches: dict[str, tuple[str, bytes | None]] = {}

    def run(self, variables: Mapping[str, str]) -> bool:
        order, results = json.loads(variables["IRON_ORDER"]), {}
        os.environ["IRON_WINDOWS"] = variables["IRON_WINDOWS"]
        clock = iron_worker.clock_of(order, variables)
        names = [name for name in order["cases"] if name in self.cases]
        for name in names:
            if REACH:
                self.caches.clear()
                REACH.begin_case(name)
            cache = self.enter_folder_of(self.cases[name][0])
            results[name] = cache and apart(functools.partial(self.measure, name, cache, order, clock)) or []
            if REACH:
                REACH.end_case(is_last=name == names[-1])
        Path(order["output"]).write_text(json.dumps({"commit_hash": "", "result_columns": COLUMNS, "results": results}))
        return True

    def enter_folder_of(self, benchmark: Any) -> bytes | None:
        """Gives the benchmark's cache, unless that fails. Its files are then in the current folder."""
        key = benchmark.setup_cache_key
        if key not in self.caches:
            os.chdir(tempfile.mkdtemp(dir=self.scratch))
            self.caches[key] = os.getcwd(), apart(lambda: pickle.dumps(benchmark.do_setup_cache()))
        os.chdir(self.caches[key][0])
        return self.caches[key][1]

    def measure(self, name: str, pickled: bytes, order: Mapping[str, Any], clock: Callable[[], float]) -> list[Any]:
        (benchmark, place), cache = self.cases[name], pickle.loads(pickled)
        benchmark.set_param_idx(place)
        if hasattr(benchmark, "set_cache"):
            benchmark.set_cache(cache)
        elif cache is not None:
            benchmark.insert_param(cache)
        window: dict[str, Any] = {"pid": os.getpid(), "case": name, "has_own_clock": True}
        is_skipped = benchmark.do_setup()
        try:
            if benchmark.type == "time":
                shorten(benchmark, order, clock, window)
            result = math.nan if is_skipped else benchmark.do_run()
        except SkipNotImplemented:
            result = math.nan
        finally:
            benchmark.do_teardown()
        iron_worker.report_window(window)
        samples = result["samples"] if isinstance(result, dict) else [float(result)]
        return [[sum(samples) / len(samples)], [samples], benchmark.unit]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("`args` must name the folder of the benchmarks, which is `benchmark_dir` in asv.conf.json")
    folder, order = os.path.abspath(sys.argv[1]), json.loads(os.environ["IRON_ORDER"])
    # The benchmarks run in other folders, from which the project must still be found.
    sys.path[:] = map(os.path.abspath, sys.path)
    if "PYTHONPATH" in os.environ:
        paths = [*os.environ["PYTHONPATH"].split(os.pathsep), "."]
        os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths))
    os.environ["ASV"] = "true"
    if "listing" in order:
        Path(order["listing"]).write_text(json.dumps(list(discover(folder))))
    elif iron_worker.FOLDER:
        iron_worker.serve(Path(iron_worker.FOLDER), Suite(folder, iron_worker.FOLDER).run)
    else:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(order["output"])) as scratch:
            Suite(folder, scratch).run(os.environ)
            os.chdir(folder)


if __name__ == "__main__":
    main()

"""The pytest plugin through which iron lists benchmarks and runs some of them.

The variable IRON_ORDER holds what is wanted as JSON. Without "cases", the names of the benchmarks
are written to the file "listing". A worker collects every benchmark, and is given another order for each run.
"""

from __future__ import annotations

import atexit
import copy
import importlib.util
import json
import os
import re
import sys
import time
from pathlib import Path
from typing import Any, Callable, Generator, Mapping

import iron_codspeed
import iron_worker
import pytest

ORDER: dict[str, Any] = json.loads(os.environ.get("IRON_ORDER", "{}"))
CASES: list[str] | None = ORDER.get("cases")

# The rows of the tests that pytest-benchmark does not time, in the shape of its own.
OTHER_ROWS: list[dict[str, Any]] = []

# This module is loaded in a run that iron watches, and must be told which benchmark is running.
REACH = sys.modules.get("iron_reach")

# A marker's own settings of these would make a run long.
SIZING_OPTIONS = ("max_time", "min_time", "min_rounds", "max_rounds", "warmup")

# A `pedantic` benchmark with no more calls than this may be about just those, as of a cold start.
FEW_CALLS = 16

# No more of a file's other benchmarks are called once they have taken this much CPU time.
MOST_SIBLING_SECONDS = 0.25

NAME = pytest.StashKey[str]()

# The other side of a pair may hang, or take far longer. This side then goes on alone.
LONGEST_WAIT_SECONDS = 5.0


class Meeting:
    """Keeps the two sides of a pair on one core, and on the same benchmark."""

    def __init__(self, folder: str, core: int) -> None:
        self.folder = Path(folder)
        self.core = core
        self.step = 0
        atexit.register((self.folder / "over").touch)

    def wait_for_other_side(self) -> None:
        os.sched_setaffinity(0, {self.core})
        self.step += 1
        first, second = (self.folder / f"{self.step}.{place}" for place in ("first", "second"))
        try:
            first.touch(exist_ok=False)
        except FileExistsError:
            second.touch()
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while not second.exists() and not (self.folder / "over").exists() and time.monotonic() < deadline:
            time.sleep(0.0005)


MEETING = Meeting(**ORDER["meeting"]) if ORDER.get("meeting") else None


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """Loads pytest-benchmark, if it is installed, even where the project's usual options block it."""
    if importlib.util.find_spec("pytest_benchmark"):
        pluginmanager.consider_pluginarg("benchmark")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    """Coverage would be timed with the benchmarks, and pytest-cov starts it this early."""
    early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    """Takes back those of the project's usual options that would spoil or fail a timed run."""
    options = vars(config.option)
    options.update(numprocesses=0, dist="no", cov_source=[], codspeed=False)
    options.update(benchmark_enable=True, benchmark_skip=False, benchmark_only=False, benchmark_json=None)
    options.update(benchmark_compare=[], benchmark_compare_fail=None, benchmark_histogram=[])
    options.update(benchmark_storage=os.path.join(os.path.dirname(config.option.basetemp), "storage"))
    os.environ.pop("CODSPEED_ENV", None)
    if iron_worker.FOLDER:
        config.option.basetemp = os.path.join(iron_worker.FOLDER, "temporary")
    yield


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Spares a run the import of every other test module."""
    if CASES is None or iron_worker.FOLDER or collection_path.suffix != ".py" or collection_path.name == "__init__.py":
        return None
    wanted = {Path(case.split("::")[0]).name for case in CASES}
    return None if collection_path.name in wanted or "" in wanted else True


def is_sibling(item: pytest.Item) -> bool:
    return item.stash[NAME] not in (CASES or ())


def with_siblings(wanted: list[pytest.Item], collected: list[pytest.Item]) -> list[pytest.Item]:
    """Puts before each test the earlier ones of its file, since it may read what they leave behind."""
    places = {item: place for place, item in enumerate(collected)}
    chosen: dict[pytest.Item, None] = {}
    for item in wanted:
        earlier = (other for other in collected[: places[item]] if other.path == item.path and is_sibling(other))
        chosen.update(dict.fromkeys([*earlier, item]))
    return list(chosen)


def selected(collected: list[pytest.Item]) -> list[pytest.Item]:
    named = {item.stash[NAME]: item for item in collected}
    wanted = [named[case] for case in CASES or () if case in named]
    return wanted if ORDER["skips_siblings"] else with_siblings(wanted, collected)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = filter(iron_codspeed.is_benchmark, list(items))
    named: dict[str, pytest.Item] = {}
    for item in items:
        # An object's address in an id is another in each process.
        stem = name = re.sub(r" at 0x[0-9a-fA-F]+", "", item.nodeid)
        count = 1
        while name in named:
            count += 1
            name = f"{stem} #{count}"
        named[name], item.stash[NAME] = item, name
    if CASES is None:
        Path(ORDER["listing"]).write_text(json.dumps(list(named)))
        return
    if not iron_worker.FOLDER:
        items[:] = selected(items)
        for item in filter(is_sibling, items):
            # Its failure is for its own run to report.
            item.add_marker(pytest.mark.xfail(strict=False), append=False)
    for item in items:
        marker = item.get_closest_marker("benchmark")
        if marker:
            dropped = SIZING_OPTIONS if ORDER["is_live"] else ("max_rounds",)
            kept = {name: value for name, value in marker.kwargs.items() if name not in dropped}
            item.add_marker(pytest.mark.benchmark(**kept), append=False)


class Siblings:
    """Skips the siblings that are left once those before them have taken too long."""

    spent = 0.0
    began = 0.0

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.began = time.process_time()
        if is_sibling(item) and self.spent > MOST_SIBLING_SECONDS:
            pytest.skip()

    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        if is_sibling(item):
            self.spent += time.process_time() - self.began


SIBLINGS = Siblings()


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(SIBLINGS)
    if iron_worker.FOLDER:
        config.pluginmanager.register(Worker(Path(iron_worker.FOLDER)))


def pytest_sessionstart(session: pytest.Session) -> None:
    if CASES is not None and not iron_worker.FOLDER:
        size_and_time(session.config, os.environ)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    if CASES is not None and not iron_worker.FOLDER:
        write_results(session.config)


def size_and_time(config: Any, variables: Mapping[str, str]) -> None:
    """Gives the benchmarks of one run their length and their clock."""
    ORDER["clock"] = iron_worker.clock_of(ORDER, variables)
    if hasattr(config, "_benchmarksession"):
        utils: Any = importlib.import_module("pytest_benchmark.utils")
        options = config._benchmarksession.options
        options["max_time"] = ORDER["seconds"]
        if ORDER["is_live"]:
            options.update(timer=utils.NameWrapper(ORDER["clock"]), min_time=iron_codspeed.ROUND_SECONDS, min_rounds=1)


def write_results(config: Any) -> None:
    """Writes the rows so far as pytest-benchmark does, and forgets them."""
    results = getattr(getattr(config, "_benchmarksession", None), "benchmarks", [])
    rows = [{"fullname": own.fullname, "stats": {"data": own.stats.data}} for own in results if own and not own.has_error]
    Path(ORDER["output"]).write_text(json.dumps({"machine_info": {}, "benchmarks": rows + OTHER_ROWS}))
    results.clear()
    OTHER_ROWS.clear()


def own_fixture(item: Any) -> Any:
    """The fixture of pytest-benchmark's own that a test has, if it has one."""
    fixture = item.funcargs.get("benchmark")
    return fixture if hasattr(fixture, "_make_runner") else None


class Worker:
    """Runs benchmarks on request in this process, so that imports and shared fixtures are paid for once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.has_run: set[pytest.Item] = set()
        # The benchmarks whose calls were cut short, and those that cannot bear that.
        self.shortened: set[pytest.Item] = set()
        self.whole: set[pytest.Item] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed:
            return None
        iron_worker.serve(self.folder, lambda variables: self.run(session, variables))
        return True

    def run(self, session: Any, variables: dict[str, str]) -> bool:
        global CASES

        ORDER.update(json.loads(variables["IRON_ORDER"]))
        CASES, SIBLINGS.spent, os.environ["IRON_WINDOWS"] = ORDER["cases"], 0.0, variables["IRON_WINDOWS"]
        size_and_time(session.config, variables)
        has_succeeded = True
        for item in selected(session.items):
            if not is_sibling(item):
                has_succeeded &= self.run_item(session, item) or self.run_whole(session, item)
            elif item not in self.has_run:
                self.run_item(session, item)
        write_results(session.config)
        return has_succeeded

    def run_item(self, session: Any, item: Any) -> bool:
        failures = session.testsfailed
        session._setupstate.teardown_exact(item)
        # pytest keeps the fixtures that the next test shares, and a copy shares all but the function's own.
        item.ihook.pytest_runtest_protocol(item=item, nextitem=copy.copy(item))
        self.has_run.add(item)
        return bool(session.testsfailed == failures)

    def run_whole(self, session: Any, item: pytest.Item) -> bool:
        """A test that has failed may have counted its calls, so it gets one more try with all of them."""
        if item not in self.shortened - self.whole:
            return False
        self.whole.add(item)
        session.config._benchmarksession.benchmarks.clear()
        Path(os.environ["IRON_WINDOWS"]).write_text("")
        return self.run_item(session, item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        """Gives `pedantic`, which fixes its own counts, only as many calls as fit in the run."""
        fixture = own_fixture(item)
        if fixture is None:
            yield
            return
        pedantic, results = fixture._raw_pedantic, item.config._benchmarksession.benchmarks

        def shortened(target: Callable[..., Any], **given: Any) -> Any:
            calls, count, is_warm = given["rounds"] * given["iterations"], 1, False
            if fixture.disabled or calls <= FEW_CALLS or item in self.whole:
                return pedantic(target, **given)
            self.shortened.add(item)
            while True:
                iterations, began = min(count, given["iterations"]), fixture._timer()
                counts = {"iterations": iterations, "rounds": count // iterations, "warmup_rounds": 0}
                result = pedantic(target, **{**given, **counts})
                share = max((fixture._timer() - began) / fixture._max_time, 1e-9)
                if is_warm and (share >= 0.5 or count == calls):
                    return result
                results.remove(fixture.stats)
                count, is_warm = min(calls, 16 * count, max(count, int(count / share))), True

        fixture._raw_pedantic = shortened
        yield


def note_rounds(fixture: Any, window: dict[str, Any]) -> None:
    """Narrows the window to the fixture's rounds, so that the test's set-up cannot hide what they do."""
    make_runner, clock = fixture._make_runner, time.monotonic_ns
    last: Any = None

    def make_noted_runner(*given: Any) -> Callable[..., Any]:
        runner = make_runner(*given)

        def noted_runner(loops: Any) -> Any:
            nonlocal last
            # `pedantic` fixes its own count of rounds. A watched run leaves out those past its time.
            if REACH and "pedantic" in fixture._mode and window.get("timed", 0) > fixture._max_time * 1e9:
                return last
            start = clock()
            last = runner(loops)
            iron_worker.note_span(window, start)
            return last

        return noted_runner

    fixture._make_runner = make_noted_runner


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None, Any, None]:
    """A benchmark's fixtures are a part of it, but the report at the end is not."""
    if REACH:
        REACH.begin_case(item.stash[NAME])
    yield
    if REACH:
        REACH.end_case(is_last=nextitem is None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Function) -> Generator[None, Any, None]:
    """Times a benchmark in step with the other side, and lets a sibling run only once."""
    fixture, name = own_fixture(item), item.stash[NAME]
    if is_sibling(item):
        if fixture is not None:
            fixture.disabled = True
        yield
        return
    marker = item.get_closest_marker("benchmark")
    window = {"pid": os.getpid(), "case": name, "has_own_clock": bool(marker and "timer" in marker.kwargs)}
    if MEETING:
        MEETING.wait_for_other_side()
    if fixture is None:
        stopwatch = iron_codspeed.Stopwatch(ORDER["seconds"], ORDER["clock"], window)
        with stopwatch.attached(item):
            yield
        OTHER_ROWS.extend([{"fullname": name, "stats": {"data": stopwatch.samples}}] if stopwatch.samples else [])
    else:
        fixture.fullname = name
        note_rounds(fixture, window)
        yield
    iron_worker.report_window(window)


# iron describes the machine and the commit itself, and these two take a second to.
@pytest.hookimpl(tryfirst=True, optionalhook=True)
def pytest_benchmark_generate_machine_info() -> dict[str, Any]:
    return {}


@pytest.hookimpl(tryfirst=True, optionalhook=True)
def pytest_benchmark_generate_commit_info() -> dict[str, Any]:
    return {}

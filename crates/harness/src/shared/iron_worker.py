"""What a Python program needs in order to be a worker, and to be timed in slices.

iron's process crate describes both protocols.
"""

from __future__ import annotations

import json
import mmap
import os
import time
from pathlib import Path
from typing import Any, Callable, Mapping

FOLDER = os.environ.pop("IRON_WORKER", None)


def serve(folder: Path, run: Callable[[dict[str, str]], bool]) -> None:
    """Calls `run` with the variables of each request. It tells whether the run succeeded."""
    with open(folder / "requests", "rb", buffering=0) as requests, open(folder / "replies", "wb", buffering=0) as replies:
        replies.write(b"\0")
        while requests.read(1) not in (b"", b"\0"):
            entries = os.fsdecode((folder / "variables").read_bytes()).split("\0")[:-1]
            has_succeeded = run({name: value for name, _, value in (entry.partition("=") for entry in entries)})
            replies.write(b"\0" if has_succeeded else b"\1")


class SlicedClock:
    """The wall clock, less the time for which this program was stopped."""

    def follow(self, path: str) -> None:
        with open(path, "rb") as file:
            self.stopped = memoryview(mmap.mmap(file.fileno(), 8, access=mmap.ACCESS_READ)).cast("q")

    def read(self) -> float:
        while True:
            stopped, now = self.stopped[0], time.perf_counter_ns()
            if stopped == self.stopped[0]:
                return (now - stopped) / 1e9


SLICED_CLOCK = SlicedClock()


def clock_of(order: Mapping[str, Any], variables: Mapping[str, str]) -> Callable[[], float]:
    """The clock by which one run is timed."""
    if "IRON_STOPPED" in variables:
        SLICED_CLOCK.follow(variables["IRON_STOPPED"])
        return SLICED_CLOCK.read
    return time.process_time if order["is_cpu_clock"] else time.perf_counter


def note_span(window: dict[str, Any], start: int) -> None:
    """Adds to a window the time from `start`, in monotonic nanoseconds, until now."""
    window.setdefault("start", start)
    window["end"] = time.monotonic_ns()
    window["timed"] = window.get("timed", 0) + window["end"] - start


def report_window(window: Mapping[str, Any]) -> None:
    """Tells iron when a benchmark ran, so that it can see whether that one waited."""
    if "IRON_WINDOWS" in os.environ:
        with open(os.environ["IRON_WINDOWS"], "a", encoding="utf-8") as file:
            print(json.dumps(window), file=file)

"""Times the tests of pytest-codspeed as its own mode for wall time does: with the same seed, and no collector."""

from __future__ import annotations

import contextlib
import gc
import importlib.util
import random
import time
from typing import Any, Callable, Iterator

import iron_worker

IS_INSTALLED = importlib.util.find_spec("pytest_codspeed") is not None
MARKERS = ("benchmark", "codspeed_benchmark")

# A round this long makes the cost of reading the clock vanish, and is quick to calibrate.
ROUND_SECONDS = 0.001

# A call this long needs no other to warm it up.
LONG_CALL_SECONDS = 5


def is_benchmark(item: Any) -> bool:
    """To pytest-benchmark a marker on a class or a module only groups the tests that have its fixture."""
    markers = item.iter_markers() if IS_INSTALLED else item.own_markers
    return any(name in getattr(item, "fixturenames", ()) for name in MARKERS) or any(own.name in MARKERS for own in markers)


class Stopwatch:
    """Times one test for about `seconds`."""

    def __init__(self, seconds: float, clock: Callable[[], float], window: dict[str, Any]) -> None:
        self.seconds, self.clock, self.window = seconds, clock, window
        self.samples: list[float] = []
        self.spent = 0.0

    @contextlib.contextmanager
    def attached(self, item: Any) -> Iterator[None]:
        """Times the calls of the test's fixture or, if it has none, the whole test."""
        fixture = item.funcargs.get("codspeed_benchmark", item.funcargs.get("benchmark"))
        runtest = item.runtest
        owner = item
        timed: dict[str, Any] = {"runtest": lambda: self.call(runtest)}
        if fixture is not None:
            owner, timed = type(fixture), {"__call__": self.call, "pedantic": self.pedantic}
        earlier = {name: getattr(owner, name, None) for name in timed}
        for name, function in timed.items():
            setattr(owner, name, function)
        try:
            yield
        finally:
            for name, function in earlier.items():
                setattr(owner, name, function)

    def call(self, target: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with undisturbed():
            start, began = time.monotonic_ns(), self.clock()
            result, iterations = target(*args, **kwargs), 1
            if time.monotonic_ns() - start > LONG_CALL_SECONDS * 1e9:
                took = self.clock() - began
                iron_worker.note_span(self.window, start)
                self.keep(took, 1)
            while self.spent < self.seconds:
                took = self.time(target, args, kwargs, iterations)
                if took < ROUND_SECONDS / 2 and not self.samples and self.window["timed"] < self.seconds * 4e9:
                    iterations *= 2
                else:
                    self.keep(took, iterations)
        return result

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        setup: Callable[..., Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        @contextlib.contextmanager
        def arguments() -> Iterator[Any]:
            made = setup(*args, **kwargs or {}) if setup else None
            own = made or (args, kwargs or {})
            yield own
            if teardown:
                teardown(*own[0], **own[1])

        with undisturbed():
            for number in range(-warmup_rounds, rounds):
                with arguments() as (own_args, own_kwargs):
                    took = self.time(target, own_args, own_kwargs, iterations)
                if number >= 0:
                    self.keep(took, iterations)
                if self.spent >= self.seconds:
                    break
            with arguments() as (own_args, own_kwargs):
                return target(*own_args, **own_kwargs)

    def time(self, target: Callable[..., Any], args: Any, kwargs: Any, iterations: int) -> float:
        start, began = time.monotonic_ns(), self.clock()
        for _ in range(iterations):
            target(*args, **kwargs)
        took = self.clock() - began
        iron_worker.note_span(self.window, start)
        return took

    def keep(self, took: float, iterations: int) -> None:
        self.samples.append(took / iterations)
        # By a CPU clock, a benchmark that sleeps would take very long to fill its time.
        self.spent = max(self.spent + took, self.window["timed"] / 4e9)


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    random.seed(0)
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

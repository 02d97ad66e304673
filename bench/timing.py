"""Times as multiples of a baseline taken in the same run, so that they hold on a slow or busy machine."""

import math
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.product import Failed, Product

MB = 1_000_000


class Row(NamedTuple):
    name: str
    unit: str
    value: float
    """The median, where there are several samples."""
    target: float | None = None
    p95: float | None = None
    p95_target: float | None = None
    note: str = ""

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.value <= self.target and (self.p95 or 0) <= (self.p95_target or math.inf)


class Clock(NamedTuple):
    baseline: Callable[[], object]
    samples: int
    seconds: float
    """A row stops after this long, once it has three samples."""

    def row(self, name: str, calls: Iterable[Callable[[], object]], *targets: float) -> Row:
        """The first call only warms up. Making a call is not timed. It returns something true if it found anything."""
        calls = iter(calls)
        next(calls)()
        baselines, times, found, deadline = [], [], 0, time.monotonic() + self.seconds
        for call in calls:
            baselines.append(seconds_of(self.baseline))
            start = time.perf_counter()
            found += bool(call())
            times.append(time.perf_counter() - start)
            if len(times) >= self.samples or (len(times) >= 3 and time.monotonic() > deadline):
                break
        if not found:
            raise Failed(f"{name}: none of {len(times)} calls found anything, so their time means nothing")
        one, p95 = median(baselines), sorted(times)[math.ceil(0.95 * len(times)) - 1]
        note = f"{median(times) * 1000:,.1f} ms against {one * 1000:.1f}; {found} of {len(times)} calls answered"
        target, p95_target = (*targets, None, None)[:2]
        return Row(name, "x python", median(times) / one, target, p95 / one, p95_target, note)


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def cost_of(command: Sequence[str], product: Product) -> tuple[float, float, float]:
    """A process's seconds, its CPU seconds and its peak megabytes."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen(command, env=product.env, cwd=product.folder, stdin=quiet, stdout=quiet) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise Failed(f"`{' '.join(command)}` failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MB


def usage_of(pid: int) -> tuple[float, float]:
    """A running process's CPU seconds so far, and its resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / MB

"""Timing, peak memory, and the rows of the table."""

import subprocess
import sys
import time
from collections.abc import Callable


def seconds(call: Callable[[], object], budget: float = 1.5) -> float:
    """The least time over as many calls as fit the budget. A call longer than that is made once."""
    times: list[float] = []
    while sum(times) < budget and len(times) < 300:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def in_new_process(setup: str, statement: str) -> tuple[float, float]:
    """The seconds that a statement takes, and the megabytes by which it raises the peak memory (Linux only)."""
    program = f"""
import re, time, pathlib, numpy as np, phasecast as pc, threadpoolctl
{setup}
threadpoolctl.threadpool_limits(1)
status = lambda key: int(re.search(key + r":\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) / 1024
pathlib.Path("/proc/self/clear_refs").write_text("5")
before, start = status("VmRSS"), time.perf_counter()
{statement}
print(time.perf_counter() - start, status("VmHWM") - before)
"""
    output = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, check=True).stdout
    elapsed, megabytes = map(float, output.split()[-2:])
    return elapsed, megabytes


def shown(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = value * 1e3, "ms"
    return f"{value:.3g} {unit}".strip() if value < 100 else f"{value:,.0f} {unit}"


def row(job: str, ours: float, peer: str = "", theirs: float | None = None, unit: str = "s") -> str:
    """The ratio is the peer's figure over ours, so that larger is better."""
    comparison = "|" if theirs is None else f"{shown(theirs, unit)} | {shown(theirs / ours, '').strip()}"
    return f"| {job} | {shown(ours, unit)} | {peer} | {comparison} |"


def race(job: str, ours: Callable[[], object], peers: dict[str, Callable[[], object]]) -> str:
    """Our time beside that of the fastest peer."""
    theirs, peer = min((seconds(call), name) for name, call in peers.items())
    return row(job, seconds(ours), peer, theirs)


def second_thread(job: str, call: Callable[[int], object]) -> str:
    return row(f"{job}, two threads", seconds(lambda: call(2), 4), "one thread", seconds(lambda: call(1), 4))

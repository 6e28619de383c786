"""Timing and reporting for the benchmark suites."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """One job, timed for the product and for a peer in the same run."""

    job: str
    seconds: float
    peer: str
    peer_seconds: float

    def __str__(self) -> str:
        ours, theirs = format_seconds(self.seconds), format_seconds(self.peer_seconds)
        ratio = self.peer_seconds / self.seconds
        shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
        return f"| {self.job} | {ours} | {self.peer} | {theirs} | {shown}x |"


def format_seconds(seconds: float) -> str:
    unit, scale = next((u, s) for u, s in (("s", 1), ("ms", 1e3), ("µs", 1e6)) if seconds * s >= 1)
    return f"{seconds * scale:.3g} {unit}"


def best_time(job: Callable[[], object], repeats: int = 7, budget: float = 3.0) -> float:
    """The least seconds of up to `repeats` runs; no run starts after `budget` seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def run_rscript(program: str, *arguments: object) -> str:
    """The output of an R program. The variable RSCRIPT names the interpreter."""
    command = [os.environ.get("RSCRIPT", "Rscript"), "-e", program, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

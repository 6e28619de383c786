"""Timing and reporting for the benchmark suites."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Comparison:
    """One job, timed for the product and for a peer in the same run."""

    job: str
    seconds: float
    peer: str
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    def __str__(self) -> str:
        ours, theirs = format_seconds(self.seconds), format_seconds(self.peer_seconds)
        shown = f"{self.ratio:,.0f}" if self.ratio >= 100 else f"{self.ratio:.3g}"
        return f"| {self.job} | {ours} | {self.peer} | {theirs} | {shown}x |"


def format_seconds(seconds: float) -> str:
    units = (("s", 1), ("ms", 1e3), ("µs", 1e6), ("ns", 1e9))
    unit, value = next((unit, seconds * scale) for unit, scale in units if seconds * scale >= 1)
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def row(*cells: object) -> str:
    return "| " + " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells) + " |"


def in_fresh_process(job: Callable[[], list[str]]) -> list[str]:
    """So that the peak memory is the job's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(job).result()


def peak_gibibytes() -> float:
    # Windows has no such module, and the tests import this one.
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30


def best_time(job: Callable[[], object], repeats: int = 7, budget: float = 3.0) -> float:
    """The least seconds of up to `repeats` runs; no run starts after `budget` seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def run_rscript(program: str, table: np.ndarray, *arguments: object) -> str:
    """The output of an R program, whose first argument is the table as a CSV file.

    The variable RSCRIPT names the interpreter.
    """
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := f"{folder}/table.csv", table, fmt="%d", delimiter=",")
        command = [os.environ.get("RSCRIPT", "Rscript"), "-e", program, path, *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


_HITON = """
arguments <- commandArgs(TRUE)
table <- read.csv(arguments[1], header = FALSE, colClasses = "factor")
time <- system.time(graph <- bnlearn::si.hiton.pc(table, alpha = as.numeric(arguments[2])))
cat(time[["elapsed"]], match(t(bnlearn::arcs(graph)), names(table)) - 1)
"""


def run_hiton(spins: np.ndarray, alpha: float) -> tuple[float, np.ndarray]:
    """The seconds that bnlearn's `si.hiton.pc` takes, and its edges."""
    seconds, *ends = run_rscript(_HITON, spins, alpha).split()
    return float(seconds), np.array(ends, dtype=int).reshape(-1, 2)

"""CMIT's exhaustive search, beside the same search without pruning and beside local search."""

from collections.abc import Iterator
from functools import partial

import isingrs as ir
from harness import Comparison, best_time, format_seconds
from isingrs import _core
from isingrs.estimators.cuts import Cut, critical_statistic
from workloads import ferro, mixed

SEED = 47
ROWS = 5000


def bench_pruning() -> Iterator[Comparison]:
    samples = ferro(200, SEED).sample(ROWS, seed=SEED, packed=True)
    runner, cut = _core.Runner(_core.available_cores(), None), Cut(critical_statistic(0.01, 200))
    search = partial(_core.cmit, runner, samples, cut, 3, max_seconds=1e9)
    pruned, plain = (best_time(partial(search, prune=prune), 1) for prune in (True, False))
    yield Comparison("Exhaustive `CMIT`, n = 200", pruned, "without pruning", plain)


def _timed(n: int) -> str:
    samples = ferro(n, SEED).sample(ROWS, seed=SEED, packed=True)
    fit = ir.CMIT(search="exhaustive")
    seconds = format_seconds(best_time(partial(fit.fit, samples), 1))
    differing = ir.compare_graphs(fit, ir.CMIT(3).fit(samples)).edit_distance
    return f"| Exhaustive `CMIT`, n = {n:,} | {seconds} | {differing} edges fewer than local | | |"


def bench_500() -> Iterator[str]:
    yield _timed(500)


def bench_1000() -> Iterator[str]:
    yield _timed(1000)


def bench_agreement() -> Iterator[str]:
    for make in (ferro, mixed):
        for rows in (1000, ROWS):
            tables = [make(60, seed).sample(rows, seed=seed, packed=True) for seed in range(20)]
            local, full = (
                [len(ir.CMIT(3, search=search).fit(table).edges_) for table in tables]
                for search in ("local", "exhaustive")
            )
            differing = sum(a != b for a, b in zip(local, full, strict=True))
            yield (
                f"| `{make.__name__}`, n = 60, m = {rows:,} | local search differs on {differing} "
                f"of 20 tables | by {sum(local) - sum(full)} of {sum(local):,} edges | | |"
            )

"""Time and peak memory on very wide and very tall tables, and on a local Dask cluster."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import isingrs as ir
from harness import Comparison, best_time, format_seconds, in_fresh_process, peak_gibibytes
from workloads import ferro

SEED = 43
ROWS = 8000


def _row(job: str, seconds: float, note: str = "") -> str:
    return (
        f"| {job} | {format_seconds(seconds)} | peak so far {peak_gibibytes():.2f} GiB | {note} | |"
    )


def _recover(n: int, names: list[str]) -> list[str]:
    estimators = [getattr(ir, name)() for name in names]
    start = time.perf_counter()
    truth = ferro(n, SEED)
    rows = [_row(f"`ferro` graph and model, n = {n:,}", time.perf_counter() - start)]
    start = time.perf_counter()
    samples = truth.sample(ROWS, seed=SEED, packed=True)
    rows.append(_row(f"{ROWS:,} exact samples", time.perf_counter() - start))
    while estimators:
        fit = estimators.pop(0)
        seconds = best_time(partial(fit.fit, samples), budget=1)
        errors = ir.compare_graphs(fit, truth)
        rate = n * (n - 1) / 2 * ROWS / seconds / 1e12
        note = f"{errors.n_false:,} false, {errors.n_missed:,} missed of {len(truth.edges):,}"
        rows.append(_row(f"`{fit!r}`", seconds, f"{note}; {rate:.2f}e12 pair-samples/s"))
    return rows


def bench_cmit() -> Iterator[str]:
    for n in (10_000, 100_000):
        yield from in_fresh_process(partial(_recover, n, ["CMIT"]))


def bench_others() -> Iterator[str]:
    names = ["ChowLiu", "CorrelationThreshold", "ExtendedChowLiu", "SparseIsing"]
    yield from in_fresh_process(partial(_recover, 100_000, names))


def bench_million() -> Iterator[str]:
    yield from in_fresh_process(partial(_recover, 1_000_000, ["CMIT"]))


def _stream_rows() -> list[str]:
    truth, fit = ir.IsingModel.random(ir.graphs.lattice((4, 5)), seed=SEED), ir.CMIT(4, 1e-8)
    start = time.perf_counter()
    samples = ir.PackedSamples.from_chunks(truth.sample(10**6, seed=seed) for seed in range(100))
    rows = [_row("Sampling and packing 100 million rows of 20", time.perf_counter() - start)]
    seconds = best_time(partial(fit.fit, samples), repeats=1)
    wrong = ir.compare_graphs(fit, truth).edit_distance
    return [*rows, _row(f"`{fit!r}`", seconds, f"{wrong} wrong edges")]


def bench_tall() -> Iterator[str]:
    yield from in_fresh_process(_stream_rows)


def _shared_factor() -> list[str]:
    rng, rows = np.random.default_rng(SEED), []
    factor = rng.integers(0, 2, (2000, 1), dtype=np.int8)
    samples = ir.PackedSamples(factor ^ (rng.integers(0, 5, (2000, 20_000), dtype=np.int8) == 0))
    for fit in (ir.ChowLiu(), ir.CMIT()):
        start = time.perf_counter()
        try:
            note = f"{len(fit.fit(samples).edges_):,} edges"
        except MemoryError:
            note = "refused"
        job = f"`{fit!r}`, 20,000 noisy copies of one factor"
        rows.append(_row(job, time.perf_counter() - start, note))
    return rows


def bench_dependent() -> Iterator[str]:
    yield from in_fresh_process(_shared_factor)


def bench_dask() -> Iterator[Comparison]:
    from distributed import Client, LocalCluster

    samples = ferro(100_000, SEED).sample(ROWS, seed=SEED, packed=True)
    local, spread = ir.CMIT(n_jobs=2), ir.CMIT(n_jobs=2)
    peer = best_time(partial(local.fit, samples), repeats=2, budget=60)
    workers = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with workers, Client(workers) as client, ir.cluster.on_cluster(client):
        # The workers import isingrs outside the timing, as this process has.
        spread.fit(ferro(100, SEED).sample(100))
        ours = best_time(partial(spread.fit, samples), repeats=2, budget=60)
    if local.model_ != spread.model_:
        raise RuntimeError("the cluster gave another model")
    yield Comparison("`CMIT`, n = 100,000, two one-thread workers", ours, "two threads", peer)

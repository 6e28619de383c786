"""Sampling beside the Gibbs sweeps of `dwave-samplers` at a fixed temperature."""

from collections.abc import Callable, Iterator
from functools import partial

import networkx as nx
import numpy as np

import isingrs as ir
import workloads
from harness import Comparison, best_time, format_seconds

SWEEPS = 100
PEER = "dwave-samplers"


def _cases() -> Iterator[tuple[str, ir.IsingModel, int, int]]:
    """A name, a model, our rows and the peer's, from which its time is extrapolated."""
    yield "`ferro`, n = 1,000", workloads.ferro(1000, 0, fields=True), 10_000, 500
    yield "`ferro`, n = 20", workloads.ferro(20, 0, fields=True), 100_000, 10_000
    yield "`ferro`, n = 100,000", workloads.ferro(100_000, 0, fields=True), 1000, 10
    graph = ir.graphs.erdos_renyi(1000, 20, seed=0)
    yield (
        "mean degree 20",
        ir.IsingModel.random(graph, (0.02, 0.04), (-0.5, 0.5), seed=0),
        5000,
        200,
    )
    dense = ir.IsingModel.random(
        nx.complete_graph(200), (0.0, 0.05), (-0.5, 0.5), mixed_signs=True, seed=0
    )
    yield "complete, n = 200", dense, 5000, 300


def _peer(model: ir.IsingModel, rows: int) -> Callable[[], object]:
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    quadratic = (*model.edges.T, -model.couplings)
    bqm = dimod.BQM.from_numpy_vectors(-model.fields, quadratic, 0.0, dimod.SPIN)
    return partial(
        SimulatedAnnealingSampler().sample,
        bqm,
        num_reads=rows,
        beta_schedule_type="custom",
        beta_schedule=np.ones(SWEEPS),
        proposal_acceptance_criteria="Gibbs",
        seed=0,
    )


def bench_many_rows() -> Iterator[Comparison]:
    for name, model, rows, peer_rows in _cases():
        one, many = (best_time(_peer(model, count), 3, 1.5) for count in (1, peer_rows))
        peer_seconds = one + (many - one) * (rows - 1) / (peer_rows - 1)
        draw = partial(model.sample, rows, seed=0, n_jobs=2)
        seconds = best_time(partial(draw, method="gibbs", sweeps=SWEEPS), budget=1.5)
        rate = rows * SWEEPS * model.n_variables / seconds / 1e9
        job = f"{name}, {rows:,} rows"
        yield Comparison(f"{job}, Gibbs ({rate:.3g} updates/ns)", seconds, PEER, peer_seconds)
        method = draw(return_report=True)[1].method
        yield Comparison(
            f"{job}, default ({method})", best_time(draw, budget=1), PEER, peer_seconds
        )


def bench_one_row() -> Iterator[Comparison]:
    for name, model, *_ in _cases():
        peer_seconds = best_time(_peer(model, 1), 20, 1)
        draw = partial(model.sample, 1, seed=0, n_jobs=2)
        seconds = best_time(partial(draw, method="gibbs", sweeps=SWEEPS), 20, 1)
        yield Comparison(f"{name}, 1 row, Gibbs", seconds, PEER, peer_seconds)
        job = f"{name}, 1 row, default ({draw(return_report=True)[1].method})"
        yield Comparison(job, best_time(draw, 20, 1), PEER, peer_seconds)


def bench_cold_models() -> Iterator[str]:
    """Models on which 100 Gibbs sweeps are far from enough, so that the peer has no answer."""
    random, lattice = (
        partial(ir.IsingModel.random, seed=0),
        partial(ir.graphs.lattice, periodic=True),
    )
    models = {
        "`grid`": workloads.grid(),
        "32 x 32 lattice, critical": random(lattice(32), 0.4407),
        "32 x 32 lattice, J = 0.6": random(lattice(32), 0.6),
        "Curie-Weiss, n = 200, nJ = 1.5": random(nx.complete_graph(200), 1.5 / 200, 0.003),
        "5 x 5 x 5 spin glass, J = ±1": random(lattice((5, 5, 5)), 1.0, mixed_signs=True),
    }
    for name, model in models.items():
        draw = partial(model.sample, 1000, seed=0, n_jobs=2, return_report=True)
        job = f"{name}, 1,000 rows, default ({draw()[1].method})"
        yield f"| {job} | {format_seconds(best_time(draw, 3, 1))} | | | |"

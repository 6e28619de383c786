"""Every public function on tiny, usual, wide, tall, dense and real input, beside a baseline.

A job's baseline is plain NumPy, SciPy, scikit-learn or networkx; the other suites have the peers.
"""

import io
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse as sp

import baselines
import isingrs as ir
from harness import Comparison, best_time, format_seconds
from workloads import ferro, mixed, real_table

SEED = 2718
SHAPES = {"tiny": (200, 10), "usual": (5000, 300), "wide": (5000, 3000), "tall": (50_000, 300)}

Job = Callable[[], object]
Rows = Iterator[Comparison | str]

warnings.simplefilter("ignore", ir.ConstantColumnWarning)


@cache
def _case(name: str) -> tuple[ir.IsingModel, np.ndarray]:
    if name == "dense":
        model = ir.IsingModel.random(nx.complete_graph(60), (-0.1, 0.1), (-1, 0), seed=SEED)
        return model, model.sample(5000, seed=SEED)
    if name == "real":
        spins = ir.PackedSamples(real_table("dna")).to_numpy()
        return ir.CMIT().fit(spins).model_, spins
    rows, n = SHAPES[name]
    return mixed(n, SEED), mixed(n, SEED).sample(rows, seed=SEED)


def _cases(*names: str) -> Iterator[tuple[str, ir.IsingModel, np.ndarray]]:
    return ((name, *_case(name)) for name in names or (*SHAPES, "dense", "real"))


def _with_gaps(spins: np.ndarray) -> np.ndarray:
    return np.where(np.random.default_rng(SEED).random(spins.shape) < 0.05, np.nan, spins)


def _time(job: Job) -> float:
    return best_time(job, repeats=200, budget=0.2)


def _row(label: str, job: Job, baseline: Job | None = None, times: int = 1) -> Comparison | str:
    if baseline is None:
        return f"| {label} | {format_seconds(_time(job))} | | | |"
    name = "baseline" if times == 1 else f"{times:,} x baseline"
    return Comparison(label, _time(job), name, times * _time(baseline))


def bench_reading() -> Rows:
    for case, _, spins in _cases(*SHAPES):
        gaps = _with_gaps(spins)
        forms: dict[str, Any] = {
            "int8": spins,
            "float64, gaps": gaps,
            "sparse": sp.csr_array((spins > 0) & (np.roll(spins, 1) + np.roll(spins, 2) > 0)),
            "pandas": pd.DataFrame(spins).add_prefix("x"),
            "pandas, gaps": pd.DataFrame(gaps).add_prefix("x"),
            "polars": pl.DataFrame(spins, orient="row"),
            "polars, gaps": pl.DataFrame(gaps, orient="row", nan_to_null=True),
        }
        for form, table in forms.items():
            label = f"`PackedSamples`, {case}, {form}"
            yield _row(label, partial(ir.PackedSamples, table), partial(baselines.pack, table))
        chunks = np.array_split(spins, 4)
        yield _row(
            f"`from_chunks`, {case}",
            partial(ir.PackedSamples.from_chunks, chunks),
            lambda chunks=chunks: baselines.pack(np.vstack(chunks)),
        )


def _counting(case: str, spins: np.ndarray, folder: Path) -> Rows:
    samples, bits = ir.PackedSamples(spins), np.packbits(spins > 0, axis=0)
    tuples = np.random.default_rng(SEED).integers(0, spins.shape[1], (100, 4))
    rows = np.random.default_rng(SEED).permutation(len(spins))
    by_numpy = partial(baselines.counts, spins, tuples)
    jobs: dict[str, tuple[Job, Job]] = {
        "counts": (partial(samples.counts, tuples), by_numpy),
        "mutual_information": (
            partial(samples.mutual_information, *tuples.T[:2], tuples[:, 2:]),
            by_numpy,
        ),
        "correlation_matrix": (samples.correlation_matrix, partial(baselines.correlations, spins)),
        "mutual_information_matrix": (
            samples.mutual_information_matrix,
            partial(baselines.information, spins),
        ),
        "to_numpy": (samples.to_numpy, lambda: 2 * np.unpackbits(bits, axis=0).view(np.int8) - 1),
        "take": (partial(samples.take, rows), lambda: np.packbits(spins[rows] > 0, axis=0)),
        "save": (
            partial(samples.save, folder / "a"),
            partial(np.savez_compressed, folder / "b", bits),
        ),
        "load": (partial(samples.load, folder / "a"), lambda: np.load(folder / "b.npz")["arr_0"]),
    }
    return (_row(f"`{name}`, {case}", *pair) for name, pair in jobs.items())


def bench_counting() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        for case, _, spins in _cases(*SHAPES):
            yield from _counting(case, spins, Path(folder))


def _estimators(case: str, truth: ir.IsingModel, spins: np.ndarray, table: np.ndarray) -> Rows:
    n = spins.shape[1]
    regressions = (_time(partial(baselines.one_regression, spins)) * n, "n lasso fits")
    trees = (_time(partial(baselines.forest, spins)), "NumPy and SciPy forest")
    threshold = (_time(partial(baselines.correlations, spins)), "`np.corrcoef`")
    for label, estimator, (peer_seconds, peer) in [
        ("ChowLiu", ir.ChowLiu(), trees),
        ("ExtendedChowLiu(8)", ir.ExtendedChowLiu(8), trees),
        ("ExtendedChowLiu", ir.ExtendedChowLiu(), regressions),
        (
            "CorrelationThreshold, graph only",
            ir.CorrelationThreshold(fit_parameters=False),
            threshold,
        ),
        ("CMIT", ir.CMIT(), regressions),
        ("SparseIsing", ir.SparseIsing(), regressions),
        ("NodewiseLasso", ir.NodewiseLasso(), regressions),
        ("InteractionScreening", ir.InteractionScreening(), regressions),
        ("PseudoLikelihood(graph)", ir.PseudoLikelihood(truth.edges), regressions),
        ("MaximumLikelihood(graph)", ir.MaximumLikelihood(truth.edges), regressions),
    ]:
        yield Comparison(
            f"{label}, {case}", _time(partial(estimator.fit, table)), peer, peer_seconds
        )


def bench_estimators() -> Rows:
    for case, truth, spins in _cases():
        yield from _estimators(case, truth, spins, spins)
    for case, truth, spins in _cases("tiny", "usual"):
        yield from _estimators(f"{case}, gaps", truth, spins, _with_gaps(spins))


def _queries(case: str, model: ir.IsingModel, spins: np.ndarray, path: Path) -> Rows:
    gaps, sweep = _with_gaps(spins[:1000]), partial(baselines.one_sweep, model, 1000)
    propagation = partial(baselines.propagate, model)
    yield _row(f"`sample(1000)`, {case}", partial(model.sample, 1000, seed=SEED), sweep, 20)
    yield _row(f"`infer`, bp, {case}", partial(model.infer, method="bp"), propagation)
    # Standard errors of 0.002 take 62,500 independent samples.
    yield _row(f"`infer`, {case}", model.infer, sweep, 20 * 62)
    yield _row(f"`predict_proba`, {case}", partial(model.predict_proba, gaps), sweep, 20)
    model.log_likelihood(spins[:1])
    weights = partial(baselines.log_weights, model, spins)
    yield _row(
        f"`log_likelihood`, log Z kept, {case}", partial(model.log_likelihood, spins), weights
    )
    yield _row(f"`most_probable`, {case}", model.most_probable, sweep, 1000)
    graph, roots = model.to_networkx(), range(min(model.n_variables, 100))
    depth = 2 if case == "dense" else 4
    pairs = {"source": model.edges[:, 0], "target": model.edges[:, 1], "J": model.couplings}
    jobs: dict[str, tuple[Job, Job]] = {
        "marginal_bounds": (
            partial(model.marginal_bounds, variables=roots, depth=depth),
            partial(baselines.bounds, model, roots, depth),
        ),
        "predictability": (
            partial(model.predictability, spins),
            partial(baselines.accuracy, model, spins),
        ),
        "strength": (model.strength, partial(baselines.strength, model)),
        "edge_table": (model.edge_table, lambda: pd.DataFrame(pairs).assign(coding="spin")),
        "node_table": (
            model.node_table,
            lambda: pd.DataFrame({k: baselines.strength(model) for k in "abcd"}).assign(coding=""),
        ),
        "to_networkx": (model.to_networkx, partial(baselines.to_networkx, model)),
        "from_networkx": (
            partial(model.from_networkx, graph),
            partial(nx.to_scipy_sparse_array, graph),
        ),
        "from_binary(to_binary)": (
            lambda: model.from_binary(*model.to_binary()),
            partial(baselines.through_binary, model),
        ),
        "load(save)": (
            lambda: (model.save(path), model.load(path)),
            partial(baselines.through_npz, model, path),
        ),
        "from_uai(to_uai)": (
            lambda: (model.to_uai(path), model.from_uai(path)),
            partial(baselines.through_text, model, path),
        ),
        "compare_graphs": (
            partial(ir.compare_graphs, model, model),
            partial(baselines.wrong_edges, model, model),
        ),
    }
    yield from (_row(f"`{name}`, {case}", *pair) for name, pair in jobs.items())
    yield _row(f"`expected_influence`, {case}", model.expected_influence)
    yield _row(f"`entropy`, {case}", model.entropy)
    yield _row(f"`from_dimod(to_dimod)`, {case}", lambda: model.from_dimod(model.to_dimod()))
    evidence = dict.fromkeys(range(0, model.n_variables, 2), 1)
    yield _row(
        f"`read_uai_evidence(write_uai_evidence)`, {case}",
        lambda: (ir.write_uai_evidence(path, evidence), ir.read_uai_evidence(path)),
    )


def bench_models() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        for case, model, spins in _cases("tiny", "usual", "wide", "dense", "real"):
            yield from _queries(case, model, spins, Path(folder, "model"))


def bench_graphs() -> Rows:
    for n in (16, 900, 10_000):
        side, random = round(n**0.5), partial(nx.fast_gnp_random_graph, n, 3 / n)
        ring = partial(nx.newman_watts_strogatz_graph, n, 2, 0.5)
        yield _row(f"`erdos_renyi({n})`", partial(ir.graphs.erdos_renyi, n), random)
        yield _row(f"`small_world({n})`", partial(ir.graphs.small_world, n), ring)
        yield _row(
            f"`lattice({side})`",
            partial(ir.graphs.lattice, side),
            partial(nx.grid_2d_graph, side, side),
        )
        yield _row(
            f"`high_girth({n})`",
            partial(ir.graphs.high_girth, n, mean_degree=2.5),
            partial(baselines.high_girth, n, 8, round(1.25 * n)),
        )
        yield _row(
            f"`IsingModel.random`, n = {n}",
            partial(ir.IsingModel.random, graph := random()),
            partial(nx.to_scipy_sparse_array, graph),
        )


def bench_analysis() -> Rows:
    for case, model, spins in _cases("tiny", "usual"):
        estimator, halves = ir.CMIT(), np.array_split(spins, 2)
        fit = partial(estimator.fit, spins)
        yield _row(
            f"`bootstrap`, {case}", partial(ir.bootstrap, estimator, spins, n_resamples=50), fit, 50
        )
        dropping = partial(ir.case_dropping, estimator, spins, n_resamples=50)
        yield _row(f"`case_dropping`, {case}", dropping, fit, 50)
        comparison = partial(ir.compare_groups, estimator, *halves, n_permutations=50)
        yield _row(f"`compare_groups`, {case}", comparison, fit, 100)
        yield _row(
            f"`check_fit`, {case}",
            partial(ir.check_fit, model, spins),
            partial(baselines.one_sweep, model, len(spins)),
            20 * 20,
        )
        curves = partial(ir.experiments.recovery_curves, model, estimator, [len(spins)])
        yield _row(
            f"`recovery_curves`, {case}",
            curves,
            partial(baselines.one_sweep, model, len(spins)),
            10 * 20,
        )
        plan = partial(ir.experiments.required_samples, model, ir.SparseIsing(), repeats=5, seed=0)
        yield _row(f"`required_samples`, {case}", plan)
        yield _row(f"`score`, {case}", partial(fit().score, spins))


def _theory(model: ir.IsingModel) -> Rows:
    graph, theory, (i, j) = model.to_networkx(), ir.theory, model.edges[0].tolist()
    far = next(iter(nx.non_neighbors(graph, i)))
    jobs: dict[str, tuple[Job, ...]] = {
        "girth": (partial(theory.girth, graph), partial(nx.girth, graph)),
        "short_cycles": (
            partial(theory.short_cycles, graph),
            lambda: [*nx.simple_cycles(graph, 6)],
        ),
        "approximate_separator": (partial(theory.approximate_separator, graph, i, far, 4),),
        "correlation_bounds": (partial(theory.correlation_bounds, model, i, j),),
        "information_bound": (partial(theory.information_bound, model, i, far),),
        "correlation_decay": (partial(theory.correlation_decay, model),),
        "correlation_gap": (partial(theory.correlation_gap, model),),
        "girth_assumptions": (partial(theory.girth_assumptions, model),),
        "propagation_bounds": (partial(theory.propagation_bounds, model),),
        "sample_lower_bound": (partial(theory.sample_lower_bound, len(graph), 3),),
        "diagnose": (partial(theory.diagnose, model),),
    }
    return (_row(f"`theory.{name}`, n = {len(graph):,}", *pair) for name, pair in jobs.items())


def bench_theory() -> Rows:
    for n in (10, 300, 3000):
        yield from _theory(ferro(n, SEED))


def _figures(case: str, model: ir.IsingModel, spins: np.ndarray) -> Rows:
    from matplotlib.figure import Figure

    def drawn(draw: Callable[..., object], *arguments: object) -> Job:
        def job() -> None:
            draw(*arguments, ax=(figure := Figure()).subplots())
            figure.savefig(io.BytesIO())

        return job

    fit, graph, few = ir.CMIT().fit(spins), model.to_networkx(), {"n_resamples": 20}
    by_networkx = drawn(nx.draw_networkx, graph)
    matrix = baselines.coupling_matrix(model).toarray()
    jobs: dict[str, tuple[Job, ...]] = {
        "layout": (partial(ir.plot.layout, model), partial(nx.spring_layout, graph)),
        "network": (drawn(ir.plot.network, model), by_networkx),
        "recovery": (drawn(ir.plot.recovery, fit, model), by_networkx),
        "couplings": (
            drawn(ir.plot.couplings, model),
            drawn(lambda ax: ax.figure.colorbar(ax.imshow(matrix))),
        ),
        "intervals": (drawn(ir.plot.intervals, ir.bootstrap(fit, spins, **few)),),
        "stability": (drawn(ir.plot.stability, ir.case_dropping(fit, spins, **few)),),
        "fit_check": (drawn(ir.plot.fit_check, ir.check_fit(fit, spins, n_tables=2)),),
    }
    return (_row(f"`plot.{name}`, {case}", *pair) for name, pair in jobs.items())


def bench_figures() -> Rows:
    for case in _cases("tiny", "usual"):
        yield from _figures(*case)

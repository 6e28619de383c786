"""Exact inference beside pyAgrum, belief propagation beside PGMax, and the other queries."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import isingrs as ir
from harness import Comparison, best_time, format_seconds
from workloads import DATA, ferro, mixed, real_table

SEED = 41
PAIR = np.array([[1, -1], [-1, 1]])

# A process of its own, so that the peak is that of one call. Linux counts in KiB.
PEAK = """
import sys, isingrs
isingrs.IsingModel.load(sys.argv[1]).infer(method="exact")
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def glass(side: int) -> ir.IsingModel:
    """An open grid whose variables are numbered at random."""
    grid = ir.IsingModel.random(ir.graphs.lattice(side), (-1, 1), (-1, 1), seed=SEED)
    labels = np.random.default_rng(SEED).permutation(side**2)
    return ir.IsingModel(labels[grid.edges], grid.couplings, grid.fields)


def alone(job: str, run: Callable[[], object], note: str = "") -> str:
    return f"| {job} | {format_seconds(best_time(run, 3))}{note} | | | |"


def bench_exact() -> Iterator[Comparison]:
    import pyagrum

    in_rows = ir.IsingModel.random(ir.graphs.lattice(16), (-1, 1), (-1, 1), seed=SEED)
    for name, model in {"by row": in_rows, "at random": glass(16)}.items():
        field = pyagrum.MarkovRandomField()
        for variable, h in enumerate(model.fields):
            field.add(f"x{variable}", 2)
            field.addFactor([f"x{variable}"]).fillWith(np.exp([-h, h]).tolist())
        for (i, j), coupling in zip(model.edges, model.couplings, strict=True):
            field.addFactor([f"x{i}", f"x{j}"]).fillWith(np.exp(coupling * PAIR).ravel().tolist())

        def marginals(field: object = field) -> list[float]:
            engine = pyagrum.ShaferShenoyMRFInference(field)
            engine.makeInference()
            return [engine.posterior(variable)[1] for variable in range(16**2)]

        np.testing.assert_allclose(model.infer().marginals, marginals(), atol=1e-9)
        ours, peer = best_time(model.infer), best_time(marginals, 3)
        yield Comparison(f"Exact marginals, 16 x 16, numbered {name}", ours, "pyAgrum", peer)


def bench_wide() -> Iterator[str]:
    model = glass(20)
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "grid"))
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, Path(folder, "grid")]))
    yield alone("Exact marginals, 20 x 20", model.infer, f", peak {peak / 2**20:.2f} GiB")
    for name in ("Grids_12", "Grids_14", "Segmentation_11", "DBN_11"):
        yield alone(
            f"`infer()`, UAI {name}", ir.IsingModel.from_uai(DATA / "uai" / f"{name}.uai").infer
        )


def pgmax_marginals(model: ir.IsingModel, iterations: int, damping: float) -> Callable[[], object]:
    """PGMax's propagation, with its factor graph built and its code compiled beforehand."""
    import jax
    from pgmax import fgraph, fgroup, infer, vgroup

    # PGMax asks for the platform through a module that JAX has since moved.
    jax.lib.xla_bridge = jax.extend.backend
    variables = vgroup.NDVarArray(num_states=2, shape=(model.n_variables,))
    graph = fgraph.FactorGraph(variable_groups=variables)
    pairs = [[variables[i], variables[j]] for i, j in model.edges.tolist()]
    graph.add_factors(fgroup.PairwiseFactorGroup(pairs, model.couplings[:, None, None] * PAIR))
    propagation = infer.build_inferer(graph.bp_state, backend="bp")
    start = propagation.init(evidence_updates={variables: np.outer(model.fields, [-1, 1])})

    @jax.jit
    def marginals(arrays: object) -> object:
        arrays = propagation.run(arrays, num_iters=iterations, damping=damping, temperature=1.0)
        return infer.get_marginals(propagation.get_beliefs(arrays))[variables][:, 1]

    return lambda: np.asarray(marginals(start))


def bench_propagation() -> Iterator[Comparison]:
    import jax.extend  # noqa: F401

    warnings.filterwarnings("ignore", "belief propagation did not converge")
    for n in (1000, 100_000):
        model = ferro(n, SEED, fields=True)
        fixed = {"damping": 0.5, "max_iterations": 100, "tolerance": 0}
        for label, options in {"damped": fixed, "undamped, to convergence": {}}.items():
            ours = partial(model.infer, method="bp", **options)
            result = ours()
            peer = pgmax_marginals(model, result.iterations, options.get("damping", 0.0))
            np.testing.assert_allclose(result.marginals, peer(), atol=1e-4)
            job = f"Belief propagation, n = {n:,}, {result.iterations} iterations, {label}"
            yield Comparison(job, best_time(ours, 30), "PGMax", best_time(peer, 30))


def bench_queries() -> Iterator[str]:
    model, large = mixed(1000, SEED), mixed(100_000, SEED)
    X = model.sample(10_000, seed=SEED)
    gapped = np.where(np.random.default_rng(SEED).random(X.shape) < 0.1, np.float32("nan"), X)
    tiny = mixed(10, SEED)
    yield alone("`infer()`, n = 10", tiny.infer)
    yield alone("`infer()` by Monte Carlo, n = 1,000", model.infer)
    yield alone("`most_probable()` by annealing, n = 1,000", model.most_probable)
    yield alone("`marginal_bounds(depth=6)`, n = 100,000", partial(large.marginal_bounds, depth=6))
    rows = "10,000 rows, n = 1,000"
    yield alone(f"`log_likelihood`, {rows}, log Z known", partial(model.log_likelihood, X))
    yield alone(f"`predict_proba`, {rows}, 10% missing", partial(model.predict_proba, gapped))
    yield alone('The same with `method="bp"`', partial(model.predict_proba, gapped, method="bp"))


def bench_dense() -> Iterator[str]:
    for name in ("baudio", "dna"):
        model = ir.PseudoLikelihood().fit(real_table(name)).model_
        # A new seed each time, since the model keeps log Z.
        score = partial(model.log_likelihood, real_table(name, "test"), seed=None)
        yield alone(f"`log_likelihood`, complete graph on {name}, n = {model.n_variables}", score)


def bench_large() -> Iterator[str]:
    model = ferro(100_000, SEED, fields=True)
    yield alone("`infer()` by Monte Carlo, n = 100,000", model.infer)

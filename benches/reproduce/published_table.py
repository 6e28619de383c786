"""Table 1 of Anandkumar, Tan, Huang and Willsky (Annals of Statistics, 2012)."""

from pathlib import Path

import networkx as nx
import numpy as np

import isingrs as ir

from .baselines import tuned_lasso_errors
from .page import draw, panels, table

_SIZE, _COUPLINGS, _REPEATS = 80, (0.1, 0.2), 10
_SAMPLES = (500, 1000, 5000, 10_000)
# The thresholds that CMIT is tuned over, as values of G = 2 m Î.
_STATISTICS = np.geomspace(4, 40, 20)
_GRAPHS = {
    "Cycle": lambda seed: nx.cycle_graph(_SIZE),
    "Erdős-Rényi": lambda seed: ir.graphs.erdos_renyi(_SIZE, 1, seed),
    "Small world": lambda seed: ir.graphs.small_world(_SIZE, 3, seed),
}
# CMIT and L1, at each of the sample sizes.
_PUBLISHED = {
    "Cycle": [(0.5, 1), (0.175, 0.4), (0, 0.194), (0, 0)],
    "Erdős-Rényi": [(0.53, 1), (0.102, 0.338), (0.02, 0.203), (0, 0)],
    "Small world": [(0.331, 1), (0.144, 0.163), (0, 0.031), (0, 0)],
}


def _errors(truth: ir.IsingModel, m: int, seed: int) -> np.ndarray:
    samples = truth.sample(m, seed=seed, packed=True)

    def wrong(estimator: object) -> int:
        return ir.compare_graphs(estimator.fit(samples).edges_, truth.edges).edit_distance

    errors = [
        min(wrong(ir.CMIT(3, threshold=g / (2 * m), fit_parameters=False)) for g in _STATISTICS),
        tuned_lasso_errors(samples, truth),
        wrong(ir.CMIT(3)),
        wrong(ir.SparseIsing()),
    ]
    return np.array(errors) / len(truth.edges)


def measure() -> dict[str, np.ndarray]:
    """For each graph, an array over sample sizes, repeats and methods."""
    results = {}
    for name, graph in _GRAPHS.items():
        models = [ir.IsingModel.random(graph(k), _COUPLINGS, seed=k) for k in range(_REPEATS)]
        results[name] = np.array(
            [[_errors(model, m, m + k) for k, model in enumerate(models)] for m in _SAMPLES]
        )
    return results


def report(results: dict[str, np.ndarray], figure: Path) -> str:
    header = ["CMIT, published", "CMIT, tuned", "L1, published", "L1, tuned"]
    header += ["CMIT(3)", "SparseIsing()"]
    tables = {
        name: np.column_stack([_PUBLISHED[name], errors.mean(axis=1)])[:, [0, 2, 1, 3, 4, 5]]
        for name, errors in results.items()
    }
    with panels(figure, len(tables)) as row:
        for ax, (name, means) in zip(row, tables.items(), strict=True):
            draw(ax, _SAMPLES, dict(zip(header, means.T, strict=True)))
            ax.set(xscale="log", xlabel="m", ylabel="wrong edges / true edges", title=name)
    rows = [
        [name, f"{m:,}", *(f"{value:.3f}" for value in line)]
        for name, means in tables.items()
        for m, line in zip(_SAMPLES, means, strict=True)
    ]
    their_cmit, cmit, their_lasso, lasso, _, sparse = np.concatenate(list(tables.values())).T
    return f"""\
## The published CMIT table

Table 1 of Anandkumar, Tan, Huang and Willsky (Annals of Statistics, 2012) has n = {_SIZE} and J
from
{_COUPLINGS[0]} to {_COUPLINGS[1]}, on a cycle, an Erdős-Rényi graph with c = 1, and the two laid
over each other. Entries are
wrong edges over true edges; ours are means of {_REPEATS} models. As published, the tuned columns
choose
their threshold with the true graph in hand: CMIT with local search over {len(_STATISTICS)}
thresholds, and L1 as
`InteractionScreening("logistic")` with the best cut on its couplings. The last two are untuned.

![Wrong edges against m on three graphs](figures/{figure.name})

{table(["Graph", "m", *header], rows)}

- Tuned CMIT is within {np.abs(cmit - their_cmit).max():.2f} of the published figure in every row.
- **CMIT's lead over L1 does not reproduce.** It is up to {(their_lasso - their_cmit).max():.2f} as
published, and at most {(lasso - cmit).max():.2f} here.
- `SparseIsing()`, which never sees the true graph, is at most {(sparse - cmit).max():.2f} behind
tuned CMIT.
- `CMIT(3)` guards against any false edge, so it misses more at small m.
"""

"""Samples needed against log n."""

from functools import partial
from pathlib import Path

import numpy as np

import isingrs as ir
from isingrs import experiments, theory

from .page import draw, panels, span, table

# The graphs drawn at each n.
_REPEATS = {100: 25, 300: 25, 1000: 15, 3000: 5, 10_000: 5}
_DEGREE, _COUPLING = 3, 0.25


def _model(n: int, seed: int) -> ir.IsingModel:
    return ir.IsingModel.random(ir.graphs.erdos_renyi(n, _DEGREE, seed), _COUPLING)


def measure() -> dict[str, list[int | None]]:
    estimators = (
        ir.SparseIsing(),
        ir.CMIT(3),
        ir.CorrelationThreshold(coupling_range=(_COUPLING, _COUPLING)),
    )
    search = partial(experiments.required_samples, probability=0.5, max_samples=16_000, seed=0)
    return {
        type(estimator).__name__: [
            search(partial(_model, n), estimator, repeats=k).n_samples for n, k in _REPEATS.items()
        ]
        for estimator in estimators
    }


def report(results: dict[str, list[int | None]], figure: Path) -> str:
    sizes = list(_REPEATS)
    curves = results | {"lower bound": [theory.sample_lower_bound(n, _DEGREE) for n in sizes]}
    per_log = {name: np.array(m, dtype=float) / np.log(sizes) for name, m in curves.items()}
    with panels(figure, 2) as (left, right):
        draw(left, sizes, curves)
        draw(right, sizes, per_log)
        left.set(xscale="log", xlabel="n", ylabel="samples needed")
        right.set(xscale="log", yscale="log", xlabel="n", ylabel="samples needed / ln n")
    rows = [
        [name, *("not reached" if m is None else f"{m:,}" for m in needed), span(per_log[name])]
        for name, needed in curves.items()
    ]
    cmit = per_log["CMIT"]
    return f"""\
## Samples needed against log n

Erdős-Rényi graphs with c = {_DEGREE} and J = {_COUPLING}, where both of the first paper's theorems
apply. Each entry is the size at which half of the graphs are recovered exactly, from
`required_samples` on {span(list(_REPEATS.values()))} graphs, the fewest at large n.
`CorrelationThreshold` is told J.

![Samples needed against n](figures/{figure.name})

{table(["n", *(f"{n:,}" for n in sizes), "m / ln n"], rows)}

The paper predicts an m / ln n that is nearly constant. CMIT's varies by a factor of
{np.nanmax(cmit) / np.nanmin(cmit):.2f} while n grows {sizes[-1] // sizes[0]}-fold. The lower bound
of Theorem 3 is also of order log n, but
CMIT needs {span(cmit / per_log["lower bound"])} times as many samples, since the bound ignores how
weak an edge is.
"""

"""What happens past c tanh J = 1."""

import math
from functools import partial
from pathlib import Path

import numpy as np

import isingrs as ir
from isingrs import experiments
from isingrs.plot.style import GREY

from .page import draw, panels, table

_SIZE, _DEGREE, _REPEATS = 200, 3, 3
_ALPHAS = (0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.25)
_SAMPLES = (2000, 20_000)


def _model(alpha: float, seed: int) -> ir.IsingModel:
    graph = ir.graphs.erdos_renyi(_SIZE, _DEGREE, seed)
    return ir.IsingModel.random(graph, math.atanh(alpha / _DEGREE))


def measure() -> experiments.RecoveryCurves:
    models = {alpha: partial(_model, alpha) for alpha in _ALPHAS}
    estimators = [ir.SparseIsing(), ir.CMIT(3), ir.CorrelationThreshold()]
    return experiments.recovery_curves(models, estimators, _SAMPLES, repeats=_REPEATS, seed=0)


def report(results: experiments.RecoveryCurves, figure: Path) -> str:
    names = dict.fromkeys(results.columns["estimator"])

    def means(metric: str, name: str) -> np.ndarray:
        """One row for each sample size, and one column for each c tanh J."""
        return np.transpose([results.curve(metric, name, alpha)[1] for alpha in _ALPHAS])

    with panels(figure, len(_SAMPLES)) as row:
        for k, (ax, m) in enumerate(zip(row, _SAMPLES, strict=True)):
            draw(ax, _ALPHAS, {name: means("f1", name)[k] for name in names})
            ax.axvline(1, color=GREY, ls=":")
            ax.set(xlabel="c tanh J", ylabel="F1", ylim=(0, 1.03), title=f"m = {m:,}")
    rows = [
        [f"{name}, m = {m:,}", *(f"{a:,.0f} / {b:,.0f}" for a, b in zip(*errors, strict=True))]
        for name in names
        for m, *errors in zip(
            _SAMPLES, means("n_false", name), means("n_missed", name), strict=True
        )
    ]
    false = means("n_false", "CMIT")
    worst = false[-1].argmax()
    return f"""\
## Past c tanh J = 1

The first paper leaves this open. Erdős-Rényi graphs with n = {_SIZE}, c = {_DEGREE} and equal
couplings have
about {_SIZE * _DEGREE // 2} edges. CMIT has sets of 3, and the others their defaults;
means of {_REPEATS} graphs.

![F1 against c tanh J](figures/{figure.name})

{table(["False / missed edges; c tanh J", *_ALPHAS], rows)}

Near 1, more samples make the published CMIT worse. At {_ALPHAS[worst]} its false edges go from
{false[0, worst]:,.0f} at m = {_SAMPLES[0]:,} to {false[-1, worst]:,.0f} at m = {_SAMPLES[-1]:,},
because the default threshold falls as 1 / m and distant pairs stay dependent given most sets of
three. This is the default local search, which tries only the most promising sets when a pair has
many; `search="exhaustive"` can only have fewer false edges. `SparseIsing` conditions on whole
neighbourhoods and avoids this. Further out, nearly all spins agree in each sample, and every method
misses edges.
"""

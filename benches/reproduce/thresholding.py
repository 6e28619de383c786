"""Where correlation thresholding fails and CMIT does not."""

from pathlib import Path

import numpy as np

import isingrs as ir
from isingrs import theory
from isingrs.plot.style import GREY

from .baselines import tuned_correlation_errors
from .page import draw, panels, span, table

_DEGREE, _WEAKEST, _SAMPLES, _REPEATS = 2, 0.1, 30_000, 3
_STRONGEST = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
_SIZES = (250, 500, 1000, 2000, 4000)
_METHODS = ("CMIT", "correlation, best threshold", "correlation, printed threshold")


def _errors(n: int, strongest: float, seed: int) -> list[int]:
    couplings = (_WEAKEST, strongest)
    truth = ir.IsingModel.random(ir.graphs.erdos_renyi(n, _DEGREE, seed), couplings, seed=seed)
    samples = truth.sample(_SAMPLES, seed=seed, packed=True)
    printed = theory.correlation_gap(couplings).printed_threshold
    fits = ir.CMIT(3, fit_parameters=False), ir.CorrelationThreshold(printed, fit_parameters=False)
    cmit, as_printed = (_wrong(fit.fit(samples).edges_, truth) for fit in fits)
    return [cmit, tuned_correlation_errors(samples, truth), as_printed]


def _wrong(edges: np.ndarray, truth: ir.IsingModel) -> int:
    """The printed threshold keeps millions of pairs, so they are compared as arrays."""
    weights = (truth.n_variables, 1)
    return len(edges) + len(truth.edges) - 2 * np.isin(truth.edges @ weights, edges @ weights).sum()


def measure() -> list[dict[str, np.ndarray]]:
    sweeps = [(1000, j) for j in _STRONGEST], [(n, _STRONGEST[-1]) for n in _SIZES]
    errors = [[[_errors(*at, seed) for seed in range(_REPEATS)] for at in s] for s in sweeps]
    return [dict(zip(_METHODS, np.mean(sweep, axis=1).T, strict=True)) for sweep in errors]


def report(results: list[dict[str, np.ndarray]], figure: Path) -> str:
    by_coupling, by_size = results
    closing = np.arctanh(np.sqrt(np.tanh(_WEAKEST)))
    with panels(figure, 2) as (left, right):
        draw(left, _STRONGEST, by_coupling)
        draw(right, _SIZES, by_size)
        left.axvline(closing, color=GREY, ls=":")
        left.set(xlabel="J_max, at n = 1,000", ylabel="wrong edges")
        right.set(xlabel=f"n, at J_max = {_STRONGEST[-1]}", xscale="log")
        right.set_xticks(_SIZES, map(str, _SIZES))
        for ax in (left, right):
            ax.set_yscale("symlog", linthresh=1)
            ax.set_ylim(-0.3, 1e7)
            ax.minorticks_off()
    rows = [[name, *(f"{e:,.0f}" for e in errors)] for name, errors in by_size.items()]
    header = [f"Wrong edges at J_max = {_STRONGEST[-1]}; n", *(f"{n:,}" for n in _SIZES)]
    best, printed = (by_coupling[name] for name in _METHODS[1:])
    return f"""\
## Where correlation thresholding fails

Erdős-Rényi graphs with c = {_DEGREE}, J uniform from {_WEAKEST} to J_max, and m = {_SAMPLES:,};
means of {_REPEATS} graphs.
c tanh J_max is below 1 throughout. The best threshold is chosen with the true graph in hand, and
CMIT has sets of 3. The dotted line, at J_max = {closing:.2f}, is where two strong edges in a row
become
as correlated as a weak edge.

![Wrong edges against the strongest coupling and against n](figures/{figure.name})

{table(header, rows)}

Two results disagree with the first paper.

- Theorem 1(2) promises a bounded number of wrong edges. Past the line, even the best threshold
  makes {span(by_size[_METHODS[1]] / _SIZES, ".2f")} for each variable, so the number grows in step
with n.
- The printed threshold η / 2 fails before the line too. At J_max = {_STRONGEST[2]}, where Theorem
1(1)
  promises the exact graph, it makes {printed[2]:,.0f} errors and the best threshold {best[2]:,.0f}.
Its curve is
  jagged because η jumps whenever ζ does.
"""

"""The two experiments of Heinemann and Globerson."""

import warnings
from pathlib import Path

import numpy as np

import isingrs as ir
from isingrs.model.answers import ApproximationWarning

from .baselines import tuned_tree_union
from .page import draw, panels, table

_SIZE, _GIRTH, _FIELDS, _REPEATS = 20, 8, (-0.1, 0.1), 20
_QUERIES, _FIXED = 100, 5
_SAMPLES = (100, 300, 1000, 3000, 10_000, 30_000, 100_000)
_RANGES = (0.1, 0.3, 0.5, 0.7, 0.9, 1.1, 1.3)
_METHODS = {
    "ExtendedChowLiu, as published": ir.ExtendedChowLiu(_GIRTH, threshold=0),
    "ExtendedChowLiu()": ir.ExtendedChowLiu(),
    "lasso, one penalty": ir.InteractionScreening("logistic"),
    "lasso, by EBIC": ir.NodewiseLasso(),
    "SparseIsing()": ir.SparseIsing(),
}
_LABELS = (*_METHODS, "tree union, tuned", "true model")


def _errors(m: int, strongest: float, seed: int) -> list[float]:
    """The error of belief propagation in each fitted model, against the true marginals."""
    rng = np.random.default_rng(seed)
    graph = ir.graphs.high_girth(_SIZE, _GIRTH, rng)
    truth = ir.IsingModel.random(graph, (-strongest, strongest), _FIELDS, seed=rng)
    is_free = rng.permuted(np.tile(np.arange(_SIZE) >= _FIXED, (_QUERIES, 1)), axis=1)
    queries = np.where(is_free, np.nan, rng.choice([-1, 1], is_free.shape))
    exact = truth.predict_proba(queries, method="exact")
    samples = truth.sample(m, seed=rng, packed=True)
    models = [estimator.fit(samples).model_ for estimator in _METHODS.values()]
    models += [tuned_tree_union(samples, truth), truth]
    # Failing to converge is part of what is measured.
    with warnings.catch_warnings(action="ignore", category=ApproximationWarning):
        beliefs = [model.predict_proba(queries, method="bp") for model in models]
    return [np.sqrt(np.mean((table - exact)[is_free] ** 2)) for table in beliefs]


def measure() -> list[np.ndarray]:
    """For each experiment, an array over settings, repeats and methods."""
    sweeps = [(m, 1.1) for m in _SAMPLES], [(3200, strongest) for strongest in _RANGES]
    return [
        np.array([[_errors(*at, seed) for seed in range(_REPEATS)] for at in sweep])
        for sweep in sweeps
    ]


def report(results: list[np.ndarray], figure: Path) -> str:
    by_size, by_range = (dict(zip(_LABELS, r.mean(axis=1).T, strict=True)) for r in results)
    with panels(figure, 2) as (left, right):
        draw(left, _SAMPLES, {name: by_size[name] for name in _LABELS[:-1]})
        draw(right, _RANGES, {name: by_range[name] for name in _LABELS[:-1]})
        left.set(xscale="log", yscale="log", xlabel="m, at |J| ≤ 1.1", ylabel="RMSE of marginals")
        right.set(xlabel="largest |J|, at m = 3,200", ylim=(0, None))

    def rows(errors: dict[str, np.ndarray]) -> list[list[str]]:
        return [[name, *(f"{value:.4f}" for value in line)] for name, line in errors.items()]

    settings = [f"m = {m:,}" for m in _SAMPLES] + [f"|J| ≤ {j}" for j in _RANGES]
    errors = np.concatenate(results)

    def verdict(method: int) -> str:
        gaps = errors[..., method] - errors[..., 0]
        z = gaps.mean(axis=1) / gaps.std(axis=1, ddof=1) * np.sqrt(_REPEATS)
        behind = "; ".join(np.array(settings)[gaps.mean(axis=1) < 0]).replace("|", "\\|")
        return f"| {_LABELS[method]} | {(z > 2).sum()} | {(z < -2).sum()} | {behind or 'none'} |"

    verdicts = "\n".join(map(verdict, range(2, len(_LABELS) - 1)))
    return f"""\
## Extended Chow-Liu

The second paper's models have n = {_SIZE}, girth {_GIRTH}, fields within ±{_FIELDS[1]} and
couplings of both signs. Each
fit answers {_QUERIES} queries that fix {_FIXED} random variables, by belief propagation. Entries
are the root mean
square error of the other marginals; means of {_REPEATS} models.

- As published, Extended Chow-Liu is told the girth and prunes nothing.
- The lasso is `InteractionScreening("logistic")` with one penalty, and `NodewiseLasso()` by EBIC.
- The tree union joins the minimum spanning trees of each node's neighbourhood, under the distance
  that is minus the log of the absolute correlation. Its radius is tuned against the true graph, and
its parameters are fitted by
  pseudo-likelihood. These choices of baselines are ours.

![Error of marginals against m and against the couplings](figures/{figure.name})

{table(["Couplings within ±1.1; m", *(f"{m:,}" for m in _SAMPLES)], rows(by_size))}

{table(["m = 3,200; couplings within ±", *_RANGES], rows(by_range))}

The paper reports Extended Chow-Liu ahead of the lasso throughout. Of the {len(settings)} settings,
these are the
numbers in which it is ahead or behind by two standard errors of the paired difference.

| Against | Ahead | Behind | Settings where its mean error is higher, by any margin |
|---|---|---|---|
{verdicts}

Belief propagation in the true model is off by at most {errors[..., -1].mean(axis=1).max():.4f}, so
nearly all of the error comes
from learning. Extended Chow-Liu's median error at m = {_SAMPLES[-1]:,} is
{np.median(results[0][-1, :, 0]):.4f} and its mean
{by_size[_LABELS[0]][-1]:.4f}: a few models pull it up. These models are far
outside the paper's assumptions.
"""

"""Loopy models on which belief propagation is accurate."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from isingrs import _core, _tuning
from isingrs._utils.arguments import Seed, check_choice, check_integer, check_number, generator
from isingrs.data.rows import has_counts, picked, repeated, row_counts
from isingrs.data.samples import PackedSamples
from isingrs.estimators.base import IsingEstimator
from isingrs.estimators.chow_liu import MAX_SMOOTHING, greedy_cut
from isingrs.model import IsingModel


@dataclass(eq=False, repr=False)
class ExtendedChowLiu(IsingEstimator):
    """Chow-Liu's greedy rule, with cycles allowed if they are long.

    Pairs are taken by falling mutual information unless they close a cycle of fewer than
    ``girth`` edges. The parameters make the data's marginals a fixed point of belief propagation.

    Parameters
    ----------
    girth : int or "auto"
        The length of the shortest cycle allowed; above the number of variables, the result is
        that of `ChowLiu`. "auto" tries 4, 5, 6, 8, 12 and the forest. Among those under which
        belief propagation finds the data's marginals, it takes the one that best predicts each
        cell of held-out rows from the others.
    max_coupling : float, optional
        Clip each J to this size, and set the fields so that the means still match.
    alpha, threshold, smoothing
        As in `ChowLiu`.
    random_state : int, numpy.random.Generator or None
        Picks the held-out rows.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.
    girth_ : int
        The bound that was used; the number of variables plus one for a forest.

    References
    ----------
    Heinemann and Globerson (2014), "Inferning with high girth graphical models", ICML.

    Examples
    --------
    >>> import isingrs as ir
    >>> ring = ir.IsingModel([(k, (k + 1) % 8) for k in range(8)], 0.5, [0] * 8)
    >>> X = ring.sample(5000, seed=0)
    >>> len(ir.ChowLiu().fit(X).edges_), len(ir.ExtendedChowLiu().fit(X).edges_)
    (7, 8)
    """

    girth: int | Literal["auto"] = "auto"
    max_coupling: float | None = None
    alpha: float = 0.01
    threshold: float | None = None
    smoothing: float = 1.0
    _: KW_ONLY
    random_state: Seed = 0

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        rng = generator(self.random_state)
        if isinstance(self.girth, str):
            check_choice("girth, unless an integer,", self.girth, ("auto",))
            girths = self._rank_girths(samples, rng, runner)
        else:
            girths = [check_integer("girth", self.girth, 3)]
        fits = self._fits(samples, girths, runner)
        for girth, fit in zip(girths, fits, strict=True):
            if girth == girths[-1] or self._propagation_finds_the_data(fit, runner):
                self.girth_ = girth
                self._set_fit(fit)
                break

    def _resembles_data(self) -> bool:
        return self.girth == "auto"

    def _fits(
        self, samples: PackedSamples, girths: list[int], runner: _core.Runner
    ) -> Iterator[dict[str, Any]]:
        smoothing = check_number("smoothing", self.smoothing, 0, MAX_SMOOTHING)
        bound = math.inf
        if self.max_coupling is not None:
            bound = check_number("max_coupling", self.max_coupling, 0)
        cut = greedy_cut(self.alpha, self.threshold, samples.shape[1], by_correlation=False)
        graphs = _core.greedy_edges(runner, samples, cut, girths, by_correlation=False)
        return (_core.canonical_fit(runner, samples, e, smoothing, bound) for e in graphs)

    def _rank_girths(
        self, samples: PackedSamples, rng: np.random.Generator, runner: _core.Runner
    ) -> list[int]:
        """The girths that predict held-out cells better than the forest, best first, then it."""
        n = samples.shape[1]
        girths = [n + 1, *(girth for girth in _tuning.GIRTHS if girth <= n)]
        train, test = _split_rows(samples, rng, runner.threads)
        if train is None or test is None:
            return girths[:1]
        fits = self._fits(train, girths, runner)
        models = (IsingModel._wrap(fit["model"], self._variables) for fit in fits)
        losses = [_core.prediction_scores(runner, model, test)["loss"].sum() for model in models]
        ranked = [girths[k] for k in np.argsort(losses, kind="stable")]
        return ranked[: ranked.index(n + 1) + 1]

    def _propagation_finds_the_data(self, fit: dict[str, Any], runner: _core.Runner) -> bool:
        """Strong cycles can create a second fixed point, which then holds nearly all the mass."""
        rows, pseudo_count = fit["rows"], 2 * self.smoothing + 1e-9
        shares = (rows * fit["means"] + pseudo_count) / (rows + 2 * pseudo_count)
        model = IsingModel._wrap(fit["model"], self._variables)
        beliefs = model._infer_quietly("bp", _tuning.FIXED_POINT_RESIDUAL, runner)
        distance = abs(beliefs.marginals - shares).max()
        return beliefs.converged and distance < _tuning.SAME_FIXED_POINT


def _split_rows(
    samples: PackedSamples, rng: np.random.Generator, n_jobs: int
) -> list[PackedSamples | None]:
    """The rows to fit and those to hold out. Groups and runs in time stay whole."""
    share = min(_tuning.HELD_OUT_SHARE, _tuning.MAX_HELD_OUT / samples._size())
    units, length = samples.groups, samples._block_length
    if units is None and length is None and has_counts(samples):
        counts = row_counts(samples)
        held = rng.binomial(counts, share)
        return [
            repeated(samples, own, n_jobs) if own.any() else None for own in (counts - held, held)
        ]
    codes = np.arange(len(samples)) // (length or 1) if units is None else units
    is_held = (rng.random(codes.max() + 1) < share)[codes]
    return [picked(samples, own.astype(np.intp), n_jobs) for own in (~is_held, is_held)]

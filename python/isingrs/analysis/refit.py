"""Fitting one estimator many times, with results that depend on the seed alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from isingrs._utils.arguments import Seed, generator
from isingrs._utils.runner import Progress
from isingrs._utils.tasks import run_tasks
from isingrs.analysis.keys import edge_keys
from isingrs.data.samples import PackedSamples
from isingrs.estimators.base import IsingEstimator, seeded_copy
from isingrs.model import IsingModel

_Result = TypeVar("_Result")


class Estimate(NamedTuple):
    """One fit. ``keys`` are its edges, rising; ``constant`` lists the columns without spread."""

    keys: NDArray[np.int64]
    couplings: NDArray[np.float64]
    fields: NDArray[np.float64]
    constant: list[int]


@dataclass
class Replicate:
    """What one resample has to work with: its number, its random stream and its threads."""

    estimator: IsingEstimator
    seed: int
    index: int
    n_jobs: int | None

    @cached_property
    def rng(self) -> "np.random.Generator":
        """Made on demand, since that takes as long as a small fit."""
        return np.random.default_rng((self.seed, self.index))

    def fit(self, samples: PackedSamples) -> Estimate:
        estimator = seeded_copy(self.estimator, lambda: _seed(self.rng))
        estimator.n_jobs, estimator.progress, estimator._is_resample = self.n_jobs, False, True
        return summarize_fit(estimator._learn(samples).model_, samples)


def summarize_fit(model: IsingModel, samples: PackedSamples) -> Estimate:
    keys, constant = edge_keys(model.edges), samples._constant_columns()
    return Estimate(keys, model.couplings, model.fields, constant)


class Refitter:
    """An unfitted copy of the user's estimator, with the seed and threads of one analysis."""

    def __init__(self, estimator: Any, seed: Seed, n_jobs: int | None, progress: Progress) -> None:
        if not isinstance(estimator, IsingEstimator):
            raise TypeError(
                f"expected an estimator such as isingrs.NodewiseLasso(), not {estimator!r:.60}"
            )
        self.descriptors, self._described = estimator._descriptors, estimator._described
        self.rng, self.estimator = generator(seed), estimator._unfitted_copy()
        self.estimator.n_jobs = estimator.n_jobs if n_jobs is None else n_jobs
        self.estimator.progress = estimator.progress if progress == "auto" else progress
        if hasattr(estimator, "fit_parameters"):
            self.estimator.set_params(fit_parameters=True)

    def read(self, X: Any, **descriptors: Any) -> PackedSamples:
        """The assessed table. Columns that described the rows of a fitted estimator do so again."""
        return self.assess(self.estimator._pack(X, **self.descriptors(X, **descriptors)))

    def assess(self, samples: PackedSamples) -> PackedSamples:
        for keyword in self._described:
            if keyword not in (*samples._design.arrays(), *samples._keywords()):
                raise ValueError(
                    f"the estimator was fitted with {keyword}, and its refits would lose that. "
                    f"Pass {keyword}= here too, or pass an unfitted estimator to do without"
                )
        return self.estimator._assess(samples)

    def fit(self, samples: PackedSamples) -> IsingEstimator:
        """The fit of the data themselves, with its usual warnings."""
        fitted: IsingEstimator = seeded_copy(self.estimator, lambda: _seed(self.rng)).fit(samples)
        return fitted

    def repeat(
        self, job: Callable[[Replicate], _Result], count: int, stage: str
    ) -> Iterator[_Result]:
        task = partial(_run, job, self.estimator, _seed(self.rng))
        return run_tasks(task, count, stage, self.estimator.n_jobs, self.estimator.progress)


def _seed(rng: "np.random.Generator") -> int:
    return int(rng.integers(2**63))


def _run(job: Callable[[Replicate], _Result], *fields: Any) -> _Result:
    return job(Replicate(*fields))

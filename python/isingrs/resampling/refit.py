"""Fitting one estimator many times, with results that depend on the seed alone."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isingrs._parameters import Seed, generator
from isingrs._runner import Progress
from isingrs._tasks import run_tasks
from isingrs.estimators.base import IsingEstimator
from isingrs.model import IsingModel
from isingrs.rows import constant_columns
from isingrs.samples import PackedSamples

_Result = TypeVar("_Result")


class Network(NamedTuple):
    """One fit. ``keys`` are its edges, rising; ``constant`` lists the columns without spread."""

    keys: NDArray[np.int64]
    couplings: NDArray[np.float64]
    fields: NDArray[np.float64]
    constant: NDArray[np.intp]


def edge_keys(edges: NDArray[np.int64]) -> NDArray[np.int64]:
    return edges[:, 0] << 32 | edges[:, 1]


def key_edges(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.stack(np.divmod(keys, 1 << 32), axis=1)


def values_at(keys: NDArray[np.int64], values: Any, wanted: NDArray[np.int64]) -> Any:
    """The values of the ``wanted`` edges; zero for those that the rising ``keys`` lack."""
    places = keys.searchsorted(wanted)
    return np.where(np.append(keys, -1)[places] == wanted, np.append(values, 0.0)[places], 0.0)


@dataclass(frozen=True)
class Trial:
    """What one resample has to work with: its number, its random stream and its threads."""

    estimator: IsingEstimator
    index: int
    rng: "np.random.Generator"
    n_jobs: int | None

    def fit(self, samples: PackedSamples) -> Network:
        estimator = _seeded(self.estimator, self.rng)
        estimator.n_jobs, estimator.progress = self.n_jobs, False
        return network(estimator._fitted_copy(samples).model_, samples)


def network(model: IsingModel, samples: PackedSamples) -> Network:
    return Network(edge_keys(model.edges), model.couplings, model.fields, constant_columns(samples))


class Refitter:
    """An unfitted copy of the user's estimator, with the seed and threads of one analysis."""

    def __init__(self, estimator: Any, seed: Seed, n_jobs: int | None, progress: Progress) -> None:
        if not isinstance(estimator, IsingEstimator):
            raise TypeError(
                f"expected an estimator such as isingrs.NodewiseLasso(), not {estimator!r:.60}"
            )
        self.rng = generator(seed)
        self.n_jobs = estimator.n_jobs if n_jobs is None else n_jobs
        self.progress = estimator.progress if progress == "auto" else progress
        # Not sklearn's clone, which would unfit an estimator that is given as a graph.
        self._estimator = copy.copy(estimator)
        settings = {name: value for name, value in vars(estimator).items() if name[-1] != "_"}
        if "fit_parameters" in settings:
            settings["fit_parameters"] = True
        self._estimator.__dict__ = settings | {"n_jobs": self.n_jobs, "progress": self.progress}

    def read(self, X: Any, sample_weight: ArrayLike | None = None) -> PackedSamples:
        return PackedSamples(
            X,
            sample_weight=sample_weight,
            binarize=self._estimator.binarize,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )

    def fit(self, samples: PackedSamples) -> IsingModel:
        """The fit of the data themselves, with its usual warnings."""
        return _seeded(self._estimator, self.rng).fit(samples).model_

    def repeat(self, job: Callable[[Trial], _Result], count: int, stage: str) -> Iterator[_Result]:
        task = partial(_run, job, self._estimator, int(self.rng.integers(2**63)))
        return run_tasks(task, count, stage, self.n_jobs, self.progress)


def _run(
    job: Callable[[Trial], _Result],
    estimator: IsingEstimator,
    seed: int,
    index: int,
    n_jobs: int | None,
) -> _Result:
    return job(Trial(estimator, index, np.random.default_rng([seed, index]), n_jobs))


def _seeded(estimator: IsingEstimator, rng: "np.random.Generator") -> IsingEstimator:
    """A copy whose own randomness, unless it has a fixed seed, comes from ``rng``."""
    seeded = object.__new__(type(estimator))
    settings = dict(vars(estimator))
    if not isinstance(settings.get("random_state", 0), int | np.integer):
        settings["random_state"] = int(rng.integers(2**63))
    seeded.__dict__ = settings
    return seeded

"""Tables drawn from a model that have the size and the gaps of a real one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from isingrs.model import IsingModel
from isingrs.rows import with_gaps_of
from isingrs.samples import PackedSamples


@dataclass(frozen=True)
class Simulator:
    """``gaps`` is a table of ``rows`` rows whose missing cells each draw gets, if it has any."""

    model: IsingModel
    rows: int
    gaps: PackedSamples | None

    @classmethod
    def like(cls, model: IsingModel, distinct: PackedSamples, counts: NDArray[np.int64]) -> Self:
        """For the table that has each of the ``distinct`` rows ``counts`` times."""
        has_gaps = (distinct._native.observed() < len(distinct)).any()
        gaps = distinct.take(np.arange(len(counts)).repeat(counts)) if has_gaps else None
        return cls(model, int(counts.sum()), gaps)

    def __call__(self, rng: "np.random.Generator", n_jobs: int | None) -> PackedSamples:
        drawn = self.model.sample(self.rows, seed=rng, packed=True, n_jobs=n_jobs, progress=False)
        return drawn if self.gaps is None else with_gaps_of(drawn, self.gaps)

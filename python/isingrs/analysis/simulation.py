"""Tables drawn from a model that have the size and the gaps of a real one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from isingrs._tuning import ROWS_AT_ONCE, TABLES_AT_ONCE
from isingrs.data.rows import histogram, with_gaps_of
from isingrs.data.samples import PackedSamples
from isingrs.model import IsingModel


@dataclass(frozen=True)
class Simulator:
    """``gaps`` is a table of ``rows`` rows whose missing cells each draw gets, if it has any."""

    model: IsingModel
    rows: int
    gaps: PackedSamples | None

    @classmethod
    def like(cls, model: IsingModel, samples: PackedSamples, rows: int) -> Self:
        """With so many rows, in which each pattern of gaps has its share of the table's."""
        distinct, counts = histogram(samples)
        if (distinct._column_counts()[1] == len(distinct)).all():
            return cls(model, rows, None)
        places = (np.arange(rows) + 0.5) * (counts.sum() / rows)
        return cls(model, rows, distinct.take(counts.cumsum().searchsorted(places)))

    def batch_sizes(self, tables: int) -> list[int]:
        """How to split this many tables into calls of `draw`."""
        size = min(max(1, ROWS_AT_ONCE // self.rows), TABLES_AT_ONCE)
        return [min(size, tables - start) for start in range(0, tables, size)]

    def draw(
        self, tables: int, rng: "np.random.Generator", n_jobs: int | None
    ) -> Iterator[PackedSamples]:
        total = tables * self.rows
        drawn = self.model.sample(total, seed=rng, packed=True, n_jobs=n_jobs, progress=False)
        for start in range(0, total, self.rows):
            table = drawn.take(slice(start, start + self.rows)) if tables > 1 else drawn
            yield table if self.gaps is None else with_gaps_of(table, self.gaps)

"""Tables drawn from a model that have the size, the gaps and the causes of a real one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from isingrs._tuning import ROWS_AT_ONCE, TABLES_AT_ONCE
from isingrs._utils.runner import running
from isingrs.data.rows import at_shares, histogram, with_gaps_of
from isingrs.data.samples import PackedSamples
from isingrs.model import IsingModel
from isingrs.model.conditional import ConditionalModel


@dataclass(frozen=True)
class Simulator:
    """``template`` is a table of ``rows`` rows whose gaps and causes each draw gets."""

    model: IsingModel | ConditionalModel
    rows: int
    template: PackedSamples | None
    has_gaps: bool

    @classmethod
    def like(cls, model: IsingModel | ConditionalModel, samples: PackedSamples, rows: int) -> Self:
        """With so many rows, in which each distinct one of the table has its share."""
        distinct, counts = histogram(samples)
        has_gaps = bool((distinct._column_counts()[1] < len(distinct)).any())
        is_needed = has_gaps or isinstance(model, ConditionalModel)
        return cls(model, rows, at_shares(distinct, counts, rows) if is_needed else None, has_gaps)

    def batch_sizes(self, tables: int) -> list[int]:
        """How to split this many tables into calls of `draw`."""
        size = min(max(1, ROWS_AT_ONCE // self.rows), TABLES_AT_ONCE)
        return [min(size, tables - start) for start in range(0, tables, size)]

    def draw(
        self, tables: int, rng: "np.random.Generator", n_jobs: int | None
    ) -> Iterator[PackedSamples]:
        total = tables * self.rows
        if isinstance(self.model, IsingModel):
            drawn = self.model.sample(total, seed=rng, packed=True, n_jobs=n_jobs, progress=False)
        else:
            causes = cast(PackedSamples, self.template).take(np.arange(total) % self.rows)
            with running(n_jobs, False) as runner:
                drawn = self.model.sample(causes, rng, runner)
        for start in range(0, total, self.rows):
            table = drawn.take(slice(start, start + self.rows)) if tables > 1 else drawn
            yield with_gaps_of(table, self.template) if self.template and self.has_gaps else table

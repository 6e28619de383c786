"""Drawing samples from a model."""

from collections.abc import Mapping
from typing import Any

from isingrs import _core
from isingrs._parameters import Seed, check_integer, native_seed
from isingrs._runner import Progress, running
from isingrs.model.base import ModelBase
from isingrs.samples import PackedSamples


class Sampling(ModelBase):
    def sample(
        self,
        n_samples: int,
        *,
        seed: Seed = None,
        method: str = "auto",
        sweeps: int | None = None,
        evidence: Mapping[Any, Any] | None = None,
        packed: bool = False,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> Any:
        """The last states of independent Gibbs chains, of 200 sweeps by default."""
        rows, spins = check_integer("n_samples", n_samples, 1), self._variables.evidence(evidence)
        with running(n_jobs, progress) as runner:
            native = _core.sampling.draw(
                runner, self._native, spins, rows, sweeps or 200, native_seed(seed)
            )
        samples = PackedSamples._wrap(native, self._variables)
        return samples if packed else samples.to_numpy()

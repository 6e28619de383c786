"""Drawing samples from a model."""

from collections.abc import Mapping
from typing import Any

from isingrs import _core
from isingrs._utils.arguments import Seed, check_flag, check_integer, native_seed
from isingrs._utils.runner import Progress, running
from isingrs.data.samples import PackedSamples
from isingrs.model.base import ModelBase
from isingrs.model.report import SamplingReport, SamplingRun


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
        return_report: bool = False,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> Any:
        """Draw independent samples: exact where that is affordable, else checked for mixing.

        Parameters
        ----------
        n_samples : int
        seed : int, numpy.random.Generator or None
        method : str
            "auto" chooses for each connected component. "junction_tree" and "cftp" (coupling from
            the past) are exact, and "exact" takes the cheaper of the two. "gibbs", "swendsen_wang"
            and "tempering" run one Markov chain per row, for as long as it takes to mix.
            "annealing" weighs the model's modes, and starts each row's chain in one of them.
        sweeps : int, optional
            For the three Markov methods: run each chain this long from a uniformly random start,
            and do not check that it has mixed.
        evidence : mapping from variable to value, optional
            Fixes these variables. The others follow their conditional law.
        packed : bool
            Return ``PackedSamples``, at one bit per cell and with the model's names.
        return_report : bool
            Also return which methods ran, whether they were exact, and their diagnostics.
        n_jobs : int, optional
            Threads; by default, all available cores. The samples do not depend on it.
        progress : bool or "auto"

        Returns
        -------
        X : int8 array of -1 and +1, shape (n_samples, n_variables), or PackedSamples
        report : SamplingReport
            Only with ``return_report=True``.

        Raises
        ------
        ConvergenceError
            If the chains do not mix. The message says what to ask for instead.

        Examples
        --------
        >>> import isingrs as ir
        >>> model = ir.IsingModel.random(ir.graphs.erdos_renyi(500, seed=0), seed=0)
        >>> X, report = model.sample(1000, seed=0, evidence={3: +1}, return_report=True)
        >>> X.shape, int(X[:, 3].min()), report.exact
        ((1000, 500), 1, True)
        """
        rows = check_integer("n_samples", n_samples, 1)
        sweeps = None if sweeps is None else check_integer("sweeps", sweeps, 1)
        packed = check_flag("packed", packed)
        return_report = check_flag("return_report", return_report)
        spins = self._variables.evidence(evidence)
        with running(n_jobs, progress) as runner:
            native, runs = _core.draw_samples(
                runner, self, rows, str(method), sweeps, spins, native_seed(seed)
            )
        samples = PackedSamples._wrap(native, self._variables)
        samples._n_jobs, samples._progress = n_jobs, progress
        X = samples if packed else samples.to_numpy()
        if not return_report:
            return X
        runs.sort(key=lambda run: -run["n_variables"])
        return X, SamplingReport(tuple(SamplingRun(**run) for run in runs))

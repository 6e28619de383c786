"""The graph with the fewest wrong edges."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs.data.samples import PackedSamples
from isingrs.estimators.base import IsingEstimator
from isingrs.model.resolve import read_edges


@dataclass(eq=False, repr=False)
class SparseIsing(IsingEstimator):
    """Learn a graph and its parameters, with nothing to tune.

    Each pair is tested given the rest of the graph, and is an edge if that is likelier than not.
    The prior behind those odds is learned from the data: how many edges there are, of which signs
    and strengths, how they are shared out among the variables, and whether they cluster. The
    couplings of ``model_`` are shrunk by what their selection has added to them.

    Parameters
    ----------
    required, forbidden : networkx graph, fitted estimator, IsingModel or sequence of pairs
        Edges that the graph must have, and must not.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.
    edge_probabilities_ : ndarray of shape (k,)
        For each of ``edges_``, the probability that it is real, given the rest of the graph.
        One minus these adds up to the expected number of false edges.
    candidates_ : ndarray of shape (c, 2)
        Sorted pairs of indices: up to 200 variables, all that could be edges, and past that the
        edges and the near misses.
    probabilities_ : ndarray of shape (c,)
        The same probability for each of ``candidates_``.
    mean_couplings_ : ndarray of shape (c,)
        The posterior mean of J for each of ``candidates_``, which counts it as zero if the pair is
        no edge. These predict and replicate better than the couplings of any one graph.

    Examples
    --------
    >>> import isingrs as ir
    >>> chain = ir.IsingModel([(0, 1), (1, 2)], [0.5, -0.5], [0, 0, 0])
    >>> fit = ir.SparseIsing().fit(chain.sample(5000, seed=0))
    >>> fit.edges_.tolist(), fit.model_.couplings.round(1), fit.edge_probabilities_.round(3)
    ([[0, 1], [1, 2]], array([ 0.5, -0.5]), array([1., 1.]))
    """

    required: Any = None
    forbidden: Any = None

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        required, forbidden = (
            np.empty((0, 2), np.int64) if graph is None else read_edges(graph, samples._variables)
            for graph in (self.required, self.forbidden)
        )
        if both := set(map(tuple, required.tolist())) & set(map(tuple, forbidden.tolist())):
            ends = samples._variables.describe(np.array(min(both)))
            raise ValueError(f"edge ({ends}) is both required and forbidden")
        found = _core.sparse_ising(runner, samples, required, forbidden, not self._is_resample)
        self.candidates_, self.probabilities_ = found["candidates"], found["probabilities"]
        self.edge_probabilities_ = self.probabilities_[self.probabilities_ > 0.5]
        self.mean_couplings_ = found["mean_couplings"]
        self._set_fit(found["fit"])
        self._require(found["converged"], "a regression behind the tests of edges did not converge")

    def _edge_columns(self, scale: float) -> dict[str, NDArray[np.float64]]:
        return {"probability": self.edge_probabilities_}

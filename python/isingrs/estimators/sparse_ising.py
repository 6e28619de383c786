"""The graph with the fewest wrong edges."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags, TransformerTags

from isingrs import _core
from isingrs._utils.arguments import check_choice, check_integer
from isingrs.data.samples import PackedSamples
from isingrs.estimators.adjusted import AdjustedEstimator, only_if
from isingrs.model.resolve import read_edges

_with_factors = only_if(lambda self: self.n_factors != 0)


@dataclass(eq=False, repr=False)
class SparseIsing(AdjustedEstimator):
    """Learn a graph and its parameters, with nothing to tune.

    Each pair is tested given the rest of the graph, and is an edge if that is likelier than not.
    The prior behind those odds is learned from the data: how many edges there are, of which signs
    and strengths, how they are shared out among the variables, and whether they cluster. The
    couplings of ``model_`` are shrunk by what their selection has added to them.

    Parameters
    ----------
    required, forbidden : networkx graph, fitted estimator, IsingModel or sequence of pairs
        Edges that the graph must have, and must not.
    n_factors : int or "auto"
        The hidden causes to allow for, at most a quarter of the variables and 32. "auto" takes as
        many as shorten the description of the table, which is none for a graph without any.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.
    covariate_effects_, covariate_standard_errors_ : ndarray of shape (n_variables, n_coded)
        The slopes of the fields on ``covariate_names_``, if `fit` had covariates.
    n_factors_ : int
    loadings_ : ndarray of shape (n_variables, n_factors_)
        The slopes of the fields on standard normal factors, the best measured first. ``model_`` has
        the factors at zero.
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
    _: KW_ONLY
    n_factors: int | Literal["auto"] = 0

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        required, forbidden = (
            np.empty((0, 2), np.int64) if graph is None else read_edges(graph, samples._variables)
            for graph in (self.required, self.forbidden)
        )
        if both := set(map(tuple, required.tolist())) & set(map(tuple, forbidden.tolist())):
            ends = samples._variables.describe(np.array(min(both)))
            raise ValueError(f"edge ({ends}) is both required and forbidden")
        factors = None
        if isinstance(self.n_factors, str):
            check_choice("n_factors, unless a number,", self.n_factors, ("auto",))
        else:
            most = _core.most_factors(samples.shape[1])
            factors = check_integer(
                f"n_factors, for {samples.shape[1]:,} variables,", self.n_factors, 0, most
            )
        found = _core.sparse_ising(
            runner, samples, required, forbidden, factors, not self._is_resample
        )
        self.candidates_, self.probabilities_ = found["candidates"], found["probabilities"]
        self.edge_probabilities_ = self.probabilities_[self.probabilities_ > 0.5]
        self.mean_couplings_ = found["mean_couplings"]
        fit = found["fit"]
        self._set_fit(fit, "pseudo_likelihood" if self._is_adjusted(fit) else "closed_form")
        self._set_adjustment(fit["adjustment"], samples)
        self._require(found["converged"], "a regression behind the tests of edges did not converge")

    @property
    def loadings_(self) -> NDArray[np.float64]:
        return self._given_causes().loadings

    @property
    def n_factors_(self) -> int:
        return self.loadings_.shape[1]

    @_with_factors
    def transform(self, X: Any, *, covariates: Any = None) -> NDArray[np.float64]:
        """Each row's likeliest hidden factors, of shape (n_samples, ``n_factors_``).

        It needs ``n_factors`` other than 0. ``covariates`` are as in `predict_proba`.
        """
        return self._given_causes().posterior(self._read_as_fitted(X, covariates=covariates))[0]

    @_with_factors
    def fit_transform(self, X: Any, y: None = None, **described: Any) -> NDArray[np.float64]:
        """`fit`, with the same keywords, and then `transform`."""
        samples = self._pack(X, **described)
        return self.fit(samples).transform(samples)

    def _has_causes(self) -> bool:
        return self.n_factors != 0 or super()._has_causes()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags() if self.n_factors != 0 else None
        return tags

    def _edge_columns(self, scale: float) -> dict[str, NDArray[np.float64]]:
        return {"probability": self.edge_probabilities_}

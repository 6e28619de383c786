"""Methods that the papers compare with. Each is tuned against the true graph, in its favour."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import minimum_spanning_tree

import isingrs as ir

_RADII = np.linspace(0.4, 4, 10)


def fewest_errors(pairs: NDArray, scores: NDArray, truth: ir.IsingModel) -> int:
    """The wrong edges at the best threshold on the scores of these pairs (i < j)."""
    weights, order = (truth.n_variables, 1), np.argsort(-scores)
    is_true = np.isin(pairs @ weights, truth.edges @ weights)[order]
    ends_a_tie = np.diff(scores[order], append=-np.inf) < 0
    return len(truth.edges) - int(np.cumsum(2 * is_true - 1)[ends_a_tie].max(initial=0))


def tuned_correlation_errors(samples: ir.PackedSamples, truth: ir.IsingModel) -> int:
    """No threshold on the correlation gives fewer wrong edges than this."""
    correlations = np.triu(samples.correlation_matrix(), 1)
    # A lower threshold than the weakest edge's only adds false edges.
    pairs = np.argwhere(correlations >= max(correlations[*truth.edges.T].min(), 1e-12))
    return fewest_errors(pairs, correlations[*pairs.T], truth)


def tuned_lasso_errors(samples: ir.PackedSamples, truth: ir.IsingModel) -> int:
    """Node-wise L1 logistic regression, with the best threshold on its averaged couplings."""
    model = ir.InteractionScreening("logistic").fit(samples).model_
    return fewest_errors(model.edges, np.abs(model.couplings), truth)


def tree_union(distances: NDArray, radius: float) -> list[tuple[int, int]]:
    """The union, over nodes, of the minimum spanning tree of all within `radius` of the node."""
    edges = set()
    for ball in np.unique(distances <= radius, axis=0):
        members = np.flatnonzero(ball)
        tree = minimum_spanning_tree(np.triu(distances[np.ix_(members, members)] + 1, 1))
        edges.update(zip(*members[np.array(tree.nonzero())].tolist(), strict=True))
    return sorted(edges)


def tuned_tree_union(samples: ir.PackedSamples, truth: ir.IsingModel) -> ir.IsingModel:
    """With the distance -log |correlation|, the best radius, and pseudo-likelihood parameters."""
    distances = -np.log(np.maximum(np.abs(samples.correlation_matrix()), 1e-12))
    np.fill_diagonal(distances, 0)
    graphs = (tree_union(distances, radius) for radius in _RADII)
    best = min(graphs, key=lambda edges: ir.compare_graphs(edges, truth).edit_distance)
    return ir.PseudoLikelihood(best).fit(samples).model_

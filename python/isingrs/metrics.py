"""How far a learned graph is from the true one."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isingrs.edges import edge_keys, keyed_edges, sorted_set
from isingrs.variables import listing

_Edge: TypeAlias = tuple[Hashable, Hashable]


@dataclass(frozen=True, repr=False)
class GraphComparison:
    """The result of `compare_graphs`.

    Attributes
    ----------
    false_edges, missed_edges : tuple of pairs
        The edges that only the learned graph has, and those that only the true graph has.
    n_correct : int
        The number of edges that both have.
    """

    false_edges: tuple[_Edge, ...]
    missed_edges: tuple[_Edge, ...]
    n_correct: int

    @property
    def n_false(self) -> int:
        return len(self.false_edges)

    @property
    def n_missed(self) -> int:
        return len(self.missed_edges)

    @property
    def edit_distance(self) -> int:
        """The number of wrong edges."""
        return self.n_false + self.n_missed

    @property
    def precision(self) -> float:
        """The share of learned edges that are true; 1 if none was learned."""
        return _share(self.n_correct, self.n_false)

    @property
    def recall(self) -> float:
        """The share of true edges that were learned; 1 if there are none."""
        return _share(self.n_correct, self.n_missed)

    @property
    def f1(self) -> float:
        return _share(2 * self.n_correct, self.edit_distance)

    def __repr__(self) -> str:
        return (
            f"<GraphComparison: {self.n_correct:,} correct, {self.n_false:,} false, "
            f"{self.n_missed:,} missed; precision {self.precision:.3f}, "
            f"recall {self.recall:.3f}, F1 {self.f1:.3f}>"
        )


def compare_graphs(learned: Any, truth: Any) -> GraphComparison:
    """Compare two undirected graphs on the same variables.

    Parameters
    ----------
    learned, truth : networkx graph, IsingModel, fitted estimator or sequence of pairs

    Examples
    --------
    >>> from isingrs import compare_graphs
    >>> compare_graphs([(0, 1), (2, 1)], [(0, 1), (1, 2), (2, 3)])
    <GraphComparison: 2 correct, 0 false, 1 missed; precision 1.000, recall 0.667, F1 0.800>
    """
    (learned_nodes, found), (true_nodes, true) = _nodes_and_ends(learned), _nodes_and_ends(truth)
    # Graphs built from edge lists lack their isolated nodes, so one may be part of the other.
    only_learned, only_true = learned_nodes.keys() - true_nodes, true_nodes.keys() - learned_nodes
    if only_learned and only_true:
        raise ValueError(
            f"the graphs have different variables: only the learned one has "
            f"{listing(list(only_learned))}, and only the true one {listing(list(only_true))}"
        )
    labels = list(dict.fromkeys(chain(true_nodes, learned_nodes, true, found)))
    index = {label: position for position, label in enumerate(labels)}
    found_keys, true_keys = (
        sorted_set(edge_keys(np.fromiter(map(index.__getitem__, ends), np.int64).reshape(-1, 2)))
        for ends in (found, true)
    )

    def only_in(keys: NDArray[np.int64], others: NDArray[np.int64]) -> tuple[_Edge, ...]:
        pairs = keyed_edges(np.setdiff1d(keys, others, assume_unique=True))
        return tuple((labels[i], labels[j]) for i, j in pairs.tolist())

    false = only_in(found_keys, true_keys)
    return GraphComparison(false, only_in(true_keys, found_keys), len(found_keys) - len(false))


def _nodes_and_ends(graph: Any) -> tuple[dict[Hashable, None], list[Hashable]]:
    """The nodes, and the two ends of each edge in turn. A bare list of pairs declares no nodes."""
    if hasattr(graph, "adjacency"):
        return dict.fromkeys(graph), list(chain.from_iterable(graph.edges()))
    if hasattr(graph, "_variables"):
        labels = graph._variables.labels
        indices = graph.edges_ if hasattr(graph, "edges_") else graph.edges
        return dict.fromkeys(labels), list(map(labels.__getitem__, indices.ravel().tolist()))
    pairs = graph.tolist() if isinstance(graph, np.ndarray) else list(graph)
    if not all(hasattr(pair, "__len__") and len(pair) == 2 for pair in pairs):
        raise ValueError("expected a graph, a model, a fitted estimator or pairs of variables")
    return {}, list(chain.from_iterable(pairs))


def _share(right: int, wrong: int) -> float:
    return right / (right + wrong) if wrong else 1.0

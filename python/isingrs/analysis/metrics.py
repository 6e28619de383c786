"""How far a learned graph is from the true one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs.model.resolve import Graph, not_a_graph, resolve
from isingrs.variables import Variables, listing
from isingrs.variables.edges import read_pairs, refuse_loops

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
    found, true = resolve(learned), resolve(truth)
    known = _shared_variables(found, true)
    # A list of pairs declares no variables, so it adds those that it names.
    index = {} if found and true else {label: k for k, label in enumerate(known.labels)}
    second = true.edges_on(known) if true else _index_pairs(truth, known, index)
    first = found.edges_on(known) if found else _index_pairs(learned, known, index)
    edges, labels = _core.edge_differences(first, second), list(index) or known.labels
    false, missed = _named(edges["only_first"], labels), _named(edges["only_second"], labels)
    return GraphComparison(false, missed, edges["n_shared"])


def _shared_variables(found: Graph | None, true: Graph | None) -> Variables:
    if not (found and true) or found.variables.labels == true.variables.labels:
        return graph.variables if (graph := true or found) else Variables(0)
    # Graphs built from edge lists lack their isolated nodes, so one may be part of the other.
    learned, truth = dict.fromkeys(found.variables.labels), dict.fromkeys(true.variables.labels)
    if (extra := learned.keys() - truth) and (absent := truth.keys() - learned):
        raise ValueError(
            f"the graphs have different variables: only the learned one has "
            f"{listing(list(extra))}, and only the true one {listing(list(absent))}"
        )
    return Variables(len(truth) + len(extra), tuple(truth | learned))


def _index_pairs(source: Any, known: Variables, index: dict[Hashable, int]) -> NDArray[np.int64]:
    """Pairs by ``index``, which grows. Beside variables with names, integers are their indices."""
    if not np.iterable(source):
        raise not_a_graph(source)
    pairs = read_pairs(source)
    ends = (
        pairs.ravel().tolist()
        if isinstance(pairs, np.ndarray)
        else list(chain.from_iterable(pairs))
    )
    if known.names and known.accepts_indices:
        ends = [known.names[known.index(e)] if isinstance(e, int | np.integer) else e for e in ends]
    for label in dict.fromkeys(ends):
        index.setdefault(label, len(index))
    edges = np.fromiter(map(index.__getitem__, ends), np.int64).reshape(-1, 2)
    refuse_loops(edges, Variables(len(index), tuple(index)))
    return edges


def _named(edges: list[list[int]], labels: Sequence[Hashable]) -> tuple[_Edge, ...]:
    return tuple([(labels[i], labels[j]) for i, j in edges])


def _share(right: int, wrong: int) -> float:
    return right / (right + wrong) if wrong else 1.0

"""Edge lists as arrays of indices, to and from networkx."""

from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from isingrs.variables import Variables

if TYPE_CHECKING:
    import networkx as nx

_KEY_SHIFTS = np.array([32, 0])


def edge_array(edges: Any, variables: Variables) -> NDArray[np.int64]:
    """Pairs as a ``(k, 2)`` array. Integers are indices; anything else is a name."""
    pairs = edges if isinstance(edges, np.ndarray) else list(edges)
    if not len(pairs):
        return np.empty((0, 2), dtype=np.int64)
    is_array = isinstance(pairs, np.ndarray) and pairs.ndim == 2
    if not is_array and not all(hasattr(p, "__len__") and len(p) == 2 for p in pairs):
        raise ValueError("edges must be pairs of variables")
    if is_array and pairs.dtype.kind in "iu":  # type: ignore[union-attr]
        indices = Variables(variables.count).indices(pairs)
    elif all(isinstance(end, int | np.integer) for pair in pairs for end in pair):
        indices = Variables(variables.count).indices(np.array([tuple(p) for p in pairs]))
    else:
        indices = np.array([[variables.index(end) for end in pair] for pair in pairs], np.int64)
    if indices.shape[1] != 2:
        raise ValueError(f"edges must have shape (k, 2), not {indices.shape}")
    return indices


def sorted_edges(edges: NDArray[np.int64]) -> NDArray[np.int64]:
    """The distinct edges, each with its lower end first, in rising order."""
    return keyed_edges(sorted_set(edge_keys(edges)))


def edge_keys(edges: NDArray[np.int64]) -> NDArray[np.int64]:
    """One number for each edge. Sorted edges have rising keys."""
    first, second = edges[:, 0], edges[:, 1]
    return np.minimum(first, second) << 32 | np.maximum(first, second)


def sorted_set(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """As ``np.unique``, whose hash table is several times slower than sorting."""
    keys, is_new = np.sort(keys), np.ones(len(keys), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    return keys[is_new]


def keyed_edges(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    return keys[:, None] >> _KEY_SHIFTS & 0xFFFFFFFF


def read_edges(graph: Any, variables: Variables) -> NDArray[np.int64]:
    """The sorted edges of a networkx graph, a fitted estimator, a model or a list of pairs."""
    if hasattr(graph, "edges_"):
        graph = graph.graph_
    elif hasattr(graph, "to_networkx"):
        graph = graph.to_networkx()
    if hasattr(graph, "adjacency"):
        edges = variables.indices([list(edge) for edge in graph.edges()]).reshape(-1, 2)
    else:
        edges = edge_array(graph, variables)
    _refuse_loops(edges, variables)
    return sorted_edges(edges)


def graph_edges(graph: "nx.Graph") -> tuple[Variables, NDArray[np.int64]]:
    """A networkx graph's variables and sorted edges. The nodes 0 to n - 1 are their own indices."""
    if not hasattr(graph, "adjacency"):
        raise TypeError(f"expected a networkx graph, not a {type(graph).__name__}")
    if graph.is_directed() or graph.is_multigraph():
        raise ValueError("the graph must be undirected and simple; convert it with nx.Graph(graph)")
    count = len(graph)
    if not count:
        raise ValueError("the graph has no nodes")
    ends = chain.from_iterable(graph.edges)
    if all(index in graph for index in range(count)):
        variables = Variables(count)
    else:
        variables = Variables.named(count, graph)
        ends = map(variables.index, ends)  # type: ignore[assignment]
    edges = np.fromiter(ends, np.int64).reshape(-1, 2)
    _refuse_loops(edges, variables)
    return variables, sorted_edges(edges)


def _refuse_loops(edges: NDArray[np.int64], variables: Variables) -> None:
    if (loops := edges[edges[:, 0] == edges[:, 1], 0]).size:
        raise ValueError(f"an edge joins a variable to itself: {variables.describe(loops)}")


def to_graph(
    variables: Variables,
    edges: NDArray[np.int64],
    couplings: NDArray[np.float64] | None = None,
    fields: NDArray[np.float64] | None = None,
) -> "nx.Graph":
    import networkx as nx

    labels, graph = variables.labels, nx.Graph()
    if fields is None:
        graph.add_nodes_from(labels)
    else:
        graph.add_nodes_from(zip(labels, ({"field": h} for h in fields.tolist()), strict=True))
    ends = [map(labels.__getitem__, end) for end in edges.T.tolist()]
    if couplings is None:
        graph.add_edges_from(zip(*ends, strict=True))
    else:
        graph.add_weighted_edges_from(zip(*ends, couplings.tolist(), strict=True))
    return graph


def node_sums(edges: NDArray[np.int64], values: Any, count: int) -> NDArray[np.float64]:
    """For each of ``count`` variables, the sum of ``values`` over its edges."""
    return np.bincount(edges.ravel(), values.repeat(2), count).astype(np.float64, copy=False)

"""Edge lists as arrays of indices, to and from networkx."""

from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from isingrs._core import sorted_edges
from isingrs.variables.names import Variables, listing

if TYPE_CHECKING:
    import networkx as nx


def edge_array(edges: Any, variables: Variables) -> NDArray[np.int64]:
    """Pairs as a ``(k, 2)`` array. Integers are indices, unless the names are integers."""
    pairs = read_pairs(edges)
    if not isinstance(pairs, np.ndarray):
        return np.array([[variables.index(end) for end in pair] for pair in pairs], np.int64)
    return variables.indices(pairs).reshape(-1, 2)


def read_pairs(edges: Any) -> NDArray[np.integer] | list[Any]:
    """An array if all ends are integers. A frame gives its two columns, or source and target."""
    if hasattr(edges, "columns"):
        names = list(getattr(edges, "column_names", edges.columns))
        names = ["source", "target"] if {"source", "target"} <= set(names) else names
        if len(names) != 2:
            raise ValueError(f"a table of edges needs two columns, not {listing(names)}")
        edges = zip(*(np.asarray(edges[name]).tolist() for name in names), strict=True)
    if isinstance(edges, np.ndarray) and edges.dtype.kind in "iu" and edges.shape[1:] == (2,):
        return edges
    pairs = edges.tolist() if isinstance(edges, np.ndarray) else list(edges)
    if not all(hasattr(pair, "__len__") and len(pair) == 2 for pair in pairs):
        raise ValueError("edges must be pairs of variables, or an array of shape (k, 2)")
    if all(isinstance(end, int | np.integer) for pair in pairs for end in pair):
        return np.array([tuple(pair) for pair in pairs], np.int64).reshape(-1, 2)
    return pairs


def graph_edges(graph: "nx.Graph") -> tuple[Variables, NDArray[np.int64]]:
    """A networkx graph's variables and sorted edges, without direction and each once.

    The nodes 0 to n - 1 are their own indices.
    """
    count = len(graph)
    neighbours = dict(graph.adjacency())
    ends = chain(neighbours, chain.from_iterable(neighbours.values()))
    if all(map(neighbours.__contains__, range(count))):
        variables = Variables(count)
    else:
        variables = Variables.named(count, graph)
        ends = map(variables.index, ends)  # type: ignore[assignment]
    indices, degrees = np.fromiter(ends, np.int64), list(map(len, neighbours.values()))
    edges = np.stack([indices[:count].repeat(degrees), indices[count:]], axis=1)
    refuse_loops(edges, variables)
    return variables, sorted_edges(edges)


def refuse_loops(edges: NDArray[np.int64], variables: Variables) -> None:
    if (loops := edges[edges[:, 0] == edges[:, 1], 0]).size:
        raise ValueError(f"an edge joins a variable to itself: {variables.describe(loops)}")


def to_graph(
    variables: Variables,
    edges: NDArray[np.int64],
    couplings: NDArray[np.float64] | None = None,
    fields: NDArray[np.float64] | None = None,
) -> "nx.Graph":
    import networkx as nx

    labels, graph = list(variables.labels), nx.Graph()
    graph.add_nodes_from(labels)
    if fields is not None:
        for (_, attributes), field in zip(graph.nodes(data=True), fields.tolist(), strict=True):
            attributes["field"] = field
    # Filling the graph's own dictionaries takes half the time of `add_edges_from`.
    neighbours, (first, second) = [own for _, own in graph.adjacency()], edges.T.tolist()
    weights = [None] * len(first) if couplings is None else couplings.tolist()
    for i, j, weight in zip(first, second, weights, strict=True):
        attributes = {} if weight is None else {"weight": weight}
        neighbours[i][labels[j]] = neighbours[j][labels[i]] = attributes
    return graph


def node_sums(edges: NDArray[np.int64], values: Any, count: int) -> NDArray[np.float64]:
    """For each of ``count`` variables, the sum of ``values`` over its edges."""
    return np.bincount(edges.ravel(), values.repeat(2), count).astype(np.float64, copy=False)

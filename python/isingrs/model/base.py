"""A model's parameters, names and levels."""

import difflib
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isingrs import _core
from isingrs._utils.arguments import Seed, check_flag, check_number, check_range, generator
from isingrs.formats.files import Parameters
from isingrs.variables import Variables, listing
from isingrs.variables.edges import edge_array, graph_edges, read_pairs, to_graph
from isingrs.variables.levels import Levels

if TYPE_CHECKING:
    import networkx as nx


class ModelBase:
    _native: _core.Model
    _variables: Variables
    _offset = 0.0

    def __init__(
        self,
        edges: Any,
        couplings: ArrayLike,
        fields: ArrayLike,
        names: Iterable[Hashable] | None = None,
    ) -> None:
        fields, couplings = np.array(fields, dtype=float), np.array(couplings, dtype=float)
        if fields.ndim != 1 or not fields.size:
            raise ValueError(f"fields must have one entry per variable, not shape {fields.shape}")
        variables = Variables.named(len(fields), names)
        edges = read_pairs(edges)
        # Another model's `edges` are indices, which shows unless all of them are names too.
        are_indices = isinstance(edges, np.ndarray) and not all(map(variables.is_name, edges.flat))
        edges = edge_array(edges, Variables(len(fields)) if are_indices else variables)
        refuse_infinite(fields, "field", variables)
        if couplings.ndim > 1:
            raise ValueError(f"couplings must have one entry per edge, not shape {couplings.shape}")
        if couplings.ndim == 0:
            couplings = np.full(len(edges), couplings)
        vars(self).update(_native=_core.Model(edges, couplings, fields), _variables=variables)

    @classmethod
    def _wrap(cls, native: _core.Model, variables: Variables, offset: float = 0.0) -> Self:
        model = cls.__new__(cls)
        vars(model).update(_native=native, _variables=variables, _offset=offset)
        return model

    @classmethod
    def _assemble(cls, parameters: Parameters, variables: Variables) -> Self:
        native = _core.Model(*parameters[:3])
        return cls._wrap(native, variables, check_number("the offset", parameters.offset))

    def _with_fields(self, fields: NDArray[np.float64]) -> Self:
        return self._assemble(Parameters(self.edges, self.couplings, fields), self._variables)

    @classmethod
    def random(
        cls,
        graph: "nx.Graph",
        couplings: float | tuple[float, float] = (0.15, 0.3),
        fields: float | tuple[float, float] = 0.0,
        *,
        mixed_signs: bool = False,
        seed: Seed = None,
    ) -> Self:
        """A model on ``graph`` with random parameters.

        Parameters
        ----------
        graph : networkx.Graph
            Its nodes become the names, unless they are 0 to n - 1.
        couplings, fields : float or (low, high)
            A constant, or a range to draw from uniformly.
        mixed_signs : bool
            Negate each coupling with probability one half.
        seed : int, numpy.random.Generator or None

        Examples
        --------
        >>> import isingrs as ir
        >>> ir.IsingModel.random(ir.graphs.lattice(4), couplings=(0.2, 0.5), seed=0)
        <IsingModel: 16 variables, 24 edges>
        """
        variables, edges = _simple_graph(graph)
        rng = generator(seed)
        drawn = _uniform("couplings", couplings, len(edges), rng)
        if check_flag("mixed_signs", mixed_signs):
            drawn *= rng.choice([-1.0, 1.0], len(edges))
        native = _core.Model(edges, drawn, _uniform("fields", fields, variables.count, rng))
        return cls._wrap(native, variables)

    @classmethod
    def from_networkx(
        cls, graph: "nx.Graph", *, coupling: str = "weight", field: str = "field"
    ) -> Self:
        """The model whose J and h are these edge and node attributes. An absent h is zero."""
        variables, edges = _simple_graph(graph)
        labels, neighbours = variables.labels, dict(graph.adjacency())
        pairs = zip(*edges.T.tolist(), strict=True)
        couplings = [neighbours[labels[i]][labels[j]].get(coupling) for i, j in pairs]
        if None in couplings:
            ends = variables.describe(edges[couplings.index(None)])
            raise ValueError(
                f"edge ({ends}) has no attribute {coupling!r}; name the one that holds J with "
                "coupling=, or draw couplings with IsingModel.random"
            )
        present = {str(key) for _, own in graph.nodes(data=True) for key in own}
        if field not in present:
            similar = difflib.get_close_matches(str(field), present, cutoff=0.75)
            if similar or field != "field":
                known = listing(similar or sorted(present)) or "none"
                raise ValueError(
                    f"no node has the attribute {field!r}; they have {known}. Name the one that "
                    "holds h with field="
                )
        fields = np.array([graph.nodes[label].get(field, 0.0) for label in labels], float)
        refuse_infinite(fields, "field", variables)
        return cls._assemble(Parameters(edges, np.array(couplings, float), fields), variables)

    def to_networkx(self) -> "nx.Graph":
        """The graph, with J as the edge attribute ``weight`` and h as the node's ``field``."""
        return to_graph(self._variables, self.edges, self.couplings, self.fields)

    @property
    def n_variables(self) -> int:
        return self._variables.count

    @property
    def names(self) -> tuple[Hashable, ...] | None:
        """The variables' names, or None if they go by index."""
        return self._variables.names

    @property
    def levels(self) -> tuple[Levels, ...] | None:
        """For a fitted model, each variable's values that stand for -1 and for +1."""
        return self._variables.levels

    @property
    def offset(self) -> float:
        """A constant in the exponent: 0 unless the model came from a UAI file or from dimod.

        It changes no probability. It is part of log Z, which thus agrees with the source's.
        """
        return self._offset

    @cached_property
    def edges(self) -> NDArray[np.int64]:
        """Pairs of indices in the order given, the lower index first; shape (k, 2)."""
        return _frozen(self._native.edges())

    @cached_property
    def couplings(self) -> NDArray[np.float64]:
        """J, in the order of ``edges``."""
        return _frozen(self._native.couplings())

    @cached_property
    def fields(self) -> NDArray[np.float64]:
        """h, one per variable."""
        return _frozen(self._native.fields())

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"an IsingModel is immutable; build a new one to change {name}")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ModelBase):
            return NotImplemented
        pairs: Any = zip(self._parameters(), other._parameters(), strict=True)
        return self._variables == other._variables and all(np.array_equal(*p) for p in pairs)

    def __hash__(self) -> int:
        return hash((self.n_variables, self.edges.tobytes()))

    def __repr__(self) -> str:
        sizes = {"variable": self.n_variables, "edge": len(self.edges)}
        parts = [f"{size:,} {noun}{'s' * (size != 1)}" for noun, size in sizes.items()]
        return f"<IsingModel: {', '.join(parts)}>"

    def _parameters(self) -> Parameters:
        return Parameters(self.edges, self.couplings, self.fields, self._offset)

    def __getstate__(self) -> tuple[Any, Variables, float]:
        return self._parameters()[:3], self._variables, self._offset

    def __setstate__(self, state: tuple[Any, Variables, float]) -> None:
        vars(self).update(_native=_core.Model(*state[0]), _variables=state[1], _offset=state[2])


def refuse_infinite(values: NDArray[np.float64], kind: str, variables: Variables) -> None:
    for index in np.flatnonzero(~np.isfinite(values))[:1]:
        raise ValueError(
            f"the {kind} of variable {variables.labels[index]!r} is {values[index]}, but must be "
            "finite. Leave out a variable that is constant"
        )


def _simple_graph(graph: "nx.Graph") -> tuple[Variables, NDArray[np.int64]]:
    """A model needs a node, and has one coupling for each pair."""
    if not hasattr(graph, "adjacency"):
        raise TypeError(f"expected a networkx graph, not a {type(graph).__name__}")
    if graph.is_directed() or graph.is_multigraph():
        raise ValueError("the graph must be undirected and simple; convert it with nx.Graph(graph)")
    if not len(graph):
        raise ValueError("the graph has no nodes")
    return graph_edges(graph)


def _uniform(name: str, bounds: Any, size: int, rng: "np.random.Generator") -> NDArray[np.float64]:
    if np.ndim(bounds) == 0:
        return np.full(size, check_number(name, bounds))
    return rng.uniform(*check_range(name, bounds), size)


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array

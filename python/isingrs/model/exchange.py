"""Model files and other libraries' forms of a model."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from isingrs._utils.arguments import check_flag
from isingrs.formats import binary, uai
from isingrs.formats.files import Parameters, PathLike, reading
from isingrs.model.base import ModelBase, refuse_infinite
from isingrs.variables import Variables


class Exchange(ModelBase):
    def save(self, path: PathLike) -> None:
        """Write the model with its names and levels, exactly, for `load` in any later release.

        An existing file is replaced only once the new one is complete.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> model = IsingModel([("rain", "wet")], [0.8], [-0.5, 0.0], names=["rain", "wet"])
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> path = pathlib.Path(folder.name, "weather.ising")
        >>> model.save(path)
        >>> IsingModel.load(path) == model
        True
        """
        from isingrs.formats import archive

        archive.write(path, self._parameters(), self._variables)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote. The file holds no pickle, so loading it runs no code.

        Raises
        ------
        FileFormatError
            If the file is truncated, corrupt, or from a newer release.
        """
        from isingrs.formats import archive

        with reading(path) as source:
            return cls._assemble(*archive.read(source.read_bytes()))

    @classmethod
    def from_uai(cls, path: PathLike) -> Self:
        """Read a binary, pairwise model from a UAI file. State 0 is -1.

        Only the table of a single variable may hold a zero, which becomes a very strong field.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> path = pathlib.Path(folder.name, "pair.uai")
        >>> _ = path.write_text("MARKOV 2  2 2  1  2 0 1  4 1 2 3 4")
        >>> IsingModel.from_uai(path).infer()
        <Inference: exact, log Z = 2.30259; marginals [0.7 0.6]>
        """
        with reading(path) as source:
            parameters = uai.read(source)
            return cls._assemble(parameters, Variables(len(parameters.fields)))

    def to_uai(self, path: PathLike) -> None:
        """Write a UAI file, which has variables by index and no names or levels."""
        uai.write(path, self._parameters())

    @classmethod
    def from_binary(
        cls, weights: Any, thresholds: Any = None, names: Iterable[Hashable] | None = None
    ) -> Self:
        """The model p(s) ∝ exp(Σ_{i<j} W_ij s_i s_j + Σ τ_i s_i) over s in {0, 1}, as in IsingFit.

        Parameters
        ----------
        weights : symmetric matrix
            W: an array, a SciPy sparse matrix, or a data frame, whose columns give the names.
        thresholds : array of shape (n,), optional
            τ. By default, the diagonal of ``weights``.
        names : sequence of length n, optional

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> model = IsingModel.from_binary([[0, 2], [2, 0]], [-1, -3])
        >>> model.couplings, model.fields
        (array([0.5]), array([ 0., -1.]))
        >>> model.to_binary()[1]
        array([-1., -3.])
        """
        columns = list(weights.columns) if hasattr(weights, "columns") else None
        if columns:
            weights, thresholds = _in_order(weights, columns), _in_order(thresholds, columns)
        parameters = binary.read(weights, thresholds)
        names = columns if names is None else names
        variables = Variables.named(len(parameters.fields), names)
        refuse_infinite(parameters.fields, "threshold", variables)
        return cls._assemble(parameters, variables)

    def to_binary(self, *, sparse: bool = False) -> tuple[Any, NDArray[np.float64]]:
        """The weight matrix and thresholds that `from_binary` takes; SciPy CSR if ``sparse``."""
        return binary.write(self._parameters(), dense=not check_flag("sparse", sparse))

    @classmethod
    def from_dimod(cls, bqm: Any) -> Self:
        """The law p(x) ∝ exp(-energy(x)) of a ``dimod.BinaryQuadraticModel`` of either vartype.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> bqm = IsingModel([(0, 1)], [0.8], [-0.5, 0.0]).to_dimod()
        >>> float(bqm.quadratic[0, 1])
        -0.8
        >>> IsingModel.from_dimod(bqm).couplings
        array([0.8])
        """
        if not hasattr(bqm, "to_numpy_vectors"):
            raise TypeError(f"expected a dimod.BinaryQuadraticModel, not a {type(bqm).__name__}")
        labels = list(bqm.variables)
        if not labels:
            raise ValueError("the model has no variables")
        if set(labels) == set(range(len(labels))):
            labels.sort()
        spins = bqm.change_vartype("SPIN", inplace=False)
        linear, (*ends, quadratic), offset = spins.to_numpy_vectors(labels, sort_indices=True)
        edges = np.stack(ends, axis=1).astype(np.int64)
        couplings, fields = (0 - np.asarray(biases, float) for biases in (quadratic, linear))
        parameters = Parameters(edges, couplings, fields, 0 - float(offset))
        return cls._assemble(parameters, Variables.named(len(labels), labels))

    def to_dimod(self) -> Any:
        """A ``dimod.BinaryQuadraticModel`` over spins whose energy is minus the exponent."""
        import dimod

        quadratic = (*self.edges.T.copy(), -self.couplings)
        return dimod.BinaryQuadraticModel.from_numpy_vectors(
            -self.fields, quadratic, -self.offset, dimod.SPIN, variable_order=self._variables.labels
        )


def _in_order(rows: Any, labels: list[Hashable]) -> Any:
    """A pandas object's rows in the order of ``labels``, if those are what its index holds."""
    return rows.loc[labels] if hasattr(rows, "loc") and set(rows.index) == set(labels) else rows

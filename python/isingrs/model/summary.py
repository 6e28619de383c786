"""A model's centralities, its tables and its look in a notebook."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isingrs import _core
from isingrs._utils.arguments import check_choice
from isingrs._utils.runner import running
from isingrs.data.samples import read_as_fitted
from isingrs.model.base import ModelBase
from isingrs.model.tables import SPIN, edge_card, edge_columns, node_column, read_coding
from isingrs.variables.edges import node_sums

_MEASURES = ("normalized_accuracy", "accuracy", "information")


class Summary(ModelBase):
    def strength(self, *, coding: str = "spin") -> NDArray[np.float64]:
        """Each variable's sum of absolute couplings, or of 0/1 weights if ``coding="binary"``.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> IsingModel([(0, 1), (1, 2)], [0.5, -0.25], [0, 0, 0]).strength()
        array([0.5 , 0.75, 0.25])
        """
        sums = node_sums(self.edges, abs(self.couplings), self.n_variables)
        return read_coding(coding).scale * sums

    def expected_influence(self, *, coding: str = "spin") -> NDArray[np.float64]:
        """Each variable's sum of signed couplings, or of 0/1 weights if ``coding="binary"``.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> IsingModel([(0, 1), (1, 2)], [0.5, -0.25], [0, 0, 0]).expected_influence()
        array([ 0.5 ,  0.25, -0.25])
        """
        return node_sums(self.edges, read_coding(coding).scale * self.couplings, self.n_variables)

    def predictability(
        self,
        X: Any,
        *,
        measure: str = "normalized_accuracy",
        sample_weight: ArrayLike | None = None,
    ) -> NDArray[np.float64]:
        """How well the rest of a row predicts each variable, over the rows where it is seen.

        A missing neighbour counts as its column's mean.

        Parameters
        ----------
        X : table of shape (n_samples, n_variables)
            Rows that the model was not fitted on give a figure without optimism.
        measure : {"normalized_accuracy", "accuracy", "information"}
            "accuracy" is the share of right guesses. "normalized_accuracy" is the share of errors
            saved against always guessing the commoner value. "information" is the share of the
            variable's entropy that is explained, which also ranks rare events. The last two are
            0 for a constant column, and negative where the model does worse than no model.
        sample_weight : array of shape (n_samples,), optional

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> model = IsingModel([(0, 1)], [1.0], [0, 0])
        >>> model.predictability([[0, 0], [1, 1], [1, 1], [0, 1]], measure="accuracy")
        array([0.75, 0.75])
        """
        check_choice("measure", measure, _MEASURES)
        return self._predictability(X, sample_weight)[measure]

    def _predictability(
        self, X: Any, sample_weight: ArrayLike | None
    ) -> dict[str, NDArray[np.float64]]:
        samples = read_as_fitted(X, self._variables, sample_weight=sample_weight)
        with running() as runner:
            scores = _core.prediction_scores(runner, self, samples)
        ones, seen = samples._column_counts()
        rarer = np.minimum(ones, seen - ones)
        entropy = -sum(k * np.log(np.maximum(_ratio(k, seen), 1e-300)) for k in (ones, seen - ones))
        return {
            "normalized_accuracy": _ratio(scores["correct"] - (seen - rarer), rarer),
            "accuracy": _ratio(scores["correct"], seen),
            "information": _ratio(entropy - scores["loss"], entropy),
        }

    def edge_table(self, *, coding: str = "spin", backend: str | None = None) -> Any:
        """A data frame with one row per edge, in the order of ``edges``.

        Parameters
        ----------
        coding : {"spin", "binary"}
            "spin" gives the ``coupling`` J between -1/+1 variables, "binary" the ``weight`` 4J
            between 0/1 variables. The last column states the choice.
        backend : {"pandas", "polars"}, optional
            By default, the first of them that is installed.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> model = IsingModel([("rain", "wet")], [0.8], [-0.5, 0.0], names=["rain", "wet"])
        >>> model.edge_table(coding="binary")
          source target  weight        coding
        0   rain    wet     3.2  binary (0/1)
        """
        chosen = read_coding(coding)
        values = {chosen.edge: chosen.scale * self.couplings}
        return chosen.table(edge_columns(self._variables, self.edges) | values, backend)

    def node_table(
        self,
        X: Any = None,
        *,
        coding: str = "spin",
        sample_weight: ArrayLike | None = None,
        backend: str | None = None,
    ) -> Any:
        """A data frame of each variable's field or threshold, degree and centralities.

        With ``X``, it also has the three measures of `predictability`. ``coding`` and ``backend``
        are as in `edge_table`.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> IsingModel([(0, 1)], [-0.8], [-0.5, 0.0]).node_table()
           variable  field  degree  strength  expected_influence        coding
        0         0   -0.5       1       0.8                -0.8  spin (-1/+1)
        1         1    0.0       1       0.8                -0.8  spin (-1/+1)
        """
        chosen = read_coding(coding)
        columns = node_column(self._variables) | {
            chosen.node: np.array(chosen.node_values(self.fields, self.expected_influence())),
            "degree": np.bincount(self.edges.ravel(), minlength=self.n_variables),
            "strength": self.strength(coding=coding),
            "expected_influence": self.expected_influence(coding=coding),
        }
        if X is not None:
            columns |= self._predictability(X, sample_weight)
        return chosen.table(columns, backend)

    def _repr_html_(self) -> str:
        order = np.argsort(-abs(self.couplings), kind="stable")
        note = f"Coding: {SPIN.description}."
        columns = {SPIN.edge: self.couplings}
        return edge_card(repr(self)[1:-1], self._variables, self.edges, order, columns, note)


def _ratio(above: Any, below: Any) -> NDArray[np.float64]:
    return np.divide(above, below, out=np.zeros(len(below)), where=below > 0)

"""Bit-packed samples and the statistics that are counted on them."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isingrs import _core
from isingrs._utils.arguments import check_flag
from isingrs._utils.runner import Progress, running
from isingrs._utils.warning import warn
from isingrs.data.design import RowDesign
from isingrs.data.reading.advice import guessed_columns, refuse_codes_as_levels
from isingrs.data.reading.descriptors import DescribedTable
from isingrs.data.reading.packing import PackedTable
from isingrs.data.reading.recoding import recode, settings_of
from isingrs.formats import packed
from isingrs.formats.files import PathLike, reading
from isingrs.variables import Variables, listing
from isingrs.variables.covariates import CovariateCoding, CovariateTable
from isingrs.variables.levels import SPINS, Levels
from isingrs.variables.settings import Settings


class PackedSamples:
    """A binary table at one bit per cell. Accepted wherever a table is.

    Parameters
    ----------
    X : table of shape (n_samples, n_variables)
        A NumPy array, nested lists, a SciPy sparse matrix, a Dask array, a pandas, polars or Arrow
        table, or an iterator over chunks of rows of those kinds.
        Each column has at most two values, of which the lower becomes -1. NaN, None, null,
        masked cells and empty text are missing.
    sample_weight : array of shape (n_samples,) or column name, optional
        How many independent rows each row counts for: non-negative integers, or fractions that are
        all at most 1. A column that is named here or below is no variable.
    survey_weight : array of shape (n_samples,) or column name, optional
        How many people each row stands for. Its scale changes nothing.
    groups : array of shape (n_samples,), data frame, column name or list of names, optional
        Labels of the rows that belong together, such as those of a subject, household or trial.
    covariates : array, data frame, mapping of columns, column name or list of names, optional
        Causes that shift the fields, without gaps. Numbers and booleans are real. Text and pandas
        categories are categorical.
    levels : pair of values, or mapping from columns to pairs, optional
        The values to read as -1 and as +1, such as ``("never", "ever")``.
    missing_values : list of values, or mapping from columns to lists, optional
        Codes that mean no answer, such as ``[7, 9]``. They are taken out before ``binarize``.
    binarize : float, or mapping from columns to floats, optional
        Read numbers above this threshold as +1 and the others as -1.
    n_jobs : int, optional
        Threads for packing and for this object's methods. By default, all available cores.
    progress : bool or "auto"
        Whether to show a progress bar; "auto" does after a second, on terminals and in notebooks.

    Examples
    --------
    >>> from isingrs import PackedSamples
    >>> samples = PackedSamples([["no", 0], ["yes", 1], ["Yes", 1], ["no", None]])
    >>> samples.levels
    (('no', 'Yes'), (0, 1))
    >>> samples.counts([0, 1])
    array([[1, 0],
           [0, 2]])
    """

    _native: _core.Samples
    _variables: Variables
    _design: RowDesign = RowDesign()
    #: What the native table's covariates stand for. Resamples have them without it.
    _covariate_coding: CovariateCoding | None = None
    #: For each keyword that named columns of the table, those names.
    _named: Mapping[str, list[Hashable]] = MappingProxyType({})
    #: Whether the native table has its design effect, and its block length if it is in time order.
    _is_assessed: bool = False
    _block_length: int | None = None
    _n_jobs: int | None = None
    _progress: Progress = "auto"

    def __init__(
        self,
        X: Any,
        *,
        sample_weight: Any = None,
        survey_weight: Any = None,
        groups: Any = None,
        covariates: Any = None,
        levels: Any = None,
        missing_values: Any = None,
        binarize: Any = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self._n_jobs, self._progress = n_jobs, progress
        descriptors = {
            "sample_weight": sample_weight,
            "survey_weight": survey_weight,
            "groups": groups,
            "covariates": covariates,
        }
        if table := self._pack(X, Settings(levels, missing_values, binarize).on, descriptors):
            found = self._variables.levels or ()
            refuse_codes_as_levels(found, table.given)
            if guessed := guessed_columns(found, table.given, table.declared):
                self._variables = replace(self._variables, guessed=tuple(guessed))
                _warn_of_guesses(self._variables)

    def _pack(
        self, X: Any, settle: Callable[[Variables], Variables], descriptors: dict[str, Any]
    ) -> PackedTable | None:
        """Returns what was read, unless X was packed already."""
        described, table = DescribedTable(X, descriptors), None
        with running(self._n_jobs, self._progress) as runner:
            if isinstance(X, PackedSamples):
                vars(self).update(vars(X) | vars(self))
            else:
                table = PackedTable(described.table, settle, runner)
                self._native, self._variables = table.native, table.variables
                self._named = described.names
            if found := described.descriptors(len(self)):
                self._design = self._design.with_descriptors(found)
                self._native = self._design.weigh(self._native, runner)
        if covariates := described.covariates(len(self)):
            self._set_covariates(covariates)
        return table

    def _set_covariates(self, table: CovariateTable | None) -> None:
        self._native = self._native.with_covariates(table.coded() if table else None)
        self._covariate_coding = table.coding if table else None

    def _covariate_table(self) -> CovariateTable | None:
        coding, coded = self._covariate_coding, self._native.covariates()
        return CovariateTable.decoded(coding, coded) if coding and coded else None

    def _keywords(self) -> tuple[str, ...]:
        """Those that say something about its rows."""
        return self._design.keywords() + ("covariates",) * self._native.has_covariates

    @classmethod
    def _wrap(
        cls, native: _core.Samples, variables: Variables, design: RowDesign | None = None
    ) -> Self:
        """``native`` has the weights of any ``design`` already."""
        samples = cls.__new__(cls)
        samples._native, samples._variables = native, variables
        if design is not None:
            samples._design = design
        return samples

    @classmethod
    def from_chunks(cls, chunks: Iterable[Any], **options: Any) -> Self:
        """Pack tables with the same columns, one at a time, and stack their rows.

        Levels are found over all chunks. The options are those of the constructor.

        Examples
        --------
        >>> from isingrs import PackedSamples
        >>> PackedSamples.from_chunks([[[1, 2]], [[2, 2], [1, 1]]]).to_numpy().tolist()
        [[-1, 1], [1, 1], [-1, -1]]
        """
        return cls(iter(chunks), **options)

    def save(self, path: PathLike) -> None:
        """Write the table and what describes its rows. The file appears whole or not at all."""
        described = self._design.arrays(), self._covariate_table()
        packed.write(path, self._native, self._variables, *described)

    @classmethod
    def load(cls, path: PathLike, *, mmap: bool = False) -> Self:
        """Read a file that `save` wrote.

        With ``mmap=True`` the bits stay in the file, which must then not be changed in place.
        Saving over it is safe.

        Raises
        ------
        FileFormatError
            If the file is truncated, corrupt or from a newer release.
        """
        with running() as runner:
            native, variables, arrays = packed.read(path, check_flag("mmap", mmap), runner)
        with reading(path):
            return cls(cls._wrap(native, variables), **arrays)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, whatever their weights, and of variables."""
        return self._native.shape

    @property
    def names(self) -> tuple[Hashable, ...] | None:
        """The column names, or None if the table had none."""
        return self._variables.names

    @property
    def levels(self) -> tuple[Levels, ...]:
        """For each variable, the values read as -1 and as +1; None for one that is not known."""
        return self._variables.levels or (SPINS,) * self.shape[1]

    @property
    def sample_weight(self) -> NDArray[Any] | None:
        """How many rows each row counts for, in integers or fractions; None for one each."""
        weights = self._design.sample_weight
        return None if weights is None or (weights == 1).all() else weights.copy()

    @property
    def survey_weight(self) -> NDArray[np.float64] | None:
        """How many people each row stands for, if that was given."""
        weights = self._design.survey_weight
        return None if weights is None else weights.copy()

    @property
    def groups(self) -> NDArray[np.uint32] | None:
        """Each row's group, if it has one, numbered in the order of the groups' first rows."""
        groups = self._design.groups
        return None if groups is None else groups.copy()

    @property
    def covariate_names(self) -> tuple[Hashable, ...]:
        """The names of its covariates, or their positions if they had none."""
        return (self._covariate_coding or CovariateCoding()).names

    def to_numpy(self) -> NDArray[np.int8]:
        """The rows as int8: -1, +1, and 0 for a missing cell. Weights are not applied."""
        spins = np.empty(self.shape, dtype=np.int8)
        with running(self._n_jobs, self._progress) as runner:
            self._native.unpack_into(runner, spins)
        return spins

    def take(self, rows: ArrayLike | slice) -> "PackedSamples":
        """A copy of the rows picked by indices, a mask or a slice, with all that describes them."""
        picked = np.arange(self.shape[0], dtype=np.uintp)[rows]  # type: ignore[index]
        if picked.ndim != 1 or not picked.size:
            raise ValueError("rows must pick a non-empty, one-dimensional series of rows")
        with running(self._n_jobs, self._progress) as runner:
            native, design = self._native.select_rows(runner, picked), self._design.take(picked)
            if design.survey_weight is not None:
                native = design.weigh(native, runner)
        taken = self._wrap(native, self._variables, design)
        taken._covariate_coding = self._covariate_coding
        return taken

    def counts(self, variables: Any) -> NDArray[Any]:
        """The joint type: how often each configuration occurs where all variables are seen.

        Parameters
        ----------
        variables : sequence of k variables, or array of shape (t, k)

        Returns
        -------
        ndarray of shape ``(2,) * k``, or ``(t,) + (2,) * k``
            One axis per variable, in the order given. Index 0 is -1. Under fractional or
            survey weights the counts are real numbers. The latter sum to their effective size.
        """
        counts = self._counts_at(np.atleast_1d(self._variables.indices(variables)))
        return counts * self._native.unit if self._design.has_real_weights else counts

    def _counts_at(self, tuples: NDArray[np.int64]) -> NDArray[np.int64]:
        """As `counts`, in native units, and for indices even where the names are integers."""
        with running(self._n_jobs, self._progress) as runner:
            counts = self._native.counts(runner, _as_rows(tuples))
        return counts.view(np.int64).reshape(tuples.shape[:-1] + (2,) * tuples.shape[-1])

    def mutual_information(self, i: Any, j: Any, given: Any = ()) -> Any:
        """The empirical information I(X_i; X_j | X_given) in nats, where all are seen.

        Parameters
        ----------
        i, j : variable, or array of t variables
        given : sequence of k variables, or array of shape (t, k)

        Returns
        -------
        float, or ndarray of shape (t,)
        """
        first, second = self._variables.indices(i), self._variables.indices(j)
        others = np.atleast_1d(self._variables.indices(given))
        batch = np.broadcast_shapes(first.shape, second.shape, others.shape[:-1])
        tuples = np.empty((*batch, others.shape[-1] + 2), dtype=np.uint32)
        tuples[..., :-2], tuples[..., -2], tuples[..., -1] = others, first, second
        with running(self._n_jobs, self._progress) as runner:
            information = self._native.information(runner, _as_rows(tuples))
        return information.reshape(batch) if batch else float(information[0])

    def correlation_matrix(self) -> NDArray[np.float64]:
        """Pearson's correlation of every pair, where both are seen; 0 if either is constant."""
        with running(self._n_jobs, self._progress) as runner:
            return self._native.correlation_matrix(runner)

    def mutual_information_matrix(self) -> NDArray[np.float64]:
        """The mutual information of every pair in nats, with entropies on the diagonal."""
        with running(self._n_jobs, self._progress) as runner:
            return self._native.information_matrix(runner)

    def _total_weight(self) -> int:
        return self._native.total

    def _nonempty_weight(self) -> int:
        """The weight of the rows that have at least one cell."""
        return self._native.nonempty_total()

    def _size(self) -> float:
        """The same in rows, which under real weights differ from the native table's units."""
        return self._nonempty_weight() * self._native.unit

    def _column_counts(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each variable, the weight of the rows where it is +1, and where it is seen."""
        (ones, seen), unit = self._native.column_counts(), self._native.unit
        return (ones, seen) if unit == 1 else (ones * unit, seen * unit)

    def _constant_columns(self) -> list[int]:
        """The variables that take one value or none."""
        return self._native.constant_columns()

    def __getitem__(self, rows: Any) -> "PackedSamples":
        """As `take`, which lets scikit-learn split the rows."""
        if (
            isinstance(rows, tuple)
            and len(rows) == 2
            and (rows[1] is ... or rows[1] == slice(None))
        ):
            rows = rows[0]
        return self.take(rows)

    # Python would otherwise iterate by indexing.
    __iter__ = None

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        gaps = ", with missing cells" if self._native.has_missing else ""
        total, groups = self._native.total * self._native.unit, self._design.groups
        kind = "total weight" if self._design.survey_weight is None else "effective size"
        weighted = f", {kind} {total:,.0f}" if total != len(self) else ""
        grouped = "" if groups is None else f", {groups.max() + 1:,} groups"
        if count := len(self.covariate_names):
            grouped += f", {count:,} covariate{'s' * (count > 1)}"
        shape = f"{len(self):,} rows, {self.shape[1]:,} variables"
        return f"<PackedSamples: {shape}{gaps}{weighted}{grouped}>"

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        native, (rows, count) = self._native, self.shape
        values = native.words(0, count, mask=False)
        seen = native.words(0, count, mask=True) if native.has_missing else None
        described = native.weights(), native.unit, native.effect(), native.covariates()
        return vars(self) | {"_native": (rows, values, seen, *described)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        rows, values, seen, weights, unit, effect, covariates = state["_native"]
        with running(progress=False) as runner:
            native = _core.Samples(runner, rows, values, seen).with_weights(runner, weights, unit)
        vars(self).update(state, _native=native.with_effect(effect).with_covariates(covariates))


def _as_rows(tuples: NDArray[np.integer]) -> NDArray[np.uint32]:
    rows = int(np.prod(tuples.shape[:-1]))
    return tuples.astype(np.uint32, copy=False).reshape(rows, tuples.shape[-1])


def read_as_fitted(
    X: Any,
    fitted: Variables,
    *,
    reader: str = "the model",
    n_jobs: int | None = None,
    **descriptors: Any,
) -> PackedSamples:
    """Pack new data with the names, levels and settings that a model was fitted on."""
    own = PackedSamples.__new__(PackedSamples)
    own._n_jobs = n_jobs
    settings = replace(fitted, binarize=None) if _holds_spins(X, fitted, descriptors) else fitted
    own._pack(X, partial(settings_of, settings, reader), descriptors)
    with running(n_jobs) as runner:
        own._native, own._variables = recode(own._native, own._variables, fitted, reader, runner)
    return own


def with_covariates_as(samples: PackedSamples, coding: CovariateCoding | None) -> PackedSamples:
    """With its covariates coded as those of a fit, or without any if the fit had none."""
    own, table = copy.copy(samples), samples._covariate_table()
    if coding is None or not coding.names:
        own._set_covariates(None)
    elif table is None:
        raise ValueError(
            f"the fit has the covariates {listing(coding.names)}, so these rows need them too; "
            "pass covariates="
        )
    else:
        own._set_covariates(table.as_coded_in(coding))
    return own


def _holds_spins(X: Any, fitted: Variables, descriptors: dict[str, Any]) -> bool:
    """Whether this is like what ``sample`` returns, which must not be cut at a threshold again:
    nothing but -1 and +1, and some -1. An iterator cannot be read twice to find out."""
    if fitted.binarize is None or isinstance(X, Iterator | PackedSamples):
        return False
    try:
        with running(progress=False) as runner:
            table = PackedTable(DescribedTable(X, descriptors).table, lambda bare: bare, runner)
    except ValueError:
        return False
    values = {value for pair in set(table.variables.levels or ()) for value in pair}
    return -1 in values and values <= {-1, 1, None}


class GuessedLevelsWarning(UserWarning):
    """Nothing says which of a column's two values is +1, and so the signs of its edges."""


def _warn_of_guesses(variables: Variables) -> None:
    levels = variables.levels or ()
    shown = {variables.labels[index]: levels[index] for index in variables.guessed[:50]}
    more = f" and {rest:,} more" if (rest := len(variables.guessed) - len(shown)) else ""
    warn(
        f"which value is +1 is a guess in {len(variables.guessed):,} column(s), and so are the "
        f"signs of their edges. They were read as levels={shown}{more}, the lower first; pass "
        "levels= to confirm or change that",
        GuessedLevelsWarning,
    )

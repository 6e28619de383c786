"""A model whose fields differ from row to row, with covariates and hidden factors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs._tuning import CELL_TOLERANCE, CELLS_AT_ONCE, SCORE_STEPS, SCORE_TOLERANCE
from isingrs._utils.arguments import native_seed
from isingrs.data.reading.covariates import Heading, read_covariates
from isingrs.data.rows import covariates_of
from isingrs.data.samples import PackedSamples
from isingrs.model import IsingModel
from isingrs.model.queries import query_options, warn_unconverged
from isingrs.variables import listing
from isingrs.variables.covariates import Coded, CovariateCoding

_Floats = NDArray[np.float64]

_OPTIONS = query_options("auto", CELL_TOLERANCE)


@dataclass(frozen=True, eq=False)
class ConditionalModel:
    """The fields are those of ``model``, plus ``effects @ (coded covariates - means)``, plus
    ``loadings @ factors``. The factors are standard normal and independent of the covariates."""

    model: IsingModel
    coding: CovariateCoding
    means: _Floats
    effects: _Floats
    loadings: _Floats

    @classmethod
    def of_fit(
        cls, model: IsingModel, found: dict[str, Any] | None, samples: PackedSamples
    ) -> Self | None:
        """From the core's account of a table's covariates and factors, if it gave one."""
        if found is None:
            return None
        coding, (slopes, levels) = samples._covariate_coding or CovariateCoding(), found["effects"]
        means = coding.by_column(found["means"], found["shares"])
        effects = coding.by_column(slopes, levels - levels[:, :1])
        return cls(model, coding, means, effects, _turned(found["loadings"], found["variances"]))

    def at(self, values: Any) -> IsingModel:
        """The covariates that a mapping leaves out stay at their means."""
        coding, coded = self.coding, self.means.copy()
        for name, value in self._by_name(values).items():
            index = coding.names.index(name)
            own = CovariateCoding((name,), coding.categories[index : index + 1], is_named=True)
            cells = np.array([value], None if isinstance(value, np.generic) else object)
            [[cell]] = read_covariates([cells], [Heading(name)]).as_coded_in(own).cells
            steps = np.arange(1, len(own.owners) + 1)
            coded[coding.owners == index] = cell if own.categories[0] is None else steps == cell
        return self.model._with_fields(self.model.fields + self.effects @ (coded - self.means))

    def _by_name(self, values: Any) -> Mapping[Any, Any]:
        names = self.coding.names
        if not hasattr(values, "keys"):
            listed = np.asarray(values, object).ravel()
            if len(listed) != len(names):
                raise ValueError(
                    f"expected a mapping, or one value for each of the covariates "
                    f"({listing(names) or 'there are none'}), not {len(listed)} values"
                )
            return dict(zip(names, listed, strict=True))
        given = {name: np.asarray(own, object).ravel() for name, own in dict(values).items()}
        if unknown := [name for name in given if name not in names]:
            known = listing(names) or "none"
            raise ValueError(f"the fit has no covariate {listing(unknown)}; it has {known}")
        if several := [name for name, own in given.items() if len(own) != 1]:
            raise ValueError(f"expected one value of {listing(several)}")
        return {name: own[0] for name, own in given.items()}

    @cached_property
    def _parts(self) -> tuple[_Floats, _Floats]:
        """The slopes on the core's real columns, and what each of its levels adds."""
        is_level = self.coding.is_level
        levels = self.effects[:, is_level]
        if is_level.any():
            levels = np.pad(levels, ((0, 0), (1, 0))) - (levels @ self.means[is_level])[:, None]
        return self.effects[:, ~is_level], levels

    def _centred(self, rows: PackedSamples) -> Coded:
        if not self.coding.names:
            return np.empty((len(rows), 0)), np.empty(0, np.uint32), 0
        values, levels, count = covariates_of(rows)
        return values - self.means[~self.coding.is_level], levels, count

    def _shifted(self, rows: PackedSamples, factors: _Floats) -> tuple[Any, ...]:
        """As the core takes it, with the factors as further covariates."""
        (slopes, by_level), (values, levels, count) = self._parts, self._centred(rows)
        effects = np.hstack([slopes, self.loadings]), by_level
        return self.model, effects, (np.hstack([values, factors]), levels, count)

    def posterior(self, rows: PackedSamples) -> tuple[_Floats, _Floats]:
        """Each row's likeliest factors under the pseudo-likelihood, and a root of their covariance.

        A missing cell says nothing, and acts on its neighbours through its mean.
        """
        loadings, count = self.loadings.astype(np.float32), self.loadings.shape[1]
        modes, roots = np.zeros((len(rows), count)), np.zeros((len(rows), count, count))
        if not count:
            return modes, roots
        squares = np.einsum("ia,ib->iab", loadings, loadings).reshape(-1, count * count)
        couplings = (self.model.to_binary(sparse=True)[0] / 4).astype(np.float32)
        reach = abs(loadings).max(axis=0)
        for part, spins, fields in self._bands(rows):
            seen, own = spins != 0, modes[part]
            pulls = np.where(seen, spins, np.tanh(fields)) @ couplings
            fields += pulls
            for _ in range(SCORE_STEPS):
                means = np.tanh(fields + own.astype(np.float32) @ loadings.T) * seen
                gradient = (spins - means) @ loadings - own
                precision = ((seen - means**2) @ squares).reshape(-1, count, count) + np.eye(count)
                step = np.linalg.solve(precision, gradient[..., None])[..., 0]
                # Curvature changes at most e-fold in a unit of log odds, so this surely gains.
                length = 2 * abs(step) @ reach[:, None] + 1e-12
                own += step * (np.log1p(length) / length)
                if length.max() < SCORE_TOLERANCE:
                    break
            roots[part] = np.linalg.cholesky(np.linalg.inv(precision))
        return modes, roots

    def _bands(self, rows: PackedSamples) -> Iterator[tuple[slice, Any, Any]]:
        """Some rows at a time, with their spins and their fields without the factors."""
        (slopes, by_level), (values, levels, _) = self._parts, self._centred(rows)
        step = max(1, CELLS_AT_ONCE // rows.shape[1])
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            fields = self.model.fields + values[part] @ slopes.T
            fields = fields + by_level.T[levels[part]] if by_level.size else fields
            spins = (rows if step >= len(rows) else rows.take(part)).to_numpy()
            yield part, spins.astype(np.float32), fields.astype(np.float32)

    def log_likelihood(self, rows: PackedSamples, runner: _core.Runner) -> _Floats:
        """Given each row's covariates. Factors are summed out by Laplace's method, from the
        likelihood at their mode and one standard deviation to each side."""
        modes, roots = self.posterior(rows)
        failed = 0

        def log_joint(factors: _Floats) -> _Floats:
            nonlocal failed
            shifted = self._shifted(rows, factors)
            found = _core.shifted_log_likelihoods(runner, shifted, rows, _OPTIONS)
            failed = max(failed, found["n_unconverged"])
            return found["values"] - (factors**2).sum(axis=1) / 2

        total = centre = log_joint(modes)
        for axis, direction in enumerate(roots.transpose(2, 0, 1)):
            up, down = log_joint(modes + direction), log_joint(modes - direction)
            # The prior alone gives this much curvature.
            curvature = np.maximum(2 * centre - up - down, (direction**2).sum(axis=1))
            rise = np.minimum(((up - down) / 2) ** 2 / curvature / 2, abs(up - down))
            total = total + rise + np.log(roots[:, axis, axis] / np.sqrt(curvature))
        if failed:
            warn_unconverged(_OPTIONS, f"{failed:,} rows")
        return total

    def predict_proba(self, rows: PackedSamples, runner: _core.Runner) -> _Floats:
        """Given each row's cells, its covariates and its likeliest factors."""
        table, shifted = np.empty(rows.shape), self._shifted(rows, self.posterior(rows)[0])
        if failed := _core.fill_shifted_probabilities(runner, shifted, rows, table, _OPTIONS):
            warn_unconverged(_OPTIONS, f"up to {failed:,} rows")
        return table

    def sample(
        self, rows: PackedSamples, rng: "np.random.Generator", runner: _core.Runner
    ) -> PackedSamples:
        """A new row at the covariates of each of these, with new factors."""
        factors = rng.standard_normal((len(rows), self.loadings.shape[1]))
        native = _core.draw_shifted(runner, self._shifted(rows, factors), rows, native_seed(rng))
        native = native.with_covariates(covariates_of(rows) if self.coding.names else None)
        return PackedSamples._wrap(native, self.model._variables)


def _turned(loadings: _Floats, variances: _Floats) -> _Floats:
    """So that the errors of the factors' estimates are unrelated, with the best known first."""
    turned = (loadings @ np.linalg.eigh((loadings.T * variances) @ loadings)[1])[:, ::-1]
    return turned * np.where(turned.sum(axis=0) < 0, -1, 1)

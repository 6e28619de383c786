from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest

import isingrs as ir
from isingrs import case_dropping


class Recording(ir.CMIT):
    fits: ClassVar = []

    def _fit(self, samples, runner):
        super()._fit(samples, runner)
        self.fits.append((samples._total_weight(), self.model_.to_binary()[0]))


def test_correlations_match_numpy_on_the_subsets_that_were_fitted(spins):
    result = case_dropping(Recording(), spins, n_resamples=6, dropped=[0.1, 0.7], seed=0, n_jobs=1)
    (_, full), *parts = Recording.fits
    assert [rows for rows, _ in parts] == [540, 180] * 3
    assert result.table()["dropped"].tolist() == [0.1, 0.7] * 3
    measures = {
        "strength": lambda matrix: abs(matrix).sum(axis=1),
        "expected_influence": lambda matrix: matrix.sum(axis=1),
        "couplings": lambda matrix: matrix[np.triu_indices(6, 1)],
    }
    for name, measure in measures.items():
        expected = [np.corrcoef(measure(full), measure(part))[0, 1] for _, part in parts]
        np.testing.assert_allclose(result.correlations[name], expected)


def test_the_coefficient_is_the_largest_share_that_holds(spins):
    result = case_dropping(ir.ChowLiu(), spins, n_resamples=10, seed=0)
    values = np.repeat([0.9, 0.75, 0.75], 20)
    values[[20, 40, 41]] = 0.6
    result = replace(
        result, dropped=np.repeat([0.2, 0.4, 0.6], 20), correlations={"strength": values}
    )
    assert result.coefficient() == 0.4
    assert result.coefficient(certainty=0.9) == 0.6
    assert result.coefficient(correlation=0.8) == 0.2
    assert result.coefficient(correlation=0.95) == 0


def test_real_differences_are_stable_and_noise_is_not(truth):
    ring = ir.IsingModel([(k, (k + 1) % 12) for k in range(12)], 0.4, np.zeros(12))
    stable, equal, empty = (
        case_dropping(ir.CMIT(), model.sample(5000, seed=0), n_resamples=200, seed=0).coefficient()
        for model in (truth, ring, ir.IsingModel([], [], np.zeros(5)))
    )
    assert stable == 0.75 and equal < 0.6 and empty == 0


@pytest.mark.parametrize("options", [{"dropped": [25]}, {"dropped": []}, {"n_resamples": 5}])
def test_bad_options_are_named(spins, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        case_dropping(ir.ChowLiu(), spins, **options)

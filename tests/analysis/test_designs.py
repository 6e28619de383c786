"""Resampling of groups, survey weights and series, against the variances that theory gives."""

import numpy as np
import pandas as pd
import pytest

import isingrs as ir

FIELDS = ir.PseudoLikelihood([])


def clustered(seed, groups=100, size=10, n=6):
    """Columns of mean zero, whose groups have means of ±0.7: an intraclass correlation of 0.49."""
    rng, labels = np.random.default_rng(seed), np.arange(groups * size) % groups
    means = rng.choice([-0.7, 0.7], (groups, n))[labels]
    return np.where(rng.uniform(-1, 1, means.shape) < means, 1, -1), labels


@pytest.mark.parametrize("halves", [False, True])
def test_groups_are_drawn_whole(halves):
    table, labels = clustered(0, groups=300)
    result = ir.bootstrap(FIELDS, table, groups=labels, halves=halves, n_resamples=300, seed=0)
    assert result.method == "groups"
    expected = np.sqrt((1 + 9 * 0.49) / 3000)
    assert result.fields.standard_error.mean() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("method", ["rows", "parametric"])
def test_survey_weights_widen_the_errors_to_kishs_size(method):
    rng = np.random.default_rng(0)
    table, weights = rng.choice([-1, 1], (3000, 6)), rng.lognormal(0, 0.8, 3000)
    options = {"survey_weight": weights, "method": method, "n_resamples": 300, "seed": 0}
    errors = ir.bootstrap(FIELDS, table, **options).fields.standard_error
    assert errors.mean() == pytest.approx(np.sqrt(weights @ weights) / weights.sum(), rel=0.1)


@pytest.mark.parametrize("units", [2, 3])
def test_strata_take_their_own_differences_out_of_the_variance(units):
    table, labels = clustered(0, groups=60 * units)
    rng = np.random.default_rng(1)
    strata, table = labels // units, table.astype(float)
    table[:, 0] = np.where(strata % 2, 1, -1) * rng.choice([1, -1], len(table), p=[0.95, 0.05])
    options = {"groups": labels % units, "strata": strata, "n_resamples": 400, "seed": 0}
    errors = ir.bootstrap(FIELDS, table, **options).fields.standard_error
    sums = pd.DataFrame(table).groupby(labels).sum().to_numpy().reshape(60, units, -1)
    expected = np.sqrt(units * sums.var(axis=1, ddof=1).sum(axis=0)) / len(table)
    np.testing.assert_allclose(errors, expected / (1 - table.mean(axis=0) ** 2), rtol=0.2)


def test_a_stratum_needs_two_groups():
    table, labels = clustered(0)
    with pytest.raises(ValueError, match="stratum of row 99 has only one group"):
        ir.bootstrap(FIELDS, table, groups=labels, strata=labels == 99)
    with pytest.raises(ValueError, match="strata needs method='rows'"):
        ir.bootstrap(FIELDS, table, strata=labels, method="block")


def test_the_health_survey_has_its_published_standard_error(data_folder):
    table = pd.read_csv(data_folder / "phq9.csv.gz").drop(columns=["age", "sex"])
    table = table[(table.iloc[:, :9] < 4).all(axis=1)]
    design = {"survey_weight": "weight", "groups": ["stratum", "psu"], "strata": "stratum"}
    estimator = ir.PseudoLikelihood(l2=0, binarize=0)
    result = ir.bootstrap(estimator, table, n_resamples=400, seed=0, **design)
    assert 4 * result.couplings.standard_error[0] == pytest.approx(0.154, rel=0.15)


@pytest.mark.parametrize("paired", [False, True])
def test_permuting_whole_groups_holds_the_level(paired):
    estimator, p_values = ir.PseudoLikelihood(l2=1), []
    for seed in range(0, 60, 2):
        (first, labels), (second, _) = clustered(seed, 30), clustered(seed + 1, 30)
        options = {"groups": (labels, labels), "paired": paired, "n_permutations": 19, "seed": seed}
        p_values.append(ir.compare_groups(estimator, first, second, **options).structure.p_value)
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.2)


def test_a_weighted_comparison_finds_a_difference():
    models = (ir.IsingModel([(0, 1), (1, 2)], [0.5, j], [0, 0, 0]) for j in (0, 0.6))
    weights = np.random.default_rng(0).uniform(1, 5, 1000)
    tables = (
        pd.DataFrame(m.sample(1000, seed=0), columns=list("abc")).assign(w=weights) for m in models
    )
    result = ir.compare_groups(ir.ChowLiu(), *tables, survey_weight="w", n_permutations=39, seed=0)
    assert result.structure.p_value == 0.025


def test_dropping_groups_loses_more_than_dropping_their_rows():
    rows = ir.IsingModel.random(ir.graphs.lattice(3), (0.1, 0.5), seed=0).sample(60, seed=0)
    labels, estimator = np.arange(1200) % 60, ir.PseudoLikelihood(l2=1, row_dependence="none")
    options = {"dropped": [0.6], "n_resamples": 30, "seed": 0}
    whole, single = (
        ir.case_dropping(estimator, rows[labels], groups=own, **options).correlations["couplings"]
        for own in (labels, None)
    )
    assert whole.mean() < 0.85 < single.mean()


def test_the_noise_of_a_check_allows_for_groups():
    table, labels = clustered(0, n=30)
    model = ir.IsingModel([], [], np.zeros(30))
    check = ir.check_fit(model, table, groups=labels, seed=0)
    assert check.means.ratio == pytest.approx(1, abs=0.5)
    assert check.pairs.ratio == pytest.approx(1, abs=0.2)
    assert ir.check_fit(model, table, seed=0).pairs.ratio > 1.4

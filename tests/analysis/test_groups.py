import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

import isingrs as ir
from isingrs import compare_groups
from isingrs.analysis.refit import Replicate
from isingrs.analysis.schemes import PooledRows
from isingrs.data.rows import row_counts

PAIRS = np.triu_indices(3, 1)
TREE = ir.ChowLiu(threshold=0)


@pytest.fixture(scope="module")
def changed(truth):
    couplings = truth.couplings - [0.6, 0, 0, 0, 0]
    return ir.IsingModel(truth.edges, couplings, truth.fields).sample(600, seed=1)


@pytest.mark.parametrize("paired", [False, True])
def test_the_level_holds(truth, paired):
    p_values = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        first, second = truth.sample(300, seed=rng), truth.sample(300 if paired else 150, seed=rng)
        if paired:
            second = np.where(rng.random((300, 1)) < 0.7, first, second)
        result = compare_groups(
            ir.ChowLiu(), first, second, paired=paired, n_permutations=19, seed=seed
        )
        tests = result.structure, result.global_strength
        p_values.append([*(test.p_value for test in tests), result.p_values.min()])
    for level in (0.05, 0.25):
        margin = 4.5 * np.sqrt(level * (1 - level) / 150)
        np.testing.assert_allclose((np.array(p_values) <= level).mean(axis=0), level, atol=margin)


@pytest.mark.filterwarnings("ignore::isingrs.ConstantColumnWarning")
@pytest.mark.parametrize("paired", [False, True])
def test_p_values_match_the_enumeration_of_all_relabellings(paired):
    first = [[1, 1, 0], [0, 0, 1], [1, 1, 1], [0, 0, 0], [1, 1, 0]]
    second = [[1, 0, 0], [0, 1, 1], [1, 0, 1], [0, 1, 1], [0, 0, 0]]
    rows, estimator = np.array(first + second), ir.PseudoLikelihood(l2=1.0)

    def statistics(chosen):
        a, b = (
            estimator.fit(part).model_.to_binary()[0][PAIRS] / 4
            for part in (rows[list(chosen)], np.delete(rows, chosen, axis=0))
        )
        return [*abs(a - b), abs(abs(a).sum() - abs(b).sum())]

    swaps = itertools.product(*[(k, k + 5) for k in range(5)])
    every = np.array([*map(statistics, swaps if paired else itertools.combinations(range(10), 5))])
    observed = every[0] - 1e-6
    stepped, running = np.zeros(3), 0
    for edge in np.argsort(-observed[:3]):
        rivals = every[:, :3][:, observed[:3] <= observed[edge]].max(axis=1)
        stepped[edge] = running = max(running, (rivals >= observed[edge]).mean())

    result = compare_groups(estimator, first, second, paired=paired, n_permutations=2000, seed=0)
    found = [*result.uncorrected_p_values, result.global_strength.p_value]
    np.testing.assert_allclose(found, (every >= observed).mean(axis=0), atol=0.035)
    np.testing.assert_allclose(result.p_values, stepped, atol=0.035)
    assert result.structure.p_value == result.p_values.min()
    assert result.n_constant_permutations > 0


def test_the_changed_edge_is_found_and_no_other(spins, changed):
    result = compare_groups(ir.SparseIsing(), spins, changed, n_permutations=99, seed=0)
    assert result.structure.p_value == 0.01
    strengths = [np.abs(ir.SparseIsing().fit(X).model_.couplings).sum() for X in (spins, changed)]
    assert result.global_strength.statistic == pytest.approx(abs(np.subtract(*strengths)))
    assert result.edges[result.p_values == 0.01].tolist() == [[0, 1]]
    table = result.edge_table(coding="binary")
    assert table["difference"][0] == pytest.approx(4 * result.structure.statistic)


@pytest.mark.parametrize("correction", ["holm", "fdr"])
def test_corrections_count_all_pairs(spins, changed, correction):
    result = compare_groups(TREE, spins, changed, n_permutations=199, correction=correction, seed=0)
    p = np.append(result.uncorrected_p_values, np.ones(15 - len(result.edges)))
    holm = [min(1, max(q * (p >= q).sum() for q in p[p <= own])) for own in p]
    expected = holm if correction == "holm" else false_discovery_control(p)
    np.testing.assert_allclose(result.p_values, expected[: len(result.edges)])
    assert result.p_values.min() < 1


@pytest.mark.parametrize("paired", [False, True])
def test_spelling_column_order_and_weights_change_nothing(gappy, changed, paired):
    weights = np.random.default_rng(0).integers(3, size=600)
    options = {"paired": paired, "n_permutations": 20, "seed": 0}
    plain = compare_groups(TREE, gappy.repeat(weights, 0), changed.repeat(weights, 0), **options)
    first, second = (
        ir.PackedSamples(
            pd.DataFrame(X, columns=list("abcdef")).map(words.get)[list(order)],
            sample_weight=weights,
        )
        for X, words, order in (
            (gappy, {-1: "no", 1: "yes"}, "abcdef"),
            (changed, {-1: "No", 1: "YES"}, "fedcba"),
        )
    )
    typed = compare_groups(TREE, first, second, **options)
    np.testing.assert_allclose(typed.structure.null, plain.structure.null)
    np.testing.assert_allclose(typed.p_values, plain.p_values)


@pytest.mark.parametrize("paired", [False, True])
def test_relabelling_keeps_the_rows_and_the_sizes(gappy, changed, paired):
    first = gappy.copy()
    first[:100] = np.nan
    pool = PooledRows(ir.PackedSamples(first), ir.PackedSamples(changed), paired)
    parts = pool.permute(Replicate(None, 0, 0, 1))
    rows = [part.to_numpy().repeat(row_counts(part), axis=0).tolist() for part in parts]
    assert [len(part) for part in rows] == [500, 600]
    assert sorted(rows[0] + rows[1]) == sorted(np.nan_to_num([*first[100:], *changed]).tolist())


def test_equal_and_edgeless_groups_do_not_differ(spins):
    for estimator in (TREE, ir.ChowLiu(threshold=10)):
        result = compare_groups(estimator, spins, spins, n_permutations=10, seed=0)
        assert result.structure.p_value == result.global_strength.p_value == 1
        assert (result.p_values == 1).all()


def test_tables_that_do_not_match_are_explained(spins, awkward):
    with pytest.raises(ValueError, match="same rows"):
        compare_groups(TREE, spins, spins[1:], paired=True)
    with pytest.raises(ValueError, match="größe"):
        compare_groups(TREE, awkward, awkward.drop(columns="größe"))
    with pytest.raises(ValueError, match="has 5 features"):
        compare_groups(TREE, spins, spins[:, 1:])

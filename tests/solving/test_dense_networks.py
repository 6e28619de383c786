"""Graphs, probabilities and couplings where networks are dense, small or cold."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import isingrs as ir
import recipes


def false_edges(fit, truth):
    return len(ir.compare_graphs(fit, truth).false_edges)


@pytest.fixture(scope="module")
def questionnaires():
    cases = (recipes.questionnaire(seed, 400) for seed in range(20))
    return [(truth, table, ir.SparseIsing().fit(table)) for truth, table, _ in cases]


@pytest.mark.parametrize("count", [5, 25])
def test_subscales_are_found_whole(count):
    truth, table, _ = recipes.subscales(0, 3000, count)
    assert ir.compare_graphs(ir.SparseIsing().fit(table), truth).edit_distance <= 2 + count // 3


def test_a_questionnaire_has_fewer_wrong_edges_than_under_the_lasso(questionnaires):
    wrong = [
        [
            ir.compare_graphs(own, truth).edit_distance
            for own in (fit, ir.NodewiseLasso().fit(table))
        ]
        for truth, table, fit in questionnaires
    ]
    ours, theirs = np.sum(wrong, axis=0)
    assert ours < 0.92 * theirs


def test_every_pair_of_a_questionnaire_has_a_fair_probability(questionnaires):
    stated = np.concatenate([fit.probabilities_ for *_, fit in questionnaires])
    pairs = np.triu_indices(20, 1)
    real = np.concatenate([recipes.couplings_of(own[0])[pairs] != 0 for own in questionnaires])
    is_edge = stated > 0.5
    assert (~real[is_edge]).sum() == pytest.approx((1 - stated[is_edge]).sum(), rel=0.5)
    # The weakest edges look like none, so fewer misses are stated than there are.
    assert 0.25 < stated[~is_edge].sum() / real[~is_edge].sum() < 1


def test_a_sparse_table_shows_evidence_of_absence():
    truth = recipes.sparse(0, 200)
    fit = ir.SparseIsing(forbidden=[(0, 199)]).fit(truth.sample(3000, seed=0))
    assert len(fit.candidates_) == len(fit.mean_couplings_) == 200 * 199 // 2 - 1
    assert fit.probabilities_[fit.probabilities_ < 0.5].sum() < 20


def test_selected_couplings_have_their_true_size(questionnaires):
    sizes = np.zeros(3)
    for truth, table, fit in questionnaires:
        real = recipes.couplings_of(truth)[tuple(fit.edges_.T)]
        plain = ir.PseudoLikelihood(fit, l2=0).fit(table).model_.couplings
        sizes += [abs(own).sum() for own in (real, fit.model_.couplings, plain)]
    assert sizes[1] / sizes[0] == pytest.approx(1, abs=0.15) and sizes[2] > 1.25 * sizes[0]


def test_mean_couplings_are_nearer_the_truth_than_any_graphs(questionnaires):
    errors, pairs = np.zeros(3), np.triu_indices(20, 1)
    for truth, table, fit in questionnaires:
        models = truth, fit.model_, ir.PseudoLikelihood().fit(table).model_
        real, selected, ridge = (recipes.couplings_of(model)[pairs] for model in models)
        errors += [((own - real) ** 2).sum() for own in (fit.mean_couplings_, selected, ridge)]
    assert errors[0] < 0.9 * errors[1:].min()


@pytest.mark.parametrize(("name", "first", "cut"), [("adhd", 1, 0), ("wenchuan", 0, 2)])
def test_mean_couplings_replicate_and_predict_on_real_items(data_folder, name, first, cut):
    items = pd.read_csv(data_folder / f"{name}.csv").iloc[:, first:].dropna().to_numpy()
    spins, rng, found = np.where(items > cut, 1, -1), np.random.default_rng(0), []
    pairs = np.triu_indices(spins.shape[1], 1)

    def held_out_loss(couplings, train, test):
        matrix, intercepts = np.zeros((spins.shape[1],) * 2), 0
        matrix[pairs] = 2 * couplings
        matrix += matrix.T
        for _ in range(20):
            chances = expit(train @ matrix + intercepts)
            intercepts += ((train > 0) - chances).mean(0) / (chances * (1 - chances)).mean(0) / 2
        return np.logaddexp(0, -test * (test @ matrix + intercepts)).mean()

    for _ in range(20):
        halves = np.array_split(rng.permutation(spins), 2)
        means = [ir.SparseIsing().fit(half).mean_couplings_ for half in halves]
        lasso = [recipes.couplings_of(ir.NodewiseLasso().fit(h).model_)[pairs] for h in halves]
        ridge = ir.PseudoLikelihood().fit(halves[0]).model_.couplings
        losses = (held_out_loss(own, *halves) for own in (means[0], ridge))
        found.append([np.corrcoef(means)[0, 1], np.corrcoef(lasso)[0, 1], *losses])
    ours, theirs, our_loss, their_loss = np.mean(found, axis=0)
    assert ours > theirs - 0.04 and our_loss < 1.005 * their_loss


def test_probabilities_hold_on_a_cold_lattice():
    false = stated = 0
    for truth, table, _ in map(recipes.cold_lattice, range(8)):
        fit = ir.SparseIsing().fit(table)
        false, stated = (
            false + false_edges(fit, truth),
            stated + (1 - fit.edge_probabilities_).sum(),
        )
    assert false <= min(2 * stated + 8, 150)


@pytest.mark.parametrize("missing", [0, 0.05])
def test_cmit_tests_whole_neighbourhoods_by_default(missing):
    truth = ir.IsingModel.random(ir.graphs.lattice(7, periodic=True), 0.45)
    table = truth.sample(30_000, seed=0)
    table = np.ma.array(table, mask=np.random.default_rng(0).random(table.shape) < missing)
    fit, published = (ir.CMIT(size, fit_parameters=False).fit(table) for size in (None, 3))
    assert ir.compare_graphs(fit, truth).edit_distance <= 2 < 100 < false_edges(published, truth)
    i, j = next(own for own in map(tuple, published.edges_.tolist()) if own in fit.separating_sets_)
    assert set(fit.separating_sets_[i, j]) in (set(fit.graph_[i]), set(fit.graph_[j]))
    assert fit.edge_statistics_.min() > fit.threshold_


@pytest.mark.parametrize("estimator", [ir.SparseIsing, ir.CMIT, ir.PseudoLikelihood])
@pytest.mark.parametrize(("cells", "factor"), [(1, -1), (15, -1), (3, np.nan)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_near_copy_is_joined_to_its_original_alone(estimator, cells, factor, sign):
    table = ir.IsingModel([(0, 1), (1, 2)], 0.8, [0, 0, 0]).sample(2000, seed=0).astype(float)
    table = np.c_[table, sign * table[:, 1]]
    table[:cells, 3] *= factor
    graph = estimator().fit(table).graph_
    assert set(graph[3]) == {1} and set(graph[1]) == {0, 2, 3}


def test_a_frozen_chain_is_no_set_of_copies():
    truth = ir.IsingModel([(k, k + 1) for k in range(7)], 2.4, np.zeros(8))
    fit = ir.SparseIsing().fit(truth.sample(2000, seed=0))
    assert ir.compare_graphs(fit, truth).edit_distance <= 1


def test_the_lasso_leaves_out_a_column_with_one_rare_value():
    table = recipes.questionnaire(0, 300)[1]
    single, lasso = (
        np.where(np.arange(300) == table.sum(1).argmax(), 1, -1),
        ir.NodewiseLasso(0, "or"),
    )
    expected = lasso.fit(table).model_
    for column in (single, -single):
        found = lasso.fit(np.c_[table, column]).model_
        np.testing.assert_array_equal(found.edges, expected.edges)
        np.testing.assert_allclose(found.couplings, expected.couplings, atol=1e-4)


def test_min_sum_undoes_selection_on_the_sum_score():
    truth = ir.IsingModel([(0, 1), (2, 3)], 0.5, [0.3, 0.3, 0, 0, -0.2, -0.2, 0.4, 0])
    table = truth.sample(20_000, seed=0)
    table = table[(table > 0).sum(axis=1) >= 4]
    assert false_edges(ir.NodewiseLasso().fit(table), truth) > 20
    model = ir.NodewiseLasso(min_sum=4).fit(table).model_
    np.testing.assert_allclose(recipes.couplings_of(model), recipes.couplings_of(truth), atol=0.06)
    np.testing.assert_allclose(model.fields, truth.fields, atol=0.08)
    with pytest.raises(ValueError, match="min_sum is 5, but row"):
        ir.NodewiseLasso(min_sum=5).fit(table)


def test_required_edges_are_not_corrected_for_selection(questionnaires):
    sizes = []
    for truth, table, _ in questionnaires[:8]:
        required = truth.edges[::3]
        fit = ir.SparseIsing(required=required).fit(table)
        models = fit.model_, ir.PseudoLikelihood(fit).fit(table).model_
        means = ir.IsingModel(fit.candidates_, fit.mean_couplings_, truth.fields)
        matrices = map(recipes.couplings_of, (means, *models))
        sizes.append([abs(own[tuple(required.T)]).sum() for own in matrices])
    mean, ours, plain = np.sum(sizes, axis=0)
    assert ours == pytest.approx(plain, rel=0.07)
    assert 0.7 * plain < mean < plain

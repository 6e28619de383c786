import networkx as nx
import numpy as np
import pandas as pd
import pytest

import isingrs as ir
import oracles
import workloads
import yardstick


def wrong_edges(truth, X, **settings):
    return ir.compare_graphs(ir.SparseIsing(**settings).fit(X), truth).edit_distance


@pytest.fixture(scope="module")
def scarce():
    """Each family's model, samples and fit, where many edges are in doubt."""
    cases = []
    for family, (m, _) in yardstick.FAMILIES.values():
        truth = family(400, 3)
        X = truth.sample(m, seed=3)
        cases.append((truth, X, ir.SparseIsing().fit(X)))
    return cases


def test_errors_are_near_the_oracles(scarce):
    oracle = [yardstick.oracle_errors(truth, X) for truth, X, _ in scarce]
    ours = [ir.compare_graphs(fit, truth).edit_distance for truth, _, fit in scarce]
    lasso = [ir.compare_graphs(ir.NodewiseLasso().fit(X), t).edit_distance for t, X, _ in scarce]
    for errors, (truth, _, _) in zip(oracle, scarce, strict=True):
        assert 0.05 < errors / len(truth.edges) < 0.3
    assert sum(ours) <= 1.2 * sum(oracle)
    assert sum(ours) < sum(lasso)


def test_probabilities_are_calibrated(scarce):
    stated = np.concatenate([fit.probabilities_ for _, _, fit in scarce])
    real = np.concatenate(
        [np.isin(fit.candidates_ @ [400, 1], truth.edges @ [400, 1]) for truth, _, fit in scarce]
    )
    for low, high in [(0, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 0.99), (0.99, 1)]:
        part = (low < stated) & (stated <= high)
        assert part.sum() > 100
        assert real[part].mean() == pytest.approx(stated[part].mean(), abs=0.07)
    for _, _, fit in scarce:
        assert np.array_equal(fit.candidates_[fit.probabilities_ > 0.5], fit.edges_)
        assert np.array_equal(fit.probabilities_[fit.probabilities_ > 0.5], fit.edge_probabilities_)


@pytest.mark.parametrize("seed", range(3))
def test_ample_data_gives_the_exact_graph_and_close_couplings(seed):
    truth = workloads.ferro(1000, seed)
    fit = ir.SparseIsing().fit(truth.sample(5000, seed=seed))
    assert ir.compare_graphs(fit, truth).edit_distance <= 1
    errors = nx.to_numpy_array(fit.graph_) - nx.to_numpy_array(truth.to_networkx())
    assert np.sqrt(np.mean(errors[tuple(truth.edges.T)] ** 2)) < 0.0165
    assert wrong_edges(workloads.grid(), workloads.grid().sample(5000, seed=seed)) <= 1


@pytest.mark.parametrize("background", [0, 2500])
def test_an_edge_without_any_correlation_is_found(background):
    """With many other variables, the check over all pairs takes its coarse form."""
    hidden = -np.arctanh(np.tanh(0.6) ** 2)
    fields = np.zeros(3 + background)
    truth = ir.IsingModel([(0, 1), (0, 2), (1, 2)], [hidden, 0.6, 0.6], fields)
    X = truth.sample(4000, seed=1, packed=True)
    assert 2 * 4000 * X.mutual_information(0, 1) < 13
    found = ir.compare_graphs(ir.SparseIsing().fit(X), truth)
    assert found.n_missed == 0 and found.edit_distance <= 2


@pytest.mark.parametrize("leaves", [40, 300])
def test_a_hub_keeps_all_its_leaves(leaves):
    truth = ir.IsingModel.random(nx.star_graph(leaves), (0.2, 0.4), (-0.2, 0.2), seed=0)
    assert wrong_edges(truth, truth.sample(3000, seed=0)) == 0


@pytest.mark.filterwarnings("ignore:constant or empty columns")
def test_noise_with_columns_of_every_rarity_has_nearly_no_edges():
    rng = np.random.default_rng(0)
    shares = np.geomspace(1e-3, 0.5, 500)
    found = [len(ir.SparseIsing().fit(rng.random((1000, 500)) < shares).edges_) for _ in range(10)]
    assert sum(found) <= 2


@pytest.mark.filterwarnings("ignore:constant or empty columns")
def test_rare_noise_beside_real_edges_stays_apart():
    truth = workloads.mixed(200, 0)
    noise = np.random.default_rng(0).random((3000, 400)) < np.geomspace(5e-4, 0.02, 400)
    edges = ir.SparseIsing().fit(np.c_[truth.sample(3000, seed=0) > 0, noise]).edges_
    # Of the 160,000 pairs with a column of noise.
    assert (edges[:, 1] >= 200).sum() <= 4
    assert (edges[:, 1] < 200).sum() == pytest.approx(len(truth.edges), abs=5)


def test_missing_cells_make_no_false_edges():
    """Filling these gaps with means would link every two-step pair."""
    truth = ir.IsingModel.random(nx.cycle_graph(30), 0.9)
    X = truth.sample(30_000, seed=0).astype(np.float32)
    X[np.random.default_rng(0).random(X.shape) < 0.25] = np.nan
    assert not np.isfinite(X).all(axis=1).sum() > 20
    assert wrong_edges(truth, X) == 0


@pytest.mark.parametrize(("estimator", "most"), [(ir.SparseIsing(), 3), (ir.NodewiseLasso(), 14)])
def test_hubs_without_complete_rows_make_few_false_edges(estimator, most):
    """Filling gaps with means gives over 50. The lasso makes about 3 with no gap at all."""
    graph = ir.graphs.erdos_renyi(20, 4, seed=1)
    truth = ir.IsingModel.random(graph, (0.3, 0.6), (-0.3, 0.3), mixed_signs=True, seed=1)
    X = truth.sample(50_000, seed=1).astype(np.float32)
    X[np.random.default_rng(0).random(X.shape) < 0.4] = np.nan
    assert ir.compare_graphs(estimator.fit(X), truth).edit_distance <= most


def test_a_mostly_missing_column_costs_its_neighbours_no_edges(loopy):
    X = loopy.sample(4000, seed=0).astype(float)
    X[400:, 0] = np.nan
    assert all(0 in edge for edge in ir.compare_graphs(ir.SparseIsing().fit(X), loopy).missed_edges)


def test_copies_and_near_copies_stay_connected(loopy):
    X, rng = loopy.sample(3000, seed=0), np.random.default_rng(0)
    near = X[:, [0]] * np.where(rng.random((3000, 12)) < 0.002, -1, 1)
    graph = ir.SparseIsing().fit(np.c_[X, X[:, [3, 3]], -X[:, 3], near]).graph_
    assert nx.is_connected(graph)
    assert [list(graph[copy]) for copy in (10, 11, 12)] == [[3]] * 3


def test_required_and_forbidden_edges_are_obeyed(loopy):
    frame = pd.DataFrame(loopy.sample(3000, seed=0), columns=list("abcdefghij"))
    frame = frame.assign(copy=frame["a"], twin=frame["e"])
    free = ir.SparseIsing().fit(frame).graph_
    forbidden = [("b", "c"), ("copy", "a")]
    required = [next(iter(nx.non_edges(free.subgraph("abcdef")))), ("twin", "h")]
    assert all(free.has_edge(*edge) for edge in forbidden)
    fit = ir.SparseIsing(required, nx.Graph(forbidden)).fit(frame)
    assert not any(fit.graph_.has_edge(*edge) for edge in forbidden)
    assert all(fit.graph_.has_edge(*edge) for edge in required)
    assert fit.graph_.has_edge("e", "twin")
    with pytest.raises(ValueError, match=r"'b', 'c'.*both required and forbidden"):
        ir.SparseIsing([("c", "b")], forbidden).fit(frame)


def test_tests_are_given_the_required_edges():
    """Knowing the true graph but for one edge leaves nothing else to find."""
    truth = workloads.ferro(200, 0)
    X = truth.sample(400, seed=0)
    assert wrong_edges(truth, X) > 30
    assert wrong_edges(truth, X, required=truth.edges[1:]) <= 1


def test_the_graph_does_not_depend_on_order_when_data_is_scarce(scarce):
    rng = np.random.default_rng(0)
    for _, X, fit in scarce:
        order = rng.permutation(400)
        moved = ir.SparseIsing().fit(rng.permutation(X)[:, order])
        assert ir.compare_graphs(order[moved.edges_], fit.edges_).edit_distance == 0


@pytest.mark.parametrize("rows", [10**7, 10**11, 10**15])
def test_large_neighbourhoods_stay_exact_however_many_rows_are_counted(rows):
    """Neither an unfinished Newton step nor single precision may pass for evidence."""
    graph = nx.gnp_random_graph(16, 0.65, seed=1)
    truth = ir.IsingModel.random(graph, (0.08, 0.15), (-0.5, 0.5), mixed_signs=True, seed=1)
    states, probabilities, _ = oracles.enumerate_model(truth)
    fit = ir.SparseIsing().fit(states, sample_weight=np.round(rows * probabilities).astype(int))
    assert ir.compare_graphs(fit, truth).edit_distance == 0

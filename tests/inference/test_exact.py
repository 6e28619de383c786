import networkx as nx
import numpy as np
import pytest

import isingrs as ir
from inference.references import assert_matches, curie_weiss, small_model, some_evidence, truth
from isingrs.formats import read_uai_evidence

LOG10_Z = {"Grids_12": 303.086, "Grids_14": 497.763, "Segmentation_11": -23.9961, "DBN_11": 58.5307}


@pytest.mark.parametrize("strength", [0.3, 3.0, 50.0])
@pytest.mark.parametrize("method", ["exact", "auto"])
def test_agrees_with_enumeration(strength, method):
    for seed in range(25):
        model = small_model(seed, strength)
        evidence = some_evidence(model, seed)
        result = model.infer(evidence, method=method)
        assert (result.method, result.error_bound, result.converged) == ("exact", 0, True)
        assert_matches(result, truth(model, evidence))


@pytest.mark.parametrize("method", ["auto", "exact", "bp", "monte_carlo"])
def test_evidence_on_every_variable(method):
    model = small_model(3, n=5)
    evidence = dict(enumerate([1, -1, -1, 1, 1]))
    assert_matches(model.infer(evidence, method=method), truth(model, evidence))


def test_tiny_probabilities_keep_their_precision():
    result = ir.IsingModel([(0, 1)], [20.0], [-30.0, 0.0]).infer()
    np.testing.assert_allclose(result.marginals, [np.exp(-60), np.exp(-40)], rtol=1e-6)


def transfer_matrix(couplings, fields):
    """log Z of an open grid; `couplings` has those across and those down."""
    (across, down), side = couplings, len(fields)
    spins = 2.0 * (np.arange(2**side)[:, None] >> np.arange(side) & 1) - 1
    weights, log_z = np.ones(2**side), 0.0
    for row in range(side):
        for bit, coupling in enumerate(down[row - 1] if row else ()):
            pair = np.exp(coupling * np.array([[1, -1], [-1, 1]]))
            weights = (pair @ weights.reshape(-1, 2, 2**bit)).ravel()
        weights *= np.exp(spins @ fields[row] + (spins[:, 1:] * spins[:, :-1]) @ across[row])
        log_z += np.log(weights.sum())
        weights /= weights.sum()
    return log_z


def test_a_relabelled_grid_agrees_with_its_transfer_matrix():
    rng, side = np.random.default_rng(0), 16
    across, down, fields = (rng.uniform(-1, 1, s) for s in ((16, 15), (15, 16), (16, 16)))
    label = rng.permutation(side**2).reshape(side, side)
    pairs = [(label[:, :-1], label[:, 1:]), (label[:-1], label[1:])]
    edges = np.concatenate([np.stack(pair, axis=-1).reshape(-1, 2) for pair in pairs])
    model = ir.IsingModel(edges, np.append(across, down), fields.ravel()[label.ravel().argsort()])
    result = model.infer()
    assert result.log_partition == pytest.approx(transfer_matrix((across, down), fields), abs=1e-9)
    fields[7, 8] += 1
    up = result.marginals[label[7, 8]]
    tilted = result.log_partition + np.log(up * np.e + (1 - up) / np.e)
    assert tilted == pytest.approx(transfer_matrix((across, down), fields), abs=1e-9)
    assert np.array_equal(result.edge_marginals, model.infer(n_jobs=1).edge_marginals)


@pytest.mark.parametrize("name", LOG10_Z)
def test_default_gives_the_published_answers(data_folder, name):
    path = data_folder / "uai" / f"{name}.uai"
    evidence = read_uai_evidence(f"{path}.evid")
    result = ir.IsingModel.from_uai(path).infer(evidence)
    published = np.array(path.with_suffix(".uai.MAR").read_text().split()[2:], float)[2::3]
    np.testing.assert_allclose(result.marginals, published, atol=2e-6)
    assert result.log_partition / np.log(10) == pytest.approx(LOG10_Z[name], rel=3e-6)


def test_hubs_take_linear_time_and_do_not_overflow():
    n = 30_000
    edges = [(hub, leaf) for hub in (0, 1) for leaf in range(2, n)]
    result = ir.IsingModel(edges, 0.5, np.zeros(n)).infer()
    assert result.method == "exact"
    assert result.log_partition == pytest.approx(np.log(2) + (n - 2) * np.log(2 * np.cosh(1)))
    np.testing.assert_allclose(result.marginals, 0.5)


@pytest.mark.parametrize("graph", [nx.complete_graph(60), ir.graphs.erdos_renyi(20_000, 3, 0)])
def test_refuses_what_does_not_fit(graph):
    with pytest.raises(MemoryError, match="too densely connected"):
        ir.IsingModel.random(graph, seed=0).infer(method="exact")


@pytest.mark.parametrize(
    "options",
    [
        {"method": "gibbs"},
        {"tolerance": 0},
        {"damping": 1},
        {"max_iterations": 0},
        {"effort": -1},
        {"evidence": {9: 1}},
        {"evidence": {0: 2}},
    ],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(ValueError, match=r"must be|out of range|neither"):
        small_model(0, n=3).infer(**options)


def test_tables_that_threads_share():
    model, log_partition, marginal = curie_weiss(22, 0.05, 0.1)
    result = model.infer(n_jobs=2)
    assert (result.method, result.log_partition) == ("exact", pytest.approx(log_partition))
    np.testing.assert_allclose(result.marginals, marginal)
    np.testing.assert_allclose(result.edge_marginals[:, 1].sum(axis=1), marginal)
    assert np.array_equal(result.edge_marginals, model.infer(n_jobs=1).edge_marginals)
    assert model.log_likelihood(np.ones((1, 22))) == pytest.approx(231 * 0.05 + 2.2 - log_partition)

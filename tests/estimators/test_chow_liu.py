import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import isingrs as ir
import oracles


def clustered_table(rows, n, seed):
    """Every pair is dependent, so the candidates outgrow the learner's pool."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, n))
    return np.where(factors + 2 * rng.normal(size=(rows, n)) > rng.normal(size=n), 1, -1)


@pytest.mark.parametrize("weight", ["mutual_information", "correlation"])
@pytest.mark.parametrize("threshold", [0, 0.05])
@pytest.mark.parametrize("n", [12, 450])
def test_the_forest_is_the_heaviest(n, threshold, weight):
    samples = ir.PackedSamples(clustered_table(3000, n, n))
    by_correlation = weight == "correlation"
    weights = abs(
        samples.correlation_matrix() if by_correlation else samples.mutual_information_matrix()
    )
    expected = nx.maximum_spanning_tree(
        nx.from_numpy_array(np.triu(weights * (weights > threshold), 1))
    )
    fit = ir.ChowLiu(threshold=threshold, weight=weight).fit(samples)
    assert ir.compare_graphs(fit.graph_, expected).edit_distance == 0


@pytest.mark.parametrize("smoothing", [0, 1, 7.5])
def test_the_model_has_the_smoothed_marginals_of_its_edges(smoothing):
    spins = clustered_table(400, 9, 0)
    model = ir.ChowLiu(threshold=0, smoothing=smoothing).fit(spins).model_
    states, probabilities, _ = oracles.enumerate_model(model)
    assert len(model.edges) == 8
    for edge in model.edges:
        fitted = np.zeros((2, 2))
        np.add.at(fitted, tuple((states[:, edge] > 0).astype(int).T), probabilities)
        counts = oracles.joint_type(spins, edge) + smoothing
        assert_allclose(fitted, counts / counts.sum(), atol=1e-10)


def test_copies_and_empty_cells_give_a_finite_exact_fit():
    a, b = np.random.default_rng(0).random((2, 500)) < 0.3
    spins = np.where(np.stack([a, a, ~a, a & b, a | b], axis=1), 1, -1)
    model = ir.ChowLiu(threshold=0, smoothing=0).fit(spins).model_
    states, probabilities, _ = oracles.enumerate_model(model)
    assert_allclose(probabilities @ states, spins.mean(axis=0), atol=1e-6)


def test_newsgroups_has_the_published_log_likelihood(data_folder):
    table = pd.read_csv(data_folder / "newsgroups.csv.gz")
    model = ir.ChowLiu(threshold=0, smoothing=0).fit(table).model_
    log_partition = oracles.forest_log_partition(model)
    total = (oracles.log_weights(model, 2 * table.to_numpy() - 1) - log_partition).sum()
    assert round(total) == -238_713

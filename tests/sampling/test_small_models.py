"""Every method against enumeration."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import isingrs as ir
from oracles import enumerate_model, log_weights

ROWS = 30_000
# Of each of about 150 comparisons, so that together they fail by chance on one seed in thousands.
LEVEL = 1e-6
METHODS = ["auto", "exact", "junction_tree", "cftp", "gibbs", "swendsen_wang", "tempering"]


def random_model(graph, couplings, fields=(-0.3, 0.3), mixed_signs=True):
    return ir.IsingModel.random(graph, couplings, fields, mixed_signs=mixed_signs, seed=1)


MODELS = {
    "warm": random_model(nx.gnp_random_graph(11, 0.35, seed=0), (0.1, 0.4)),
    "dense": random_model(nx.complete_graph(11), (0.02, 0.15)),
    "cold": random_model(ir.graphs.lattice((3, 4)), (0.7, 0.9), (0, 0.05), mixed_signs=False),
    "frustrated": random_model(nx.petersen_graph(), (-0.7, -0.5), mixed_signs=False),
    "hub": random_model(nx.wheel_graph(12), (0.2, 0.5)),
    "strong fields": random_model(nx.gnp_random_graph(11, 0.6, seed=0), (0.2, 0.6), (-3, 3)),
}
FROZEN = {
    "ferromagnet": random_model(nx.complete_graph(11), 50.0, (0, 0.1), mixed_signs=False),
    "glass": random_model(nx.complete_graph(11), 50.0),
    "valleys": random_model(nx.complete_graph(11), (20, 50)),
    "huge": random_model(nx.complete_graph(11), 1e9),
}


def fit(X, model, evidence=None):
    """The smaller p-value of two tests against the law: of all states, and of the energy."""
    states, probabilities, _ = enumerate_model(model, evidence)
    codes = (X > 0) @ 2 ** np.arange(model.n_variables)[::-1]
    observed, expected = np.bincount(codes, minlength=len(states)), probabilities * len(X)
    if observed[expected < 1e-9].any():
        return 0.0
    order = np.argsort(expected)
    rare = max(
        np.searchsorted(expected[order], 10), np.searchsorted(expected[order].cumsum(), 10) + 1
    )
    cells = [
        np.r_[counts[order[:rare]].sum(), counts[order[rare:]]] for counts in (observed, expected)
    ]
    energies = log_weights(model, states)
    energies -= energies[probabilities.argmax()]
    energies -= probabilities @ energies
    z = observed @ energies / np.sqrt(expected @ energies**2)
    return min(stats.chisquare(*cells, sum_check=False).pvalue, 2 * stats.norm.sf(abs(z)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", MODELS)
def test_samples_follow_the_law(name, method):
    X, report = MODELS[name].sample(ROWS, seed=0, method=method, return_report=True)
    assert fit(X, MODELS[name]) > LEVEL
    assert report.exact == (method not in ("gibbs", "swendsen_wang", "tempering"))
    assert report.method == method or method in ("auto", "exact")


@pytest.mark.parametrize("method", METHODS)
def test_evidence_gives_the_conditional_law(method):
    model, evidence = MODELS["hub"], {2: +1, 5: -1, 11: +1}
    X = model.sample(ROWS, seed=0, method=method, evidence=evidence)
    assert fit(X, model, evidence) > LEVEL


@pytest.mark.parametrize("method", ["gibbs", "swendsen_wang", "tempering"])
def test_chains_of_a_fixed_length_approach_the_law(method):
    model, evidence = MODELS["warm"], {0: -1}
    X = model.sample(ROWS, seed=0, method=method, sweeps=30, evidence=evidence)
    assert fit(X, model, evidence) > LEVEL


@pytest.mark.parametrize(
    ("name", "method"),
    [(name, method) for name in FROZEN for method in ("auto", "tempering")]
    + [("ferromagnet", "swendsen_wang"), ("glass", "swendsen_wang")],
)
def test_frozen_models(name, method):
    assert fit(FROZEN[name].sample(3000, seed=0, method=method), FROZEN[name]) > LEVEL


@pytest.mark.parametrize(
    ("name", "method"),
    [(name, method) for name in ("ferromagnet", "glass") for method in ("cftp", "gibbs")]
    + [("valleys", "swendsen_wang")],
)
def test_a_method_that_cannot_mix_says_so(name, method):
    with pytest.raises(ir.ConvergenceError, match="method='auto'"):
        FROZEN[name].sample(10, seed=0, method=method)


@pytest.mark.parametrize("rows", [1, 40, 100])
@pytest.mark.parametrize("method", ["cftp", "gibbs", "swendsen_wang"])
def test_few_rows_follow_the_law(method, rows):
    model, copies = MODELS["hub"], 4000 // rows
    n, sweeps = model.n_variables, None if method == "cftp" else 40
    edges = np.concatenate([model.edges + n * copy for copy in range(copies)])
    tiled = ir.IsingModel(edges, np.tile(model.couplings, copies), np.tile(model.fields, copies))
    X = tiled.sample(rows, seed=0, method=method, sweeps=sweeps)
    assert fit(X.reshape(-1, n), model) > LEVEL


def test_the_fit_catches_a_short_burn_in():
    model = MODELS["cold"]
    assert fit(model.sample(ROWS, seed=0, method="gibbs", sweeps=10), model) < LEVEL


@pytest.mark.parametrize("name", MODELS)
def test_the_fit_catches_a_temperature_that_is_off_by_five_percent(name):
    model = MODELS[name]
    warmer = ir.IsingModel(model.edges, 0.95 * model.couplings, 0.95 * model.fields)
    assert fit(warmer.sample(ROWS, seed=0), model) < LEVEL


@pytest.mark.parametrize("degree", [0, 2, 6, 9, 60])
def test_rare_values_keep_their_probability(degree):
    """Each hub is +1 once in 50,000, which lies wholly in the digits that break ties."""
    hubs, probability = 400, 2e-5
    edges = [(hub, hubs + leaf) for hub in range(hubs) for leaf in range(degree)]
    field = np.log(probability / (1 - probability)) / 2 - 0.1 * degree
    model = ir.IsingModel(edges, 0.1, [field] * hubs + [500.0] * degree)
    X = model.sample(200_000, seed=0, method="gibbs", sweeps=2, packed=True)
    ones = X.counts(np.arange(hubs)[:, None])[:, 1].sum()
    assert stats.binomtest(ones, hubs * len(X), probability).pvalue > LEVEL

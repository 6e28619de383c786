"""Small random models, and what enumeration and plain NumPy say about them."""

from types import SimpleNamespace

import numpy as np

import isingrs as ir
from oracles import enumerate_model, log_weights


def small_model(seed, strength=1.0, n=None, density=None):
    rng = np.random.default_rng(seed)
    n = n or rng.integers(1, 12)
    pairs = np.transpose(np.triu_indices(n, 1))
    edges = rng.permutation(pairs[rng.random(len(pairs)) < (density or rng.uniform(0.1, 0.9))])
    return ir.IsingModel(edges, *(strength * rng.uniform(-1, 1, k) for k in (len(edges), n)))


def small_tree(seed, strength=1.0, n=10):
    rng = np.random.default_rng(seed)
    edges = rng.permutation(n)[[(rng.integers(k), k) for k in range(1, n)]]
    return ir.IsingModel(edges, *(strength * rng.uniform(-1, 1, k) for k in (n - 1, n)))


def some_evidence(model, seed):
    rng = np.random.default_rng(seed + 1000)
    fixed = np.flatnonzero(rng.random(model.n_variables) < rng.choice([0, 0.2, 0.5]))
    return {int(v): int(rng.choice([-1, 1])) for v in fixed}


def truth(model, evidence=None):
    states, p, log_partition = enumerate_model(model, evidence)
    is_value = np.stack([states < 0, states > 0], axis=-1).astype(float)
    i, j = model.edges.T
    return SimpleNamespace(
        marginals=p @ (states > 0) / (p @ (states > 0) + p @ (states < 0)),
        edge_marginals=np.einsum("s,sea,seb->eab", p, is_value[:, i], is_value[:, j]),
        log_partition=log_partition,
        entropy=-(p[p > 0] * np.log(p[p > 0])).sum(),
        best=log_weights(model, states[[p.argmax()]])[0],
    )


def assert_matches(result, expected, atol=1e-9):
    for name in ("marginals", "edge_marginals", "log_partition", "entropy"):
        np.testing.assert_allclose(getattr(result, name), getattr(expected, name), 0, atol)


def plain_belief_propagation(model, iterations):
    """P(+1) after so many undamped parallel updates."""
    source, target = np.concatenate([model.edges, model.edges[:, ::-1]]).T
    strength, messages = np.tanh(np.tile(model.couplings, 2)), np.zeros(len(source))

    def totals():
        return model.fields + np.bincount(target, messages, model.n_variables)

    for _ in range(iterations):
        cavity = totals()[source] - np.roll(messages, len(model.edges))
        messages = np.arctanh(strength * np.tanh(cavity))
    return (1 + np.tanh(totals())) / 2


def curie_weiss(n, coupling, field):
    """The complete graph with equal parameters, its log Z and its P(+1)."""
    from scipy.special import gammaln, logsumexp

    ups = np.arange(n + 1)
    total = 2 * ups - n
    logs = coupling * (total**2 - n) / 2 + field * total
    logs = logs + gammaln(n + 1) - gammaln(ups + 1) - gammaln(n - ups + 1)
    model = ir.IsingModel(np.transpose(np.triu_indices(n, 1)), coupling, np.full(n, field))
    return model, logsumexp(logs), np.exp(logs - logsumexp(logs)) @ ups / n

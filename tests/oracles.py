"""Slow, plainly right NumPy versions of what the package computes. Spins are 0 where missing."""

import itertools

import numpy as np


def joint_type(spins, variables, weights=None):
    weights = np.ones(len(spins), dtype=np.int64) if weights is None else np.asarray(weights)
    cells = spins[:, list(variables)]
    complete = (cells != 0).all(axis=1)
    counts = np.zeros((2,) * len(variables), dtype=np.int64)
    np.add.at(counts, tuple((cells[complete] > 0).astype(int).T), weights[complete])
    return counts


def entropy(counts):
    p = counts[counts > 0] / max(counts.sum(), 1)
    return float(-(p * np.log(p)).sum())


def information(spins, i, j, given=(), weights=None):
    counts = joint_type(spins, (i, j, *given), weights)
    return (
        entropy(counts.sum(axis=0))
        + entropy(counts.sum(axis=1))
        - entropy(counts)
        - entropy(counts.sum(axis=(0, 1), keepdims=True))
    )


def all_states(n):
    """Every configuration, the first variable changing slowest."""
    return np.array(list(itertools.product([-1, 1], repeat=n)), dtype=np.int8)


def log_weights(model, states):
    i, j = model.edges.T
    return (states[:, i] * states[:, j]) @ model.couplings + states @ model.fields


def enumerate_model(model, evidence=None):
    """All states, their probabilities given evidence (index to spin), and log Z over those left."""
    states = all_states(model.n_variables)
    logs = log_weights(model, states)
    for variable, spin in (evidence or {}).items():
        logs[states[:, variable] != spin] = -np.inf
    log_partition = np.logaddexp.reduce(logs)
    return states, np.exp(logs - log_partition), log_partition


def draw_by_enumeration(model, n_samples, seed):
    states, probabilities, _ = enumerate_model(model)
    return states[np.random.default_rng(seed).choice(len(states), n_samples, p=probabilities)]


def forest_log_partition(model):
    """Sums the variables of a forest out, leaves first."""
    graph, total = model.to_networkx(), 0.0
    while len(graph):
        leaf = min(graph, key=graph.degree)
        h = graph.nodes[leaf]["field"]
        parent, j = next(((p, e["weight"]) for p, e in graph[leaf].items()), (leaf, 0.0))
        up, down = np.logaddexp(h + j, -h - j), np.logaddexp(h - j, j - h)
        graph.nodes[parent]["field"] += (up - down) / 2
        total += (up + down) / 2
        graph.remove_node(leaf)
    return total

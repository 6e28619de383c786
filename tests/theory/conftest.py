import networkx as nx
import numpy as np
import pytest

import isingrs as ir


@pytest.fixture
def small_model():
    """Builds a seeded model of up to 11 variables, from nearly empty to dense and weak to cold."""

    def build(seed, *, ferromagnet=False):
        rng = np.random.default_rng(seed)
        n = int(rng.integers(3, 12))
        graph = nx.gnp_random_graph(n, rng.uniform(1.5, 4) / n, seed=seed)
        strongest = rng.choice([0.1, 0.3, 0.7, 2.0])
        field = 0.0 if ferromagnet else rng.choice([0.0, 0.3, 1.5])
        couplings, fields = (strongest / 4, strongest), (-field, field)
        return ir.IsingModel.random(graph, couplings, fields, mixed_signs=not ferromagnet, seed=rng)

    return build

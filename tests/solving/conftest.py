import numpy as np
import pytest

import isingrs as ir


@pytest.fixture(scope="package")
def loopy():
    """A small model with cycles, fields and both signs."""
    graph = ir.graphs.small_world(10, 3, seed=1)
    return ir.IsingModel.random(graph, (0.3, 0.6), (-0.5, 0.5), mixed_signs=True, seed=1)


@pytest.fixture(scope="package")
def awkward():
    """0/1 columns: a copy, a negation, an AND, an exclusion, a single 1, and two constants."""
    a, b, c = np.random.default_rng(0).random((3, 400)) < [[0.4], [0.5], [0.3]]
    single, zeros = np.arange(400) == 7, np.zeros(400, bool)
    return np.stack([a, a, ~a, b, a & b, c & ~b, single, zeros, ~zeros], axis=1).astype(float)

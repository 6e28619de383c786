import matplotlib
import numpy as np
import pandas as pd
import pytest

import isingrs as ir

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def truth():
    edges = [(0, 1), (1, 2), (2, 3), (0, 3), (3, 4)]
    return ir.IsingModel(edges, [0.6, -0.4, 0.3, 0.2, 0.5], [0.2, -0.3, 0, 0.1, -0.4, 0.3])


@pytest.fixture(scope="session")
def spins(truth):
    return truth.sample(600, seed=0)


@pytest.fixture(scope="session")
def gappy(spins):
    return np.where(np.random.default_rng(0).random(spins.shape) < 0.1, np.nan, spins)


@pytest.fixture(scope="session")
def awkward(spins):
    names = ["<b>x</b>", "$5 or $10", "größe", "_under", r"$\bad{$", "a & b"]
    return pd.DataFrame(spins, columns=names)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")

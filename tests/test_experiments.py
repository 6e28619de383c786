import warnings

import joblib
import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import isingrs as ir
from isingrs import experiments

GRID = ir.IsingModel.random(ir.graphs.lattice(4), 0.3)


def random_model(seed):
    return ir.IsingModel.random(ir.graphs.erdos_renyi(30, 2, seed), (0.2, 0.4), seed=seed)


class Staircase:
    """Finds one more edge of the grid for every `step` rows, and a false one if told to."""

    def __init__(self, step, *, errs=False):
        self.step, self.errs = step, errs

    def fit(self, X):
        assert X.dtype == np.int8
        self.edges_ = GRID.edges[: int(len(X) / self.step)].tolist() + [[0, 15]] * self.errs


def untimed(curves):
    return {name: values for name, values in curves.columns.items() if name != "seconds"}


def test_rows_hold_the_scores_of_each_fit():
    estimators = {"slow": Staircase(10), "wrong": Staircase(5, errs=True)}
    curves = experiments.recovery_curves(GRID, estimators, [240, 60], repeats=3, seed=0)
    summary = curves.summary()
    assert len(curves) == len(curves.to_frame()) == len(curves.to_frame("polars")) == 12
    assert summary[["estimator", "n_samples", "n_false", "n_missed", "exact"]].values.tolist() == [
        ["slow", 60, 0, 18, 0],
        ["slow", 240, 0, 0, 1],
        ["wrong", 60, 1, 12, 0],
        ["wrong", 240, 1, 0, 0],
    ]
    assert summary["precision"].tolist() == pytest.approx([1, 1, 12 / 13, 24 / 25])
    assert not hasattr(estimators["slow"], "edges_")


def test_curves_are_the_means_and_errors_of_distinct_repeats():
    estimators = [ir.CMIT(), ir.CMIT(alpha=0.5)]
    curves = experiments.recovery_curves({30: random_model}, estimators, [200, 5000], seed=0)
    table = curves.to_frame().query("estimator == 'CMIT()'")
    expected = table.groupby("n_samples")["recall"].agg(["mean", "sem"]).reset_index()
    assert np.allclose(curves.curve("recall", "CMIT()"), expected.values.T)
    assert table["n_edges"].nunique() > 3
    assert expected["mean"][0] < 0.8 < 0.99 < expected["mean"][1]
    assert vars(estimators[0]) == vars(ir.CMIT())


def test_results_depend_on_the_seed_alone():
    def run(seed=0, **options):
        estimator = ir.ExtendedChowLiu(random_state=None)
        curves = experiments.recovery_curves(random_model, estimator, 300, seed=seed, **options)
        return untimed(curves)

    expected = run(n_jobs=1)
    assert run(n_jobs=2) == expected != run(seed=1)
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "n_workers": 2, "dashboard_address": None}
    with distributed.Client(**options), joblib.parallel_config(backend="dask"):
        assert run() == expected


def test_names_zero_couplings_and_constant_columns():
    model = ir.IsingModel([("a", "b"), ("b", "c")], [0.8, 0], [0, 0, 9], names="abc")
    with warnings.catch_warnings(action="error"):
        curves = experiments.recovery_curves(model, ir.SparseIsing(), 500, repeats=2, seed=0)
    assert (curves.columns["n_edges"], curves.columns["exact"]) == ([1, 1], [True, True])


def test_plot_draws_each_curve_and_keeps_labels_as_typed():
    models = {"grid": GRID, "$x_{": random_model}
    curves = experiments.recovery_curves(models, {"_a": ir.CMIT()}, [100, 400], repeats=2, seed=0)
    ax = Figure().add_subplot()
    assert curves.plot("f1", ax=ax) is ax
    assert [text.get_text() for text in ax.get_legend().texts] == ["_a, grid", "_a, $x_{"]
    assert np.array_equal(ax.lines[1].get_ydata(), curves.curve("f1", model="$x_{")[1])
    ax.figure.draw_without_rendering()


@pytest.mark.parametrize("step", [0.25, 7, 1000])
@pytest.mark.parametrize("recall", [0.5, 1])
def test_required_samples_brackets_a_known_answer(step, recall):
    plan = experiments.required_samples(GRID, Staircase(step), recall=recall, repeats=2, seed=0)
    assert plan.too_few < 24 * recall * step <= plan.n_samples
    assert plan.n_samples <= max(1.1 * plan.too_few, plan.too_few + 1)


def test_targets_that_are_never_or_always_met():
    erring = Staircase(0.01, errs=True)
    never = experiments.required_samples(GRID, erring, max_samples=3000, repeats=5, seed=0)
    always = experiments.required_samples(GRID, erring, precision=0.9, repeats=5, seed=0)
    assert (never.n_samples, never.too_few, never.successes) == (None, 3000, 0)
    assert "not reached" in repr(never)
    assert (always.n_samples, always.too_few, always.successes) == (2, None, 5)


def test_the_plan_holds_on_fresh_studies():
    pilot = ir.MaximumLikelihood(GRID.to_networkx()).fit(GRID.sample(20_000, seed=0))
    size = experiments.required_samples(pilot, ir.CMIT(), seed=0).n_samples
    fresh = experiments.recovery_curves(
        pilot, ir.CMIT(), [size * 2 // 3, size], repeats=200, seed=1
    )
    fewer, planned = fresh.curve("exact")[1]
    assert fewer < 0.6 and 0.55 < planned < 0.99


@pytest.mark.parametrize(
    ("model", "estimators", "sizes", "message"),
    [
        (nx.path_graph(3), ir.CMIT(), 10, "expected an IsingModel"),
        (ir.CMIT(), ir.CMIT(), 10, "expected an IsingModel"),
        (lambda seed: None, ir.CMIT(), 10, "must return an IsingModel"),
        (GRID, ir.CMIT, 10, "such as isingrs.CMIT"),
        (GRID, [], 10, "such as isingrs.CMIT"),
        (GRID, ir.CMIT(), [], "is empty"),
        (GRID, ir.CMIT(), [100, 1], "at least 2"),
        (GRID, ir.CMIT(alpha=2), 10, "alpha"),
    ],
)
def test_bad_arguments_are_named(model, estimators, sizes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        experiments.recovery_curves(model, estimators, sizes)


def test_a_plan_is_for_one_estimator():
    with pytest.raises(ValueError, match="one estimator"):
        experiments.required_samples(GRID, [ir.CMIT(), ir.ChowLiu()])

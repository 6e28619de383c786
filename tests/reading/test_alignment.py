"""Labels decide what belongs together, whichever library holds the table."""

import datetime
import threading
import time

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

import isingrs as ir

CHAIN = ir.IsingModel([(0, 1), (1, 2), (2, 3)], [0.8, 0.4, -0.6], [0.9, 0, -0.5, 0])
X = CHAIN.sample(600, seed=0)
NAMED = pd.DataFrame(X, columns=list("abcd"))
WORDS = ["no", "yes", None]


@pytest.mark.parametrize("fitted", [[0, 1, 2, 3], [2, 0, 3, 1]])
@pytest.mark.parametrize("later", [[0, 1, 2, 3], [3, 2, 1, 0]])
def test_default_labels_are_labels(fitted, later):
    table = pd.DataFrame(X)
    fit = ir.ChowLiu().fit(table[fitted])
    assert fit.score(table[later]) == pytest.approx(fit.score(X[:, fitted]))
    result = ir.compare_groups(fit, table[fitted], table[later], n_permutations=9, seed=0)
    assert result.structure.statistic == 0


def test_labels_that_only_overlap_are_refused_and_unrelated_defaults_go_by_position():
    with pytest.raises(
        ValueError, match="lacks the fitted columns 0 and has the unknown columns 4"
    ):
        ir.ChowLiu().fit(X).score(pd.DataFrame(X, columns=[1, 2, 3, 4]))
    fit = ir.ChowLiu().fit(NAMED)
    assert fit.score(pd.DataFrame(X)) == fit.score(NAMED)


@pytest.mark.parametrize(
    "form",
    [list, np.array, pd.DataFrame, lambda pairs: pl.DataFrame(pairs, orient="row"), nx.Graph],
)
def test_pairs_of_integer_names_are_names(form):
    table, pairs = pd.DataFrame(X, columns=[4, 3, 2, 1]), form([(1, 2), (3, 4)])
    expected = [[0, 1], [2, 3]]
    fit = ir.PseudoLikelihood(pairs).fit(table)
    assert fit.edges_.tolist() == expected and ir.compare_graphs(fit, pairs).edit_distance == 0
    assert ir.SparseIsing(forbidden=pairs).fit(table).candidates_.tolist() == [
        [0, 2],
        [0, 3],
        [1, 2],
        [1, 3],
    ]
    if form is not nx.Graph:
        assert (
            sorted(ir.IsingModel(pairs, 1, [0] * 4, names=[4, 3, 2, 1]).edges.tolist()) == expected
        )
    assert ir.IsingModel.from_networkx(fit.graph_) == ir.IsingModel(
        [(4, 3), (2, 1)], fit.model_.couplings, fit.model_.fields, table.columns
    )


def test_an_edge_table_is_a_graph():
    fit = ir.ChowLiu().fit(NAMED)
    for frame in (
        fit.edge_table(),
        pa.table(fit.edge_table().iloc[:, :2].set_axis(["x", "y"], axis=1)),
    ):
        assert_array_equal(ir.PseudoLikelihood(frame).fit(NAMED).edges_, fit.edges_)
    with pytest.raises(ValueError, match="needs two columns"):
        ir.compare_graphs(NAMED, fit)


def test_record_batches_keep_their_names():
    table = pa.table(NAMED.assign(w=2))
    for source in (iter(table.to_batches(250)), table.to_batches()[0]):
        samples = ir.PackedSamples(source, sample_weight="w")
        assert samples.names == tuple("abcd") and samples.counts(["a"]).sum() == 1200
    assert_array_equal(ir.PackedSamples(pa.table(NAMED).to_reader(100)).to_numpy(), X)


ARROW = {
    "dictionary": pa.array(WORDS).dictionary_encode(),
    "ordered": pa.DictionaryArray.from_arrays([0, 1, None], ["west", "east"], ordered=True),
    "view": pa.array(WORDS, pa.string_view()),
    "chunks": pa.chunked_array(
        [pa.array(own, pa.string()).dictionary_encode() for own in (WORDS[:1], WORDS[1:])]
    ),
    "dictionary of numbers": pa.array([3, 5, None]).dictionary_encode(),
    "booleans": pa.array([False, True, None]),
    "integers": pa.array([0, 1, None], pa.int8()),
}
COLUMNS = {
    **{f"arrow {kind}": pa.table({"a": column}) for kind, column in ARROW.items()},
    **{
        f"pandas {kind}": pd.DataFrame({"a": pd.arrays.ArrowExtensionArray(column)})
        for kind, column in ARROW.items()
    },
    "cut": pd.DataFrame({"a": pd.cut([9, 70, np.nan], [5, 10, 40, 99])}),
    "intervals": pd.DataFrame(
        {"a": pd.arrays.IntervalArray.from_tuples([(5, 10), (10, 99), None])}
    ),
    "masked rows": list(np.ma.array([[0], [1], [7]], mask=[[0], [0], [1]])),
    "Int128": pl.DataFrame({"a": [0, 1, None]}, {"a": getattr(pl, "Int128", pl.Int64)}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", COLUMNS)
def test_ordinary_column_types(kind):
    assert ir.PackedSamples(COLUMNS[kind]).to_numpy().ravel().tolist() == [-1, 1, 0]


def test_a_polars_categorical_has_no_order_of_its_own():
    for cells in (["east", "west"], ["west", "east"]):
        with pytest.warns(ir.GuessedLevelsWarning):
            samples = ir.PackedSamples(pl.DataFrame({"a": cells}, {"a": pl.Categorical}))
        assert samples.levels == (("east", "west"),)


@pytest.mark.parametrize(
    ("library", "names"),
    [
        (pd, [np.nan, ("a", 1), 1.5, datetime.date(2020, 1, 1)]),
        (pd, [None, True, "", pd.Timestamp("2020-01-01")]),
        (pl, ["*", "^a.*$", " ", "a b"]),
    ],
)
def test_any_column_name(library, names):
    words = np.where(X > 0, "yes", "no")
    table = pl.DataFrame(words) if library is pl else pd.DataFrame(words)
    table.columns = names
    fit = ir.ChowLiu().fit(table)
    assert fit.score(table[:, ::-1] if library is pl else table.iloc[:, ::-1]) == fit.score(X)
    assert len(fit.edge_table()) == 3


@pytest.mark.parametrize("keyword", ["sample_weight", "survey_weight", "groups"])
def test_a_refit_does_not_drop_what_described_the_rows(keyword):
    design = {keyword: 1 + np.arange(600) % (50 if keyword == "groups" else 3)}
    fit = ir.ChowLiu().fit(NAMED, **design)
    for refit in (ir.bootstrap, ir.case_dropping, lambda e, t: ir.compare_groups(e, t, t)):
        with pytest.raises(ValueError, match=f"was fitted with {keyword}"):
            refit(fit, NAMED)
    assert ir.bootstrap(fit, ir.PackedSamples(NAMED, **design), n_resamples=2).model == fit.model_
    assert ir.bootstrap(clone(fit), NAMED, n_resamples=2).model != fit.model_ or keyword == "groups"


def test_model_selection_takes_fitted_graphs_and_packed_samples():
    tree = ir.ChowLiu().fit(NAMED)
    expected = cross_val_score(ir.PseudoLikelihood(tree.graph_), NAMED)
    assert_array_equal(
        cross_val_score(ir.PseudoLikelihood(tree), ir.PackedSamples(NAMED)), expected
    )
    search = GridSearchCV(ir.SparseIsing(required=tree), {"row_dependence": ["none"]}).fit(NAMED)
    assert search.best_estimator_.required is not tree


def test_misspelt_attributes_and_infinite_thresholds_are_named():
    graph = CHAIN.to_networkx()
    with pytest.raises(ValueError, match=r"'feild'.*'field'"):
        ir.IsingModel.from_networkx(graph, field="feild")
    for _, attributes in graph.nodes(data=True):
        attributes["Field"] = attributes.pop("field")
    with pytest.raises(ValueError, match="'Field'"):
        ir.IsingModel.from_networkx(graph)
    for weights, thresholds in [(np.zeros((2, 2)), [0, -np.inf]), (np.diag([0, np.inf]), None)]:
        with pytest.raises(ValueError, match="threshold of variable 'b' is"):
            ir.IsingModel.from_binary(weights, thresholds, names="ab")


def test_calling_threads_and_old_pools_leave_nothing_behind():
    process = psutil.Process()

    def call_from_threads(count):
        for _ in range(count):
            (thread := threading.Thread(target=CHAIN.infer)).start()
            thread.join()
        return process.memory_info().rss

    before = call_from_threads(300)
    assert call_from_threads(2000) - before < 2000 * 2048
    threads = process.num_threads()
    for n_jobs in range(1, 21):
        ir.SparseIsing(n_jobs=n_jobs).fit(X)
    # The last three pools have under 60 threads, and all twenty 210. The others end in a moment.
    for _ in range(100):
        time.sleep(0.05 * (process.num_threads() >= threads + 60))
    assert process.num_threads() < threads + 60

"""Weights and groups in every estimator, against plain NumPy and against repeated rows."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone

import isingrs as ir
import recipes
from catalogue import every_estimator


@pytest.fixture(scope="module")
def spins():
    ring = [(k, (k + 1) % 8) for k in range(8)]
    return ir.IsingModel(ring, 0.5, np.linspace(-0.4, 0.4, 8)).sample(1500, seed=0)


@pytest.fixture(scope="module")
def weights():
    return np.random.default_rng(0).lognormal(8, 0.6, 1500)


@pytest.fixture(scope="module")
def frame(spins, weights):
    rows = np.arange(len(spins))
    design = {"weight": weights, "town": (rows % 10).astype(str), "house": rows // 30}
    return pd.DataFrame(spins, columns=list("abcdefgh")).assign(**design)


def assert_close(first, second, atol=1e-3):
    np.testing.assert_array_equal(first.edges_, second.edges_)
    np.testing.assert_allclose(first.model_.couplings, second.model_.couplings, atol=atol)
    np.testing.assert_allclose(first.model_.fields, second.model_.fields, atol=atol)


@every_estimator
@pytest.mark.parametrize("missing", [0, 0.1])
def test_survey_weights_count_for_kishs_size_at_any_scale(estimator, spins, weights, missing):
    table = np.ma.array(spins, mask=np.random.default_rng(1).random(spins.shape) < missing)
    fit = clone(estimator).fit(table, survey_weight=weights)
    assert_close(fit, clone(estimator).fit(table, survey_weight=weights / 2**40))
    kish = weights.sum() ** 2 / (weights @ weights)
    assert fit.report_.effective_rows == pytest.approx(kish, rel=1e-4)


@every_estimator
def test_equal_survey_weights_and_groups_of_one_change_nothing(estimator, spins):
    design = {"survey_weight": np.full(1500, 0.37), "groups": np.arange(1500)}
    assert_close(clone(estimator).fit(spins, **design), clone(estimator).fit(spins))


@every_estimator
def test_two_halves_of_each_row_are_one_row(estimator, spins):
    # Which rows are held out depends on how they are listed.
    fixed = {"girth": 8} if isinstance(estimator, ir.ExtendedChowLiu) else {}
    estimator = clone(estimator).set_params(**fixed)
    halves = clone(estimator).fit(np.r_[spins, spins], sample_weight=np.full(3000, 0.5))
    assert_close(halves, clone(estimator).fit(spins))


@every_estimator
def test_a_group_of_equal_rows_is_one_row_of_evidence(estimator, spins):
    order = np.random.default_rng(0).permutation(6000) % 1500
    fit = clone(estimator).fit(spins[order], groups=order)
    assert fit.report_.effective_rows == pytest.approx(1500, rel=0.01)
    if not isinstance(estimator, ir.ExtendedChowLiu):
        np.testing.assert_array_equal(fit.edges_, clone(estimator).fit(spins).edges_)


def test_real_weights_give_numpys_counts_means_and_scores(spins, weights):
    fractions = weights / weights.max()
    samples, plus = ir.PackedSamples(spins, sample_weight=fractions), spins > 0
    expected = np.bincount(2 * plus[:, 0] + plus[:, 3], fractions).reshape(2, 2)
    np.testing.assert_allclose(samples.counts([0, 3]), expected, rtol=1e-5)
    fit = ir.MaximumLikelihood(l2=0).fit(spins, survey_weight=weights)
    means = np.average(plus, axis=0, weights=weights)
    np.testing.assert_allclose(fit.model_.infer().marginals, means, atol=1e-5)
    score = np.average(fit.model_.log_likelihood(spins), weights=weights)
    assert fit.score(spins, survey_weight=weights) == pytest.approx(score, rel=1e-5)
    by_counts = fit.model_.predictability(spins, sample_weight=np.rint(1e6 * fractions))
    np.testing.assert_allclose(fit.model_.predictability(samples), by_counts, atol=1e-4)


def test_standard_errors_allow_for_groups(spins):
    order, estimator = np.arange(6000) % 1500, ir.PseudoLikelihood(l2=0)
    grouped, plain = clone(estimator).fit(spins[order], groups=order), clone(estimator).fit(spins)
    np.testing.assert_allclose(grouped.standard_errors_, plain.standard_errors_, rtol=0.01)
    np.testing.assert_allclose(
        grouped.field_standard_errors_, plain.field_standard_errors_, rtol=0.01
    )


@pytest.mark.parametrize("missing", [0, 0.1])
def test_survey_weights_undo_oversampling(missing):
    truth, table, design = recipes.survey_sample(0, n=30)
    table = np.ma.array(table, mask=np.random.default_rng(0).random(table.shape) < missing)
    for estimator in (ir.SparseIsing(), ir.CMIT()):
        assert len(ir.compare_graphs(clone(estimator).fit(table, **design), truth).false_edges) <= 5
    assert len(ir.compare_graphs(ir.SparseIsing().fit(table), truth).false_edges) >= 10


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        pa.Table.from_pandas,
        lambda frame: iter([frame[:700], frame[700:]]),
    ],
)
def test_columns_can_describe_the_rows(frame, spins, weights, convert):
    named = ir.PackedSamples(convert(frame), survey_weight="weight", groups=["town", "house"])
    given = ir.PackedSamples(spins, survey_weight=weights, groups=frame[["town", "house"]])
    assert named.names == tuple("abcdefgh") and named.groups.max() == 499
    np.testing.assert_array_equal(named.groups, given.groups)
    np.testing.assert_array_equal(named.counts([0, 1]), given.counts([0, 1]))


def test_a_fit_remembers_which_columns_described_its_rows(frame, spins, weights):
    design = {"survey_weight": "weight", "groups": ["town", "house"]}
    fit, options = ir.ChowLiu().fit(frame, **design), {"n_resamples": 5, "seed": 0}
    assert fit.score(frame) == fit.score(frame.iloc[:, :8], survey_weight=weights)
    again = ir.bootstrap(ir.ChowLiu(), frame, **design, **options)
    np.testing.assert_array_equal(
        ir.bootstrap(fit, frame, **options).field_draws, again.field_draws
    )


@pytest.mark.parametrize("counts", [None, 0.5, 2])
def test_files_pickles_and_selections_keep_the_design(frame, tmp_path, counts):
    repeats = None if counts is None else np.resize([counts, 1], 1500)
    samples = ir.PackedSamples(
        frame, sample_weight=repeats, survey_weight="weight", groups=["town", "house"]
    )
    samples.save(tmp_path / "table")
    loaded = (ir.PackedSamples.load(tmp_path / "table", mmap=mmap) for mmap in (False, True))
    for copy in (*loaded, pickle.loads(pickle.dumps(samples)), samples.take(slice(None))):
        for name in ("sample_weight", "survey_weight", "groups"):
            np.testing.assert_array_equal(getattr(copy, name), getattr(samples, name))
        np.testing.assert_array_equal(copy.counts([0, 1]), samples.counts([0, 1]))


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"sample_weight": "weight"}, "use survey_weight"),
        ({"sample_weight": np.full(1500, 1 / 1500)}, "relative size are survey_weight"),
        ({"survey_weight": np.r_[-1, np.ones(1499)]}, "row 0 has -1"),
        ({"survey_weight": np.r_[np.ones(1499), np.inf]}, "row 1499 has inf"),
        ({"survey_weight": pd.array([1, None] * 750, "Int64")}, "row 1 has nan"),
        ({"survey_weight": np.zeros(1500)}, "all zero"),
        ({"survey_weight": np.ones(1499)}, r"shape \(1500,\)"),
        ({"survey_weight": "wieght"}, "'wieght' is not a column"),
        ({"survey_weight": pd.Series(np.ones(1500))[::-1]}, "another index"),
        ({"groups": ["a", "flat"]}, "'flat' is not a column"),
        ({"groups": [1, 2]}, r"shape \(1500,\)"),
        ({"groups": ["x", None] * 750}, "missing in row 1"),
        ({"groups": np.r_[np.zeros(1499), np.nan]}, "missing in row 1499"),
    ],
)
def test_bad_weights_and_groups_are_named(frame, design, message):
    table = frame.iloc[:, : 9 if message == "use survey_weight" else 8]
    with pytest.raises(ValueError, match=message):
        ir.ChowLiu().fit(table, **design)


def test_an_edge_table_has_what_the_estimator_knows(spins):
    sparse, pseudo = ir.SparseIsing().fit(spins), ir.PseudoLikelihood().fit(spins)
    assert sparse.edge_table()["probability"].tolist() == sparse.edge_probabilities_.tolist()
    binary = pseudo.edge_table(coding="binary")
    assert binary["standard_error"].tolist() == (4 * pseudo.standard_errors_).tolist()
    assert binary.drop(columns="standard_error").equals(pseudo.model_.edge_table(coding="binary"))
    assert list(ir.CMIT(fit_parameters=False).fit(spins).edge_table()) == ["source", "target"]


@pytest.mark.parametrize("last", [1, 2])
def test_named_columns_are_found_in_a_chunk_of_any_length(spins, last):
    rows = np.arange(len(spins))
    table = pd.DataFrame(spins).add_prefix("x").assign(w=1 + rows % 3, a=rows % 7, b=rows % 2)
    named = {"survey_weight": "w", "groups": ["a", "b"]}
    whole = ir.PackedSamples(table, **named)
    parts = ir.PackedSamples(iter([table[:-last], table[-last:]]), **named)
    assert parts.shape == whole.shape == spins.shape
    assert (parts.groups == whole.groups).all()
    assert (parts.survey_weight == whole.survey_weight).all()


def test_numpys_nan_is_a_missing_group(spins):
    with pytest.raises(ValueError, match="groups is missing in row 2"):
        ir.PackedSamples(spins[:4], groups=["a", "b", np.float64("nan"), "b"])

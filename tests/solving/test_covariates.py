"""Measured causes shift the fields, and are kept out of the graph."""

import pickle
import zlib

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from scipy.special import expit, logsumexp
from sklearn.base import clone

import isingrs as ir
import oracles
import recipes
from catalogue import ESTIMATORS

ADJUSTING = [ir.SparseIsing(), ir.PseudoLikelihood(), ir.NodewiseLasso()]
each_adjusting = pytest.mark.parametrize("estimator", ADJUSTING, ids=repr)
RING = ir.IsingModel.random(nx.cycle_graph(6), 0.3, -0.2)
SLOPES = np.array([[0.6, 0.5, 0.4, 0.6, 0.5, 0.4], [0.3, 0, -0.3, 0.3, 0, -0.3]])


def ring(seed, m=3000):
    rng = np.random.default_rng(seed)
    causes = np.c_[rng.normal(size=m), rng.random(m) < 0.4]
    return recipes.at_fields(RING, causes @ SLOPES, rng), causes


@pytest.fixture(scope="module")
def table():
    return ring(0)


def assert_same_network(fit, other, atol=1e-3):
    assert_array_equal(fit.edges_, other.edges_)
    assert_allclose(fit.model_.couplings, other.model_.couplings, atol=atol)
    assert_allclose(fit.model_.fields, other.model_.fields, atol=atol)


def plain_optimum(spins, coded):
    """J of all pairs, h at the covariates' means, and their slopes."""
    n, upper = spins.shape[1], np.triu_indices(spins.shape[1], 1)
    dense = np.c_[np.ones(len(spins)), coded - coded.mean(axis=0)]

    def loss(parameters):
        matrix = np.zeros((n, n))
        matrix[upper] = parameters[: len(upper[0])]
        margins = (
            2
            * spins
            * (spins @ (matrix + matrix.T) + dense @ parameters[len(upper[0]) :].reshape(-1, n))
        )
        slopes = -2 * spins * expit(-margins)
        pairs = spins.T @ slopes
        gradient = np.r_[(pairs + pairs.T)[upper], (dense.T @ slopes).ravel()]
        return np.logaddexp(0, -margins).sum(), gradient

    start = np.zeros(len(upper[0]) + n * dense.shape[1])
    found = optimize.minimize(loss, start, jac=True, method="BFGS", tol=1e-8).x
    rest = found[len(upper[0]) :].reshape(-1, n)
    return found[: len(upper[0])], rest[0], rest[1:].T


@pytest.mark.parametrize(("levels", "extra"), [(3, 0), (25, 0), (25, 5)])
def test_the_plain_pseudo_likelihood_is_at_the_optimum_of_its_objective(levels, extra, backend):
    rng = np.random.default_rng(levels)
    site = rng.integers(levels, size=3000)
    real = rng.normal(size=(3000, 1 + extra)) + site[:, None] / levels
    shifts = real[:, :1] * SLOPES[0] + rng.normal(0, 0.3, (levels, 6))[site]
    spins = recipes.at_fields(RING, shifts, rng)
    given = pd.DataFrame(real).add_prefix("z").assign(site=pd.Categorical(site))
    fit = ir.PseudoLikelihood(l2=0).fit(spins, covariates=given)
    couplings, fields, effects = plain_optimum(spins, np.c_[real, np.eye(levels)[site][:, 1:]])
    assert fit.covariate_names_[1 + extra :] == [f"site={k}" for k in range(1, levels)]
    assert_allclose(fit.model_.couplings, couplings, atol=3e-5)
    assert_allclose(fit.model_.fields, fields, atol=3e-5)
    assert_allclose(fit.covariate_effects_, effects, atol=1e-4)


@pytest.mark.parametrize(
    "make",
    [lambda: recipes.normal_causes(0, 3), lambda: recipes.lineages(0), lambda: recipes.texts(0)],
    ids=["normal", "lineages", "texts"],
)
def test_a_cause_that_is_given_makes_no_edges(make):
    truth, spins, given = make()
    assert ir.compare_graphs(ir.SparseIsing().fit(spins, **given), truth).edit_distance <= 12


def test_wide_tables_are_scanned_net_of_their_causes():
    truth, spins, given = recipes.normal_causes(0, 2, m=6000, n=400)
    assert ir.compare_graphs(ir.SparseIsing().fit(spins, **given), truth).edit_distance <= 4


@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.NodewiseLasso()], ids=repr)
@pytest.mark.parametrize("order", ["shuffled", "sorted"])
def test_a_thousand_small_levels_make_no_edges(estimator, order):
    truth, spins, given = recipes.lineages(0, 1000, m=6000, n=40, shared=0.5)
    rows = np.argsort(given["covariates"]) if order == "sorted" else slice(None)
    fit = clone(estimator).fit(spins[rows], covariates=given["covariates"][rows])
    # The lasso has about three false edges on a table without levels too.
    assert ir.compare_graphs(fit, truth).edit_distance <= (16 if hasattr(fit, "gamma") else 9)
    assert fit.report_.effective_rows > 5500
    if isinstance(fit, ir.SparseIsing):
        size = abs(fit.model_.couplings).sum() / abs(truth.couplings).sum()
        assert size == pytest.approx(1, abs=0.08)


@each_adjusting
@pytest.mark.parametrize("scale", [1e-150, 1e3, 1e150])
def test_units_origins_and_mixtures_change_nothing(estimator, scale, table):
    spins, causes = table
    fit, mixing = clone(estimator).fit(spins, covariates=causes), np.array([[1, 2], [0, -1]])
    other = clone(estimator).fit(spins, covariates=scale * (causes @ mixing + 1e6))
    assert_same_network(fit, other)
    assert_allclose(scale * other.covariate_effects_ @ mixing.T, fit.covariate_effects_, atol=1e-3)
    errors = scale * other.covariate_standard_errors_[:, 1]
    assert_allclose(errors, fit.covariate_standard_errors_[:, 1], rtol=1e-2)


@each_adjusting
def test_constant_and_collinear_covariates_get_no_effect(estimator, table):
    spins, causes = table
    more = np.c_[causes, np.full(len(spins), 0.1), np.float32(causes @ [2, -3])]
    fit = clone(estimator).fit(spins, covariates=more)
    assert_same_network(fit, clone(estimator).fit(spins, covariates=causes))
    assert not fit.covariate_effects_[:, 2:].any()
    alone = clone(estimator).fit(spins, covariates=more[:, 2])
    assert_same_network(alone, clone(estimator).fit(spins))
    assert alone.model_at([5.0]) == alone.model_


@pytest.mark.parametrize("estimator", [*ADJUSTING, ir.PseudoLikelihood(l2=0)], ids=repr)
@pytest.mark.parametrize("kind", ["real", "boolean", "levels"])
def test_a_separating_covariate_leaves_all_finite_and_takes_the_edges(estimator, kind, table):
    spins, causes = table
    noise = np.random.default_rng(0).random(len(spins))
    given = {
        "real": spins[:, 0] * (1 + noise),
        "boolean": spins[:, 0] > 0,
        "levels": pd.Categorical(np.floor(10 * noise) + 10 * (spins[:, 0] > 0)),
    }[kind]
    fit = clone(estimator).fit(spins, covariates={"a": given, "b": causes[:, 0]})
    parts = fit.model_.couplings, fit.covariate_effects_, fit.covariate_standard_errors_
    assert all(np.isfinite(part).all() for part in parts)
    assert fit.report_.converged
    # A straight line in the real one is not all that the variable tells its neighbours.
    assert 0 not in fit.edges_ or isinstance(fit, ir.PseudoLikelihood) or kind == "real"


@each_adjusting
def test_weights_equal_repeated_rows_in_any_order(estimator, table):
    (spins, causes), rng = table, np.random.default_rng(0)
    counts = rng.integers(3, size=len(spins))
    rows = rng.permutation(np.arange(len(spins)).repeat(counts))
    own = clone(estimator).set_params(row_dependence="none")
    fit = clone(own).fit(spins, sample_weight=counts, covariates=causes)
    other = own.fit(spins[rows], covariates=causes[rows])
    assert_same_network(fit, other)
    assert_allclose(fit.covariate_effects_, other.covariate_effects_, atol=1e-3)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_standard_errors_are_the_scatter_of_the_estimates(gaps):
    fits = []
    for seed in range(80):
        (spins, causes), rng = ring(seed, 1500), np.random.default_rng([seed, 1])
        spins = np.where(rng.random(spins.shape) < gaps, np.nan, spins)
        given = pd.DataFrame(causes).assign(site=pd.Categorical(np.arange(1500) % 15))
        fits.append(ir.PseudoLikelihood(RING, l2=1).fit(spins, covariates=given))
    effects = np.array([fit.covariate_effects_ for fit in fits])
    stated = np.mean([fit.covariate_standard_errors_ for fit in fits], axis=(0, 1))
    assert_allclose(effects.mean(axis=0)[:, :2], SLOPES.T, atol=0.06)
    assert_allclose(stated, effects.std(axis=0).mean(axis=0), rtol=0.25)
    scatter = np.std([fit.model_.couplings for fit in fits])
    assert np.mean([fit.standard_errors_ for fit in fits]) == pytest.approx(scatter, rel=0.2)


@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.NodewiseLasso()], ids=repr)
def test_gaps_may_depend_on_a_covariate(estimator):
    truth, spins, given = recipes.normal_causes(0, 2, m=10_000, n=30)
    chance = expit(1.5 * given["covariates"][:, :1] - 1)
    spins = np.where(np.random.default_rng(1).random(spins.shape) < chance, np.nan, spins)
    assert ir.compare_graphs(clone(estimator).fit(spins, **given), truth).edit_distance <= 4


def test_a_cycle_that_is_given_is_no_dependence_in_time():
    """Its length divides √m, which must not make it pass for the trend of a sorted table."""
    rng = np.random.default_rng(0)
    stimulus = np.sin(np.arange(4000) / 5)[:, None]
    spins = recipes.at_fields(RING, stimulus * np.ones(6), rng)
    assert ir.SparseIsing().fit(spins).report_.effective_rows < 2000
    assert ir.SparseIsing().fit(spins, covariates=stimulus).report_.effective_rows > 3700


def test_groups_that_are_also_a_covariate_count_once():
    _, spins, given = recipes.lineages(0, 50, n=20)
    assert ir.SparseIsing().fit(spins, groups=given["covariates"]).report_.effective_rows < 1700
    fit = ir.SparseIsing().fit(spins, groups=given["covariates"], **given)
    assert fit.report_.effective_rows == pytest.approx(2000)


def test_a_hub_that_its_leaves_determine_keeps_its_mean():
    spins = ir.IsingModel.random(nx.star_graph(120), 0.6).sample(3000, seed=0)
    fit = ir.SparseIsing().fit(spins, covariates=np.arange(3000) % 2)
    marginals = [fit.model_at([side]).infer().marginals[0] for side in (0, 1)]
    assert np.mean(marginals) == pytest.approx(0.5, abs=0.1)


def test_a_copy_follows_its_original_at_any_covariates(table):
    spins, causes = table
    fit = ir.SparseIsing().fit(np.c_[spins, -spins[:, 2]], covariates=causes)
    marginals = fit.model_at([1.5, 0]).infer().marginals
    plain = ir.SparseIsing().fit(spins, covariates=causes).model_at([1.5, 0]).infer().marginals
    assert_allclose(marginals, [*plain, 1 - plain[2]], atol=0.01)


@pytest.fixture(scope="module")
def frame(table):
    spins, causes = table
    places = np.array(list("abcdefghijklmnop"))[np.arange(len(spins)) % 16]
    return pd.DataFrame(spins, columns=list("uvwxyz")).assign(
        age=50 + 10 * causes[:, 0], sex=np.where(causes[:, 1], "male", "female"), place=places
    )


NAMES = ["age", "place", "sex"]


@each_adjusting
def test_columns_by_name_are_no_nodes_and_model_at_adds_their_effects(estimator, frame):
    fit = pickle.loads(pickle.dumps(clone(estimator).fit(frame, covariates=NAMES)))
    assert list(fit.graph_) == list("uvwxyz")
    coded = pd.get_dummies(frame[NAMES], prefix_sep="=", drop_first=True).astype(float)
    assert fit.covariate_names_ == list(coded)
    shift = fit.covariate_effects_ @ (coded.iloc[7] - coded.mean())
    for values in frame[NAMES].iloc[7], frame[NAMES].iloc[[7]], frame[NAMES].iloc[7].tolist():
        assert_allclose(fit.model_at(values).fields, fit.model_.fields + shift)
    assert_allclose(fit.model_at({"age": frame["age"].mean()}).fields, fit.model_.fields)
    assert fit.report_.method in ("pseudo_likelihood", "nodewise")
    assert fit.report_.mean_error < 0.05


def test_queries_are_those_of_each_rows_own_model(frame):
    fit, states = ir.SparseIsing().fit(frame, covariates=NAMES), oracles.all_states(6)
    rows = frame[:40].astype(dict.fromkeys("uvwxyz", float))
    rows.iloc[:, :6] = rows.iloc[:, :6].mask(np.random.default_rng(0).random((40, 6)) < 0.3)
    logs, filled = [], []
    for _, row in rows.iterrows():
        weights = oracles.log_weights(fit.model_at(row[NAMES]), states)
        fits = (np.nan_to_num(row[:6].to_numpy(float)) * states >= 0).all(axis=1)
        logs.append(logsumexp(weights[fits]) - logsumexp(weights))
        filled.append(np.average(states[fits] > 0, axis=0, weights=np.exp(weights[fits])))
    assert fit.score(rows) == pytest.approx(np.mean(logs))
    assert fit.score(rows.iloc[:, :6], covariates=rows[NAMES[::-1]]) == pytest.approx(np.mean(logs))
    assert_allclose(fit.predict_proba(rows), filled, atol=1e-9)


def test_the_score_of_a_graph_too_wide_to_be_exact_is_that_of_each_rows_model():
    _, spins, given = recipes.normal_causes(0, 1, m=3000, n=400)
    fit, causes = ir.SparseIsing().fit(spins, **given), np.linspace(-2, 2, 30)
    own = [
        fit.model_at([z]).log_likelihood([x], tolerance=0.02)
        for x, z in zip(spins, causes, strict=False)
    ]
    assert fit.score(spins[:30], covariates=causes) == pytest.approx(np.mean(own), abs=0.1)


@pytest.mark.parametrize("coupling", [0.3, 4], ids=["chains", "one model for each row"])
def test_draws_follow_each_rows_own_model(coupling, backend):
    edges, rng = [(0, 1), (1, 2), (0, 2), (2, 3)], np.random.default_rng(0)
    model = ir.IsingModel(edges, [coupling, coupling, 0.2, -0.4], [0.1, 0, -0.2, 0.3])
    slopes, kinds = rng.normal(0, 0.4, (4, 1)), np.arange(60_000) % 12
    shifted = model, (slopes, np.empty((4, 0))), (kinds[:, None] / 6 - 1, np.empty(0, "u4"), 0)
    starts = ir.PackedSamples(np.ones((60_000, 4)))
    with ir._utils.runner.running() as runner:
        native = ir._core.draw_shifted(runner, shifted, starts, int(rng.integers(99)))
    codes = (ir.PackedSamples._wrap(native, model._variables).to_numpy() > 0) @ [8, 4, 2, 1]
    for kind in range(12):
        own = ir.IsingModel(edges, model.couplings, model.fields + slopes[:, 0] * (kind / 6 - 1))
        shares = np.bincount(codes[kinds == kind], minlength=16) / 5000
        assert_allclose(shares, oracles.enumerate_model(own)[1], atol=0.033)


def test_check_fit_draws_at_each_rows_covariates(frame):
    fit = ir.SparseIsing().fit(frame, covariates=NAMES)
    assert ir.check_fit(fit, frame, seed=0).pairs.ratio < 2
    assert ir.check_fit(fit.model_, frame.drop(columns=NAMES), seed=0).pairs.ratio > 4


@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.NodewiseLasso()], ids=repr)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "parametric"},
        {"method": "block", "block_length": 10},
        {"groups": np.arange(3000) // 5},
        {"strata": "sex"},
        {"survey_weight": 1 + np.arange(3000) % 3},
    ],
    ids=["rows", "parametric", "block", "groups", "strata", "weights"],
)
def test_resamples_keep_their_covariates(estimator, options, frame):
    fit = clone(estimator).fit(frame, covariates=NAMES)
    result = ir.bootstrap(fit, frame, n_resamples=20, seed=0, **options)
    # Without them, every pair is an edge of nearly every resample.
    assert 5.5 < result.inclusion.sum() < 10
    assert abs(result.field_draws.mean(axis=0) - fit.model_.fields).max() < 0.1


def test_case_dropping_and_group_tests_keep_them_too(frame):
    options = {"covariates": NAMES, "seed": 0}
    stability = ir.case_dropping(ir.SparseIsing(), frame, n_resamples=10, dropped=[0.1], **options)
    assert stability.correlations["couplings"].min() > 0.95
    young, old = frame[frame["age"] < 50], frame[(frame["age"] >= 50) & (frame["place"] != "a")]
    found = ir.compare_groups(ir.PseudoLikelihood(), old, young, n_permutations=19, **options)
    assert abs(found.couplings - recipes.couplings_of(RING)[tuple(found.edges.T)]).max() < 0.25
    assert found.structure.null.max() < 0.4


def test_packed_tables_keep_them(frame, tmp_path):
    packed = ir.PackedSamples(frame, covariates=NAMES, sample_weight=np.ones(3000))
    packed.save(tmp_path / "table")
    chunks = ir.PackedSamples.from_chunks([frame[:9], frame[9:]], covariates=NAMES)
    fit = ir.SparseIsing().fit(frame, covariates=NAMES)
    loaded, copied = ir.PackedSamples.load(tmp_path / "table"), pickle.loads(pickle.dumps(packed))
    for own in loaded, copied, chunks, packed[::-1]:
        other = ir.SparseIsing().fit(own)
        assert other.covariate_names_ == fit.covariate_names_
        assert_allclose(other.covariate_effects_, fit.covariate_effects_, atol=1e-3)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"female",', b"         "),
        (b"[null,", b"[3   ,"),
        (b'"place"', b'"age"  '),
        (b"is_named", b"is_Named"),
    ],
)
def test_damaged_covariates_in_a_file_are_refused(old, new, frame, tmp_path):
    ir.PackedSamples(frame, covariates=NAMES).save(path := tmp_path / "table")
    body = path.read_bytes()[:-4].replace(old, new, 1)
    path.write_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
    with pytest.raises(ir.FileFormatError):
        ir.PackedSamples.load(path)


def test_covariates_as_users_keep_them_give_one_fit(frame):
    spins, expected = (
        frame.iloc[:, :6],
        ir.SparseIsing().fit(frame, covariates=["age", "sex", "place"]),
    )
    typed = frame["sex"].where(frame.index % 3 > 0, frame["sex"].str.title() + ". ")
    dates = pd.Timestamp("2000-01-01") + pd.to_timedelta(frame["age"], "D")
    for given in [
        frame[["age", "sex", "place"]].to_numpy(),
        frame[["age", "sex", "place"]].to_numpy().tolist(),
        frame[["age", "sex", "place"]].rename(columns={"place": "name"}),
        pl.DataFrame(frame[["age", "sex", "place"]].to_dict("list")),
        {"age": frame["age"].astype(str), "sex": typed, "place": frame["place"].astype("category")},
        {"born": dates, "male": (frame["sex"] == "male").astype("boolean"), "at": frame["place"]},
    ]:
        fit = ir.SparseIsing().fit(spins, covariates=given)
        assert_allclose(fit.covariate_effects_, expected.covariate_effects_, atol=1e-6)
    assert ir.SparseIsing().fit(spins, covariates=[]).covariate_effects_.shape == (6, 0)


def test_genotypes_stay_apart(table):
    given = np.array(["aa", "Aa", "AA"])[np.arange(3000) % 3]
    assert len(ir.SparseIsing().fit(table[0], covariates=given).covariate_names_) == 2


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda f: f["age"].mask(f.index == 5), "'bad' is missing in row 5"),
        (lambda f: f["sex"].mask(f.index == 5), "'bad' is missing in row 5"),
        (lambda f: f["sex"].astype("category").mask(f.index == 5), "'bad' is missing in row 5"),
        (lambda f: f["age"].round().astype("Int64").mask(f.index == 5), "missing in row 5"),
        (lambda f: f["age"].mask(f.index == 5, np.inf), "'bad' is infinite in row 5"),
        (lambda f: f["age"].astype(object).mask(f.index == 5, "old"), "numbers and also 'old'"),
        (lambda f: f["age"].astype(str).str.replace(".", ","), "numbers with commas"),
        (lambda f: "row " + f.index.astype(str), "Does 'bad' name the rows"),
    ],
)
def test_an_unusable_covariate_is_refused_by_name(column, message, frame):
    with pytest.raises(ValueError, match=message):
        ir.SparseIsing().fit(frame.assign(bad=column(frame)), covariates=[*NAMES, "bad"])


def test_covariates_are_never_dropped_silently(frame):
    spins, fit = frame.iloc[:, :6], ir.SparseIsing().fit(frame, covariates=NAMES)
    for estimator in ESTIMATORS:
        if type(estimator) not in map(type, ADJUSTING):
            with pytest.raises(ValueError, match="cannot adjust for covariates"):
                clone(estimator).fit(ir.PackedSamples(frame, covariates=NAMES))
    for call in fit.score, fit.predict_proba, lambda X: ir.check_fit(fit, X):
        with pytest.raises(ValueError, match="these rows need them too"):
            call(spins)
    with pytest.raises(ValueError, match="fitted with covariates"):
        ir.bootstrap(fit, spins)
    with pytest.raises(ValueError, match="fitted without any"):
        ir.SparseIsing().fit(spins).score(spins, covariates=frame["age"])
    with pytest.raises(ValueError, match="'place' has the category 'moon'"):
        fit.score(frame.assign(place="moon"))
    with pytest.raises(ValueError, match="no covariate 'height'"):
        fit.model_at({"height": 1})
    with pytest.raises(ValueError, match="the limit is 200"):
        many = np.arange(3000) % [[300], [301]]
        fit.fit(spins, covariates=pd.DataFrame(many.T).astype("category"))

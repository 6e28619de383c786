"""Wrong edges, beside an oracle, abess and bnlearn; and held-out likelihood on real tables.

The peers take minutes. Set BENCH_CACHE to a folder to keep their results between runs.
"""

import os
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from joblib import Memory

import isingrs as ir
import recipes
from harness import row, run_hiton
from workloads import TWENTY, ferro, real_table
from yardstick import FAMILIES, oracle_errors

SEED = 71
SIZES = (200, 400, 1000, 3000)
cached = Memory(os.environ.get("BENCH_CACHE"), verbose=0).cache


# Mean test log-likelihood of ACMN and ID-SPN: Rooshenas and Lowd, ICML 2014, Table 1b.
PUBLISHED = {
    "nltcs": (-6.00, -6.02),
    "plants": (-12.80, -12.54),
    "baudio": (-40.32, -39.79),
    "dna": (-80.03, -81.21),
    "msweb": (-9.77, -9.73),
    "ad": (-16.53, -19.00),
}


@cached
def abess_couplings(spins: np.ndarray, most_neighbours: int) -> np.ndarray:
    """Each variable's best subset by abess's default criterion, as one row of J."""
    from abess import LogisticRegression

    X, n = spins.astype(float), spins.shape[1]
    sizes = np.unique(np.r_[:13, np.geomspace(12, max(12, most_neighbours), 6).round()]).astype(int)
    rows = (
        LogisticRegression(support_size=sizes).fit(np.delete(X, i, 1), X[:, i] > 0)
        for i in range(n)
    )
    return np.array([np.insert(row.coef_ / 2, i, 0) for i, row in enumerate(rows)])


def datasets(sizes: slice) -> Iterator[tuple[str, ir.IsingModel, np.ndarray]]:
    for name, (family, sample_sizes) in FAMILIES.items():
        truth = family(1000, SEED)
        for m in sample_sizes[sizes]:
            yield f"{name}, m = {m:,}", truth, truth.sample(m, seed=SEED)


def with_total(counts: dict[str, list[int]]) -> Iterator[str]:
    yield from (row(name, *cells) for name, cells in counts.items())
    yield row("total", *np.sum(list(counts.values()), axis=0).tolist())


def bench_oracle() -> Iterator[str]:
    """Our estimators, at their defaults but for the lasso's rule."""
    estimators = [
        ir.SparseIsing(),
        ir.NodewiseLasso(rule="or"),
        ir.NodewiseLasso(),
        ir.InteractionScreening(),
        ir.CMIT(),
        ir.CorrelationThreshold(),
        ir.ChowLiu(),
    ]
    yield row("Model", "Edges", "Oracle", *estimators)
    counts = {}
    for name, truth, spins in datasets(slice(None)):
        wrong = [ir.compare_graphs(e.fit(spins), truth).edit_distance for e in estimators]
        counts[name] = [len(truth.edges), oracle_errors(truth, spins), *wrong]
    yield from with_total(counts)


def bench_peers() -> Iterator[str]:
    """Each peer gets whichever of its settings the truth shows to be best."""
    yield row("Model", "SparseIsing", "abess", "bnlearn", "NodewiseLasso")
    counts = {}
    for name, truth, spins in datasets(slice(-1, None)):
        chosen = abess_couplings(spins, int(np.bincount(truth.edges.ravel()).max())) != 0
        settings = [
            [ir.SparseIsing().fit(spins)],
            [np.argwhere(chosen | chosen.T), np.argwhere(chosen & chosen.T)],
            [cached(run_hiton)(spins, alpha)[1] for alpha in (1e-4, 3e-4, 1e-3)],
            [ir.NodewiseLasso(rule=rule).fit(spins) for rule in ("and", "or")],
        ]
        counts[name] = [min(ir.compare_graphs(g, truth).edit_distance for g in s) for s in settings]
    yield from with_total(counts)


def wrong_edges(edges: np.ndarray, truth: ir.IsingModel) -> tuple[int, int]:
    """The false ones and the missed ones."""
    found, real = (set(map(tuple, own.tolist())) for own in (edges, truth.edges))
    return len(found - real), len(real - found)


def bench_rows() -> Iterator[str]:
    """Rows that are not independent draws: means over ten tables."""
    cases = {
        "time series, rate 0.5": partial(recipes.time_series, rate=0.5),
        "time series, rate 0.2": partial(recipes.time_series, rate=0.2),
        "subjects": recipes.subjects,
        "survey weights": recipes.survey_sample,
    }
    yield row("Rows", "Effective", "False", "Stated", "Missed", "False if ignored", "Missed if so")
    for name, make in cases.items():
        found = []
        for truth, table, design in map(make, range(SEED, SEED + 10)):
            fit = ir.SparseIsing().fit(table, **design)
            naive = ir.SparseIsing(row_dependence="none").fit(table)
            false, missed = wrong_edges(fit.edges_, truth)
            counts = false, (1 - fit.edge_probabilities_).sum(), missed
            found.append([fit.report_.effective_rows, *counts, *wrong_edges(naive.edges_, truth)])
        yield row(name, *(f"{mean:,.1f}" for mean in np.mean(found, axis=0)))


def bench_dense() -> Iterator[str]:
    """Dense, small and cold networks: means over twenty tables."""
    cases = {"subscales": recipes.subscales}
    cases |= {f"questionnaire, m = {m:,}": partial(recipes.questionnaire, m=m) for m in SIZES}
    cases |= {f"lattice, J = {j}": partial(recipes.cold_lattice, coupling=j) for j in (0.5, 0.6)}
    yield row("Model", "SparseIsing", "False", "Stated", "Size", "Lasso", "CMIT", "logRISE")
    warnings.simplefilter("ignore")
    for name, make in cases.items():
        found = []
        for truth, table, _ in map(make, range(SEED, SEED + 20)):
            fit, least = ir.SparseIsing().fit(table), abs(truth.couplings).min()
            real = recipes.couplings_of(truth)[tuple(fit.edges_.T)]
            size = abs(fit.model_.couplings).sum() / abs(real).sum()
            screening = ir.InteractionScreening(threshold=least / 2)
            others = ir.NodewiseLasso(), ir.CMIT(fit_parameters=False), screening
            wrong = [sum(wrong_edges(other.fit(table).edges_, truth)) for other in others]
            false, missed = wrong_edges(fit.edges_, truth)
            found.append([false + missed, false, (1 - fit.edge_probabilities_).sum(), size, *wrong])
        means = np.mean(found, axis=0)
        yield row(name, *(f"{mean:.{2 if k == 3 else 1}f}" for k, mean in enumerate(means)))


def bench_couplings() -> Iterator[str]:
    truth = ferro(1000, SEED)
    spins, pairs = truth.sample(5000, seed=SEED), tuple(truth.edges.T)
    theirs = abess_couplings(spins, 12)
    estimates = {"abess": (theirs + theirs.T) / 2}
    for estimator in (ir.SparseIsing(), ir.CMIT(), ir.NodewiseLasso(), ir.InteractionScreening()):
        model, couplings = estimator.fit(spins).model_, np.zeros_like(theirs)
        couplings[tuple(model.edges.T)] = model.couplings
        estimates[str(estimator)] = couplings
    yield row("ferro, m = 5,000", "RMSE of J on true edges", "Wrong edges")
    for name, couplings in estimates.items():
        error = np.sqrt(np.mean((couplings[pairs] - truth.couplings) ** 2))
        yield row(
            name, f"{error:.4f}", ir.compare_graphs(np.argwhere(couplings), truth).edit_distance
        )


def bench_calibration() -> Iterator[str]:
    stated, real = [], []
    for _, truth, spins in datasets(slice(None)):
        fit = ir.SparseIsing().fit(spins)
        stated += fit.probabilities_.tolist()
        real += np.isin(fit.candidates_ @ [1000, 1], truth.edges @ [1000, 1]).tolist()
    bins = np.digitize(stated, [0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
    yield row("Pairs", "Mean stated probability", "Share that are edges")
    for part in (bins == index for index in np.unique(bins)):
        yield row(int(part.sum()), *(f"{np.array(x)[part].mean():.3f}" for x in (stated, real)))


def bench_likelihood() -> Iterator[str]:
    estimators = [ir.PseudoLikelihood(), ir.SparseIsing(), ir.CMIT(), ir.ChowLiu()]
    yield row("Set", *estimators, "ACMN", "ID-SPN")
    warnings.simplefilter("ignore")
    for name in TWENTY:
        train, test = real_table(name), real_table(name, "test")
        cells = []
        for fit in (estimator.fit(train) for estimator in estimators):
            activity = fit.model_.infer(tolerance=0.001).marginals.sum() / train.sum(axis=1).mean()
            cells.append(f"{fit.score(test):.2f} ({activity - 1:+.1%})")
        yield row(name, *cells, *(f"{score:.2f}" for score in PUBLISHED.get(name, ())))

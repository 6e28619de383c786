"""Wrong edges, beside an oracle, abess and bnlearn; and held-out likelihood on real tables.

The peers take minutes. Set BENCH_CACHE to a folder to keep their results between runs.
"""

import os
import warnings
from collections.abc import Iterator

import numpy as np
from joblib import Memory

import isingrs as ir
from harness import run_hiton
from workloads import TWENTY, ferro, real_table
from yardstick import FAMILIES, oracle_errors

SEED = 71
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


def row(*cells: object) -> str:
    return "| " + " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells) + " |"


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

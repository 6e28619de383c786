"""The estimators that regress, beside adelie and glmnet.

adelie needs NumPy 1, so the variable ADELIE_PYTHON names an interpreter that has it.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np

import isingrs as ir
from harness import Comparison, best_time, format_seconds, run_rscript
from workloads import TABLES, TWENTY, ferro, real_table

SEED = 72

# One penalty for each variable, on all others or on its most correlated few.
ADELIE = """
import sys, time
import adelie, numpy as np

spins, kept = np.load(sys.argv[1]), int(sys.argv[2])
start = time.perf_counter()
X, (m, n) = np.asfortranarray(spins, np.float32), spins.shape
penalty = np.array([np.sqrt(np.log(n) / m)], np.float32)
if kept:
    strength = np.abs(X.T @ X)
    np.fill_diagonal(strength, 0)
    columns = np.argpartition(strength, -kept)[:, -kept:]
for i in range(n):
    glm = adelie.glm.binomial((X[:, i] > 0).astype(np.float32))
    if kept:
        design, weights = np.asfortranarray(X[:, columns[i]]), np.ones(kept, np.float32)
    else:
        design, weights = X, np.where(np.arange(n) == i, 1e9, 1).astype(np.float32)
    adelie.grpnet(design, glm, penalty=weights, lmda_path=penalty, progress_bar=False)
print(time.perf_counter() - start)
"""

# The paths that IsingFit computes and, like it, the criterion from each penalty's predictions.
GLMNET = """
suppressMessages(library(glmnet))
x <- as.matrix(read.csv(commandArgs(TRUE)[1], header = FALSE))
select <- function(i) {
  path <- glmnet(x[, -i], x[, i], "binomial")
  odds <- x[, -i] %*% as.matrix(path$beta) + rep(path$a0, each = nrow(x))
  deviance <- 2 * colSums(log1p(exp(odds)) - x[, i] * odds)
  which.min(deviance + path$df * (log(nrow(x)) + 0.5 * log(ncol(x) - 1)))
}
cat(system.time(for (i in seq_len(ncol(x))) select(i))[["elapsed"]])
"""


def adelie_seconds(spins: np.ndarray, kept: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := f"{folder}/spins.npy", spins)
        command = [os.environ.get("ADELIE_PYTHON", sys.executable), "-c", ADELIE, path, str(kept)]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def beside_glmnet(name: str) -> Comparison:
    table = np.asarray(real_table(name))
    peer = float(run_rscript(GLMNET, table))
    ours = best_time(lambda: ir.NodewiseLasso().fit(table))
    return Comparison(f"`NodewiseLasso` on {name}", ours, "glmnet loop", peer)


def bench_sparse_small() -> Iterator[Comparison]:
    spins = ferro(1000, SEED).sample(5000, seed=SEED)
    peer = adelie_seconds(spins, 0)
    for estimator in (ir.SparseIsing(), ir.InteractionScreening()):
        ours = best_time(partial(estimator.fit, spins))
        yield Comparison(f"`{estimator}`, n = 1,000, m = 5,000", ours, "adelie", peer)


def bench_sparse_large() -> Iterator[Comparison]:
    spins = ferro(10_000, SEED).sample(10_000, seed=SEED)
    ours, peer = best_time(lambda: ir.SparseIsing().fit(spins)), adelie_seconds(spins, 30)
    yield Comparison("`SparseIsing()`, n = m = 10,000", ours, "adelie, screened", peer)


def bench_lasso_nltcs() -> Iterator[Comparison]:
    yield beside_glmnet("nltcs")


def bench_lasso_newsgroups() -> Iterator[Comparison]:
    yield beside_glmnet("newsgroups")


def bench_maximum_likelihood() -> Iterator[str]:
    warnings.simplefilter("ignore")
    for name in ("retina", *(name for name in TABLES if name != "retina")):
        fit = ir.MaximumLikelihood()
        seconds = format_seconds(best_time(partial(fit.fit, real_table(name)), 1))
        errors = f"{fit.moment_error_:.2f} | {fit.max_moment_error_:.1f}"
        yield f"| {name} | {fit.method_} | {seconds} | {errors} | {fit.converged_} |"


def bench_real_tables() -> Iterator[str]:
    """Seconds, and edges in brackets."""
    kinds = (ir.SparseIsing, ir.PseudoLikelihood, ir.NodewiseLasso, ir.InteractionScreening)
    warnings.simplefilter("ignore", ir.ConstantColumnWarning)
    yield " | ".join(["| Table", *(kind.__name__ for kind in kinds)]) + " |"
    for name in TABLES:
        table, cells = real_table(name), []
        for fit in (kind() for kind in kinds):
            seconds = format_seconds(best_time(partial(fit.fit, table), 3, 0.3))
            cells.append(f"{seconds} ({len(fit.edges_):,})")
        yield f"| {name}, {table.shape[0]:,} x {table.shape[1]:,} | {' | '.join(cells)} |"


def bench_gaps() -> Iterator[str]:
    """The time with 30% of the cells missing at random, over that of the complete table."""
    kinds = (ir.SparseIsing, ir.CMIT, ir.PseudoLikelihood, ir.NodewiseLasso, ir.ChowLiu)
    warnings.simplefilter("ignore")
    sizes = ((100, 2000), (100, 40_000), (300, 5000))
    tables = {f"n = {n}, m = {m:,}": ferro(n, SEED).sample(m, seed=SEED) for n, m in sizes}
    tables |= {name: real_table(name) for name in ("newsgroups", *TWENTY[:5])}
    yield " | ".join(["| Table", *(kind.__name__ for kind in kinds)]) + " |"
    for name, table in tables.items():
        complete, cells = (np.asarray(table) > 0).astype(float), []
        gappy = np.where(np.random.default_rng(SEED).random(table.shape) < 0.3, np.nan, complete)
        for kind in kinds:
            plain, seconds = (best_time(partial(kind().fit, X), 3, 0.3) for X in (complete, gappy))
            cells.append(f"{format_seconds(seconds)} ({seconds / plain:.1f}x)")
        yield f"| {name} | {' | '.join(cells)} |"

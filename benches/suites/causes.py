"""Tables whose variables share causes: wrong edges, time beside a plain fit, and memory."""

import time
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import isingrs as ir
import recipes
from harness import best_time, format_seconds, in_fresh_process, peak_gibibytes, row
from workloads import real_table

SEED = 170


def bench_accuracy() -> Iterator[str]:
    """Means over ten tables: false edges, those that the probabilities state, and missed ones."""
    cases = {f"{k} normal": partial(recipes.normal_causes, k=k) for k in (1, 2, 3)}
    cases |= {"3 lineages": recipes.lineages, "lengths of texts": recipes.texts}
    yield row("Causes", "Ignored", "Given", "Hidden", "Factors")
    for name, make in cases.items():
        found, factors = [], set()
        for truth, table, given in map(make, range(SEED, SEED + 10)):
            fits = ir.SparseIsing().fit(table), ir.SparseIsing().fit(table, **given)
            for fit in *fits, ir.SparseIsing(n_factors="auto").fit(table):
                wrong = ir.compare_graphs(fit, truth)
                stated = (1 - fit.edge_probabilities_).sum()
                found.append([wrong.n_false, stated, wrong.n_missed])
            factors.add(fit.n_factors_)
        means = np.reshape(found, (10, 3, 3)).mean(axis=0)
        yield row(name, *("{:,.1f} ({:,.1f}) / {:,.1f}".format(*own) for own in means), factors)


def bench_time() -> Iterator[str]:
    """In brackets, over the time of a plain fit of a table of that size without causes."""
    yield row("n, m", "Plain", "10 covariates", "1,000 levels", "3 factors", '3 by "auto"')
    for n, m in (100, 2000), (1000, 2000), (100, 20_000), (1000, 20_000):
        clean = recipes.sparse(SEED, n).sample(m, seed=SEED)
        plain = best_time(partial(ir.SparseIsing().fit, clean))
        hidden = recipes.normal_causes(SEED, 3, m, n)[1]
        cases = recipes.normal_causes(SEED, 10, m, n), recipes.lineages(SEED, 1000, m, n)
        jobs = [partial(ir.SparseIsing().fit, table, **given) for _, table, given in cases]
        jobs += [partial(ir.SparseIsing(n_factors=k).fit, hidden) for k in (3, "auto")]
        times = [best_time(job, 5, 2.0) for job in jobs]
        cells = (f"{format_seconds(own)} ({own / plain:.1f}x)" for own in times)
        yield row(f"{n:,}, {m:,}", format_seconds(plain), *cells)


def _fit_large(table: ir.PackedSamples, truth: ir.IsingModel, **options: object) -> list[str]:
    start = time.perf_counter()
    fit = ir.SparseIsing(**options).fit(table)
    seconds, wrong = time.perf_counter() - start, ir.compare_graphs(fit, truth).edit_distance
    job = f"{len(table.covariate_names)} covariates, {fit.n_factors_} factors, {options}"
    return [row(job, format_seconds(seconds), f"{peak_gibibytes():.2f} GiB", f"{wrong} wrong")]


def bench_memory() -> Iterator[str]:
    """10,000 rows of 10,000 variables, each fit in a process of its own."""
    truth, table, given = recipes.normal_causes(SEED, 3, 10_000, 10_000)
    more = np.c_[given["covariates"], np.random.default_rng(0).normal(size=(10_000, 7))]
    for covariates, factors in (more, 0), (None, 3), (None, "auto"):
        packed = ir.PackedSamples(table, covariates=covariates)
        yield from in_fresh_process(partial(_fit_large, packed, truth, n_factors=factors))


def bench_swiss_birds() -> Iterator[str]:
    """Edges among the species, and among ten tables of species that follow the sites alone."""
    warnings.simplefilter("ignore", ir.ConstantColumnWarning)
    birds, rng = real_table("swiss_birds"), np.random.default_rng(SEED)
    sites = birds[["elev", "forest"]]
    seen = birds.drop(columns=list(sites)).to_numpy() > 0
    seen, standard = seen[:, seen.any(axis=0) & ~seen.all(axis=0)], scale(sites)
    curves = (LogisticRegression(C=100).fit(standard, own) for own in seen.T)
    chances = np.transpose([curve.predict_proba(standard)[:, 1] for curve in curves])
    tables = [seen, *(rng.random(seen.shape) < chances for _ in range(10))]
    yield row("Allowing for", "Real", "Simulated: mean", "Most", "Factors in the real table")
    for name, covariates, factors in [
        ("nothing", None, 0),
        ("elevation and forest", sites, 0),
        ("those, and the square of elevation", sites.assign(square=sites["elev"] ** 2), 0),
        ("hidden factors", None, "auto"),
        ("elevation, forest and hidden factors", sites, "auto"),
    ]:
        fits = [ir.SparseIsing(n_factors=factors).fit(X, covariates=covariates) for X in tables]
        real, *drawn = (len(fit.edges_) for fit in fits)
        yield row(name, real, f"{np.mean(drawn):.1f}", max(drawn), fits[0].n_factors_)


def bench_real_tables() -> Iterator[str]:
    """Edges and seconds, and the +1 in a row of the model's draws."""
    warnings.simplefilter("ignore", ir.ConstantColumnWarning)
    yield row("Table", "Plain", "A covariate of noise", '"auto"', "Factors", "Data's +1 in a row")
    for name in "nltcs", "senate_109", "newsgroups", "plants", "baudio", "dna", "msweb", "cwebkb":
        table, cells = real_table(name), []
        noise = np.random.default_rng(SEED).normal(size=len(table))
        for covariates, factors in (None, 0), (noise, 0), (None, "auto"):
            fit = ir.SparseIsing(n_factors=factors)
            seconds = format_seconds(best_time(partial(fit.fit, table, covariates=covariates), 1))
            cells.append(f"{len(fit.edges_):,}, {seconds}, {fit.report_.model_activity:.3g}")
        yield row(name, *cells, fit.n_factors_, f"{fit.report_.data_activity:.3g}")

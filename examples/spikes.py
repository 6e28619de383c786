"""A spike raster: a pairwise model, its check of fit, and intervals that respect time.

Writes spikes.png. The raster is generated: three assemblies of cells, each driven by slow bursts.
"""

import matplotlib.pyplot as plt
import numpy as np

import isingrs as ir


def raster(bins: int = 20_000, assemblies: int = 3, cells_each: int = 6) -> np.ndarray:
    """One row per time bin, one column per cell."""
    rng = np.random.default_rng(0)
    bursting = (rng.random((bins // 40, assemblies)) < 0.15).repeat(40, axis=0)
    rates = np.where(bursting, 0.35, 0.02).repeat(cells_each, axis=1)
    return rng.random(rates.shape) < rates * rng.uniform(0.6, 1.4, rates.shape[1])


def main() -> None:
    spikes = raster()
    fit = ir.SparseIsing().fit(spikes)
    check = ir.check_fit(fit, spikes, seed=0)
    print(fit.model_, check, sep="\n")
    explained = fit.model_.predictability(spikes, measure="information")
    print(f"The other cells explain {explained.mean():.0%} of a cell's entropy.")

    # Neighbouring bins share a burst, so drawing single rows overstates the precision.
    for method in ("rows", "block"):
        result = ir.bootstrap(fit, spikes, method=method, n_resamples=50, seed=0)
        print(result, f"  fields: {result.fields}", sep="\n")

    figure, panels = plt.subplots(2, 2, figsize=(9, 8), layout="constrained")
    ir.plot.couplings(fit, panels[0, 0])
    for ax, statistic in zip(panels.flat[1:], ("pairs", "triples", "active"), strict=True):
        ir.plot.fit_check(check, ax, of=statistic)
    figure.savefig("spikes.png")
    plt.close(figure)


if __name__ == "__main__":
    main()

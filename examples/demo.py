"""Recovers a planted graph, then learns which pixels of handwritten digits interact."""

import time
import warnings

import numpy as np
from sklearn.datasets import load_digits

import isingrs as ir


def recover_planted_graph() -> None:
    graph = ir.graphs.erdos_renyi(1000, mean_degree=3, seed=0)
    truth = ir.IsingModel.random(graph, couplings=(0.15, 0.3), seed=0)
    X = truth.sample(5000, seed=0)
    print(f"A planted graph: {len(graph):,} variables, {len(graph.edges):,} edges, {len(X):,} rows")
    for estimator in (ir.SparseIsing(), ir.CMIT(), ir.CorrelationThreshold(), ir.ChowLiu()):
        start = time.perf_counter()
        estimator.fit(X)
        milliseconds = 1000 * (time.perf_counter() - start)
        errors = ir.compare_graphs(estimator.graph_, graph)
        print(
            f"  {type(estimator).__name__:<21}{errors.n_false:>4} false edges,"
            f"{errors.n_missed:>4} missed, {milliseconds:5.1f} ms"
        )


def learn_pixel_graph() -> None:
    images = load_digits().data
    # Pixels at the margin never have ink.
    with warnings.catch_warnings(action="ignore", category=ir.ConstantColumnWarning):
        fit = ir.CMIT(binarize=7).fit(images)
    rows, columns = np.divmod(fit.edges_, 8)
    touching = (abs(np.diff(rows)) <= 1) & (abs(np.diff(columns)) <= 1)
    print(
        f"\n{len(images):,} digits of 8 x 8 pixels: {len(fit.edges_)} edges, "
        f"of which {touching.sum()} join touching pixels"
    )
    canvas = np.full((15, 29), " ")
    canvas[::2, ::4] = "o"
    strokes = {(0, 1): "-", (1, 0): "|", (1, 1): "\\", (1, -1): "/"}
    for (top, bottom), (first, second) in zip(rows, columns, strict=True):
        if stroke := strokes.get((bottom - top, second - first)):
            place = (top + bottom, 2 * (first + second))
            canvas[place] = stroke if canvas[place] == " " else "X"
    print("\n".join("  " + "".join(line) for line in canvas))


if __name__ == "__main__":
    recover_planted_graph()
    learn_pixel_graph()

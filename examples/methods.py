"""A comparison of methods: which edges of a planted graph each one gets wrong.

Writes methods.png.
"""

import matplotlib.pyplot as plt

import isingrs as ir


def main() -> None:
    graph = ir.graphs.lattice(8)
    truth = ir.IsingModel.random(graph, (0.15, 0.45), (-0.3, 0.3), mixed_signs=True, seed=0)
    train, test = truth.sample(800, seed=1), truth.sample(5000, seed=2)
    print(f"{'the truth':<16}{truth.log_likelihood(test).mean():8.2f} nats a held-out row")

    grid = [divmod(node, 8) for node in range(len(graph))]
    estimators = (ir.SparseIsing(), ir.NodewiseLasso(), ir.CMIT(), ir.ChowLiu())
    figure, panels = plt.subplots(1, len(estimators), figsize=(16, 4.5), layout="constrained")
    for estimator, ax in zip(estimators, panels, strict=True):
        name = type(estimator.fit(train)).__name__
        print(f"{name:<16}{estimator.score(test):8.2f} {ir.compare_graphs(estimator, truth)}")
        ir.plot.recovery(estimator, truth, ax, layout=grid, labels=False).set_title(name)
    figure.savefig("methods.png")
    plt.close(figure)


if __name__ == "__main__":
    main()

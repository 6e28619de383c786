import networkx as nx
import pytest

import isingrs as ir
from isingrs import theory

RANDOM = ir.graphs.erdos_renyi(400, 3, seed=0)
DECAY, BP = "Correlation decay", "Belief propagation"


@pytest.mark.parametrize(
    ("graph", "options", "holding", "estimator"),
    [
        (RANDOM, {"couplings": 0.25}, {DECAY, "CMIT", "CorrelationThreshold"}, "SparseIsing"),
        (RANDOM, {"couplings": (0.05, 0.3)}, {DECAY, "CMIT"}, "SparseIsing"),
        (RANDOM, {"couplings": 0.25, "fields": 0.1}, {DECAY, "CMIT"}, "SparseIsing"),
        (RANDOM, {"couplings": 0.25, "mixed_signs": True}, {DECAY}, "SparseIsing"),
        (RANDOM, {"couplings": 0.5}, set(), "SparseIsing"),
        (ir.graphs.lattice(20), {"couplings": 0.2}, {DECAY}, "SparseIsing"),
        (nx.complete_graph(12), {"couplings": 0.02}, {DECAY}, "PseudoLikelihood"),
        (nx.path_graph(30), {"couplings": 1.0}, {DECAY, "ChowLiu", BP}, "ChowLiu"),
        (nx.cycle_graph(41), {"couplings": -5e-4}, {DECAY, "ExtendedChowLiu", BP}, "SparseIsing"),
    ],
)
def test_verdicts(graph, options, holding, estimator):
    report = theory.diagnose(ir.IsingModel.random(graph, **options, seed=0))
    assert {name for name, finding in report.findings.items() if finding.holds} == holding
    assert report.estimator == estimator
    assert f"Use {estimator}" in repr(report)


@pytest.mark.parametrize(
    "model",
    [
        ir.IsingModel([], [], [0.0]),
        ir.IsingModel([], [], [800.0, 0.0]),
        ir.IsingModel([(0, 1)], 1e-300, [0, 0]),
        ir.IsingModel([(0, 1), (1, 2), (0, 2)], [1e6, -1e6, 1e-200], [1e6, 0, 0]),
    ],
)
def test_degenerate_models_get_a_report(model):
    assert "nan" not in repr(theory.diagnose(model))


def test_a_fitted_estimator_stands_for_its_model():
    fit = ir.ChowLiu().fit(ir.IsingModel.random(nx.path_graph(5), 0.5).sample(500, seed=0))
    assert theory.diagnose(fit) == theory.diagnose(fit.model_)
    with pytest.raises(TypeError, match="has fitted one"):
        theory.diagnose(ir.ChowLiu())

"""One estimator of each kind. Tests fit clones of them."""

import pytest

import isingrs as ir

# These control their false edges.
SELECTING = [
    ir.CMIT(),
    ir.CorrelationThreshold(),
    ir.ChowLiu(),
    ir.ExtendedChowLiu(girth=5),
    ir.SparseIsing(),
]
ESTIMATORS = [
    *SELECTING,
    ir.NodewiseLasso(),
    ir.InteractionScreening(),
    ir.PseudoLikelihood(),
    ir.MaximumLikelihood(),
]

every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import isingrs as ir
import oracles
import workloads

METHODS = [
    (ir.ChowLiu(), {"closed_form"}),
    (ir.ExtendedChowLiu(), {"closed_form"}),
    (ir.NodewiseLasso(), {"nodewise"}),
    (ir.InteractionScreening(), {"nodewise"}),
    (ir.PseudoLikelihood(l2=1), {"pseudo_likelihood"}),
    (ir.MaximumLikelihood(), {"exact"}),
    (ir.MaximumLikelihood(method="monte_carlo"), {"monte_carlo"}),
    *(
        (kind(), {"closed_form", "pseudo_likelihood", "exact"})
        for kind in (ir.SparseIsing, ir.CMIT, ir.CorrelationThreshold)
    ),
]


@pytest.fixture(scope="module")
def spins():
    return workloads.mixed(10, 0).sample(800, seed=0)


@pytest.mark.parametrize(("estimator", "methods"), METHODS, ids=repr)
def test_every_estimator_reports_how_far_its_means_are(estimator, methods, spins):
    fit = (
        clone(estimator).set_params(row_dependence="none").fit(spins, sample_weight=np.full(800, 2))
    )
    report = pickle.loads(pickle.dumps(fit)).report_
    states, probabilities, _ = oracles.enumerate_model(fit.model_)
    means, shares = probabilities @ (states > 0), (spins > 0).mean(axis=0)
    assert report.method in methods
    assert (report.converged, report.problems, report.effective_rows) == (True, (), 1600)
    assert report.mean_error == pytest.approx(np.sqrt(np.mean((means - shares) ** 2)), abs=1e-9)
    assert report.max_mean_error == pytest.approx(abs(means - shares).max(), abs=1e-9)
    activities = report.model_activity, report.data_activity
    assert activities == pytest.approx((means.sum(), shares.sum()))


def test_a_graph_alone_has_no_means_and_a_refit_has_its_own_report(spins):
    fit = ir.CMIT(fit_parameters=False)
    with pytest.raises(NotFittedError):
        _ = fit.report_
    assert (fit.fit(spins).report_.method, fit.report_.mean_error) == (None, None)
    assert fit.fit(spins[:500]).report_.effective_rows == 500


def test_the_notebook_card_shows_a_failure_with_names_as_text():
    frame = pd.DataFrame([[0, 0], [0, 1], [1, 0]] * 20, columns=["<b>a</b>", "b"])
    estimator = ir.MaximumLikelihood(l2=0)
    assert "Report of the fit" not in estimator._repr_html_()
    with pytest.warns(ConvergenceWarning, match=r"no maximum for the pairs \('<b>a</b>', 'b'\)"):
        estimator.fit(frame)
    assert not estimator.report_.converged and "converged NO" in repr(estimator.report_)
    for page in (estimator._repr_html_(), estimator._repr_mimebundle_()["text/html"]):
        card = page[page.index("Report of the fit") :]
        assert "&lt;b&gt;a" in card and "<b>a" not in card

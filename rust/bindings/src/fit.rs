//! Parameters on a given graph, and how well they predict.

use isingrs_core::fit::likelihood::Method;
use isingrs_core::fit::{self, Adjustment, Fit, Options, Start, predictions};

use crate::prelude::*;

pub fn describe_adjustment(found: Adjustment) -> PyResult<Record> {
    let arrays = |own: isingrs_core::model::Effects| (Array(own.slopes), Array(own.levels));
    record! {
        means: vector(found.means),
        shares: vector(found.shares),
        effects: arrays(found.effects),
        errors: found.errors.map(arrays),
        loadings: Array(found.loadings),
        variances: vector(found.variances),
    }
}

/// The entries of `isingrs._core.Fit`.
pub fn describe(fit: Fit) -> PyResult<Record> {
    let name = |method| match method {
        Method::Proposal => "pseudo_likelihood",
        Method::Exact => "exact",
        Method::Sampled => "monte_carlo",
        Method::Forest => "forest",
    };
    let found = fit.likelihood.as_ref();
    record! {
        model: Model(fit.model),
        means: vector(fit.means),
        rows: fit.rows,
        ridge: fit.ridge,
        is_settled: fit.is_settled,
        adjustment: fit.adjustment.map(describe_adjustment).transpose()?,
        method: found.map(|found| name(found.method)),
        converged: found.is_none_or(|found| found.converged),
        steps: found.map_or(0, |found| found.steps),
        moment_error: found.map_or(0.0, |found| found.mismatch.root_mean_square),
        max_moment_error: found.map_or(0.0, |found| found.mismatch.largest),
    }
}

#[pyfunction]
pub fn canonical_fit(
    runner: &Runner,
    samples: PackedSamples,
    edges: Edges,
    smoothing: f64,
    max_coupling: f64,
) -> PyResult<Record> {
    describe(runner.run(cost::closed_form_fit(&samples, edges.0.len()), |control| {
        fit::fit_canonically(&samples, edges.0, (smoothing, max_coupling), control)
    })?)
}

#[pyfunction]
pub fn fit_on_graph(runner: &Runner, samples: PackedSamples, edges: Edges) -> PyResult<Record> {
    describe(runner.run(cost::UNBOUNDED, |control| {
        fit::fit_on_graph(&samples, (&edges.0, &[]), Start::default(), control)
    })?)
}

#[pyfunction]
pub fn pseudo_likelihood(
    runner: &Runner,
    samples: PackedSamples,
    edges: Option<Edges>,
    ridge: Option<f64>,
) -> PyResult<Record> {
    let edges = edges.map(|edges| edges.0);
    let found = runner.run(cost::UNBOUNDED, |control| {
        fit::pseudo_likelihood(&samples, edges.as_deref(), ridge, control)
    })?;
    record! {
        fit: describe(found.fit)?,
        steps: found.stop.steps,
        converged: found.stop.converged,
        errors: found.errors.map(|errors| (vector(errors.couplings), vector(errors.fields))),
    }
}

#[pyfunction]
pub fn maximum_likelihood(
    runner: &Runner,
    samples: PackedSamples,
    edges: Option<Edges>,
    ridge: Option<f64>,
    exact: Option<bool>,
    effort: f64,
    seed: u64,
) -> PyResult<Record> {
    let (edges, options) = (edges.map(|edges| edges.0), Options { ridge, exact, effort, seed });
    let found = runner.run(cost::UNBOUNDED, |control| {
        fit::maximum_likelihood(&samples, edges.as_deref(), options, control)
    })?;
    record! { fit: describe(found.fit)?, unbounded: edge_array(found.unbounded.into_iter()) }
}

/// For each variable given the rest of its row: the weight of the right guesses, and the log loss.
#[pyfunction]
pub fn prediction_scores(
    runner: &Runner,
    model: IsingModel,
    samples: PackedSamples,
) -> PyResult<Record> {
    let scores = runner.run(cost::predictions(&model, samples.rows()), |control| {
        predictions::prediction_scores(&model, &samples, control)
    })?;
    let [correct, loss] = [0, 1].map(|part| vector(scores.iter().map(|score| score[part])));
    record! { correct, loss }
}

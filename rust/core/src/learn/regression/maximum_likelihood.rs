//! Maximum likelihood on a given or complete graph.

use super::pseudo_likelihood::fitted_edges;
use crate::bits::Samples;
use crate::exact::{Budget, Plan};
use crate::graph::{Adjacency, Edge};
use crate::solve::Coding;
use crate::solve::likelihood::{Mismatch, Target, fit_by_sampling, fit_exactly};
use crate::solve::pseudo::{self, Effort, Ridge};
use crate::{Control, Model, Result};

/// For one exact evaluation, of which a fit takes hundreds.
const EXACT: Budget = Budget::of(4e7);
const START: Effort = Effort { tolerance: 0.1, max_steps: 100 };
const FINISH: Effort = Effort { tolerance: 1e-5, max_steps: 3000 };
/// The prior precision of J where the fit is exact: just enough to keep it finite.
const FAINT_RIDGE: f64 = 1e-4;
/// The same where it is sampled, which cannot see a pull of less than one row.
const WEAK_RIDGE: f64 = 1.0;

#[derive(Debug, Clone)]
pub struct MaximumLikelihood {
    pub model: Model,
    pub is_exact: bool,
    /// The prior precision of J.
    pub ridge: f64,
    pub steps: usize,
    pub converged: bool,
    pub mismatch: Mismatch,
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Whether to use the junction tree; by default, where that is quick.
    pub exact: Option<bool>,
    /// Scales the work that sampling may take.
    pub effort: f64,
    pub seed: u64,
}

/// `None` is the complete graph. Edges at constant variables are left out.
pub fn maximum_likelihood(
    samples: &Samples,
    edges: Option<&[Edge]>,
    options: Options,
    control: &Control,
) -> Result<MaximumLikelihood> {
    let edges = fitted_edges(samples, edges)?;
    let graph = Adjacency::new(samples.variables(), &edges)?;
    let plan = match options.exact {
        None => Plan::search(&graph, EXACT, control)?,
        Some(true) => Some(Plan::new(&graph, control)?),
        Some(false) => None,
    };
    let coding = Coding::new(samples)?;
    let start = pseudo::fit(&coding.samples, &edges, Ridge::Auto, START, control)?;
    // Moments taken from different rows may fit no distribution, so gaps need a real prior.
    let occupied = samples.occupied();
    let has_gaps = edges.as_flattened().iter().any(|&v| samples.observed()[v as usize] < occupied);
    let ridge = match (has_gaps, &plan) {
        (true, _) => start.ridge.max(WEAK_RIDGE),
        (false, Some(_)) => FAINT_RIDGE,
        (false, None) => WEAK_RIDGE,
    };
    let target = Target::new(&coding.samples, &edges, ridge, control)?;
    let start = [start.slopes, start.intercepts].concat();
    let outcome = match &plan {
        Some(plan) => fit_exactly(&target, plan, &start, FINISH, control)?,
        None => fit_by_sampling(&target, start, options.effort, options.seed, control)?,
    };
    let (couplings, fields) = target.spin_parameters(&outcome.parameters);
    Ok(MaximumLikelihood {
        mismatch: target.mismatch(&outcome.moments),
        model: coding.restore(edges.clone(), couplings, fields)?,
        is_exact: plan.is_some(),
        ridge,
        steps: outcome.steps,
        converged: outcome.converged,
    })
}

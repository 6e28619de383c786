//! Maximum likelihood on a given or complete graph.

use super::likelihood::{Goal, Method};
use super::problem::{Fit, Problem};
use super::pseudo::Ridge;
use super::split::Split;
use crate::count::PairTable;
use crate::data::Samples;
use crate::graph::{Adjacency, Edge};
use crate::model::exact::Plan;
use crate::prelude::*;
use crate::regress::Coding;
use crate::tuning::fit::maximum as tuning;

#[derive(Debug, Clone)]
pub struct MaximumLikelihood {
    pub fit: Fit,
    /// The edges at which the likelihood has no maximum, if there is no prior to give it one.
    pub unbounded: Vec<Edge>,
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// The prior precision of J; by default, that which the pseudo-likelihood chooses.
    pub ridge: Option<f64>,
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
    Options { ridge, exact, effort, seed }: Options,
    control: &Control,
) -> Result<MaximumLikelihood> {
    let mut split = Split::whole(samples, edges)?;
    let graph = Adjacency::new(samples.variables(), &split.core)?;
    let is_exact = match exact {
        None => Plan::search(&graph, tuning::EXACT_COST, control)?.is_some(),
        Some(exact) => exact,
    };
    // No chain could flip a column without its copies.
    if edges.is_none() && (ridge.is_none() || !is_exact) {
        split = Split::at_copies(samples, control)?;
    }
    let has_empty_cell = |&edge: &Edge| PairTable::of(samples, edge).0.contains(&0);
    let is_plain = ridge == Some(0.0);
    let unbounded = split.edges().into_iter().filter(|e| is_plain && has_empty_cell(e)).collect();

    // Without a prior, the pseudo-likelihood's optimum could be far from the likelihood's.
    let prior = ridge.map_or(Ridge::Auto(None), |own| Ridge::Fixed(own.max(tuning::WEAK_RIDGE)));
    let mut problem = Problem::new(Coding::new(samples, control)?, split, (None, prior), control)?;
    let start = problem.pseudo_likelihood(&[], tuning::START, control)?;
    let ridge = ridge.map_or(start.ridge, |ridge| ridge.max(tuning::FAINT_RIDGE));
    let (exact_cost, budget) = ((!is_exact).then_some(0.0), tuning::BUDGET * effort);
    let goal = Goal { proposal: None, sampled: tuning::aim, exact_cost, budget, seed };
    let mut fit = problem.likelihood(&start.parameters(), ridge, goal, control)?;
    // The gaps were drawn under the pseudo-likelihood. Steps of EM proper are cheap if exact.
    for _ in 0..tuning::EM_STEPS {
        let exact = fit.likelihood.as_ref().filter(|outcome| outcome.method == Method::Exact);
        let Some(outcome) = exact.filter(|_| problem.em.is_some()) else { break };
        let model = problem.turned_model(&outcome.parameters, control)?;
        let em = problem.em.as_mut().expect("there are gaps");
        problem.table = em.redraw(&model, tuning::draws(em.completed.rows()), control)?;
        fit = problem.likelihood(&outcome.parameters, ridge, goal, control)?;
    }
    Ok(MaximumLikelihood { fit, unbounded })
}

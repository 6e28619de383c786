//! Parameters for a graph that another learner has found.

use super::canonical::canonical_model;
use super::em::Em;
use super::likelihood::Goal;
use super::problem::{Fit, Problem};
use super::pseudo::Ridge;
use super::split::Split;
use crate::data::{Factors, Samples};
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::{Coding, Formula};
use crate::tuning::fit::on_graph as tuning;

/// What the search for a graph hands on, in the spins of [`Coding`].
#[derive(Default)]
pub struct Start<'a> {
    pub em: Option<Em>,
    pub factors: Option<&'a Factors>,
    /// Each variable's regression on about these neighbours, or none.
    pub formulas: &'a [Formula],
}

/// The maximum of the penalised likelihood, to within a tolerance. Bridges have a closed form. On
/// the other edges, the maximum of the pseudo-likelihood is often close enough already. Each edge
/// may have the `precisions` of a prior on its slope. With covariates, or hidden
/// factors, it is that of the pseudo-likelihood, brought to the data's means.
pub fn fit_on_graph(
    samples: &Samples,
    (edges, precisions): (&[Edge], &[f64]),
    Start { em, factors, formulas }: Start,
    control: &Control,
) -> Result<Fit> {
    samples.check_variables(edges.as_flattened())?;
    let mut coding = Coding::new(samples, control)?;
    coding.samples = coding.samples.with_factors(factors);
    let is_adjusted = coding.samples.is_adjusted();
    let split = match is_adjusted {
        true => Split::at_lone_copies(samples, (edges, precisions), control)?,
        false => Split::at_bridges(edges, precisions),
    };
    let problem = Problem::new(coding, split, (em, Ridge::Auto(None)), control)?;
    let effort = if is_adjusted { tuning::ADJUSTED_EFFORT } else { tuning::EFFORT };
    let start = problem.pseudo_likelihood(formulas, effort, control)?;
    if is_adjusted {
        return problem.finish_adjusted(start, true, control);
    }
    let goal = joint_goal(&problem, tuning::STANDS);
    problem.likelihood(&start.parameters(), start.ridge, goal, control)
}

/// For a fit that is asked for a sound joint law, and not for the very maximum.
pub(super) fn joint_goal(problem: &Problem, stands: tuning::Tolerance) -> Goal {
    let budget = tuning::budget(problem.table.size(), problem.split.core.len());
    let (sampled, exact_cost) = (|_| tuning::AIM, Some(tuning::EXACT_COST));
    Goal { proposal: Some(stands), sampled, exact_cost, budget, seed: 0 }
}

/// The parameters of [`canonical_model`], on a table that may have gaps.
pub fn fit_canonically(
    samples: &Samples,
    edges: Vec<Edge>,
    (smoothing, max_coupling): (f64, f64),
    control: &Control,
) -> Result<Fit> {
    let split = Split::whole(samples, Some(&edges))?;
    let problem =
        Problem::new(Coding::new(samples, control)?, split, (None, Ridge::Auto(None)), control)?;
    let turned = canonical_model(&problem.table, edges, smoothing, max_coupling, control)?;
    Ok(problem.describe(problem.coding.restore(&turned)?))
}

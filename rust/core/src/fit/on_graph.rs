//! Parameters for a graph that another learner has found.

use super::canonical::canonical_model;
use super::em::Em;
use super::likelihood::Goal;
use super::problem::{Fit, Problem};
use super::pseudo::Ridge;
use super::split::Split;
use crate::data::Samples;
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::Coding;
use crate::tuning::fit::on_graph as tuning;

/// The maximum of the penalised likelihood, to within a tolerance. Bridges have a closed form. On
/// the other edges, the maximum of the pseudo-likelihood is often close enough already. Each edge
/// may have the `precisions` of a prior on its slope.
pub fn fit_on_graph(
    samples: &Samples,
    (edges, precisions): (&[Edge], &[f64]),
    em: Option<Em>,
    control: &Control,
) -> Result<Fit> {
    samples.check_variables(edges.as_flattened())?;
    let (coding, split) = (Coding::new(samples)?, Split::at_bridges(edges, precisions));
    let problem = Problem::new(coding, split, (em, Ridge::Auto(None)), control)?;
    let start = problem.pseudo_likelihood(tuning::EFFORT, control)?;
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
    let problem = Problem::new(Coding::new(samples)?, split, (None, Ridge::Auto(None)), control)?;
    let turned = canonical_model(&problem.table, edges, smoothing, max_coupling, control)?;
    Ok(problem.describe(problem.coding.restore(&turned)?))
}

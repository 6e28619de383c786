//! The penalised likelihood on a graph, whose maximum has the data's means and correlations.
//!
//! Conditionals can be right while the joint law is far off: on data with a hidden cause, or where
//! groups of variables flip together. Only the likelihood sees that. It is concave, and on a forest
//! its maximum has a closed form, so a fit always has something right to fall back on:
//!
//! ```text
//! best = the best forest in the graph
//! θ = a proposal, such as the maximum of the pseudo-likelihood
//! repeat:
//!     measure log Z and the moments at θ
//!     if θ has the data's activity and is likelier than best:  best = θ
//!     stop if best is within the goal, or the budget is spent
//!     θ = the maximum of the likelihood, as far as the measurement can tell
//! ```
//!
//! Parameters and moments are vectors with one entry for each edge, and then one for each variable.

mod conditional;
mod cuts;
mod descent;
mod exact;
mod forest;
mod hessian;
mod measurement;
mod reweighting;
mod rivals;
mod sampled;
mod starts;
mod target;

pub use self::conditional::{is_warm, match_means};
use self::target::TargetMoments;
pub use self::target::{Mismatch, Tolerance};
use crate::data::Samples;
use crate::fit::pseudo::SlopePrior;
use crate::graph::{Adjacency, Edge};
use crate::model::exact::Plan;
use crate::model::infer::beliefs_from_above;
use crate::prelude::*;
use crate::tuning::fit::likelihood as tuning;

/// How a fit ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    /// The proposal was within the goal.
    Proposal,
    Exact,
    Sampled,
    /// Nothing likelier than the best forest had the data's activity.
    Forest,
}

/// What a fit aims at, and may spend on it.
#[derive(Debug, Clone, Copy)]
pub struct Goal {
    /// Within which the proposal stands, if it may.
    pub proposal: Option<Tolerance>,
    /// Within which sampling stops, given the nanoseconds spent.
    pub sampled: fn(f64) -> Tolerance,
    /// The most that one exact evaluation may cost; `None` insists on it.
    pub exact_cost: Option<f64>,
    /// In nanoseconds, from sizes and never from a clock.
    pub budget: f64,
    pub seed: u64,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub parameters: Vec<f64>,
    pub method: Method,
    pub steps: usize,
    /// Whether it is within the goal.
    pub converged: bool,
    /// In standard errors of the data, beyond what the prior accounts for.
    pub mismatch: Mismatch,
}

/// Parameters with what is known of their model.
#[derive(Debug, Clone)]
struct Measured {
    parameters: Vec<f64>,
    moments: Vec<f64>,
    /// In 0/1 coding.
    log_partition: f64,
    /// The negative log posterior, and its standard error.
    loss: f64,
    error: f64,
}

impl Measured {
    /// Whether it is at least as likely as another, beyond the chance of their measurements.
    fn beats(&self, other: &Self) -> bool {
        self.loss + tuning::CHANCE * self.error.hypot(other.error) <= other.loss
    }
}

/// `signs` tell which variables the table has turned, and `priors` are the precision of every J and
/// narrower ones about zero for single slopes.
/// Variables without an edge get their own log odds.
pub fn maximise(
    (samples, signs): (&Samples, &[f64]),
    (edges, proposal): (&[Edge], &[f64]),
    priors: (f64, &[SlopePrior]),
    goal: Goal,
    control: &Control,
) -> Result<Outcome> {
    let graph = Adjacency::new(samples.variables(), edges)?;
    let linked = Vec::from_iter((0..graph.nodes() as u32).filter(|&v| graph.degree(v as _) > 0));
    let target = TargetMoments::new((samples, signs), &linked, edges, priors, control)?;
    let (slopes, intercepts) = proposal.split_at(edges.len());
    let start = slopes.iter().copied().chain(linked.iter().map(|&v| intercepts[v as usize]));
    let mut outcome = maximise_on(&target, start.collect(), goal, control)?;
    let found = outcome.parameters.split_off(edges.len());
    outcome.parameters.extend((0..graph.nodes()).map(|v| samples.log_odds(v)));
    zip(linked, found).for_each(|(v, own)| outcome.parameters[edges.len() + v as usize] = own);
    Ok(outcome)
}

fn maximise_on(
    target: &TargetMoments,
    proposal: Vec<f64>,
    goal: Goal,
    control: &Control,
) -> Result<Outcome> {
    let (model, forest) = (target.model(&proposal)?, forest::best(target, control)?);
    let stands = |at: &Measured| {
        at.beats(&forest) && goal.proposal.is_some_and(|own| target.discrepancy(at, own) <= 1.0)
    };
    // Belief propagation clears most sparse fits. From above, it finds a mode of the rare values.
    if goal.proposal.is_some() && model.edges().len() <= tuning::SPARSE * model.variables() {
        let beliefs = beliefs_from_above(&model, control)?;
        let at = target.measured(proposal.clone(), beliefs.marginals, beliefs.log_partition);
        if stands(&at) {
            return Ok(target.outcome(at, Method::Proposal, 0, true));
        }
    }
    let plan = match goal.exact_cost {
        Some(cost) => Plan::search(model.graph(), cost, control)?,
        None => Some(Plan::new(model.graph(), control)?),
    };
    let Some(plan) = plan else {
        return sampled::maximise(target, proposal, forest, goal, control);
    };
    let at = exact::measure(target, &plan, proposal, control)?;
    if stands(&at) {
        return Ok(target.outcome(at, Method::Proposal, 0, true));
    }
    let start = if at.loss <= forest.loss { at.parameters } else { forest.parameters };
    exact::maximise(target, &plan, &start, control)
}

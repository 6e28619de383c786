//! What a caller asks of inference.

use crate::Model;
use crate::model::exact::Plan;
use crate::prelude::*;
use crate::tuning::model::inference as tuning;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Exact,
    BeliefPropagation,
    MonteCarlo,
}

/// How belief propagation updates its messages, and when that stops.
#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    /// The weight of the old message, below 1. `None` starts undamped and damps once that stalls.
    pub damping: Option<f64>,
    pub max_iterations: usize,
    /// The residual at which messages count as converged.
    pub tolerance: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// `None` is exact where that is affordable, belief propagation where its error is proved
    /// to be within the tolerance, and else Monte Carlo.
    pub method: Option<Method>,
    /// The error bound or standard error that is asked of a marginal.
    pub tolerance: f64,
    /// Scales the work that is thought affordable.
    pub effort: f64,
    pub schedule: Schedule,
    pub seed: u64,
}

impl Settings {
    /// The junction tree, if this is a case for exact inference.
    pub(super) fn plan(&self, model: &Model, control: &Control) -> Result<Option<Plan>> {
        match self.method {
            Some(Method::Exact) => Plan::new(model.graph(), control).map(Some),
            None => Plan::search(model.graph(), tuning::AFFORDABLE * self.effort, control),
            Some(_) => Ok(None),
        }
    }
}

/// What a caller needs to be accurate. The rest of an answer may be rough or empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Marginals,
    Partition,
    Both,
}

/// A question about a model without evidence.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub model: &'a Model,
    pub need: Need,
    pub settings: Settings,
    pub monitor: Monitor<'a>,
}

impl Query<'_> {
    /// The error that is asked of log Z.
    pub fn partition_tolerance(&self) -> f64 {
        self.settings.tolerance * tuning::partition_slack(self.model.variables())
    }
}

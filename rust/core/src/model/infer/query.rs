//! The choice among the methods, and evidence.

use super::answer::{Accuracy, Inference};
use super::settings::{Method, Need, Query, Settings};
use super::{bounds, leaves, monte_carlo, propagation};
use crate::Model;
use crate::model::exact::{Marginals, Plan};
use crate::prelude::*;

/// Marginals and log Z given `evidence`, which has -1, +1, or 0 for a free variable.
pub fn infer(
    model: &Model,
    evidence: &[i8],
    settings: &Settings,
    control: &Control,
) -> Result<Inference> {
    let given = model.condition(evidence)?;
    let mut found = ask(&given.model, Need::Both, settings, control)?;
    if given.free.len() < model.variables() {
        found.lift(&given, model, evidence.iter().map(|&spin| f64::from(spin > 0)).collect());
        found.log_partition += model.log_weight(evidence);
    }
    Ok(found)
}

/// log Z alone, which can take much less time and memory.
pub fn log_partition(
    model: &Model,
    settings: &Settings,
    control: &Control,
) -> Result<(f64, Accuracy)> {
    ask(model, Need::Partition, settings, control)
        .map(|found| (found.log_partition, found.accuracy))
}

fn ask(model: &Model, need: Need, settings: &Settings, control: &Control) -> Result<Inference> {
    let (plan, monitor) = (settings.plan(model, control)?, Monitor { control, shown: true });
    solve(Query { model, need, settings: *settings, monitor }, plan.as_ref())
}

/// `plan` comes from [`Settings::plan`].
pub(super) fn solve(query: Query, plan: Option<&Plan>) -> Result<Inference> {
    let Query { model, need, settings, monitor } = query;
    if let Some(plan) = plan {
        monitor.begin("Summing over the junction tree", 0);
        let (marginals, log_partition) = if need == Need::Partition {
            (Marginals::default(), plan.log_partition(model, monitor.control)?)
        } else {
            let laws = plan.factorize(model, monitor.control)?;
            (laws.marginals(monitor.control)?, laws.log_partition())
        };
        return Ok(Inference { marginals, log_partition, accuracy: Accuracy::Exact });
    }
    match settings.method {
        Some(Method::BeliefPropagation) => propagation::beliefs(query),
        Some(_) => monte_carlo::estimate(query, model.fields()),
        None => match bounds::proved_beliefs(query) {
            Err(None) => leaves::estimate_on_core(query),
            Err(Some(error)) => Err(error),
            Ok(found) => Ok(found),
        },
    }
}

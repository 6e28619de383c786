//! Loopy belief propagation (Pearl, 1988), whose fixed points are stationary points of the Bethe
//! free energy (Yedidia, Freeman and Weiss, 2005). All messages are updated at once.

mod arithmetic;
mod iterate;
mod wiring;

use bytemuck::{must_cast, must_cast_slice};

use self::arithmetic::{fits_odds, normalise};
use self::iterate::{iterate, product};
use self::wiring::Wiring;
use super::answer::{Accuracy, Inference};
use super::settings::{Query, Schedule};
use crate::Model;
use crate::model::exact::Marginals;
use crate::model::exact::domain::{Domain, Logarithms, PlainWeights};
use crate::prelude::*;
use crate::tuning::model::{LARGE_GRAIN, propagation as tuning};

/// The beliefs and the Bethe approximation of log Z, without bounds on their errors.
pub fn beliefs(Query { model, settings, monitor, .. }: Query) -> Result<Inference> {
    let run = if fits_odds(model) { bethe::<PlainWeights> } else { bethe::<Logarithms> };
    run(model, 0.0, settings.schedule, monitor)
}

/// The same from messages that favour +1. They need not have settled.
pub fn beliefs_from_above(model: &Model, control: &Control) -> Result<Inference> {
    let (max_iterations, tolerance) = tuning::ROUGH;
    let schedule = Schedule { damping: None, max_iterations, tolerance };
    // Odds beyond e^300 could overflow.
    let degree = (0..model.variables()).map(|v| model.graph().degree(v)).fold(1, usize::max);
    let start = (150.0 / degree as f64).min(tuning::START_FROM_ABOVE);
    let run = if fits_odds(model) { bethe::<PlainWeights> } else { bethe::<Logarithms> };
    run(model, start, schedule, Monitor { control, shown: false })
}

/// log Z ≈ Σ log Z_ij - Σ (degree_i - 1) log Z_i, where each Z normalises a belief. Weights are
/// relative to the state with all spins at -1. Each message starts as the field `start`.
fn bethe<D: Domain>(
    model: &Model,
    start: f64,
    schedule: Schedule,
    monitor: Monitor,
) -> Result<Inference> {
    let wiring = &Wiring::new::<D>(model)?;
    let (ref messages, convergence) = iterate::<D>(wiring, start, schedule, monitor)?;
    let groups = (0..wiring.own.len()).into_par_iter().with_min_len(LARGE_GRAIN);
    let incoming = |k| wiring.slots(k..k + 1).map(|slot| wiring.incoming(slot, messages));
    let totals: Vec<_> = groups.map(|k| incoming(k).fold(wiring.own[k], product::<D>).0).collect();
    let total = |v: usize| totals.as_flattened()[wiring.ranks[v] as usize];
    let (nodes, node_terms) = tabulate(model.variables(), |v| {
        let ([_, up], log_total) = normalise::<D, 2>([D::ONE, total(v)]);
        (up, (1.0 - model.graph().degree(v) as f64) * log_total - model.fields()[v])
    });
    let (edges, edge_terms) = tabulate(model.edges().len(), |edge| {
        let (ends, places) = (model.edges()[edge], wiring.places[edge].map(|p| p as usize));
        let received = |end: usize| must_cast_slice::<_, f64>(messages)[places[1 - end]];
        let [a, b] = [0, 1].map(|end| D::over(total(ends[end] as usize), received(end)));
        let link = must_cast_slice::<_, f64>(&wiring.links)[places[0]];
        let weights = [D::ONE, D::times(b, link), D::times(a, link), D::times(a, b)];
        let (table, log_total) = normalise::<D, 4>(weights);
        (must_cast(table), log_total + model.couplings()[edge])
    });
    let (marginals, log_partition) = (Marginals { nodes, edges }, node_terms + edge_terms);
    let accuracy = Accuracy::Bethe { convergence, bounds: None };
    Ok(Inference { marginals, log_partition, accuracy })
}

/// The first part of each `entry`, and the sum of the second parts, in chunks for precision.
fn tabulate<T: Send>(len: usize, entry: impl Fn(usize) -> (T, f64) + Sync + Send) -> (Vec<T>, f64) {
    let (mut table, mut terms) = (Vec::new(), Vec::new());
    let entries = (0..len).into_par_iter().with_min_len(LARGE_GRAIN).map(entry);
    entries.unzip_into_vecs(&mut table, &mut terms);
    (table, terms.chunks(LARGE_GRAIN).map(|terms| terms.iter().sum::<f64>()).sum())
}

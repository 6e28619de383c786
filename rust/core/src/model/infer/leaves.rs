//! Sums out the trees that hang from a graph, so that only the rest needs sampling. A variable with
//! many strongly coupled leaves could otherwise never flip.

use std::borrow::Cow;

use super::answer::{Accuracy, Inference};
use super::monte_carlo::estimate;
use super::settings::Query;
use crate::Conditioned;
use crate::graph::peel_leaves;
use crate::model::exact::Marginals;
use crate::model::sample::modes::log_total;
use crate::prelude::*;

/// Monte Carlo on the model without its leaves, whose weight goes into their parents' fields.
pub fn estimate_on_core(query: Query) -> Result<Inference> {
    let (whole, n) = (query.model, query.model.variables());
    let (mut fields, mut is_gone) = (whole.fields().to_vec(), vec![false; n]);
    let (mut leaves, mut log_weight) = (Vec::new(), 0.0);
    // For each variable, half of what being +1 adds to the entropy of the trees that hang from it.
    let mut entropies = vec![0.0; n];
    for (leaf, parent) in peel_leaves(whole.graph()) {
        let Some((parent, edge)) = parent else { continue };
        // The leaf's field, with the parent at -1 and at +1.
        let given = [-1.0, 1.0].map(|spin| fields[leaf] + spin * whole.couplings()[edge]);
        let [down, up] = given.map(log_total);
        fields[parent] += (up - down) / 2.0;
        log_weight += (up + down) / 2.0;
        let entropy = |field: f64| log_total(field) + (entropies[leaf] - field) * field.tanh();
        entropies[parent] += (entropy(given[1]) - entropy(given[0])) / 2.0;
        is_gone[leaf] = true;
        leaves.push((leaf, parent, edge, given));
    }
    let free: Vec<u32> = (0..n as u32).filter(|&v| !is_gone[v as usize]).collect();
    let core = Conditioned { model: Cow::Owned(whole.induced(&free, |v, _| fields[v])), free };
    let net = Vec::from_iter(core.free.iter().map(|&v| fields[v as usize] - entropies[v as usize]));
    let mut found = estimate(Query { model: &core.model, ..query }, &net)?;
    found.log_partition += log_weight;
    if found.marginals.nodes.is_empty() {
        return Ok(found);
    }

    found.lift(&core, whole, vec![0.0; n]);
    let Accuracy::Sampled { nodes: errors, .. } = &mut found.accuracy else {
        unreachable!("the core is sampled")
    };
    let Marginals { nodes, edges } = &mut found.marginals;
    for (leaf, parent, edge, fields) in leaves.into_iter().rev() {
        let laws = fields.map(|field| [-field, field].map(|f| (f - log_total(field)).exp()));
        let weights = [1.0 - nodes[parent], nodes[parent]];
        let [[a, b], [c, d]] = [0, 1].map(|side| laws[side].map(|p| p * weights[side]));
        edges[edge] = if parent < leaf { [[a, b], [c, d]] } else { [[a, c], [b, d]] };
        nodes[leaf] = (b + d).min(1.0);
        errors[leaf] = errors[parent] * (laws[1][1] - laws[0][1]).abs();
    }
    Ok(found)
}

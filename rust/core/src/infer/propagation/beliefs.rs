//! From messages to beliefs and the Bethe approximation of log Z.

use std::iter::zip;

use rayon::prelude::*;

use crate::Model;
use crate::exact::Marginals;

/// The terms that one thread sums at a time. Fixed, so that the sum does not depend on threads.
const SHARE: usize = 4096;

/// `incoming(edge)` is the fields that the edge's lower and higher end receive along it.
///
/// log Z ≈ Σ log Z_ij - Σ (degree_i - 1) log Z_i, where each Z normalises a belief.
pub fn bethe(
    model: &Model,
    incoming: impl Fn(usize) -> [f64; 2] + Send + Sync,
) -> (Marginals, f64) {
    let edges = (0..model.edges().len()).into_par_iter().with_min_len(SHARE);
    let received: Vec<[f64; 2]> = edges.map(incoming).collect();
    let mut totals = model.fields().to_vec();
    for (ends, fields) in zip(model.edges(), &received) {
        zip(ends, fields).for_each(|(&end, field)| totals[end as usize] += field);
    }
    let (nodes, node_terms) = tabulate(model.variables(), |v| {
        let ([_, up], log_total) = normalise([-totals[v], totals[v]]);
        (up, (1.0 - model.graph().degree(v) as f64) * log_total)
    });
    let (edges, edge_terms) = tabulate(received.len(), |edge| {
        let [a, b] =
            [0, 1].map(|end| totals[model.edges()[edge][end] as usize] - received[edge][end]);
        let j = model.couplings()[edge];
        let (table, log_total) = normalise([j - a - b, b - a - j, a - b - j, j + a + b]);
        (bytemuck::must_cast(table), log_total)
    });
    (Marginals { nodes, edges }, node_terms + edge_terms)
}

/// The first part of each `entry`, and the sum of the second parts.
fn tabulate<T: Default + Clone + Send>(
    len: usize,
    entry: impl Fn(usize) -> (T, f64) + Sync,
) -> (Vec<T>, f64) {
    let mut table = vec![T::default(); len];
    let sums = table.par_chunks_mut(SHARE).enumerate().map(|(share, cells)| {
        let mut sum = 0.0;
        for (index, cell) in zip(share * SHARE.., cells) {
            let term;
            (*cell, term) = entry(index);
            sum += term;
        }
        sum
    });
    let sum = sums.collect::<Vec<f64>>().iter().sum();
    (table, sum)
}

/// The probabilities with these log-weights, and the log of the total weight.
#[inline]
fn normalise<const N: usize>(logs: [f64; N]) -> ([f64; N], f64) {
    let top = logs.into_iter().fold(f64::MIN, f64::max);
    let weights = logs.map(|log| (log - top).exp());
    let total: f64 = weights.iter().sum();
    (weights.map(|weight| weight / total), top + total.ln())
}

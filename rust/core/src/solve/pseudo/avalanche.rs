//! A repair for the one way in which pseudo-likelihood is known to fail badly.
//!
//! It sees only states one flip away from the data. With many positive couplings among rare events,
//! it can give nearly all probability to a far state in which most of them occur at once. A small
//! change to the least certain parameters, spread over all of them, removes that.

use std::iter::zip;

use super::PseudoFit;
use crate::bits::{Samples, set_bits};
use crate::graph::Adjacency;
use crate::{Control, Result};

const SWEEPS: usize = 8;
const MAX_CORRECTIONS: usize = 40;
/// A state is far when its mean squared distance from the data's means is this many variances.
const FAR: f64 = 0.5;
/// The loss of log-likelihood, in nats per row, from which a far state is corrected.
const HARM: f64 = 0.3;
/// The probability that it may then have beyond its share of the rows.
const ALLOWANCE: f64 = 0.002;

/// Corrects each connected part of the graph that needs it, and returns whether any did.
pub fn suppress_avalanches(
    samples: &Samples,
    graph: &Adjacency,
    fit: &mut PseudoFit,
    control: &Control,
) -> Result<bool> {
    let means: Vec<f64> = (0..graph.nodes()).map(|node| samples.share(node)).collect();
    let (mut high, mut low, mut corrected) = (means.clone(), means.clone(), false);
    for nodes in graph.components().iter().filter(|nodes| nodes.len() > 2) {
        let part = Part { graph, nodes, means: &means };
        let mut allowed = None;
        for _ in 0..MAX_CORRECTIONS {
            control.check()?;
            if !part.relax(fit, 1.0, &mut high, |state| part.is_far(state)) {
                break;
            }
            part.relax(fit, 0.0, &mut low, |_| true);
            let masses = [&high, &low, &means].map(|state| part.log_mass(fit, state));
            let base = if masses[1] > masses[2] { &low } else { &means };
            let log_odds = masses[0] - masses[1].max(masses[2]);
            let allowed = *allowed.get_or_insert_with(|| {
                let share = part.share_nearer(samples, &high, base);
                let softplus = |x: f64| x.max(0.0) + (-x.abs()).exp().ln_1p();
                let harm = softplus(log_odds) - share * log_odds - entropy(share);
                let allowed = ((share + ALLOWANCE) / (1.0 - share)).ln();
                if harm > HARM { allowed } else { f64::INFINITY }
            });
            if log_odds < allowed + 0.1 {
                break;
            }
            part.lower(fit, &high, base, log_odds - allowed);
            corrected = true;
        }
    }
    Ok(corrected)
}

/// A connected part of the graph. A state gives each variable's probability of +1.
struct Part<'a> {
    graph: &'a Adjacency,
    nodes: &'a [u32],
    means: &'a [f64],
}

impl Part<'_> {
    fn nodes(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().map(|&node| node as usize)
    }

    /// Each neighbour, with its edge.
    fn around(&self, node: usize) -> impl Iterator<Item = (usize, usize)> {
        zip(self.graph.neighbours(node), self.graph.edge_ids(node))
            .map(|(&v, &e)| (v as usize, e as usize))
    }

    fn is_far(&self, state: &[f64]) -> bool {
        let distance = |v: usize| {
            (state[v] - self.means[v]).powi(2) / (self.means[v] * (1.0 - self.means[v]) + 1e-12)
        };
        self.nodes().map(distance).sum::<f64>() > FAR * self.nodes.len() as f64
    }

    /// Mean-field sweeps from a uniform state. Returns false as soon as `go_on` does.
    fn relax(
        &self,
        fit: &PseudoFit,
        start: f64,
        state: &mut [f64],
        go_on: impl Fn(&[f64]) -> bool,
    ) -> bool {
        self.nodes().for_each(|node| state[node] = start);
        (0..SWEEPS).all(|_| {
            for node in self.nodes() {
                let pull: f64 =
                    self.around(node).map(|(v, edge)| fit.slopes[edge] * state[v]).sum();
                state[node] = 1.0 / (1.0 + (-fit.intercepts[node] - pull).exp());
            }
            go_on(state)
        })
    }

    /// The log of the weight of all configurations around a state: its mean-field value, and
    /// what each edge gains by correlating its ends.
    fn log_mass(&self, fit: &PseudoFit, state: &[f64]) -> f64 {
        let variance = |node: usize| state[node] * (1.0 - state[node]);
        let of_node = |i: usize| {
            let of_edge = |(j, edge): (usize, usize)| {
                let slope = fit.slopes[edge];
                slope * state[i] * state[j]
                    + (1.0 + slope * slope * variance(i) * variance(j)).sqrt()
                    - 1.0
            };
            fit.intercepts[i] * state[i]
                + entropy(state[i])
                + self.around(i).map(of_edge).sum::<f64>() / 2.0
        };
        self.nodes().map(of_node).sum()
    }

    /// The share of the rows that lie nearer to `far` than to `base`, going by their seen cells.
    fn share_nearer(&self, samples: &Samples, far: &[f64], base: &[f64]) -> f64 {
        let mut leanings = vec![0.0; samples.rows()];
        let mut add = |words: &[u64], amount: f64| {
            for (word, &bits) in words.iter().enumerate() {
                set_bits(bits).for_each(|bit| leanings[64 * word + bit] += amount);
            }
        };
        let mut border = 0.0;
        for node in self.nodes() {
            add(samples.values().words(node), far[node] - base[node]);
            let middle = (far[node] * far[node] - base[node] * base[node]) / 2.0;
            match samples.seen() {
                Some(seen) => add(seen.words(node), -middle),
                None => border += middle,
            }
        }
        let weight = |row: usize| samples.weights().map_or(1, |weights| weights.counts()[row]);
        let nearer: u64 =
            (0..samples.rows()).filter(|&row| leanings[row] > border).map(weight).sum();
        nearer as f64 / samples.occupied() as f64
    }

    /// Lowers the log odds of `far` against `base` by `amount`, at the least cost to the fit.
    fn lower(&self, fit: &mut PseudoFit, far: &[f64], base: &[f64], amount: f64) {
        let product = |state: &[f64], i: usize, j: usize| {
            (state[i] - self.means[i]) * (state[j] - self.means[j])
        };
        let contrast = |i: usize, j: usize| product(far, i, j) - product(base, i, j);
        let (of_edges, of_nodes) = fit.curvatures.split_at(fit.slopes.len());
        let mut reach = 0.0;
        for i in self.nodes() {
            reach += (far[i] - base[i]).powi(2) / of_nodes[i];
            reach += self
                .around(i)
                .map(|(j, edge)| contrast(i, j).powi(2) / of_edges[edge] / 2.0)
                .sum::<f64>();
        }
        for i in self.nodes() {
            fit.intercepts[i] -= amount / reach * (far[i] - base[i]) / of_nodes[i];
            for (j, edge) in self.around(i) {
                let change = amount / reach * contrast(i, j) / of_edges[edge];
                fit.slopes[edge] -= change / 2.0;
                fit.intercepts[i] += change * self.means[j];
            }
        }
    }
}

fn entropy(p: f64) -> f64 {
    [p, 1.0 - p].iter().map(|p| -p * p.max(1e-300).ln()).sum()
}

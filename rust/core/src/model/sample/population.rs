//! Weighted islands of chains that together follow a model's law, and the errors of their averages.

use std::ops::Range;

use super::annealing::{Estimate, ISLAND};
use super::chains::Chains;
use crate::Model;
use crate::data::BitMatrix;
use crate::prelude::*;

/// The islands of one run of annealing, which stand for one part of the states.
struct Stratum {
    islands: Range<usize>,
    /// The part's share of Z, and the relative error of its mass.
    share: f64,
    error: f64,
}

/// Chains at the model's own temperature, of equal weight within each island.
pub struct Population {
    pub chains: Chains,
    /// log Z and its standard error.
    pub log_partition: f64,
    pub error: f64,
    /// By which to average over the islands, and their logarithms, which do not underflow.
    pub weights: Vec<f64>,
    pub log_weights: Vec<f64>,
    strata: Vec<Stratum>,
}

impl Population {
    /// From the chains and the mass of each part of the states.
    pub(super) fn new(model: &Model, parts: &[(BitMatrix, Estimate)], seed: u64) -> Result<Self> {
        let top = parts.iter().map(|part| part.1.log_mass).fold(f64::MIN, f64::max);
        let total: f64 = parts.iter().map(|part| (part.1.log_mass - top).exp()).sum();
        let (log_partition, count) = (top + total.ln(), parts.iter().map(|p| p.0.rows()).sum());
        let mut spins = BitMatrix::zeros(count, model.variables())?;
        let (mut log_weights, mut strata) = (Vec::new(), Vec::new());
        for (own, Estimate { log_mass, error, weights, .. }) in parts {
            let (first, log_share) = (log_weights.len(), log_mass - log_partition);
            spins.paste_rows(ISLAND * first, own);
            log_weights.extend(weights.iter().map(|weight| log_share + weight.ln()));
            let islands = first..log_weights.len();
            strata.push(Stratum { islands, share: log_share.exp(), error: *error });
        }
        let mut chains = Chains::new(model, count, seed)?;
        chains.set_spins(&spins);
        let error = strata.iter().map(|own| (own.share * own.error).powi(2)).sum::<f64>().sqrt();
        let weights = log_weights.iter().map(|log| log.exp()).collect();
        Ok(Self { chains, log_partition, error, weights, log_weights, strata })
    }

    /// The islands of each stratum.
    pub fn strata(&self) -> impl Iterator<Item = Range<usize>> {
        self.strata.iter().map(|stratum| stratum.islands.clone())
    }

    /// The weighted mean of one value for each island.
    pub fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        self.weights.iter().enumerate().map(|(island, weight)| weight * value(island)).sum()
    }

    /// The standard error of an estimate that moves by `influence` of an island times a change in
    /// that island's weight. For a mean, that is the island's value less the mean; for log Z, one.
    pub fn error_of(&self, influence: impl Fn(usize) -> f64) -> f64 {
        let variance = |&Stratum { ref islands, share, error }: &Stratum| {
            let terms = || islands.clone().map(|k| (self.weights[k] / share, influence(k)));
            let mean: f64 = terms().map(|(weight, influence)| weight * influence).sum();
            let (count, mut variance) = (islands.len() as f64, (mean * error).powi(2));
            for (weight, influence) in terms() {
                let own = weight * (influence - mean);
                let shared = 2.0 * mean * (weight * count - 1.0) / (count - 1.0);
                variance += own * (own / (1.0 - weight).max(count.recip()) + shared);
            }
            share * share * variance.max(0.0)
        };
        self.strata.iter().filter(|own| own.share > 1e-100).map(variance).sum::<f64>().sqrt()
    }
}

//! Annealed importance sampling from an independent law (Neal, 2001), with resampling.
//!
//! Chains live on *islands* of 64, one word of bits each, and are resampled only within their
//! island (Vergé and others, 2015). So the islands are independent, and their spread gives
//! standard errors even where chains cannot cross between modes.

use rand::RngExt;

use super::chains::Chains;
use super::modes::log_total;
use crate::Model;
use crate::data::BitMatrix;
use crate::prelude::*;
use crate::rng::{self, child_seed};
use crate::simd::dot;
use crate::tuning::model::annealing as tuning;

pub const ISLAND: usize = 64;

/// How many islands anneal, and by how much one step spreads their log-weights.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    pub islands: usize,
    pub stride: f64,
}

impl Pace {
    pub const FIRST: Self = Self { islands: tuning::FEWEST_ISLANDS, stride: tuning::FIRST_STRIDE };

    /// For `growth` times the work, with up to `widening` times the islands.
    pub fn grown(self, growth: f64, widening: f64) -> Self {
        let islands = (self.islands << widening.log2() as u32).min(tuning::MOST_ISLANDS);
        Self { islands, stride: self.stride / (growth * self.islands as f64 / islands as f64) }
    }
}

/// Chains that have reached the model, of equal weight within each island.
pub(super) struct Run {
    pub chains: Chains,
    pub spins: BitMatrix,
    /// The fields of the independent law that they started from.
    pub start: Vec<f64>,
    pub pace: Pace,
    /// Each island's estimate of log Z.
    log_partitions: Vec<f64>,
    /// The work that it took, in sweeps of one island. Weighing costs about a sweep too.
    pub sweeps: f64,
}

/// The log of the total weight of some states, with its standard error, and the weights by which
/// to average over the islands.
pub(super) struct Estimate {
    pub log_mass: f64,
    pub error: f64,
    /// How many islands carry it.
    pub effective: f64,
    pub weights: Vec<f64>,
}

/// Sets the chains to the law that is `beta` of the way to the model from independent spins with
/// the fields `start`.
pub fn set_beta(chains: &mut Chains, model: &Model, start: &[f64], beta: f64) {
    let couplings: Vec<f64> = model.couplings().iter().map(|j| beta * j).collect();
    let fields = zip(start, model.fields()).map(|(from, to)| (1.0 - beta) * from + beta * to);
    chains.set_parameters(&couplings, &fields.collect::<Vec<_>>());
}

impl Run {
    pub fn new(
        model: &Model,
        start: Vec<f64>,
        pace: Pace,
        seed: u64,
        monitor: Monitor,
    ) -> Result<Self> {
        let Pace { islands, stride } = pace;
        let mut chains = Chains::new(model, islands * ISLAND, child_seed(seed, 0))?;
        let mut log_partitions = vec![start.iter().copied().map(log_total).sum(); islands];
        let gained: Vec<f64> = zip(model.fields(), &start).map(|(to, from)| to - from).collect();
        let log_weights = chains.log_weigher(model.couplings(), &gained);
        set_beta(&mut chains, model, &start, 0.0);
        chains.sweep(1, monitor.control)?;
        let mut weights = vec![[1.0 / ISLAND as f64; ISLAND]; islands];
        let (mut beta, mut sweeps, mut rng) = (0.0f64, 0.0, rng::stream(seed, 1));
        monitor.begin("Annealing", 1000);
        while beta < 1.0 {
            let exponents = log_weights(&chains);
            let exponents = exponents.as_chunks::<ISLAND>().0;
            let variances = zip(exponents, &weights).map(|(own, weights)| variance(own, weights));
            let variance = variances.sum::<f64>() / islands as f64;
            let rise = stride * tuning::rise(beta, variance, model.variables());
            let next = (beta + rise).min(1.0);
            let islands_in = zip(zip(&mut weights, exponents), &mut log_partitions);
            for ((weights, exponents), log_partition) in islands_in {
                *log_partition += reweigh(weights, exponents, next - beta);
            }
            monitor.advance((1e3 * next) as usize - (1e3 * beta) as usize)?;
            (beta, sweeps) = (next, sweeps + 2.0 * islands as f64);
            let effective: f64 = weights.iter().map(|weights| effective_size(weights)).sum();
            if beta == 1.0 || effective < tuning::RESAMPLE_BELOW * chains.count() as f64 {
                let mut parents = Vec::with_capacity(chains.count());
                for (island, weights) in weights.iter_mut().enumerate() {
                    let picked = systematic(weights, ISLAND, rng.random());
                    parents.extend(picked.map(|parent| ISLAND * island + parent));
                    weights.fill(1.0 / ISLAND as f64);
                }
                chains.resample(&parents, monitor.control)?;
            }
            set_beta(&mut chains, model, &start, beta);
            chains.sweep(1, monitor.control)?;
        }
        Ok(Self { spins: chains.spins()?, chains, start, pace, log_partitions, sweeps })
    }

    /// Of all states.
    pub fn total(&self) -> Estimate {
        Estimate::new(&self.log_partitions)
    }

    /// Of the states that the `chosen` chains stand for. An island has `least` of those or more.
    pub fn estimate(&self, chosen: impl Fn(usize) -> bool, least: f64) -> Estimate {
        let restrict = |(island, log_partition): (usize, &f64)| {
            let count = (ISLAND * island..ISLAND * (island + 1)).filter(|&c| chosen(c)).count();
            log_partition + ((count as f64).max(least) / ISLAND as f64).ln()
        };
        Estimate::new(&Vec::from_iter(self.log_partitions.iter().enumerate().map(restrict)))
    }

    /// The spins, with each island that has `chosen` chains made up of those alone.
    pub fn refill(&self, chosen: impl Fn(usize) -> bool, control: &Control) -> Result<BitMatrix> {
        let parents = (0..self.spins.rows()).step_by(ISLAND).flat_map(|first| {
            let kept = Vec::from_iter((first..first + ISLAND).filter(|&chain| chosen(chain)));
            (0..ISLAND).map(move |k| kept.get(k * kept.len() / ISLAND).copied().unwrap_or(first))
        });
        self.spins.select_rows(&Vec::from_iter(parents), control)
    }

    /// Whether another run's marginals are within the errors of this one's. A mode that only the
    /// other has found inflates its errors, so those excuse nothing.
    pub fn has_means_of(&self, other: &Self) -> bool {
        let weights = [self, other].map(|run| run.total().weights);
        (0..self.spins.columns()).into_par_iter().all(|v| {
            let [own, others] = [self, other].map(|run| {
                let share = |word: &u64| f64::from(word.count_ones()) / ISLAND as f64;
                Vec::from_iter(run.spins.words(v).iter().map(share))
            });
            let error = (variance(&own, &weights[0]) / effective_size(&weights[0])).sqrt();
            let gap = dot(&own, &weights[0]) - dot(&others, &weights[1]);
            gap.abs() <= tuning::marginal_slack(error)
        })
    }
}

impl Estimate {
    /// From each island's estimate, which is -∞ if it has no chain among the states.
    fn new(log_masses: &[f64]) -> Self {
        let (count, is_alive) = (log_masses.len() as f64, |log: &f64| log.is_finite());
        let alive = Vec::from_iter(log_masses.iter().copied().filter(is_alive));
        let living = alive.len() as f64;
        let spread = variance(&alive, &vec![living.recip(); alive.len()]) * count / (count - 1.0);
        let mut weights = vec![count.recip(); log_masses.len()];
        let log_mass = reweigh(&mut weights, log_masses, 1.0);
        let effective = effective_size(&weights);
        let mut error = ((count / effective - 1.0).max(0.0) / (count - 1.0)).sqrt();
        if effective < tuning::EVEN_WEIGHTS * living {
            // A few islands carry all the weight. Their own scatter then says too little.
            error = error.max((spread / effective).sqrt());
        }
        if effective < tuning::FEWEST_WEIGHTED.min(living / 2.0) {
            weights = log_masses.iter().map(|log| f64::from(is_alive(log)) / living).collect();
        }
        Self { log_mass, error, effective, weights }
    }

    /// By how many standard errors it is above another.
    pub fn lead_over(&self, other: &Self) -> f64 {
        let error = self.error.hypot(other.error) + 1e-12 * self.log_mass.abs();
        (self.log_mass - other.log_mass) / error
    }
}

fn variance(values: &[f64], weights: &[f64]) -> f64 {
    let mean: f64 = zip(values, weights).map(|(value, weight)| value * weight).sum();
    zip(values, weights).map(|(value, weight)| (value - mean).powi(2) * weight).sum()
}

/// Multiplies weights by e^(rise · exponent), normalises them, and returns the log of their total.
pub fn reweigh(weights: &mut [f64], exponents: &[f64], rise: f64) -> f64 {
    let alive = zip(&*weights, exponents).filter(|(weight, _)| **weight > 0.0);
    let top = alive.fold(f64::MIN, |top, (_, &exponent)| top.max(exponent));
    for (weight, exponent) in zip(&mut *weights, exponents) {
        *weight *= (rise * (exponent - top).min(0.0)).exp();
    }
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    rise * top + total.ln()
}

/// So many parents, by weights that sum to one. `offset` is uniform from 0 to 1.
pub fn systematic(weights: &[f64], count: usize, offset: f64) -> impl Iterator<Item = usize> {
    let (mut parent, mut covered) = (0, weights[0]);
    (0..count).map(move |child| {
        while parent + 1 < weights.len() && covered * count as f64 <= child as f64 + offset {
            parent += 1;
            covered += weights[parent];
        }
        parent
    })
}

/// The effective sample size of weights that sum to one.
pub fn effective_size(weights: &[f64]) -> f64 {
    weights.iter().map(|weight| weight * weight).sum::<f64>().recip()
}

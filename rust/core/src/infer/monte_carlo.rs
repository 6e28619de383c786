//! Monte Carlo estimates, refined until their standard errors are within the tolerance.

use std::iter::zip;

use rayon::prelude::*;

use super::annealing::{ISLAND, Population, anneal};
use super::meter::Meter;
use super::query::{Accuracy, Inference, Need, Settings};
use crate::bits::BitMatrix;
use crate::exact::Marginals;
use crate::rng::child_seed;
use crate::simd::vectorized;
use crate::{Model, Result, memory};

const FEWEST_ISLANDS: usize = 16;
const MOST_ISLANDS: usize = 4096;
const FIRST_STRIDE: f64 = 0.7;

/// About the nanoseconds that a sweep of one island takes, with the counting that follows it.
pub fn sweep_cost(model: &Model) -> f64 {
    500.0 + 20.0 * model.variables() as f64 + 2.0 * model.edges().len() as f64
}

/// Anneals anew, in finer steps and on more islands, until the errors or the effort say stop.
pub fn estimate(model: &Model, need: Need, settings: &Settings, meter: Meter) -> Result<Inference> {
    if model.variables() == 0 {
        let accuracy = Accuracy::Sampled {
            nodes: vec![],
            log_partition: 0.0,
            mean_exponent: 0.0,
            converged: true,
        };
        return Ok(Inference { marginals: Marginals::default(), log_partition: 0.0, accuracy });
    }
    // Marginals need log Z only well enough to weigh the islands.
    let goal = if need == Need::Marginals { 0.05 } else { settings.partition_tolerance(model) };
    let (mut islands, mut stride) = (FEWEST_ISLANDS, FIRST_STRIDE);
    let (mut sweeps_left, mut seed) = (settings.affordable() / sweep_cost(model), settings.seed);
    loop {
        seed = child_seed(seed, 0);
        let mut population = anneal(model, islands, stride, seed, meter)?;
        let (log_partition, error, weights) = combine(&population.log_partitions);
        let mut spent = (2 * population.steps * islands) as f64;
        let can_repeat = |spent: f64| islands < MOST_ISLANDS && sweeps_left >= 3.0 * spent;
        let (mut marginals, mut nodes, mut mean_exponent) = Default::default();
        let mut shortfall = (error / goal).powi(2);
        if need != Need::Partition && (error <= goal || !can_repeat(spent)) {
            let mut tally = Tally::new(model, weights)?;
            let most = ((sweeps_left - spent).max(spent / 4.0) / islands as f64) as usize;
            let worst = tally.run(&mut population, settings.tolerance, most, meter)?;
            spent += (tally.sweeps * islands) as f64;
            shortfall = shortfall.max((worst / settings.tolerance).powi(2));
            mean_exponent = tally.exponent_error(&population);
            (marginals, nodes) = tally.finish();
        }
        if shortfall <= 1.0 || !can_repeat(spent) {
            let converged = shortfall <= 1.0;
            let accuracy =
                Accuracy::Sampled { nodes, log_partition: error, mean_exponent, converged };
            return Ok(Inference { marginals, log_partition, accuracy });
        }
        sweeps_left -= spent;
        let growth = (1.5 * shortfall).min(sweeps_left / spent).clamp(2.0, 64.0);
        // Finer steps sharpen log Z; only more islands help with modes that chains cannot leave.
        let widening = if error <= goal { growth } else { growth.cbrt() };
        let more = (islands << widening.log2() as u32).min(MOST_ISLANDS);
        stride /= growth * islands as f64 / more as f64;
        islands = more;
    }
}

/// log Z with its standard error, and the weights by which to average over the islands.
fn combine(log_partitions: &[f64]) -> (f64, f64, Vec<f64>) {
    let count = log_partitions.len() as f64;
    let top = log_partitions.iter().copied().fold(f64::MIN, f64::max);
    let mut weights: Vec<f64> = log_partitions.iter().map(|log| (log - top).exp()).collect();
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    let worth = weights.iter().map(|weight| weight * weight).sum::<f64>().recip();
    let mean = log_partitions.iter().sum::<f64>() / count;
    let variance =
        log_partitions.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let error = if worth >= count / 4.0 {
        ((count / worth - 1.0).max(0.0) / (count - 1.0)).sqrt()
    } else {
        // A few islands carry all the weight. Their own scatter would then say nothing.
        weights.fill(count.recip());
        (variance / worth).sqrt()
    };
    (top + (total / count).ln(), error, weights)
}

/// Counts over the sweeps that follow annealing.
struct Tally<'a> {
    model: &'a Model,
    weights: Vec<f64>,
    /// How often each variable was +1 on each island.
    ups: Vec<u32>,
    /// How often both ends of each edge were +1, as a weighted mean over the islands.
    both: Vec<f64>,
    sweeps: usize,
}

impl<'a> Tally<'a> {
    const MOST_SWEEPS: usize = u32::MAX as usize / ISLAND;
    const SHARE: usize = 1024;

    fn new(model: &'a Model, weights: Vec<f64>) -> Result<Self> {
        let ups = memory::zeroed(model.variables() * weights.len(), "the counts")?;
        Ok(Self { model, weights, ups, both: vec![0.0; model.edges().len()], sweeps: 0 })
    }

    /// Doubles the sweeps for as long as that is needed and helps. Returns the largest error.
    fn run(
        &mut self,
        population: &mut Population,
        tolerance: f64,
        most: usize,
        meter: Meter,
    ) -> Result<f64> {
        let (most, mut errors) = (most.clamp(1, Self::MOST_SWEEPS), [f64::INFINITY; 3]);
        loop {
            let more = self.sweeps.max(8).min(most - self.sweeps);
            meter.begin("Averaging over sweeps", more);
            for _ in 0..more {
                population.chains.sweep(1, meter.control)?;
                self.add(&population.chains.spins()?);
                meter.advance(1)?;
            }
            let worst = self.nodes().map(|(_, error)| error).reduce(|| 0.0, f64::max);
            errors = [errors[1], errors[2], worst];
            if worst <= tolerance || worst > 0.85 * errors[0] || self.sweeps == most {
                return Ok(worst);
            }
        }
    }

    fn add(&mut self, spins: &BitMatrix) {
        let (weights, edges) = (&self.weights, self.model.edges());
        self.sweeps += 1;
        let shares = self.ups.par_chunks_mut(Self::SHARE * weights.len()).enumerate();
        shares.for_each(|(share, ups)| {
            let words = bytemuck::cast_slice::<_, u64>(spins.blocks());
            let words = &words[share * Self::SHARE * weights.len()..];
            vectorized(
                #[inline(always)]
                || zip(ups, words).for_each(|(count, word)| *count += word.count_ones()),
            );
        });
        let shares = self.both.par_chunks_mut(Self::SHARE).zip(edges.par_chunks(Self::SHARE));
        shares.for_each(|(both, edges)| {
            vectorized(
                #[inline(always)]
                || {
                    for (both, &[i, j]) in zip(both, edges) {
                        let mut lanes = [0.0; 8];
                        let blocks = zip(spins.column(i as usize), spins.column(j as usize));
                        for ((a, b), weights) in zip(blocks, weights.as_chunks::<8>().0) {
                            for k in 0..8 {
                                lanes[k] += weights[k] * f64::from((a.0[k] & b.0[k]).count_ones());
                            }
                        }
                        *both += lanes.iter().sum::<f64>();
                    }
                },
            );
        });
    }

    /// The weighted mean of one value per island, and its standard error.
    fn average(&self, values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
        let mean: f64 = zip(values.clone(), &self.weights).map(|(value, w)| value * w).sum();
        let squares =
            zip(values, &self.weights).map(|(value, w)| ((value - mean) * w).powi(2) / (1.0 - w));
        (mean, squares.sum::<f64>().sqrt())
    }

    /// Each P(+1) and its standard error, which is not zero for an event that never came up.
    fn nodes(&self) -> impl IndexedParallelIterator<Item = (f64, f64)> {
        let draws = (self.sweeps * ISLAND) as f64;
        self.ups.par_chunks(self.weights.len()).with_min_len(Self::SHARE).map(move |ups| {
            let (mean, error) = self.average(ups.iter().map(|&count| f64::from(count) / draws));
            (mean.min(1.0), error.max((draws * ups.len() as f64).recip()))
        })
    }

    /// The standard error of the mean exponent in one sweep, which bounds that over all of them.
    fn exponent_error(&self, population: &Population) -> f64 {
        let exponents = population.chains.log_weights(self.model.couplings(), self.model.fields());
        self.average(exponents.chunks(ISLAND).map(|all| all.iter().sum::<f64>() / ISLAND as f64)).1
    }

    fn finish(self) -> (Marginals, Vec<f64>) {
        let (nodes, errors): (Vec<f64>, _) = self.nodes().unzip();
        let table = |(&[i, j], both): (&[u32; 2], &f64)| {
            let (a, b) = (nodes[i as usize], nodes[j as usize]);
            let both = both / (self.sweeps * ISLAND) as f64;
            [[1.0 - a - b + both, b - both], [a - both, both]].map(|row| row.map(|p| p.max(0.0)))
        };
        let edges = zip(self.model.edges(), &self.both).map(table).collect();
        (Marginals { nodes, edges }, errors)
    }
}

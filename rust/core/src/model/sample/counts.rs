//! Marginals, counted over the sweeps that follow annealing.

use super::annealing::ISLAND;
use super::population::Population;
use crate::Model;
use crate::graph::Edge;
use crate::model::exact::Marginals;
use crate::prelude::*;
use crate::simd::{F64x8, LANES, add_scaled, vectorized};
use crate::tuning::model::{GRAIN, monte_carlo as tuning};

pub struct MarginalCounts<'a> {
    model: &'a Model,
    population: &'a mut Population,
    /// How often each variable was +1 on each island.
    ups: Vec<u32>,
    /// How often both ends of each edge were +1, as a weighted mean over the islands.
    both: Vec<f64>,
    /// The sum of J x x over the edges, the chains and the sweeps of each island, but for the terms
    /// that `ups` gives.
    products: Vec<f64>,
    pub sweeps: usize,
}

impl<'a> MarginalCounts<'a> {
    const MOST_SWEEPS: usize = u32::MAX as usize / ISLAND;

    pub fn new(model: &'a Model, population: &'a mut Population) -> Result<Self> {
        let ups = memory::zeroed(model.variables() * population.weights.len(), "the counts")?;
        let (both, products) =
            (vec![0.0; model.edges().len()], vec![0.0; population.weights.len()]);
        Ok(Self { model, population, ups, both, products, sweeps: 0 })
    }

    /// Sweeps for as long as that is needed and helps. Returns the largest error.
    pub fn run(&mut self, tolerance: f64, most: usize, monitor: Monitor) -> Result<f64> {
        let (most, mut more) = (most.clamp(1, Self::MOST_SWEEPS), tuning::FIRST_SWEEPS);
        // The sweeps and the error at the last test of whether sweeping helps.
        let mut mark = (1, f64::INFINITY);
        loop {
            more = more.min(most - self.sweeps);
            self.sweep(more, monitor)?;
            let worst = self.nodes().map(|(_, error)| error).reduce(|| 0.0, f64::max);
            let due = self.sweeps >= tuning::REVIEW_GROWTH * mark.0;
            let has_stalled = due && worst > tuning::STALLED * mark.1;
            if worst <= tolerance || has_stalled || self.sweeps == most {
                return Ok(worst);
            }
            mark = if due { (self.sweeps, worst) } else { mark };
            more = tuning::more_sweeps(self.sweeps, worst / tolerance);
        }
    }

    /// Counts the states after each of so many sweeps.
    pub fn sweep(&mut self, sweeps: usize, monitor: Monitor) -> Result<()> {
        monitor.begin("Averaging over sweeps", sweeps);
        (0..sweeps).try_for_each(|_| {
            self.population.chains.sweep(1, monitor.control)?;
            self.add().and_then(|()| monitor.advance(1))
        })
    }

    fn add(&mut self) -> Result<()> {
        let (weights, edges) = (&self.population.weights, self.model.edges());
        let spins = self.population.chains.spins()?;
        self.sweeps += 1;
        let share = GRAIN * weights.len();
        let words: &[u64] = bytemuck::cast_slice(spins.blocks());
        self.ups.par_chunks_mut(share).zip(words.par_chunks(share)).for_each(|(ups, words)| {
            vectorized!(zip(ups, words).for_each(|(count, word)| *count += word.count_ones()));
        });
        let terms = edges.par_chunks(GRAIN).zip(self.model.couplings().par_chunks(GRAIN));
        let count = |(both, (edges, couplings)): (&mut [f64], (&[Edge], &[f64]))| {
            let mut products = vec![F64x8::ZERO; weights.len() / LANES];
            vectorized!({
                for (both, (&[i, j], coupling)) in zip(both, zip(edges, couplings)) {
                    let mut lanes = F64x8::ZERO;
                    let blocks = zip(spins.column(i as usize), spins.column(j as usize));
                    let sums = zip(weights.as_chunks::<LANES>().0, &mut products);
                    for ((a, b), (weights, products)) in zip(blocks, sums) {
                        let counts = F64x8::from_fn(|k| f64::from((a.0[k] & b.0[k]).count_ones()));
                        lanes = F64x8::from_fn(|k| lanes.0[k] + weights[k] * counts.0[k]);
                        *products = F64x8::from_fn(|k| products.0[k] + coupling * counts.0[k]);
                    }
                    *both += lanes.sum();
                }
            });
            products
        };
        let parts: Vec<_> = self.both.par_chunks_mut(GRAIN).zip(terms).map(count).collect();
        parts
            .iter()
            .for_each(|part| add_scaled(&mut self.products, 4.0, bytemuck::cast_slice(part)));
        Ok(())
    }

    /// Each P(+1) and its standard error, which is not zero for an event that never came up.
    pub fn nodes(&self) -> impl IndexedParallelIterator<Item = (f64, f64)> {
        let (draws, population) = ((self.sweeps * ISLAND) as f64, &*self.population);
        self.ups.par_chunks(population.weights.len()).with_min_len(GRAIN).map(move |ups| {
            let share = |island: usize| f64::from(ups[island]) / draws;
            let mean = population.mean(share);
            let error = population.error_of(|island| share(island) - mean);
            (mean.min(1.0), error.max((draws * ups.len() as f64).recip()))
        })
    }

    /// The standard error of log Z less the mean exponent, where that has these `fields`.
    pub fn entropy_error(&self, fields: &[f64]) -> f64 {
        let mut sums = self.products.clone();
        for (v, (ups, field)) in zip(self.ups.chunks(sums.len()), fields).enumerate() {
            let slope = 2.0 * self.model.neighbours(v).fold(*field, |slope, (_, j)| slope - j);
            zip(&mut sums, ups).for_each(|(sum, &count)| *sum += slope * f64::from(count));
        }
        let exponent = |island: usize| sums[island] / (self.sweeps * ISLAND) as f64;
        let mean = self.population.mean(exponent);
        self.population.error_of(|island| 1.0 - (exponent(island) - mean))
    }

    /// The standard error of the mean number of +1.
    pub fn activity_error(&self) -> f64 {
        let (mut sums, draws) = (vec![0.0; self.products.len()], (self.sweeps * ISLAND) as f64);
        for ups in self.ups.chunks(sums.len()) {
            zip(&mut sums, ups).for_each(|(sum, &count)| *sum += f64::from(count) / draws);
        }
        let mean = self.population.mean(|island| sums[island]);
        self.population.error_of(|island| sums[island] - mean)
    }

    /// With the standard errors of the variables'.
    pub fn marginals(&self) -> (Marginals, Vec<f64>) {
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

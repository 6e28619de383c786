//! The maximum of the likelihood over the fields, as importance sampling on a model's chains
//! estimates it (Geyer and Thompson, 1992).
//!
//! Reweighted chains show at once how a step moves mass between modes, which sweeps never would. The
//! couplings stay as they are: their effect grows with the square of a state's activity, and so
//! reaches far into states that no chain shows.

use std::ops::Range;

use bytemuck::{cast_slice, must_cast};

use super::Measured;
use super::target::{TargetMoments, ends_of};
use crate::data::BitMatrix;
use crate::graph::Edge;
use crate::model::sample::{ISLAND, Population, effective_size, reweigh};
use crate::prelude::*;
use crate::regress::lbfgs::{self, Point};
use crate::simd::{Block, Kernel, Vector, add_scaled, dispatch, dot, total};
use crate::tuning::fit::{descent::CHAIN_FLOOR, reweighting as tuning};
use crate::tuning::model::SMALL_GRAIN;
use crate::tuning::regress::SINGLE_ROUNDING;

/// The chains of a population at one time.
pub struct WeightedChains {
    population: Population,
    spins: BitMatrix,
    /// Of each chain.
    log_weights: Vec<f64>,
}

impl WeightedChains {
    /// The population at the time when it had these spins.
    pub fn new(mut population: Population, spins: BitMatrix) -> Self {
        population.chains.set_spins(&spins);
        let log_weights = population.log_weights.iter().flat_map(|&log| [log; ISLAND]).collect();
        Self { population, spins, log_weights }
    }

    /// The log of each stratum's share of the mass, and its moments.
    pub fn strata(&self, edges: &[Edge], control: &Control) -> Result<Vec<(f64, Vec<f64>)>> {
        let describe = |islands: Range<usize>| {
            let chains = ISLAND * islands.start..ISLAND * islands.end;
            let mut weights = vec![1.0 / ISLAND as f64; chains.len()];
            let log_share = reweigh(&mut weights, &self.log_weights[chains.clone()], 1.0);
            Ok((log_share, self.moments(edges, chains, &weights, control)?))
        };
        self.population.strata().map(describe).collect()
    }

    /// The parameters after a step from `at`, whose means were measured on more sweeps than this
    /// one. The step ends where the weights grow too uneven to be trusted.
    pub fn match_means(
        &self,
        target: &TargetMoments,
        at: &Measured,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let (k, count) = (target.edges.len(), self.spins.rows());
        let (mut point, first) = (Point::new(vec![0.0; target.means().len()]), self.tilt(&[]).0);
        let mut wanted = self.moments(&[], 0..count, &first, control)?;
        add_scaled(&mut wanted, 1.0, target.means());
        add_scaled(&mut wanted, -1.0, &at.moments[k..]);
        // One chain with a rare value must not throw its field far.
        let floor = CHAIN_FLOOR * target.rows / count as f64;
        point.diagonal = target.curvatures[k..].iter().map(|own| own + floor).collect();
        point.rounding = SINGLE_ROUNDING;
        let evaluate = |point: &mut Point| {
            let Point { position, value, gradient, diagonal, .. } = point;
            let (weights, log_gain) = self.tilt(position);
            *value = target.rows * (log_gain - dot(position, &wanted));
            for (v, mean) in self.moments(&[], 0..count, &weights, control)?.into_iter().enumerate()
            {
                let pull = tuning::DAMPING * diagonal[v] * position[v];
                gradient[v] = target.rows * (mean - wanted[v]) + pull;
                *value += pull * position[v] / 2.0;
            }
            Ok(())
        };
        lbfgs::minimise(&mut point, evaluate, None, tuning::TOLERANCE, tuning::STEPS)?;
        let mut step = point.position;
        while effective_size(&self.tilt(&step).0) < tuning::LEAST_EFFECTIVE * effective_size(&first)
        {
            step.iter_mut().for_each(|entry| *entry *= tuning::SHRINKING);
        }
        let mut parameters = at.parameters.clone();
        add_scaled(&mut parameters[k..], 1.0, &step);
        Ok(parameters)
    }

    /// The chains' weights once the intercepts have risen by `step`, and the rise of log Z.
    fn tilt(&self, step: &[f64]) -> (Vec<f64>, f64) {
        let mut fields = vec![0.0; self.spins.columns()];
        add_scaled(&mut fields, 0.5, step);
        let mut logs = self.population.chains.log_weights(&[], &fields);
        add_scaled(&mut logs, 1.0, &self.log_weights);
        let mut weights = vec![1.0 / ISLAND as f64; logs.len()];
        let log_gain = reweigh(&mut weights, &logs, 1.0) + fields.iter().sum::<f64>();
        (weights, log_gain)
    }

    /// Of whole batches of `chains`, with a weight for each.
    fn moments(
        &self,
        edges: &[Edge],
        chains: Range<usize>,
        weights: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let (spins, weights) = (&self.spins, Vec::from_iter(weights.iter().map(|&w| w as f32)));
        let mut moments = vec![0.0; edges.len() + spins.columns()];
        moments.par_chunks_mut(SMALL_GRAIN).enumerate().try_for_each(|(chunk, sums)| {
            let (first, blocks) =
                (chunk * SMALL_GRAIN, chains.start / Block::BITS..chains.end / Block::BITS);
            dispatch(FeatureSums {
                spins,
                edges,
                blocks,
                weights: cast_slice(&weights),
                first,
                sums,
            });
            control.check()
        })?;
        Ok(moments)
    }
}

/// The total weight of the chains in some `blocks` that have each feature, from the `first` on.
struct FeatureSums<'a> {
    spins: &'a BitMatrix,
    edges: &'a [Edge],
    blocks: Range<usize>,
    weights: &'a [[[[f32; 16]; 4]; 8]],
    first: usize,
    sums: &'a mut [f64],
}

impl Kernel for FeatureSums<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { spins, edges, blocks, weights, first, sums } = self;
        for (feature, sum) in zip(first.., sums) {
            let [i, j] =
                ends_of(edges, feature).map(|end| &spins.column(end as usize)[blocks.clone()]);
            let mut held = [V::zero(); 4];
            for ((a, b), weights) in zip(zip(i, j), weights) {
                let masks: [[u16; 4]; 8] = must_cast(V::load(a).and(V::load(b)));
                for (masks, weights) in zip(masks, weights) {
                    for k in 0..4 {
                        held[k] = held[k].add_f32_where(masks[k], must_cast(weights[k]));
                    }
                }
            }
            let lanes: [f32; 16] =
                must_cast(held[0].add_f32(held[1]).add_f32(held[2].add_f32(held[3])));
            *sum = total(&lanes.map(f64::from));
        }
    }
}

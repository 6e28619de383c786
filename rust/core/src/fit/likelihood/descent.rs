//! Stochastic approximation on persistent chains (Younes, 1988; Tieleman, 2008), with averaged
//! parameters (Polyak and Juditsky, 1992).
//!
//! The chains start at rows of the data, so modes that they cannot leave have the data's shares,
//! and the descent fits the law within each. Every sweep is followed by a small step, whose length
//! comes from the curvature that the chains show. Couplings and fields each have their own: under a
//! common cause the couplings' curvature is far larger, and would hold the fields back.

use super::cuts::Cuts;
use super::starts::typical_rows;
use super::target::{TargetMoments, ends_of};
use crate::data::BitMatrix;
use crate::graph::Edge;
use crate::model::sample::{Chains, ISLAND};
use crate::prelude::*;
use crate::simd::{Block, Vector, add_scaled, dot, vectorized};
use crate::tuning::{fit::descent as tuning, model::GRAIN};

pub struct Descent<'a> {
    target: &'a TargetMoments<'a>,
    chains: Chains,
    starts: BitMatrix,
    excess: Vec<f64>,
    /// If not, only cuts do.
    pub moves_couplings: bool,
    /// Of the step that would be best if the chains followed at once.
    pub share: f64,
    /// The work so far, in sweeps of one island.
    pub sweeps: f64,
    control: &'a Control,
}

impl<'a> Descent<'a> {
    pub fn new(target: &'a TargetMoments, seed: u64, control: &'a Control) -> Result<Self> {
        let count = tuning::CHAINS;
        let model = target.model(&vec![0.0; target.moments.len()])?;
        let rows = typical_rows(target.samples, target.columns, count, control)?;
        let starts =
            target.samples.values().select_rows(&rows, control)?.select_columns(target.columns)?;
        let chains = Chains::new(&model, count, seed)?;
        Ok(Self::from_chains(target, (chains, starts), Vec::new(), control))
    }

    /// One of these chains, from these starts. Modes that they cannot reach add this `excess` to
    /// their moments.
    pub fn from_chains(
        target: &'a TargetMoments,
        (chains, starts): (Chains, BitMatrix),
        excess: Vec<f64>,
        control: &'a Control,
    ) -> Self {
        let share = tuning::SHARE;
        Self { target, chains, starts, excess, moves_couplings: true, share, sweeps: 0.0, control }
    }

    pub fn islands(&self) -> usize {
        self.chains.count() / ISLAND
    }

    /// The chains, once they have left the data's rows under these parameters.
    pub fn release(&mut self, parameters: &[f64]) -> Result<&Chains> {
        self.sweeps += (tuning::RELEASE_SWEEPS * self.islands()) as f64;
        self.chains.set_spins(&self.starts);
        self.set_parameters(parameters);
        self.chains.sweep(tuning::RELEASE_SWEEPS, self.control).map(|()| &self.chains)
    }

    /// The mean parameters of the later part of the way.
    pub fn run(
        &mut self,
        mut parameters: Vec<f64>,
        sweeps: usize,
        cuts: &Cuts,
    ) -> Result<Vec<f64>> {
        let (target, zeros) = (self.target, vec![0.0; parameters.len()]);
        (0..tuning::PROJECTIONS).for_each(|_| cuts.project(&mut parameters));
        self.release(&parameters)?;
        self.sweeps += tuning::SWEEP_COST * (sweeps * self.islands()) as f64;
        let floor = tuning::CHAIN_FLOOR * target.rows / self.chains.count() as f64;
        let noise =
            zip(0.., &target.curvatures).map(|(f, own)| (own - target.ridge_of(f)) / (own + floor));
        let of_couplings =
            tuning::share_of_couplings(noise.sum::<f64>() / self.chains.count() as f64);
        let shares = [of_couplings * f64::from(self.moves_couplings), 1.0];
        let first_averaged = sweeps / tuning::TRANSIENT;
        let (mut mean, mut last_step) = (zeros.clone(), zeros.clone());
        let (mut slopes, mut curvatures) = ([0.0; 2], [0.0; 2]);
        for sweep in 0..sweeps {
            self.chains.sweep(1, self.control)?;
            let mut moments = moments_of(&self.chains.spins()?, &target.edges, self.control)?;
            add_scaled(&mut moments, 1.0, &self.excess);
            let rate = self.share * (1.0 - tuning::DECAY * sweep as f64 / sweeps as f64);
            let gradient = target.gradient(&parameters, moments);
            let mut step =
                Vec::from_iter(zip(&gradient, &target.curvatures).map(|(g, d)| -g / (d + floor)));
            for (k, block) in
                [0..target.edges.len(), target.edges.len()..zeros.len()].into_iter().enumerate()
            {
                let fall = -dot(&gradient[block.clone()], &step[block.clone()]);
                if sweep % tuning::PROBE == 0 {
                    let mut part = zeros.clone();
                    part[block.clone()].copy_from_slice(&step[block.clone()]);
                    slopes[k] = tuning::MEMORY * slopes[k] + fall;
                    curvatures[k] =
                        tuning::MEMORY * curvatures[k] + fall.max(self.curvature_along(part));
                }
                let length = rate * shares[k] * slopes[k] / curvatures[k].max(f64::MIN_POSITIVE);
                // Chains that fall into a far mode show a huge gradient and no curvature.
                let length = length.min(tuning::MOST_FALL * target.rows / fall);
                step[block].iter_mut().for_each(|entry| *entry *= length);
            }
            target.uncentre(&mut step);
            add_scaled(&mut parameters, 1.0 + tuning::LEAD, &step);
            add_scaled(&mut parameters, -tuning::LEAD, &last_step);
            last_step = step;
            cuts.project(&mut parameters);
            self.set_parameters(&parameters);
            if sweep >= first_averaged {
                add_scaled(&mut mean, 1.0 / (sweeps - first_averaged) as f64, &parameters);
            }
        }
        Ok(mean)
    }

    fn set_parameters(&mut self, parameters: &[f64]) {
        let (couplings, fields) = self.target.spin_parameters(parameters);
        self.chains.set_parameters(&couplings, &fields);
    }

    /// The loss's curvature along a centred step, from the variance of the chains' exponents.
    fn curvature_along(&self, mut step: Vec<f64>) -> f64 {
        self.target.uncentre(&mut step);
        let (couplings, fields) = self.target.spin_parameters(&step);
        let exponents = self.chains.log_weights(&couplings, &fields);
        let count = exponents.len() as f64;
        let mean = exponents.iter().sum::<f64>() / count;
        self.target.rows * exponents.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count
    }
}

pub fn moments_of(bits: &BitMatrix, edges: &[Edge], control: &Control) -> Result<Vec<f64>> {
    let (blocks, len, per_row) =
        (bits.blocks(), bits.blocks_per_column(), 1.0 / bits.rows() as f64);
    let mut moments = vec![0.0; edges.len() + bits.columns()];
    moments.par_chunks_mut(GRAIN).enumerate().try_for_each(|(chunk, moments)| {
        vectorized!({
            for (feature, moment) in zip(chunk * GRAIN.., moments) {
                let [first, second] =
                    ends_of(edges, feature).map(|end| &blocks[end as usize * len..][..len]);
                let mut both = Block::zero();
                for (a, b) in zip(first, second) {
                    both = both.add(a.and(*b).count_ones());
                }
                *moment = both.sum() as f64 * per_row;
            }
        });
        control.check()
    })?;
    Ok(moments)
}

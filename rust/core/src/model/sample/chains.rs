//! Gibbs chains that keep their state while the parameters change.

use super::batch::{ChainBatch, Shape, to_table};
use super::energy::Exponent;
use super::gibbs::Gibbs;
use super::weighted_sums::GROUPS;
use crate::Model;
use crate::data::BitMatrix;
use crate::model::ShiftedModel;
use crate::prelude::*;
use crate::rng::child_seed;
use crate::simd::Block;

/// Independent Gibbs chains on one graph. They run in batches of 512.
#[derive(Clone)]
pub struct Chains {
    gibbs: Gibbs,
    batches: Vec<ChainBatch>,
    count: usize,
    seed: u64,
    sweeps: usize,
    /// The value of `sweeps` when the parameters last changed.
    changed_at: usize,
}

impl Chains {
    /// `count` chains, each from its own uniformly random state.
    pub fn new(model: &Model, count: usize, seed: u64) -> Result<Self> {
        let (sites, batches) = (model.variables(), count.div_ceil(Block::BITS));
        memory::ensure_fits(batches as f64 * (sites * size_of::<Block>()) as f64, "the chains")?;
        let start = |k| ChainBatch::random(sites, Shape::of(count, k), child_seed(seed, k as u64));
        let batches = (0..batches).into_par_iter().map(start).collect::<Result<_>>()?;
        Ok(Self { gibbs: Gibbs::new(model), batches, count, seed, sweeps: 0, changed_at: 0 })
    }

    /// One chain at the covariates of each of these rows.
    pub fn shifted(shifted: ShiftedModel, rows: &[usize], seed: u64) -> Result<Self> {
        let (mut chains, shifts) =
            (Self::new(shifted.model, rows.len(), seed)?, shifted.of_rows(rows));
        chains.shift(|variable| {
            let mut blocks = vec![Block::default(); rows.len().div_ceil(16)];
            let log_odds = bytemuck::cast_slice_mut::<_, f32>(&mut blocks);
            zip(log_odds, shifts(variable)).for_each(|(to, shift)| *to = 2.0 * shift as f32);
            Ok(blocks)
        })?;
        Ok(chains)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Replaces J, given in the order of the model's edges, and h.
    pub fn set_parameters(&mut self, couplings: &[f64], fields: &[f64]) {
        self.gibbs.set_parameters(couplings, fields, 1.0);
        self.changed_at = self.sweeps;
    }

    /// Updates every variable of every chain `sweeps` times.
    pub fn sweep(&mut self, sweeps: usize, control: &Control) -> Result<()> {
        let times = self.sweeps..self.sweeps + sweeps;
        self.sweeps = times.end;
        self.gibbs.expect(self.count, self.sweeps - self.changed_at);
        self.batches.par_iter_mut().enumerate().try_for_each(|(index, batch)| {
            let seed = child_seed(self.seed, index as u64);
            let mut seeds = times.clone().map(|time| child_seed(seed, time as u64));
            seeds.try_for_each(|seed| self.gibbs.sweep(batch, seed, control))
        })
    }

    /// Each chain's Σ J_ij x_i x_j + Σ h_i x_i, under any parameters on the same graph.
    pub fn log_weights(&self, couplings: &[f64], fields: &[f64]) -> Vec<f64> {
        self.log_weigher(couplings, fields)(self)
    }

    /// Prepares [`log_weights`](Self::log_weights) for many calls with the same parameters.
    pub fn log_weigher(&self, j: &[f64], h: &[f64]) -> impl Fn(&Self) -> Vec<f64> + use<> {
        let exponent = Exponent::new(&self.gibbs.layout, j, h);
        move |chains| {
            chains.batches.par_iter().map(|batch| exponent.of(batch)).collect::<Vec<_>>().concat()
        }
    }

    /// The current states, one chain to a row.
    pub fn spins(&self) -> Result<BitMatrix> {
        to_table(self.batches.iter().collect(), &self.gibbs.layout.variables)
    }

    /// Replaces each chain by a copy of its parent.
    pub fn resample(&mut self, parents: &[usize], control: &Control) -> Result<()> {
        self.spins()?.select_rows(parents, control).map(|children| self.set_spins(&children))
    }

    /// Keeps the spins in the cells that are set in `cells`, which has the shape of the spins.
    pub fn fix(&mut self, cells: &BitMatrix) {
        let variables = &self.gibbs.layout.variables;
        for (index, batch) in self.batches.iter_mut().enumerate() {
            batch.fixed = variables.iter().map(|&v| cells.column(v as usize)[index]).collect();
        }
    }

    /// Gives each chain fields of its own. `log_odds` has what each adds to a variable's, as `f32`.
    pub fn shift(&mut self, log_odds: impl Fn(usize) -> Result<Vec<Block>> + Sync) -> Result<()> {
        let variables = &self.gibbs.layout.variables;
        for batch in &mut self.batches {
            batch.shifts = memory::zeroed(variables.len(), "the fields of the rows")?;
        }
        for (first, some) in zip((0..).step_by(Block::BITS), variables.chunks(Block::BITS)) {
            let found: Vec<_> =
                some.par_iter().map(|&v| log_odds(v as usize)).collect::<Result<_>>()?;
            for (site, all) in zip(first.., found) {
                for (batch, own) in zip(&mut self.batches, all.chunks(GROUPS)) {
                    batch.shifts[site][..own.len()].copy_from_slice(own);
                }
            }
        }
        Ok(())
    }

    /// Moves each chain to a row of `table`, which has the shape of [`spins`](Self::spins).
    pub fn set_spins(&mut self, table: &BitMatrix) {
        for (index, batch) in self.batches.iter_mut().enumerate() {
            for (spins, &variable) in zip(batch.blocks_mut(), &self.gibbs.layout.variables) {
                *spins = table.column(variable as usize)[index];
            }
        }
    }
}

//! Independent samples from a model. Every row is a chain of its own, and 512 run side by side.
//!
//! No choice of method or of run length looks at the rows that are returned: pilot runs with
//! their own random numbers make those choices, so they cannot bias the result.

mod annealing;
mod basins;
mod batch;
mod chains;
mod choice;
mod cluster;
mod counts;
mod energy;
mod gibbs;
mod job;
mod ladder;
mod layout;
mod markov;
mod mixing;
pub mod modes;
mod noise;
mod perfect;
mod population;
mod shifted;
mod strata;
mod stratified;
mod tempering;
#[cfg(test)]
mod tests;
mod weighted_sums;

pub use annealing::{ISLAND, Pace, effective_size, reweigh, set_beta};
pub use chains::Chains;
pub use counts::MarginalCounts;
pub use job::{Diagnostics, Sampler, SamplerRun};
pub use population::Population;
pub use shifted::draw_shifted;
pub use strata::Strata;

use crate::Model;
use crate::data::BitMatrix;
use crate::prelude::*;
use job::Job;

/// What to draw, and how.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub rows: usize,
    pub method: Sampler,
    /// A fixed length for the chains of a Markov method, in place of the check that they mix.
    pub sweeps: Option<usize>,
    /// For each variable, -1 or +1 to fix it and 0 to leave it free.
    pub evidence: &'a [i8],
    pub seed: u64,
}

/// The samples, set where a spin is +1, and one [`SamplerRun`] for each method that drew some.
pub fn draw(
    model: &Model,
    request: Request,
    control: &Control,
) -> Result<(BitMatrix, Vec<SamplerRun>)> {
    let Request { rows, method, sweeps, evidence, seed } = request;
    require!(rows > 0, "at least one sample must be drawn");
    require!(
        sweeps.is_none() || (method.is_markov() && method != Sampler::Annealing),
        "sweeps fixes the length of a Markov chain, so it needs method='gibbs', 'swendsen_wang' \
         or 'tempering'; method='{}' finds its own length",
        method.name()
    );
    let free = model.condition(evidence)?;
    let mut table = BitMatrix::zeros(rows, model.variables())?;
    (0..evidence.len()).filter(|&v| evidence[v] > 0).for_each(|v| table.invert(v));
    let mut job = Job { method, table, runs: Vec::new(), control, seed, seeds_used: 0 };
    if free.model.variables() > 0 {
        choice::draw(&mut job, &free, sweeps)?;
    }
    Ok((job.table, job.runs))
}

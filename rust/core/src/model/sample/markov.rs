//! Rows from Markov chains: of a given length, or of one that is shown to suffice.

use std::ops::Range;

use super::batch::{ChainBatch, Shape, to_table};
use super::cluster::{Clusters, SwendsenWang};
use super::energy::Exponent;
use super::gibbs::Gibbs;
use super::job::{Diagnostics, Job, Sampler, SamplerRun};
use super::mixing::{SUMS, Snapshot, Starts, aligned};
use super::modes;
use super::tempering::{Replicas, Tempering};
use crate::Conditioned;
use crate::prelude::*;
use crate::rng::child_seed;
use crate::simd::{Block, Vector};
use crate::tuning::model::mixing::{self as tuning, PILOT_CHAINS};

/// A kind of step that leaves the model's law unchanged.
#[derive(Clone, Copy)]
pub enum Dynamics<'a> {
    Gibbs(&'a Gibbs),
    Clusters(&'a SwendsenWang<'a>),
    Tempering(&'a Tempering),
}

impl<'a> Dynamics<'a> {
    fn start(self, batch: ChainBatch, control: &'a Control) -> Result<ChainState<'a>> {
        Ok(match self {
            Self::Gibbs(gibbs) => ChainState::Gibbs(gibbs, batch),
            Self::Clusters(moves) => ChainState::Clusters(moves.start(batch, control)?),
            Self::Tempering(ladder) => ChainState::Replicas(ladder.start(batch)?),
        })
    }

    fn account(self, variables: usize, sweeps: usize) -> SamplerRun {
        let (method, temperatures) = match self {
            Self::Gibbs(_) => (Sampler::Gibbs, 1),
            Self::Clusters(_) => (Sampler::SwendsenWang, 1),
            Self::Tempering(ladder) => (Sampler::Tempering, ladder.betas.len()),
        };
        SamplerRun { method, variables, sweeps, temperatures, diagnostics: None }
    }

    /// Fills each site's column from chains that start uniformly at random, with no check.
    pub fn draw_unchecked(self, job: &mut Job, columns: &[u32], steps: usize) -> Result<()> {
        let control = job.control;
        job.fill_bands(steps, |shape, seed, band| {
            let mut state = self.start(ChainBatch::random(columns.len(), shape, seed)?, control)?;
            state.advance(0..steps, seed, control).map(|batch| batch.write(columns, band))
        })?;
        job.record(self.account(columns.len(), steps));
        Ok(())
    }
}

/// A batch of chains under way.
enum ChainState<'a> {
    Gibbs(&'a Gibbs, ChainBatch),
    Clusters(Clusters<'a>),
    Replicas(Replicas<'a>),
}

impl ChainState<'_> {
    /// Takes the steps at these times, and returns the chains at the model's own temperature.
    fn advance(
        &mut self,
        times: Range<usize>,
        seed: u64,
        control: &Control,
    ) -> Result<&ChainBatch> {
        for seed in times.map(|time| child_seed(seed, time as u64)) {
            match self {
                Self::Gibbs(gibbs, batch) => gibbs.sweep(batch, seed, control)?,
                Self::Clusters(clusters) => clusters.step(seed)?,
                Self::Replicas(replicas) => replicas.step(seed, control)?,
            }
            control.advance(1)?;
        }
        Ok(match self {
            Self::Gibbs(_, batch) | Self::Clusters(Clusters { batch, .. }) => batch,
            Self::Replicas(Replicas { batches, .. }) => &batches[batches.len() - 1],
        })
    }
}

/// Draws a part's rows only from chains that pass the tests of mixing.
pub struct MixingTest<'a> {
    pub part: &'a Conditioned<'a>,
    pub gibbs: &'a Gibbs,
    pub has_several_modes: bool,
    starts: Starts,
    sums: [Exponent; SUMS],
}

impl<'a> MixingTest<'a> {
    pub fn new(part: &'a Conditioned, gibbs: &'a Gibbs, job: &mut Job) -> Result<Self> {
        let (model, aligned) = (&part.model, aligned(&part.model));
        let energy = Exponent::new(&gibbs.layout, model.couplings(), model.fields());
        let magnetisation = Exponent::new(&gibbs.layout, &[], &aligned);
        let hint = |k: usize, v: usize| aligned[v] as f32 * [1.0, -1.0, 0.0][k.min(2)];
        let modes = modes::search(model, hint, job.fresh_seed(), job.control)?;
        let (starts, sums) =
            (Starts::new(&gibbs.layout, &aligned, &modes), [energy, magnetisation]);
        Ok(Self { part, gibbs, has_several_modes: modes.len() > 1, starts, sums })
    }

    /// Whether it drew the rows, after a pilot of at most `most` steps. Rows get twice the steps of
    /// a pilot that passed, and at least `least`, which rises if the rows themselves then fail.
    pub fn draw(
        &self,
        job: &mut Job,
        dynamics: Dynamics,
        least: &mut usize,
        most: usize,
    ) -> Result<bool> {
        if *least > 2 * most {
            return Ok(false);
        }
        let Some((pilot_steps, mut diagnostics)) = self.pilot(job, dynamics, most)? else {
            return Ok(false);
        };
        let steps = (2 * pilot_steps).max(*least);
        let (columns, control) = (self.gibbs.layout.by_site(&self.part.free), job.control);
        let sums = job.fill_bands(steps, |shape, seed, band| {
            let mut state = dynamics.start(self.starts.batch(shape, seed)?, control)?;
            let batch = state.advance(0..steps, seed, control)?;
            batch.write(&columns, band);
            Ok(self.sums(batch))
        })?;
        // More rows than the pilot had chains can reveal what it missed.
        if job.rows() >= PILOT_CHAINS {
            let (model, columns, sums) = (&*self.part.model, &self.part.free, &sums.concat());
            let starts = Snapshot { model, table: &job.table, columns, sums }.compare_starts();
            if !starts.passes(tuning::FINAL_LEVEL) {
                *least = tuning::RETRY_GROWTH * steps;
                return Ok(false);
            }
            diagnostics.r_hat = starts.size;
        }
        let run = dynamics.account(columns.len(), steps);
        job.record(SamplerRun { diagnostics: Some(diagnostics), ..run });
        Ok(true)
    }

    /// Doubles the length of the chains until their starts no longer show halfway through, and
    /// their ends are independent of their middles.
    pub fn pilot(
        &self,
        job: &mut Job,
        dynamics: Dynamics,
        most: usize,
    ) -> Result<Option<(usize, Diagnostics)>> {
        if most < 2 * tuning::FIRST_LAG {
            return Ok(None);
        }
        let (seed, control) = (job.fresh_seed(), job.control);
        control.begin("checking that chains mix", 0);
        let start = |k| {
            let (shape, seed) = (Shape::of(PILOT_CHAINS, k), child_seed(seed, k as u64));
            Ok((dynamics.start(self.starts.batch(shape, seed)?, control)?, seed))
        };
        let mut states = (0..PILOT_CHAINS / Block::BITS).map(start).collect::<Result<Vec<_>>>()?;
        let mut observe = |times: Range<usize>| {
            let seen = states.par_iter_mut().map(|(state, seed)| {
                state.advance(times.clone(), *seed, control).map(|batch| (batch, self.sums(batch)))
            });
            let (batches, sums): (Vec<_>, Vec<_>) = seen.collect::<Result<_>>()?;
            let (table, mut stale) = (to_table(batches, &self.gibbs.layout.variables)?, 0);
            for (state, _) in &mut states {
                if let ChainState::Replicas(replicas) = state {
                    stale += replicas.take_stale().count_ones().sum() as usize;
                }
            }
            Ok(((table, sums.concat()), stale))
        };
        let (model, columns) = (&*self.part.model, &Vec::from_iter(0..self.part.free.len() as u32));
        let (mut lag, mut middle) = (tuning::FIRST_LAG, observe(0..tuning::FIRST_LAG)?.0);
        while 2 * lag <= most {
            let (end, stale) = observe(lag..2 * lag)?;
            let [before, after] =
                [&middle, &end].map(|(table, sums)| Snapshot { model, table, columns, sums });
            let starts = before.compare_starts();
            if 2 * stale < PILOT_CHAINS && starts.passes(tuning::PILOT_LEVEL) {
                let times = before.compare_times(&after);
                if times.passes(tuning::PILOT_LEVEL) {
                    let diagnostics =
                        Diagnostics { r_hat: starts.size, autocorrelation: times.size };
                    return Ok(Some((2 * lag, diagnostics)));
                }
            }
            (lag, middle) = (2 * lag, end);
        }
        Ok(None)
    }

    fn sums(&self, batch: &ChainBatch) -> Vec<[f64; SUMS]> {
        let [energies, magnetisations] = self.sums.each_ref().map(|sum| sum.of(batch));
        energies.into_iter().zip(magnetisations).map(Into::into).collect()
    }
}

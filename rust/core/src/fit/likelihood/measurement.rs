//! The likelihood by annealing. Every measurement starts afresh, so that it sees the mass that a
//! step has moved to modes far from the data.

use super::Measured;
use super::cuts::ModeShare;
use super::descent::Descent;
use super::reweighting::WeightedChains;
use super::target::{Mismatch, TargetMoments, Tolerance};
use crate::model::sample::{MarginalCounts, Pace, Strata};
use crate::prelude::*;
use crate::rng::child_seed;
use crate::tuning::fit::measurement as tuning;
use crate::tuning::model::annealing::{FEWEST_ISLANDS, rough_stride};

pub struct Measurement {
    pub at: Measured,
    pub chains: WeightedChains,
    /// Empty if there is one stratum.
    pub modes: Vec<ModeShare>,
    /// Whether the model has the data's activity, beyond the doubt that noise leaves.
    pub is_sound: bool,
    /// Whether it has another, beyond chance.
    pub is_off: bool,
    /// Whether a few islands decided log Z.
    pub is_rough: bool,
}

/// Measures as precisely as it takes to tell a model's discrepancy.
pub struct Annealer<'a> {
    target: &'a TargetMoments<'a>,
    pace: Pace,
    seed: u64,
    monitor: Monitor<'a>,
    /// The work so far, in sweeps of one island.
    pub sweeps: f64,
}

impl<'a> Annealer<'a> {
    pub fn new(target: &'a TargetMoments, seed: u64, control: &'a Control) -> Self {
        let pace = Pace { islands: FEWEST_ISLANDS, stride: rough_stride(target.means().len()) };
        Self { target, pace, seed, monitor: Monitor { control, shown: false }, sweeps: 0.0 }
    }

    /// After the first measurement, makes later ones finer as far as so many sweeps allow.
    pub fn afford(&mut self, sweeps: f64) {
        if 2.0 * self.sweeps < sweeps {
            let growth = (sweeps / self.sweeps).min(tuning::MOST_GROWTH);
            self.pace = self.pace.grown(growth, 2.0);
        }
    }

    /// `descent` tells which modes hold the data's rows, of which each needs the `least` share.
    /// Averaging takes at most about as long as a `run` of it.
    pub fn measure(
        &mut self,
        parameters: Vec<f64>,
        (tolerance, least): (Tolerance, f64),
        run: usize,
        descent: &mut Descent,
    ) -> Result<Measurement> {
        let Self { target, monitor, .. } = *self;
        let (model, k) = (target.model(&parameters)?, target.edges.len());
        let independent = target.means().iter().map(|p| (p / (1.0 - p)).ln() / 2.0).collect();
        self.seed = child_seed(self.seed, 0);
        let strata =
            Strata::explore(&model, (independent, self.pace), tuning::DEPTH, self.seed, monitor)?;
        let mut population = strata.population()?;
        let (spins, islands) = (population.chains.spins()?, population.weights.len());
        let (log_partition, error) = (population.log_partition, population.error);
        let mut counts = MarginalCounts::new(&model, &mut population)?;
        let first =
            ((strata.sweeps / islands as f64 / 2.0) as usize).clamp(tuning::FIRST_SWEEPS, run);
        let mut last_noise = f64::INFINITY;
        let (at, noise, of_activity) = loop {
            counts.sweep(counts.sweeps.max(first), monitor)?;
            let (marginals, errors) = counts.marginals();
            let at = target.measured(parameters.clone(), marginals, log_partition);
            let noises =
                errors.iter().enumerate().map(|(v, e)| e / target.allowance(k + v, tolerance));
            let of_activity = counts.activity_error() / target.activity_allowance();
            let signal = target.mismatch(&at, tolerance).root_mean_square.max(1.0);
            let noise = (Mismatch::of(noises).root_mean_square / signal)
                .max(of_activity / target.activity_error(&at).max(1.0));
            let has_stalled = noise > tuning::STALLED * std::mem::replace(&mut last_noise, noise);
            let is_long = counts.sweeps * islands > run * descent.islands();
            if noise <= tuning::NOISE
                || is_long
                || (has_stalled && counts.sweeps > tuning::PATIENCE)
            {
                break (Measured { error: target.rows * error, ..at }, noise, of_activity);
            }
        };
        self.sweeps += strata.sweeps + (counts.sweeps * islands) as f64;
        if error > tuning::ROUGH && self.pace.stride > tuning::FINEST_STRIDE {
            self.pace.stride /= 2.0;
        } else if noise > tuning::NOISY {
            self.pace = self.pace.grown(tuning::GROWTH, 2.0);
        }

        let has_strata = population.strata().count() > 1;
        let (chains, mut modes) = (WeightedChains::new(population, spins), Vec::new());
        if has_strata {
            let occupancies = strata.occupancy(descent.release(&at.parameters)?);
            let mode =
                |((log_share, moments), occupancy)| ModeShare { log_share, moments, occupancy };
            modes
                .extend(zip(chains.strata(&target.edges, monitor.control)?, occupancies).map(mode));
        }
        // Where a mode without rows was found, there may be as much again that was not.
        let activity =
            |moments: &[f64]| moments[k..].iter().sum::<f64>() / target.activity_allowance();
        let effect = |mode: &ModeShare| {
            mode.log_share.exp() * (activity(&mode.moments) - activity(&at.moments)).abs()
        };
        let unseen: f64 = modes.iter().filter(|mode| mode.occupancy < least).map(effect).sum();
        let off = target.activity_error(&at);
        let (is_off, is_rough) = (off > of_activity.hypot(1.0), error > tuning::unsure(k));
        let is_sound = off + tuning::DOUBT * of_activity + unseen <= tuning::SOUND && !is_rough;
        Ok(Measurement { at, chains, modes, is_sound, is_off, is_rough })
    }
}

//! Matches moments by rounds of drawing from the model and then fitting to the reweighted draws.
//!
//! A round goes as far as its draws can vouch for, so there is no step size. The draws grow in
//! number as the mismatch falls, which keeps their own noise just below it.

use std::iter::zip;

use rayon::prelude::*;

use super::reweighted::Draws;
use super::{Outcome, Target};
use crate::bits::{BitMatrix, count_ones};
use crate::graph::Edge;
use crate::rng::child_seed;
use crate::sample::{self, Chains, Method, Request};
use crate::solve::pseudo::Effort;
use crate::{Control, Error, Result};

const CHAINS: usize = 2048;
const BURN_IN: usize = 30;
const SWEEPS_PER_DRAW: usize = 3;
const MAX_DRAWS: f64 = (1 << 21) as f64;
/// The features, summed over draws, that one round reweighs.
const MAX_ENTRIES: f64 = 2e7;
const ROUND: Effort = Effort { tolerance: 0.05, max_steps: 30 };
const MAX_ROUNDS: usize = 200;
/// Nanoseconds on one thread, at an effort of one.
const BUDGET: f64 = 1e11;
/// In standard errors of the data: where to stop, and what counts as a match.
const GOAL: f64 = 0.4;
const MATCHED: f64 = 1.0;
/// No single moment may be further off than this.
const OUTLIER: f64 = 6.0;
/// The rows that are drawn afresh to confirm a fit.
const CONFIRMING_ROWS: usize = 16_384;

/// Parameters, with draws from them.
struct State {
    parameters: Vec<f64>,
    bits: BitMatrix,
    moments: Vec<f64>,
    error: f64,
}

struct Fit<'a> {
    target: &'a Target<'a>,
    chains: Chains,
    /// An estimate, so that the result does not depend on the machine.
    nanoseconds: f64,
    control: &'a Control,
}

/// `effort` scales the work that it may take.
pub fn fit_by_sampling(
    target: &Target,
    start: Vec<f64>,
    effort: f64,
    seed: u64,
    control: &Control,
) -> Result<Outcome> {
    let chains = Chains::new(&target.model(&start)?, CHAINS, seed)?;
    let mut fit = Fit { target, chains, nanoseconds: 0.0, control };
    let most_draws = (16.0 * target.rows).clamp(32.0 * CHAINS as f64, MAX_DRAWS);
    // Each round's error holds the noise of its own draws and of those that it was fitted to.
    let goal = (3.0 * target.rows / most_draws).sqrt().clamp(GOAL, MATCHED);
    let draws_for =
        |error: f64| (24.0 * target.rows / (error * error)).clamp(8.0 * CHAINS as f64, most_draws);

    let mut state = fit.better_start(start, draws_for(f64::MAX))?;
    let (mut rounds, mut reach, mut confirmed) = (0, 1.0, false);
    while rounds < MAX_ROUNDS && fit.nanoseconds < BUDGET * effort {
        rounds += 1;
        control.begin("matching moments", 0);
        control.advance(rounds as u64)?;
        if std::env::var("DBG").is_ok() {
            eprintln!(
                "{rounds} err {:.2} max {:.1} draws {} reach {reach:.2} t {:.1}",
                state.error,
                fit.residual(&state).largest,
                state.bits.rows(),
                fit.nanoseconds / 1e9
            );
        }
        if state.error <= goal && fit.residual(&state).largest <= OUTLIER {
            match fit.confirm(&state, child_seed(seed, rounds as u64))? {
                Confirmation::Agrees => confirmed = true,
                Confirmation::Impossible => {}
                Confirmation::Differs => {
                    state = fit.draw(state.parameters, draws_for(f64::MAX))?;
                    continue;
                }
            }
            break;
        }
        let spins = fit.chains.spins()?;
        let moved = fit.step(&state, reach)?;
        let next = fit.draw(moved, draws_for(state.error))?;
        if next.error < 1.5 * state.error {
            (state, reach) = (next, f64::min(1.0, 1.5 * reach));
        } else {
            // The step woke a mode that no draw had seen. Fresh draws keep a lucky round from
            // setting a bar that no later one can meet.
            fit.chains.set_spins(&spins);
            (state, reach) = (fit.draw(state.parameters, draws_for(state.error))?, reach / 2.0);
        }
    }
    Ok(Outcome {
        parameters: state.parameters,
        moments: state.moments,
        steps: rounds,
        converged: confirmed,
    })
}

enum Confirmation {
    Agrees,
    /// The chains had missed part of the model's mass; they have been moved there.
    Differs,
    Impossible,
}

impl Fit<'_> {
    fn residual(&self, state: &State) -> super::Mismatch {
        self.target.residual(&state.parameters, &state.moments, self.target.rows)
    }

    /// `start`, unless independent variables are closer to the data.
    fn better_start(&mut self, start: Vec<f64>, draws: f64) -> Result<State> {
        let mut independent = vec![0.0; self.target.edges.len()];
        independent.extend(self.target.means().iter().map(|p| (p / (1.0 - p)).ln()));
        let plain = self.draw(independent, draws)?;
        let spins = self.chains.spins()?;
        let given = self.draw(start, draws)?;
        if given.error <= plain.error {
            return Ok(given);
        }
        self.chains.set_spins(&spins);
        Ok(plain)
    }

    fn draw(&mut self, parameters: Vec<f64>, draws: f64) -> Result<State> {
        let (couplings, fields) = self.target.spin_parameters(&parameters);
        // Very wide models get fewer draws, which then take at most 512 MiB.
        let snapshots = (draws as usize).min((1 << 32) / fields.len()).div_ceil(CHAINS);
        let mut bits = BitMatrix::zeros(snapshots * CHAINS, fields.len())?;
        self.chains.set_parameters(&couplings, &fields);
        self.chains.sweep(BURN_IN, self.control)?;
        for snapshot in 0..snapshots {
            self.chains.sweep(SWEEPS_PER_DRAW, self.control)?;
            bits.paste_rows(snapshot * CHAINS, &self.chains.spins()?);
        }
        let per_sweep = (130 * fields.len() + 12 * couplings.len()) * CHAINS / 512;
        self.nanoseconds += ((BURN_IN + SWEEPS_PER_DRAW * snapshots) * per_sweep) as f64;
        let moments = moments_of(&bits, self.target.edges, self.control)?;
        let error = self.target.residual(&parameters, &moments, self.target.rows).root_mean_square;
        Ok(State { parameters, bits, moments, error })
    }

    /// The parameters that fit the reweighted draws, or up to `reach` of the way there.
    fn step(&mut self, state: &State, reach: f64) -> Result<Vec<f64>> {
        let (target, count) = (self.target, state.bits.rows() as f64);
        let entries = count * (1.0 + state.moments.iter().sum::<f64>());
        let stride = ((entries / MAX_ENTRIES).ceil() as usize).min(state.bits.rows() / 512);
        let draws = Draws::new(&state.bits, target.edges, stride, self.control)?;
        let step_to = |parameters: &[f64]| -> Vec<f64> {
            zip(parameters, &state.parameters).map(|(to, from)| to - from).collect()
        };
        // The draws that are reweighed give the curvature; all of them give the slope.
        let mut offsets = vec![0.0; state.moments.len()];
        draws.reweigh(&step_to(&state.parameters), &mut offsets);
        zip(&mut offsets, &state.moments).for_each(|(offset, all)| *offset = all - *offset);
        let oracle = |parameters: &[f64], moments: &mut [f64]| {
            let step = step_to(parameters);
            let log_partition = draws.reweigh(&step, moments);
            zip(moments, &offsets).for_each(|(moment, offset)| *moment += offset);
            let shift: f64 = zip(&step, &offsets).map(|(step, offset)| step * offset).sum();
            self.control.check().map(|()| log_partition + shift)
        };
        // A feature that few draws have shows no curvature, and this limits its move to about one.
        let damping = |f: usize| {
            let gap = (state.moments[f] - target.moments[f]).abs();
            target.rows * (0.02 * target.centred_variance(f) + gap + stride as f64 / count)
        };
        let (best, stop) = target.maximise(&state.parameters, damping, ROUND, oracle)?;
        let per_step = 2.0 * entries / stride as f64 + 100.0 * best.len() as f64;
        self.nanoseconds += (stop.steps + 5) as f64 * per_step;
        let step = step_to(&best);
        let share = draws.trusted_share(&step, reach);
        Ok(zip(&state.parameters, step).map(|(from, step)| from + share * step).collect())
    }

    /// Checks the chains against independent samples whose mixing is verified.
    fn confirm(&mut self, state: &State, seed: u64) -> Result<Confirmation> {
        let model = self.target.model(&state.parameters)?;
        let evidence = &vec![0; model.variables()];
        let request =
            Request { rows: CONFIRMING_ROWS, method: Method::Auto, sweeps: None, evidence, seed };
        let bits = match sample::draw(&model, request, self.control) {
            Err(Error::NotConverged(_)) => return Ok(Confirmation::Impossible),
            drawn => drawn?.0,
        };
        self.nanoseconds += BUDGET / 10.0;
        let moments = moments_of(&bits, self.target.edges, self.control)?;
        // Both the data and these samples are noisy.
        let rows = 1.0 / (1.0 / self.target.rows + 1.0 / CONFIRMING_ROWS as f64);
        let residual = self.target.residual(&state.parameters, &moments, rows);
        if residual.root_mean_square <= 1.5 * MATCHED && residual.largest <= 1.5 * OUTLIER {
            return Ok(Confirmation::Agrees);
        }
        self.chains.set_spins(&bits);
        Ok(Confirmation::Differs)
    }
}

fn moments_of(bits: &BitMatrix, edges: &[Edge], control: &Control) -> Result<Vec<f64>> {
    let alone = (0..bits.columns() as u32).into_par_iter().map(|v| [v, v]);
    let share = |[i, j]: Edge| {
        let both = zip(bits.words(i as usize), bits.words(j as usize)).map(|(a, b)| a & b);
        control.check().map(|()| count_ones(both) as f64 / bits.rows() as f64)
    };
    edges.par_iter().copied().chain(alone).map(share).collect()
}

//! Matches moments by stochastic approximation on persistent chains.
//!
//! Each sweep is followed by a small step, whose length comes from the curvature that the chains
//! show. Rounds of doubling length average the parameters, and then measure the average's moments.

use std::iter::zip;

use rayon::prelude::*;

use super::{Outcome, Target};
use crate::bits::BitMatrix;
use crate::graph::Edge;
use crate::rng::child_seed;
use crate::sample::{self, Chains, Method, Request};
use crate::simd::vectorized;
use crate::{Control, Error, Result};

const CHAINS: usize = 2048;
const FIRST_ROUND: usize = 64;
const BURN_IN: usize = 32;
/// The sweeps between two looks at the curvature.
const PROBE: usize = 8;
/// Of the step that would be best if the chains followed at once. They lag, and longer steps make
/// them overshoot into modes that they are slow to leave.
const SHARE: f64 = 0.06;
/// Nanoseconds on one thread, at an effort of one.
const BUDGET: f64 = 1e11;
/// In standard errors of the data: where to stop while rounds are quick, and where after that.
const GOAL: f64 = 0.3;
const MATCHED: f64 = 0.9;
const QUICK: f64 = 2e9;
/// No single moment may be further off than this.
const OUTLIER: f64 = 6.0;
/// The rows that are drawn afresh to confirm a fit.
const CONFIRMING_ROWS: usize = 8192;

struct Fit<'a> {
    target: &'a Target<'a>,
    chains: Chains,
    control: &'a Control,
}

/// `effort` scales the work that it may take. That work is estimated, not timed, so the result is
/// the same on every machine.
pub fn fit_by_sampling(
    target: &Target,
    start: Vec<f64>,
    effort: f64,
    seed: u64,
    control: &Control,
) -> Result<Outcome> {
    let mut fit =
        Fit { target, chains: Chains::new(&target.model(&start)?, CHAINS, seed)?, control };
    let independent = target.independent();
    fit.measure(&independent, 0)?;
    let per_sweep = 2e4 + 500.0 * target.means().len() as f64 + 60.0 * target.edges.len() as f64;
    let (mut parameters, mut sweeps, mut spent, mut share) = (start, FIRST_ROUND, 0.0, SHARE);
    let (mut best, mut least_error) = (None, f64::INFINITY);
    for round in 1.. {
        parameters = fit.descend(parameters, sweeps, share)?;
        let moments = fit.measure(&parameters, sweeps / 2)?;
        let residual = target.residual(&parameters, &moments, target.rows);
        let error = residual.root_mean_square;
        spent += 1.5 * sweeps as f64 * per_sweep;
        let mut outcome =
            Outcome { parameters: parameters.clone(), moments, steps: round, converged: false };
        if error <= if spent < QUICK { GOAL } else { MATCHED } && residual.largest <= OUTLIER {
            match fit.confirm(&parameters, child_seed(seed, round as u64))? {
                // The chains had missed part of the mass, so earlier measurements are void.
                Some(false) => (least_error, spent) = (f64::INFINITY, spent + BUDGET / 10.0),
                verdict => {
                    outcome.converged = verdict.is_some();
                    return Ok(outcome);
                }
            }
        }
        if error < least_error {
            (best, least_error) = (Some(outcome), error);
        } else {
            share /= 2.0;
        }
        let affordable = (BUDGET * effort - spent) / (1.5 * per_sweep);
        if affordable < sweeps as f64 {
            break;
        }
        sweeps = affordable.min(2.0 * sweeps as f64) as usize;
    }
    best.ok_or_else(|| Error::NotConverged("the model's moments could not be measured".into()))
}

impl Fit<'_> {
    fn sweep(&mut self) -> Result<Vec<f64>> {
        self.chains.sweep(1, self.control)?;
        self.control.advance(1)?;
        moments_of(&self.chains.spins()?, self.target.edges, self.control)
    }

    fn set(&mut self, parameters: &[f64]) {
        let (couplings, fields) = self.target.spin_parameters(parameters);
        self.chains.set_parameters(&couplings, &fields);
    }

    /// The mean parameters over the later part of a descent.
    fn descend(&mut self, mut parameters: Vec<f64>, sweeps: usize, share: f64) -> Result<Vec<f64>> {
        self.control.begin("matching moments", sweeps as u64);
        let target = self.target;
        // One chain with a rare feature must not throw its parameter far.
        let floor = 0.2 * target.rows / CHAINS as f64;
        let scales: Vec<f64> =
            (0..parameters.len()).map(|f| 1.0 / (target.curvature(f) + floor)).collect();
        let (mut mean, first_averaged) = (vec![0.0; parameters.len()], sweeps / 3);
        let (mut slope, mut curvature) = (0.0, 0.0);
        for sweep in 0..sweeps {
            self.set(&parameters);
            let mut step = self.sweep()?;
            target.turn_into_gradient(&parameters, &mut step);
            let gain: f64 = zip(&step, &scales).map(|(g, scale)| g * g * scale).sum();
            zip(&mut step, &scales).for_each(|(step, scale)| *step *= -scale);
            target.uncentre(&mut step);
            if sweep % PROBE == 0 {
                slope = 0.9 * slope + gain;
                curvature = 0.9 * curvature + gain.max(target.rows * self.variance_along(&step));
            }
            let length = share * slope / curvature.max(f64::MIN_POSITIVE);
            zip(&mut parameters, step).for_each(|(parameter, step)| *parameter += length * step);
            if sweep >= first_averaged {
                zip(&mut mean, &parameters)
                    .for_each(|(m, p)| *m += p / (sweeps - first_averaged) as f64);
            }
        }
        Ok(mean)
    }

    /// Of the chains' exponents under `step`, which is the likelihood's curvature along it.
    fn variance_along(&self, step: &[f64]) -> f64 {
        let (couplings, fields) = self.target.spin_parameters(step);
        let exponents = self.chains.log_weights(&couplings, &fields);
        let mean = exponents.iter().sum::<f64>() / CHAINS as f64;
        exponents.iter().map(|exponent| (exponent - mean).powi(2)).sum::<f64>() / CHAINS as f64
    }

    fn measure(&mut self, parameters: &[f64], sweeps: usize) -> Result<Vec<f64>> {
        self.control.begin("measuring moments", sweeps as u64);
        self.set(parameters);
        self.chains.sweep(BURN_IN, self.control)?;
        let mut moments = vec![0.0; parameters.len()];
        for _ in 0..sweeps {
            zip(&mut moments, self.sweep()?).for_each(|(mean, now)| *mean += now / sweeps as f64);
        }
        Ok(moments)
    }

    /// Whether independent samples, whose mixing is verified, agree with the data; `None` if none
    /// can be drawn. If they disagree, the chains are moved to them.
    fn confirm(&mut self, parameters: &[f64], seed: u64) -> Result<Option<bool>> {
        let model = self.target.model(parameters)?;
        let evidence = &vec![0; model.variables()];
        let request =
            Request { rows: CONFIRMING_ROWS, method: Method::Auto, sweeps: None, evidence, seed };
        let bits = match sample::draw(&model, request, self.control) {
            Err(Error::NotConverged(_)) => return Ok(None),
            drawn => drawn?.0,
        };
        let moments = moments_of(&bits, self.target.edges, self.control)?;
        // Both the data and these samples are noisy.
        let rows = 1.0 / (1.0 / self.target.rows + 1.0 / CONFIRMING_ROWS as f64);
        let residual = self.target.residual(parameters, &moments, rows);
        let agrees = residual.root_mean_square <= 1.5 && residual.largest <= 1.5 * OUTLIER;
        if !agrees {
            self.chains.set_spins(&bits);
        }
        Ok(Some(agrees))
    }
}

fn moments_of(bits: &BitMatrix, edges: &[Edge], control: &Control) -> Result<Vec<f64>> {
    const CHUNK: usize = 2048;
    let mut moments = vec![0.0; edges.len() + bits.columns()];
    moments.par_chunks_mut(CHUNK).enumerate().try_for_each(|(chunk, moments)| {
        vectorized(
            #[inline(always)]
            || {
                for (feature, moment) in zip(chunk * CHUNK.., moments) {
                    let alone = || [(feature - edges.len()) as u32; 2];
                    let [i, j] = edges.get(feature).copied().unwrap_or_else(alone);
                    let mut both = 0;
                    for (a, b) in zip(bits.words(i as usize), bits.words(j as usize)) {
                        both += u64::from((a & b).count_ones());
                    }
                    *moment = both as f64 / bits.rows() as f64;
                }
            },
        );
        control.check()
    })?;
    Ok(moments)
}

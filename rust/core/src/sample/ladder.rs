//! The choice of temperatures for [`Tempering`].
//!
//! The summed rates at which swaps are refused measure distance along the ladder. Short trial runs
//! respace the temperatures evenly in that distance (Syed and others).

use std::iter::successors;

use super::batch::{Batch, Shape};
use super::gibbs::Gibbs;
use super::markov::Walk;
use super::part::Job;
use super::tempering::Tempering;
use crate::rng::child_seed;
use crate::simd::Block;
use crate::{Model, Result};

/// States cross the ladder fastest, for the work spent, when about half the swaps are refused.
const REFUSAL: f64 = 0.45;
const MOST_ROUNDS: usize = 8;
/// Even, so that every pair has the same number of turns.
const STEPS_PER_ROUND: usize = 24;

/// A tuned ladder, or `None` if it would need more than `most` temperatures.
pub fn tune(job: &mut Job, model: &Model, gibbs: &Gibbs, most: usize) -> Result<Option<Tempering>> {
    let (seed, layout) = (job.fresh_seed(), &gibbs.layout);
    job.control.begin("choosing temperatures", 0);
    let mut betas = first_guess(model);
    let start = Batch::random(layout.sites(), Shape::of(Block::BITS, 0), seed)?;
    let mut batches = vec![start];
    let mut origins = vec![0; betas.len()];
    for round in 0..MOST_ROUNDS {
        if betas.len() > most {
            return Ok(None);
        }
        let ladder = Tempering::new(model, layout, betas)?;
        let mut replicas = ladder.resume(origins.iter().map(|&k| batches[k].clone()).collect());
        for step in 0..STEPS_PER_ROUND {
            if step == STEPS_PER_ROUND / 2 {
                replicas.refusals.fill(0.0);
            }
            let time = round * STEPS_PER_ROUND + step;
            replicas.step(child_seed(seed, time as u64), job.control)?;
            job.control.advance(1)?;
        }
        let turns = (STEPS_PER_ROUND / 4) as f64;
        let rates: Vec<f64> = replicas.refusals.iter().map(|sum| sum / turns).collect();
        (betas, origins) = respace(&ladder.betas, &rates);
        batches = replicas.batches;
        if round > 0 && rates.iter().all(|&rate| rate < REFUSAL + 0.1) {
            break;
        }
    }
    (betas.len() <= most).then(|| Tempering::new(model, layout, betas)).transpose()
}

/// Zero, then doublings from where the energy of a uniformly random state begins to matter.
fn first_guess(model: &Model) -> Vec<f64> {
    let variance: f64 = model.couplings().iter().chain(model.fields()).map(|p| p * p).sum();
    let halvings = successors(Some(1.0), |beta| (beta * beta * variance > 1.0).then(|| beta / 2.0));
    let mut betas: Vec<f64> = halvings.chain([0.0]).collect();
    betas.reverse();
    betas
}

/// New inverse temperatures, and for each the old rung just above it in temperature.
fn respace(betas: &[f64], refusal_rates: &[f64]) -> (Vec<f64>, Vec<usize>) {
    let length: f64 = refusal_rates.iter().sum();
    let gaps = (length / REFUSAL).ceil() as usize;
    let (mut spaced, mut origins) = (vec![0.0], vec![0]);
    let (mut rung, mut passed) = (0, 0.0);
    for target in (1..gaps).map(|k| length * k as f64 / gaps as f64) {
        while passed + refusal_rates[rung] < target {
            passed += refusal_rates[rung];
            rung += 1;
        }
        let share = (target - passed) / refusal_rates[rung];
        spaced.push(betas[rung] + share * (betas[rung + 1] - betas[rung]));
        origins.push(rung);
    }
    spaced.push(1.0);
    origins.push(betas.len() - 1);
    (spaced, origins)
}

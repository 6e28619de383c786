//! What the tests and the prior say of each pair's slope.
//!
//! A test takes the other edges at their estimates and all other pairs as zero. But estimates that
//! passed a test are too large, and they have taken over the effects of weak edges that did not. So
//! each pair's prior is replaced by a normal one that gives the same posterior mean, and all slopes
//! are fitted under those together. That gives each pair a better estimate, and so on: expectation
//! propagation (Minka, 2001), with the variances held at those of the tests.

use super::prior::{Effect, Evidence, Prior};
use crate::fit::pseudo::{self, SlopePrior};
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::Design;
use crate::tuning::structure::posterior::*;

/// A pair that was worth testing.
#[derive(Debug, Clone, Copy)]
pub struct Posterior {
    pub edge: Edge,
    /// That the pair is an edge.
    pub probability: f64,
    /// Of its slope, which is zero if it is no edge.
    pub mean: f64,
    variance: f64,
    evidence: Evidence,
    /// What the pair's ends add to its log odds. A required edge has none, and was not selected.
    log_factor: Option<f64>,
    /// The curvature of the likelihood in the slope, which takes the rows as they come.
    information: f64,
}

impl Posterior {
    /// From a test whose variance has had this `inflation`.
    pub fn new(
        edge: Edge,
        (evidence, inflation): (Evidence, f64),
        (log_odds, log_factor): (f64, Option<f64>),
        prior: &Prior,
    ) -> Self {
        let (probability, information) = (logistic(log_odds), inflation / evidence.error.powi(2));
        let [mean, variance] = moments(probability, prior.effect(evidence));
        Self { edge, probability, mean, variance, evidence, log_factor, information }
    }

    pub fn is_edge(&self) -> bool {
        self.probability > 0.5
    }

    /// The precision of a prior about zero that takes an edge's estimate down to its mean.
    pub fn shrinkage(&self) -> f64 {
        let Evidence { z, error, .. } = self.evidence;
        let kept = (self.mean / (z * error)).clamp(LEAST_KEPT, 1.0);
        let is_gentle = z != 0.0 && z.abs() <= BEYOND_SELECTION && (z * error).abs() <= STEEP;
        if is_gentle && self.log_factor.is_some() {
            self.information * (1.0 / kept - 1.0)
        } else {
            0.0
        }
    }

    /// A posterior with two peaks can be wider than the likelihood. Its stand-in is then as narrow
    /// as it takes to keep its centre within reach of zero.
    fn normal_prior(&self, estimate: f64) -> SlopePrior {
        let shift = self.mean - estimate;
        let ratio =
            (self.evidence.error.powi(2) / self.variance - 1.0).max((shift / self.mean).abs());
        let ratio = ratio.clamp(1.0 / MOST_RATIO, MOST_RATIO);
        SlopePrior { precision: ratio * self.information, mean: self.mean + shift / ratio }
    }

    /// Its test, given the others' priors. `slope` was fitted under those and its `own`.
    fn cavity(&self, slope: f64, own: SlopePrior) -> Evidence {
        let estimate = slope + own.precision / self.information * (slope - own.mean);
        Evidence { z: estimate / self.evidence.error, ..self.evidence }
    }

    /// Moves from the fitted `slope` towards what that `evidence` says, and gives the next prior.
    fn update(&mut self, slope: f64, evidence: Evidence, prior: &Prior) -> SlopePrior {
        let probability =
            self.log_factor.map_or(1.0, |own| logistic(prior.log_odds(evidence, own)));
        let [mean, variance] = moments(probability, prior.effect(evidence));
        self.mean = slope + STEP * (mean - slope);
        self.variance += STEP * (variance - self.variance);
        self.normal_prior(evidence.z * evidence.error)
    }
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The mean and variance of a slope that has this effect with this probability, and is else zero.
fn moments(probability: f64, effect: Effect) -> [f64; 2] {
    let mean = probability * effect.mean;
    [mean, probability * effect.variance + mean * (effect.mean - mean)]
}

/// Takes the means of all pairs to their joint optimum, unless those that are no edges are too weak
/// to move the others. `intercepts` are centred and followed by the rest of the dense block, and
/// `refine` moves the prior on to new tests.
pub fn fit_means(
    posteriors: &mut [Posterior],
    (mut prior, refine): (Prior, impl Fn(&mut Prior, &[Evidence]) -> Result<()>),
    (design, intercepts): (&Design, impl Iterator<Item = f64>),
    control: &Control,
) -> Result<()> {
    let samples = design.samples();
    let signal = |pair: &Posterior| (pair.mean / pair.evidence.error).abs();
    let omitted = posteriors.iter().filter(|pair| !pair.is_edge()).map(|pair| signal(pair).powi(2));
    if omitted.sum::<f64>() <= LEAST_OMITTED * samples.variables() as f64 {
        return Ok(());
    }
    let matters = |pair: &&mut Posterior| pair.is_edge() || signal(pair) > LEAST_SIGNAL;
    let (mut pairs, others): (Vec<_>, Vec<_>) = posteriors.iter_mut().partition(matters);
    let first = |pair: &Posterior| pair.normal_prior(pair.evidence.z * pair.evidence.error);
    let (edges, mut priors): (Vec<_>, Vec<_>) = pairs.iter().map(|p| (p.edge, first(p))).unzip();
    let mut position = Vec::from_iter(pairs.iter().map(|pair| pair.mean).chain(intercepts));
    for round in 0..rounds(samples.rows(), edges.len()) {
        if round > 0 {
            let cavities =
                zip(&pairs, zip(&position, &priors)).map(|(p, (&at, &own))| p.cavity(at, own));
            let tests = Vec::from_iter(cavities.chain(others.iter().map(|pair| pair.evidence)));
            refine(&mut prior, &tests)?;
            for (k, pair) in pairs.iter_mut().enumerate() {
                priors[k] = pair.update(position[k], tests[k], &prior);
            }
        }
        let fit = pseudo::refit(design, (&edges, &priors), position, RIDGE, EFFORT, control)?;
        position = fit.centred(&edges, samples);
    }
    zip(pairs, position).for_each(|(pair, slope)| pair.mean = slope);
    Ok(())
}

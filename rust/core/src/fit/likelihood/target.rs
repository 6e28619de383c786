//! The moments to match, the concave objective whose optimum matches them, and the one measure of
//! how far a model is from that.

use super::{Measured, Method, Outcome};
use crate::Model;
use crate::count::PairTable;
use crate::data::Samples;
use crate::fit::pseudo::{SlopePrior, spin_parameters};
use crate::graph::Edge;
use crate::model::exact::Marginals;
use crate::prelude::*;
use crate::tuning::fit::likelihood as tuning;
pub use crate::tuning::fit::likelihood::Tolerance;
use crate::tuning::model::SMALL_GRAIN;

/// The sizes of some errors.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mismatch {
    pub root_mean_square: f64,
    pub largest: f64,
}

impl Mismatch {
    pub(super) fn of(errors: impl Iterator<Item = f64>) -> Self {
        let add = |(n, s, l): (f64, f64, f64), e: f64| (n + 1.0, s + e * e, e.abs().max(l));
        let (count, squares, largest) = errors.fold((0.0, 0.0, 0.0), add);
        Self { root_mean_square: (squares / count.max(1.0)).sqrt(), largest }
    }
}

pub struct TargetMoments<'a> {
    pub samples: &'a Samples,
    /// The table's column for each variable, and -1 where that is turned.
    pub columns: &'a [u32],
    signs: Vec<f64>,
    pub edges: Vec<Edge>,
    pub moments: Vec<f64>,
    pub rows: f64,
    /// The penalty on each slope is half its square times this.
    ridges: Vec<f64>,
    /// The loss's second derivative in each centred coefficient, at the optimum.
    pub curvatures: Vec<f64>,
}

impl<'a> TargetMoments<'a> {
    /// On the rising `columns` of a complete table. `ridge` is the prior precision of J.
    pub fn new(
        (samples, signs): (&'a Samples, &[f64]),
        columns: &'a [u32],
        edges: &[Edge],
        (ridge, priors): (f64, &[SlopePrior]),
        control: &Control,
    ) -> Result<Self> {
        let both = |&edge: &Edge| {
            control
                .check()
                .map(|()| PairTable::of(samples, edge).0[3] as f64 / samples.total() as f64)
        };
        let of_edges = edges.par_iter().with_min_len(SMALL_GRAIN).map(both);
        let mut moments: Vec<f64> = of_edges.collect::<Result<_>>()?;
        let mean = |&v: &u32| 1.0 / (1.0 + (-samples.log_odds(v as usize)).exp());
        moments.extend(columns.iter().map(mean));
        let place = |end: u32| columns.partition_point(|&column| column < end) as u32;
        // A slope is 4 J.
        let own_ridge = |k: usize| priors.get(k).map_or(0.0, |own| own.precision).max(ridge / 16.0);
        let mut target = Self {
            samples,
            columns,
            signs: columns.iter().map(|&v| signs[v as usize]).collect(),
            edges: edges.iter().map(|edge| edge.map(place)).collect(),
            moments,
            rows: samples.size(),
            ridges: (0..edges.len()).map(own_ridge).collect(),
            curvatures: Vec::new(),
        };
        target.curvatures = (0..target.moments.len()).map(|f| target.curvature(f)).collect();
        Ok(target)
    }

    pub fn means(&self) -> &[f64] {
        &self.moments[self.edges.len()..]
    }

    /// J and h.
    pub fn spin_parameters(&self, parameters: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (slopes, intercepts) = parameters.split_at(self.edges.len());
        spin_parameters(&self.edges, slopes, intercepts)
    }

    pub fn model(&self, parameters: &[f64]) -> Result<Model> {
        let (couplings, fields) = self.spin_parameters(parameters);
        Model::new(self.edges.clone(), couplings, fields)
    }

    /// All of the loss but log Z.
    pub fn partial_loss(&self, parameters: &[f64]) -> f64 {
        let term =
            |(f, p): (usize, &f64)| p * (self.ridge_of(f) * p / 2.0 - self.rows * self.moments[f]);
        parameters.iter().enumerate().map(term).sum()
    }

    /// The error that is allowed in the mean number of the rarer values in a row.
    pub fn activity_allowance(&self) -> f64 {
        tuning::ACTIVITY * self.means().iter().sum::<f64>()
    }

    /// From the marginals and log Z of the parameters' [`model`](Self::model).
    pub(super) fn measured(&self, parameters: Vec<f64>, found: Marginals, log_z: f64) -> Measured {
        // In 0/1 coding, the state with no feature set has weight one.
        let (slopes, intercepts) = parameters.split_at(self.edges.len());
        let log_partition =
            log_z + slopes.iter().sum::<f64>() / 4.0 + intercepts.iter().sum::<f64>() / 2.0;
        let loss = self.rows * log_partition + self.partial_loss(&parameters);
        let moments = found.edges.iter().map(|table| table[1][1]).chain(found.nodes).collect();
        Measured { parameters, moments, log_partition, loss, error: 0.0 }
    }

    pub(super) fn outcome(
        &self,
        at: Measured,
        method: Method,
        steps: usize,
        converged: bool,
    ) -> Outcome {
        let mismatch = self.mismatch(&at, Tolerance { errors: 1.0, deviations: 0.0 });
        Outcome { parameters: at.parameters, method, steps, converged, mismatch }
    }

    /// The size of the loss's gradient, where one is the tolerance: in the typical moment, in the
    /// worst, or in the activity.
    pub(super) fn discrepancy(&self, at: &Measured, tolerance: Tolerance) -> f64 {
        let Mismatch { root_mean_square, largest } = self.mismatch(at, tolerance);
        root_mean_square.max(largest / tuning::OUTLIER).max(self.activity_error(at))
    }

    /// Of the mean number of +1 in a row, and that of the rarer values. One is the tolerance.
    pub(super) fn activity_error(&self, at: &Measured) -> f64 {
        let totals = |means: &[f64]| {
            let plus = zip(means, &self.signs).map(|(mean, sign)| 0.5 + sign * (mean - 0.5));
            [plus.sum::<f64>(), means.iter().sum()]
        };
        let pairs = zip(totals(&at.moments[self.edges.len()..]), totals(self.means()));
        pairs
            .map(|(own, wanted)| (own - wanted).abs() / (tuning::ACTIVITY * wanted))
            .fold(0.0, f64::max)
    }

    /// Of the moments, beyond what the prior accounts for.
    pub(super) fn mismatch(&self, at: &Measured, tolerance: Tolerance) -> Mismatch {
        Mismatch::of((0..at.moments.len()).map(|f| {
            let pull = self.ridge_of(f) * at.parameters[f] / self.rows;
            (at.moments[f] + pull - self.moments[f]) / self.allowance(f, tolerance)
        }))
    }

    /// The error that a tolerance allows in a moment. A count is uncertain by one row at least,
    /// and the floor under a variance lets a rare feature do with as few chains as a common one.
    pub fn allowance(&self, feature: usize, Tolerance { errors, deviations }: Tolerance) -> f64 {
        let variance = self.moments[feature] * (1.0 - self.moments[feature]);
        let of_mean = (variance + 1.0 / self.rows) / self.rows;
        let floor = (deviations * deviations).min(1.0);
        (errors * errors * of_mean + floor * (variance + floor)).sqrt()
    }

    pub fn ridge_of(&self, feature: usize) -> f64 {
        self.ridges.get(feature).copied().unwrap_or(0.0)
    }

    /// The gradient of the loss, from a model's moments. It is taken in the coefficients of centred
    /// features, z - p and products of two such, which are nearly uncorrelated.
    pub fn gradient(&self, parameters: &[f64], mut moments: Vec<f64>) -> Vec<f64> {
        for (f, (moment, parameter)) in zip(&mut moments, parameters).enumerate() {
            *moment = self.rows * (*moment - self.moments[f]) + self.ridge_of(f) * parameter;
        }
        self.centre(&mut moments);
        moments
    }

    /// Turns derivatives by the parameters into those by the centred coefficients.
    pub fn centre(&self, derivatives: &mut [f64]) {
        let (means, (of_edges, of_nodes)) =
            (self.means(), derivatives.split_at_mut(self.edges.len()));
        for (derivative, edge) in zip(of_edges, &self.edges) {
            let [i, j] = edge.map(|end| end as usize);
            *derivative -= means[j] * of_nodes[i] + means[i] * of_nodes[j];
        }
    }

    /// Turns a step in the centred coefficients into one in the parameters.
    pub fn uncentre(&self, step: &mut [f64]) {
        let (means, (slopes, intercepts)) = (self.means(), step.split_at_mut(self.edges.len()));
        for (&[i, j], slope) in zip(&self.edges, slopes) {
            intercepts[i as usize] -= *slope * means[j as usize];
            intercepts[j as usize] -= *slope * means[i as usize];
        }
    }

    fn curvature(&self, feature: usize) -> f64 {
        let moment = self.moments[feature];
        let variance = self.edges.get(feature).map_or(moment * (1.0 - moment), |edge| {
            let [p, q] = edge.map(|end| self.means()[end as usize]);
            let (covariance, skew) = (moment - p * q, (1.0 - 2.0 * p) * (1.0 - 2.0 * q));
            p * (1.0 - p) * q * (1.0 - q) + covariance * (skew - covariance)
        });
        self.rows * variance.max(0.0) + self.ridge_of(feature) + tuning::LEAST_CURVATURE
    }
}

/// The variables whose product is a feature: an edge's ends, or one variable twice.
#[inline(always)]
pub fn ends_of(edges: &[Edge], feature: usize) -> Edge {
    edges.get(feature).copied().unwrap_or_else(|| [(feature - edges.len()) as u32; 2])
}

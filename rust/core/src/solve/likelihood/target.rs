//! The moments to match, and the concave objective whose optimum matches them.

use std::iter::zip;

use rayon::prelude::*;

use crate::bits::Samples;
use crate::count::PairTable;
use crate::graph::Edge;
use crate::solve::Stop;
use crate::solve::lbfgs::{self, Point};
use crate::solve::pseudo::{Effort, spin_parameters};
use crate::{Control, Model, Result};

/// How far moments are from the data's, in standard errors of the data's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mismatch {
    pub root_mean_square: f64,
    pub largest: f64,
}

impl Mismatch {
    pub(super) fn of(errors: impl ExactSizeIterator<Item = f64>) -> Self {
        let count = errors.len() as f64;
        let (squares, largest) = errors.fold((0.0, 0.0), |(s, l), e| (s + e * e, e.abs().max(l)));
        Self { root_mean_square: (squares / count).sqrt(), largest }
    }
}

pub struct Target<'a> {
    pub edges: &'a [Edge],
    pub moments: Vec<f64>,
    pub rows: f64,
    /// The rows that each moment is taken from.
    support: Vec<f64>,
    /// The penalty on each parameter is half its square times this.
    ridges: Vec<f64>,
}

impl<'a> Target<'a> {
    /// `ridge` is the prior precision of J. Where cells are missing, a pair keeps its correlation
    /// on its variables' own means, and its prior counts for more as its rows are fewer.
    pub fn new(
        samples: &Samples,
        edges: &'a [Edge],
        ridge: f64,
        control: &Control,
    ) -> Result<Self> {
        let rows = samples.occupied() as f64;
        let variables = 0..samples.variables();
        let means: Vec<f64> =
            variables.map(|v| 1.0 / (1.0 + (-samples.log_odds(v)).exp())).collect();
        let of_edge = |&edge: &Edge| {
            let (table, [p, q]) = (PairTable::of(samples, edge), edge.map(|v| means[v as usize]));
            let both = p * q + table.correlation() * (p * (1.0 - p) * q * (1.0 - q)).sqrt();
            control.check().map(|()| (both.min(p.min(q)).max(0.0), table.rows() as f64))
        };
        let (mut moments, mut support): (Vec<f64>, Vec<f64>) =
            edges.par_iter().map(of_edge).collect::<Result<_>>()?;
        // A slope is 4 J.
        let mut ridges: Vec<f64> =
            support.iter().map(|s| ridge / 16.0 * rows / s.max(1e-3)).collect();
        moments.extend(means);
        support.extend(samples.observed().iter().map(|&seen| seen as f64));
        ridges.resize(moments.len(), 0.0);
        Ok(Self { edges, moments, rows, support, ridges })
    }

    pub fn means(&self) -> &[f64] {
        &self.moments[self.edges.len()..]
    }

    /// J and h.
    pub fn spin_parameters(&self, parameters: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (slopes, intercepts) = parameters.split_at(self.edges.len());
        spin_parameters(self.edges, slopes, intercepts)
    }

    pub fn model(&self, parameters: &[f64]) -> Result<Model> {
        let (couplings, fields) = self.spin_parameters(parameters);
        Model::new(self.edges.to_vec(), couplings, fields)
    }

    pub fn mismatch(&self, moments: &[f64]) -> Mismatch {
        Mismatch::of((0..moments.len()).map(|k| self.error(k, self.support[k], moments[k], 0.0)))
    }

    /// The mismatch that the prior does not account for, as if the data had `rows` rows.
    pub fn residual(&self, parameters: &[f64], moments: &[f64], rows: f64) -> Mismatch {
        let pull = |k: usize| self.ridges[k] * parameters[k] / self.rows;
        let support = |k: usize| rows * self.support[k] / self.rows;
        Mismatch::of((0..moments.len()).map(|k| self.error(k, support(k), moments[k], pull(k))))
    }

    /// A count is uncertain by one row at least.
    fn error(&self, k: usize, rows: f64, moment: f64, pull: f64) -> f64 {
        let wanted = self.moments[k];
        rows * (moment + pull - wanted) / (rows * wanted * (1.0 - wanted) + 1.0).sqrt()
    }

    /// Maximises the likelihood from `start`, less `damping` times half the square of each move.
    /// `oracle` gives log Z of some parameters, up to a constant, and writes their moments.
    ///
    /// Moves are made in the coefficients of centred features, which are nearly uncorrelated.
    pub fn maximise(
        &self,
        start: &[f64],
        damping: impl Fn(usize) -> f64,
        effort: Effort,
        mut oracle: impl FnMut(&[f64], &mut [f64]) -> Result<f64>,
    ) -> Result<(Vec<f64>, Stop)> {
        let (k, means) = (self.edges.len(), self.means());
        let moved = |step: &[f64]| {
            let mut parameters: Vec<f64> = zip(start, step).map(|(a, b)| a + b).collect();
            for (&[i, j], slope) in zip(self.edges, step) {
                parameters[k + i as usize] -= slope * means[j as usize];
                parameters[k + j as usize] -= slope * means[i as usize];
            }
            parameters
        };
        let mut point = Point::new(vec![0.0; start.len()]);
        for (f, diagonal) in point.diagonal.iter_mut().enumerate() {
            *diagonal = self.rows * self.centred_variance(f) + self.ridges[f] + damping(f) + 0.1;
        }
        let evaluate = |point: &mut Point| {
            let parameters = moved(&point.position);
            point.value = self.rows * oracle(&parameters, &mut point.gradient)?;
            for (f, (gradient, parameter)) in zip(&mut point.gradient, parameters).enumerate() {
                point.value +=
                    parameter * (self.ridges[f] * parameter / 2.0 - self.rows * self.moments[f]);
                *gradient = self.rows * (*gradient - self.moments[f]) + self.ridges[f] * parameter;
            }
            let (of_edges, of_nodes) = point.gradient.split_at_mut(k);
            for (gradient, edge) in zip(of_edges, self.edges) {
                let [i, j] = edge.map(|end| end as usize);
                *gradient -= means[j] * of_nodes[i] + means[i] * of_nodes[j];
            }
            for (f, (gradient, step)) in zip(&mut point.gradient, &point.position).enumerate() {
                point.value += damping(f) * step * step / 2.0;
                *gradient += damping(f) * step;
            }
            Ok(())
        };
        let stop = lbfgs::minimise(&mut point, evaluate, effort.tolerance, effort.max_steps)?;
        Ok((moved(&point.position), stop))
    }

    /// Of z - p for a variable, and of the product of two such for an edge, in the data.
    pub fn centred_variance(&self, feature: usize) -> f64 {
        let both = self.moments[feature];
        let Some(edge) = self.edges.get(feature) else { return both * (1.0 - both) };
        let [p, q] = edge.map(|end| self.means()[end as usize]);
        let covariance = both - p * q;
        let skew = (1.0 - 2.0 * p) * (1.0 - 2.0 * q);
        (p * (1.0 - p) * q * (1.0 - q) + covariance * (skew - covariance)).max(0.0)
    }
}

//! How much more a statistic varies than it would on independent rows.

use ndarray::{Array1, Array2, Axis};

use crate::prelude::*;

/// The design effect of the mean of a product of centred variables, if those are unrelated:
/// `repeats` (1 + Σ_t weight_t Π_v correlation_vt). A term is a lag in time (Bartlett, 1935), or the
/// pairs of rows within a group (Moulton, 1986).
#[derive(Debug, Clone, PartialEq)]
pub struct DesignEffect {
    /// How many times the typical row is there.
    pub repeats: f64,
    /// For each term, how many other rows a row has in it.
    pub weights: Array1<f64>,
    /// By variable and term.
    pub correlations: Array2<f64>,
}

impl DesignEffect {
    /// For a few distinct variables. It is never below one.
    #[inline]
    pub fn of(&self, variables: &[u32]) -> f64 {
        let term = |(t, weight): (usize, &f64)| {
            weight * variables.iter().map(|&v| self.correlations[[v as usize, t]]).product::<f64>()
        };
        self.repeats * (1.0 + self.weights.iter().enumerate().map(term).sum::<f64>().max(0.0))
    }

    /// The mean over the pairs of these variables.
    pub fn of_typical_pair(&self, variables: &[u32]) -> f64 {
        let own = self.select(variables).correlations;
        let pairs = (variables.len() * variables.len().saturating_sub(1)).max(1) as f64;
        let products = own.sum_axis(Axis(0)).pow2() - own.pow2().sum_axis(Axis(0));
        self.repeats * (1.0 + (products.dot(&self.weights) / pairs).max(0.0))
    }

    /// That of a table of these variables.
    pub fn select(&self, variables: &[u32]) -> Self {
        let correlation = |(k, t): (usize, usize)| self.correlations[[variables[k] as usize, t]];
        let correlations =
            Array2::from_shape_fn((variables.len(), self.weights.len()), correlation);
        Self { repeats: self.repeats, weights: self.weights.clone(), correlations }
    }

    pub(super) fn check(&self, variables: usize) -> Result<()> {
        let fits = self.correlations.dim() == (variables, self.weights.len());
        require!(fits && self.repeats >= 1.0, "the design effect is that of another table");
        Ok(())
    }
}

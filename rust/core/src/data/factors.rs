//! The scores that stand for hidden causes.

use std::iter::zip;

use ndarray::Array2;

use crate::tuning::structure::factors::KNOTS;

/// A score is a curve of a weighted sum of the variables, less what the covariates explain of it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Factors {
    /// By variable and factor.
    pub weights: Array2<f64>,
    /// `None` is the sum itself.
    pub curves: Vec<Option<Curve>>,
}

/// A linear spline.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Curve {
    pub offset: f32,
    pub slope: f32,
    pub knots: [f32; KNOTS],
    /// What the slope gains at each knot.
    pub bends: [f32; KNOTS],
}

impl Factors {
    pub fn linear(weights: Array2<f64>) -> Self {
        Self { curves: vec![None; weights.ncols()], weights }
    }

    pub fn count(&self) -> usize {
        self.curves.len()
    }
}

impl Curve {
    #[inline(always)]
    pub fn at(&self, sum: f32) -> f32 {
        let mut score = self.offset + self.slope * sum;
        for (&knot, bend) in zip(&self.knots, &self.bends) {
            score += bend * Self::hinge(sum, knot);
        }
        score
    }

    #[inline(always)]
    pub fn hinge(sum: f32, knot: f32) -> f32 {
        if sum > knot { sum - knot } else { 0.0 }
    }
}

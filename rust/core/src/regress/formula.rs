//! What one regression is of, and what an evaluation of it returns.

use crate::prelude::*;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Formula {
    pub target: u32,
    pub features: Vec<u32>,
    /// Those of the dense block, starting with the intercept, and then one for each feature.
    pub coefficients: Vec<f64>,
    /// What each level adds, as the latest evaluation left it. Empty for zeros.
    pub levels: Vec<f64>,
}

impl Formula {
    /// The columns of the dense block.
    #[inline(always)]
    pub fn dense(&self) -> usize {
        self.coefficients.len() - self.features.len()
    }

    /// Each feature with its coefficient.
    pub fn slopes(&self) -> impl Iterator<Item = (u32, f64)> {
        zip(&self.features, &self.coefficients[self.dense()..]).map(|(&v, &slope)| (v, slope))
    }

    pub fn add(&mut self, feature: u32, slope: f64) {
        self.features.push(feature);
        self.coefficients.push(slope);
    }

    /// Returns the feature's slope.
    pub fn remove(&mut self, feature: u32) -> f64 {
        let place = self.features.iter().position(|&v| v == feature).expect("it is a feature");
        let slope = self.coefficients.remove(self.dense() + place);
        self.features.remove(place);
        slope
    }
}

/// How much of [`Derivatives`] to compute. Each order includes those before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Order {
    #[default]
    Gradient,
    Curvatures,
    Hessian,
    Scores,
}

/// Sums over the rows in use. With X the regression's columns, and r, w and t the first three
/// derivatives of each row's loss:
#[derive(Debug, Clone, Default)]
pub struct Derivatives {
    pub loss: f64,
    /// The weight of the rows where the target is -1, and +1.
    pub totals: [f64; 2],
    /// Xᵀr.
    pub gradient: Vec<f64>,
    /// Xᵀw. At a lower order, only the intercept's entry of this and of `thirds` is set.
    pub curvatures: Vec<f64>,
    /// XᵀwX, row by row. An evaluation of lower order leaves it as it was.
    pub hessian: Vec<f64>,
    /// Xᵀt, at [`Order::Scores`], but zero for the real columns.
    pub thirds: Vec<f64>,
    /// Variables outside the regression, which the caller sets.
    pub tested: Vec<u32>,
    /// For each tested column z in turn: zᵀr, zᵀt, and then zᵀwX.
    pub scores: Vec<f64>,
    /// For each tested column, the part of zᵀwz that lies between levels.
    pub between: Vec<f64>,
    /// The sum of w in each level.
    pub level_curvatures: Vec<f64>,
}

impl Derivatives {
    /// Zeroes what an evaluation of so many coefficients adds to.
    pub(super) fn reset(&mut self, size: usize, order: Order) {
        (self.loss, self.totals) = (0.0, [0.0; 2]);
        for (sums, least_order, len) in [
            (&mut self.gradient, Order::Gradient, size),
            (&mut self.curvatures, Order::Gradient, size),
            (&mut self.hessian, Order::Hessian, size * size),
            (&mut self.thirds, Order::Gradient, size),
            (&mut self.scores, Order::Scores, self.tested.len() * (size + 2)),
            (&mut self.between, Order::Scores, self.tested.len()),
        ] {
            if order >= least_order {
                sums.clear();
                sums.resize(len, 0.0);
            }
        }
    }
}

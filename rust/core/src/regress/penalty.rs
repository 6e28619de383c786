//! What a regression pays for its slopes, and the step that minimises a quadratic model of the
//! loss plus that price. The dense block pays only what keeps it finite.

use super::cholesky::Cholesky;
use super::formula::Formula;
use super::regression::Regression;
use crate::prelude::*;
use crate::simd::{add_scaled, dot, vectorized};
use crate::tuning::regress::*;

pub trait Penalty {
    fn value(&self, formula: &Formula) -> f64;

    /// Writes the best step under the regression's derivatives, and returns a lower bound on the
    /// model's fall.
    fn step(&self, regression: &Regression, step: &mut [f64]) -> f64;
}

/// `strength` Σ β² / 2.
#[derive(Debug, Clone, Copy)]
pub struct Ridge {
    pub strength: f64,
    /// A coefficient that stays where it starts.
    pub pinned: Option<usize>,
}

impl Ridge {
    pub const fn new(strength: f64) -> Self {
        Self { strength, pinned: None }
    }

    #[inline(always)]
    fn on(&self, formula: &Formula, coefficient: usize) -> f64 {
        match coefficient {
            0 => INTERCEPT_RIDGE,
            k if k < formula.dense() => COVARIATE_RIDGE,
            _ => self.strength,
        }
    }

    /// What this penalty, and a guard against rounding, add to the Hessian's diagonal.
    #[inline(always)]
    fn diagonal(&self, regression: &Regression, k: usize) -> f64 {
        let formula = regression.formula();
        let own = regression.derivatives.hessian[k * (formula.coefficients.len() + 1)];
        let ridge = if self.pinned == Some(k) { 1e100 } else { self.on(formula, k) };
        ridge + DAMPING * regression.rounding() * own + 1e-100
    }

    /// Minus the gradient of the loss plus this penalty.
    pub fn descent(&self, regression: &Regression) -> Vec<f64> {
        let formula = regression.formula();
        let terms = zip(&regression.derivatives.gradient, &formula.coefficients).enumerate();
        terms.map(|(k, (gradient, at))| -gradient - self.on(formula, k) * at).collect()
    }

    /// Of the Hessian of the loss plus this penalty.
    pub fn factor(&self, regression: &Regression) -> Cholesky {
        Cholesky::new(regression.derivatives.hessian.clone(), |k| self.diagonal(regression, k))
    }
}

impl Penalty for Ridge {
    fn value(&self, formula: &Formula) -> f64 {
        let terms = formula.coefficients.iter().enumerate();
        terms.map(|(k, at)| self.on(formula, k) * at * at / 2.0).sum()
    }

    fn step(&self, regression: &Regression, step: &mut [f64]) -> f64 {
        let descent = self.descent(regression);
        step.copy_from_slice(&descent);
        self.factor(regression).solve(step);
        dot(step, &descent) / 2.0
    }
}

/// `level` Σ scale |β|, plus a ridge.
#[derive(Debug, Clone, Copy)]
pub struct Lasso<'a> {
    pub level: f64,
    /// By variable.
    pub scales: &'a [f64],
    pub ridge: Ridge,
}

impl Penalty for Lasso<'_> {
    fn value(&self, formula: &Formula) -> f64 {
        let sizes = formula.slopes().map(|(v, slope)| self.scales[v as usize] * slope.abs());
        self.level * sizes.sum::<f64>() + self.ridge.value(formula)
    }

    /// Gaussian elimination takes the dense block out, which centres the features. Coordinate
    /// descent then finds the slopes (Friedman, Hastie and Tibshirani, 2010).
    fn step(&self, regression: &Regression, step: &mut [f64]) -> f64 {
        let formula = regression.formula();
        let (size, dense) = (step.len(), formula.dense());
        let prices =
            formula.features.iter().map(|&v| self.level * self.scales[v as usize]).collect();
        let (matrix, descent) =
            (regression.derivatives.hessian.clone(), self.ridge.descent(regression));
        let (slopes, damping) =
            (formula.coefficients[dense..].to_vec(), DAMPING * regression.rounding());
        let mut model = LassoModel { matrix, descent, prices, slopes, damping };
        vectorized!({
            let LassoModel { matrix, descent, .. } = &mut model;
            (0..size).for_each(|k| matrix[k * (size + 1)] += self.ridge.on(formula, k));
            let mut fall = 0.0;
            for k in 0..dense {
                let (pivot, below) = matrix[k * size..].split_at_mut(size);
                fall += descent[k] * descent[k] / pivot[k] / 2.0;
                for (j, row) in zip(k + 1.., below.chunks_exact_mut(size)) {
                    let share = row[k] / pivot[k];
                    add_scaled(row, -share, pivot);
                    row[j] = row[j].max(self.ridge.diagonal(regression, j));
                    descent[j] -= share * descent[k];
                }
            }
            fall += model.descend();
            for (k, slope) in zip(dense.., &model.slopes) {
                step[k] = slope - formula.coefficients[k];
            }
            for k in (0..dense).rev() {
                let row = &model.matrix[k * size..][..size];
                step[k] = (model.descent[k] - dot(&step[k + 1..], &row[k + 1..])) / row[k];
            }
            fall
        })
    }
}

/// A quadratic plus Σ price |slope|. The matrix, and minus the gradient, start with the dense block.
struct LassoModel {
    matrix: Vec<f64>,
    descent: Vec<f64>,
    prices: Vec<f64>,
    slopes: Vec<f64>,
    damping: f64,
}

impl LassoModel {
    #[inline(always)]
    fn row(matrix: &[f64], size: usize, slopes: usize, k: usize) -> &[f64] {
        let dense = size - slopes;
        &matrix[(dense + k) * size + dense..][..slopes]
    }

    /// Moves the slopes to the minimum, and returns a lower bound on the fall.
    #[inline(always)]
    fn descend(&mut self) -> f64 {
        let (size, len, mut fall) = (self.descent.len(), self.slopes.len(), 0.0);
        let inverses: Vec<f64> =
            (0..len).map(|k| Self::row(&self.matrix, size, len, k)[k].recip()).collect();
        for sweep in 1..=MAX_SWEEPS {
            let (descent, mut gained) = (&mut self.descent[size - len..], 0.0);
            for (k, (slope, &price)) in zip(&mut self.slopes, &self.prices).enumerate() {
                if *slope != 0.0 || descent[k].abs() > price {
                    let row = Self::row(&self.matrix, size, len, k);
                    let free = *slope * row[k] + descent[k];
                    let next = (free.abs() - price).max(0.0).copysign(free) * inverses[k];
                    add_scaled(descent, *slope - next, row);
                    gained += row[k] * (next - *slope) * (next - *slope) / 2.0;
                    *slope = next;
                }
            }
            fall += gained;
            if gained <= SWEEP_TOLERANCE * fall + 1e-20 {
                break;
            }
            if sweep % SWEEPS_PER_SOLVE == 0 {
                fall += self.solve_on_support();
            }
        }
        fall
    }

    /// Coordinate descent crawls among correlated features. This solves for all nonzero slopes at
    /// once, and goes as far as they keep their signs. Returns the fall.
    #[inline(always)]
    fn solve_on_support(&mut self) -> f64 {
        let (size, len) = (self.descent.len(), self.slopes.len());
        let (row, descent) =
            (|k| Self::row(&self.matrix, size, len, k), &mut self.descent[size - len..]);
        let support: Vec<usize> = (0..len).filter(|&k| self.slopes[k] != 0.0).collect();
        if support.is_empty() {
            return 0.0;
        }
        let mut entries = Vec::with_capacity(support.len().pow(2));
        for row in support.iter().map(|&i| row(i)) {
            entries.extend(support.iter().map(|&j| row[j]));
        }
        let factor = Cholesky::new(entries, |k| self.damping * row(support[k])[support[k]]);
        let net = |&k: &usize| descent[k] - self.prices[k].copysign(self.slopes[k]);
        let net: Vec<f64> = support.iter().map(net).collect();
        let mut moves = net.clone();
        factor.solve(&mut moves);
        let crossings = zip(&support, &moves).map(|(&k, by)| -self.slopes[k] / by);
        let length = crossings.filter(|&at| at > 0.0).fold(1.0, f64::min);
        for (&k, by) in zip(&support, &moves) {
            self.slopes[k] += length * by;
            add_scaled(descent, -length * by, row(k));
        }
        length * (1.0 - length / 2.0) * dot(&net, &moves)
    }
}

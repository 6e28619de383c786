//! A lasso on all other variables, solved on a working set and checked against the rest, as in
//! Tibshirani and others, "Strong rules for discarding predictors in lasso-type problems" (2012).

use super::evaluator::Evaluator;
use super::formula::{Formula, Order};
use super::loss::Loss;
use super::newton::{Optimum, minimise, safe_length};
use super::penalty::{Lasso, Penalty};
use super::regression::Regression;
use crate::prelude::*;
use crate::simd::add_scaled;
use crate::tuning::regress::*;

pub struct WorkingSet<'a, 'e, L> {
    evaluator: &'a mut Evaluator<'e, L>,
    pub regression: &'a mut Regression,
    /// A scale of zero keeps a variable out.
    pub penalty: Lasso<'a>,
    /// For each variable, whether it has yet to enter; and how many have.
    is_outside: Vec<bool>,
    outside: usize,
    /// From the latest check: the variables that would enter above some level, each with its own.
    watched: Vec<(u32, f64)>,
    watched_above: f64,
    /// Whether the latest solve reached its tolerance.
    converged: bool,
}

impl<'a, 'e, L: Loss> WorkingSet<'a, 'e, L> {
    /// Fits the regression without any feature, and leaves the level where the first would enter.
    pub fn start(
        evaluator: &'a mut Evaluator<'e, L>,
        regression: &'a mut Regression,
        penalty: Lasso<'a>,
        tolerance: f64,
    ) -> Result<(Self, Optimum)> {
        let target = regression.formula.target;
        *regression.formula_mut() = evaluator.design.formula(target, &[]);
        let mut is_outside: Vec<bool> = penalty.scales.iter().map(|&scale| scale > 0.0).collect();
        is_outside[target as usize] = false;
        let (outside, penalty) =
            (is_outside.iter().filter(|&&is| is).count(), Lasso { level: 0.0, ..penalty });
        let (watched, watched_above) = (Vec::new(), 0.0);
        let mut set = Self {
            evaluator,
            regression,
            penalty,
            is_outside,
            outside,
            watched,
            watched_above,
            converged: true,
        };
        let optimum = set.solve_unchecked(tolerance)?;
        set.check(&optimum)?;
        set.penalty.level = set.entry_level();
        Ok((set, optimum))
    }

    /// The optimum among all variables.
    pub fn solve(&mut self, tolerance: f64) -> Result<Optimum> {
        loop {
            let optimum = self.solve_unchecked(tolerance)?;
            if self.check(&optimum)? {
                return Ok(optimum);
            }
        }
    }

    /// The optimum among the working set and what the latest check says will enter.
    pub fn solve_unchecked(&mut self, tolerance: f64) -> Result<Optimum> {
        if self.entry_level() > self.penalty.level {
            self.widen();
        }
        let problem = (&self.penalty, Order::Gradient);
        let optimum = minimise(self.evaluator, self.regression, problem, |_| tolerance)?;
        self.converged = optimum.converged;
        Ok(optimum)
    }

    /// Whether no variable outside would enter.
    pub fn check(&mut self, optimum: &Optimum) -> Result<bool> {
        self.watched.clear();
        if self.outside > 0 {
            let coefficients = optimum.coefficients.clone();
            let formula = Formula { coefficients, ..self.regression.formula.clone() };
            let (gradients, _) = self.evaluator.all_gradients(&formula)?;
            self.watched_above = WATCH_MARGIN * self.penalty.level;
            for (variable, (gradient, scale)) in zip(gradients, self.penalty.scales).enumerate() {
                if gradient.abs() > self.watched_above * scale && self.is_outside[variable] {
                    self.watched.push((variable as u32, gradient.abs() / scale));
                }
            }
        }
        Ok(self.entry_level() <= self.penalty.level)
    }

    /// Whether the latest check found no variable close to entering at the present level.
    pub fn is_quiet(&self) -> bool {
        self.entry_level().max(self.watched_above) < QUIET_MARGIN * self.penalty.level
    }

    /// Moves to coefficients from this or an earlier working set.
    pub fn move_to(&mut self, coefficients: &[f64]) {
        let (known, later) = self.regression.coefficients_mut().split_at_mut(coefficients.len());
        known.copy_from_slice(coefficients);
        later.fill(0.0);
    }

    /// Leaves these coefficients in the formula, with only the features that they use. Returns
    /// whether the last solve converged.
    pub fn finish(mut self, coefficients: &[f64]) -> bool {
        self.move_to(coefficients);
        let formula = self.regression.formula_mut();
        let (features, slopes): (Vec<u32>, Vec<f64>) =
            formula.slopes().filter(|(_, slope)| slope.abs() > NEGLIGIBLE_SLOPE).unzip();
        formula.coefficients.splice(formula.dense().., slopes);
        formula.features = features;
        self.converged
    }

    fn entry_level(&self) -> f64 {
        self.watched.iter().fold(0.0, |most, &(_, level)| level.max(most))
    }

    /// Lets in the variables that are close to entering, at most doubling the working set.
    fn widen(&mut self) {
        if self.regression.is_current {
            // The derivatives are about to be lost, but they still point to the new optimum.
            let mut step = self.regression.formula.coefficients.clone();
            self.penalty.step(self.regression, &mut step);
            let length = safe_length(&step, QUADRATIC_RANGE);
            add_scaled(self.regression.coefficients_mut(), length, &step);
        }
        let (formula, mut entering) =
            (self.regression.formula_mut(), std::mem::take(&mut self.watched));
        entering.retain(|&(_, entry)| entry > ENTRY_MARGIN * self.penalty.level);
        entering.sort_by(|a, b| b.1.total_cmp(&a.1));
        entering.truncate(formula.features.len().max(LEAST_WORKING_SET));
        let (len, rest) = (formula.features.len() + entering.len(), self.outside - entering.len());
        let takes_all = formula.features.len() + rest <= LEAST_WORKING_SET
            || (rest as f64) < LEAST_SCREENED * len as f64;
        let others = 0..if takes_all { self.is_outside.len() as u32 } else { 0 };
        for variable in entering.into_iter().map(|(variable, _)| variable).chain(others) {
            if std::mem::take(&mut self.is_outside[variable as usize]) {
                formula.add(variable, 0.0);
                self.outside -= 1;
            }
        }
    }
}

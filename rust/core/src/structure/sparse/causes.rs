//! The search's moves in the dense block, between those of its edges.

use ndarray::Array2;

use super::pairs::Node;
use super::search::GraphSearch;
use super::{curves, factors};
use crate::cluster::Executor;
use crate::data::Factors;
use crate::prelude::*;
use crate::regress::Design;
use crate::tuning::structure::factors::MOST_ITERATIONS;
use crate::tuning::structure::sparse::LEAST_DISCRIMINANT;

impl GraphSearch<'_> {
    /// Gives every regression the scores of so many principal components.
    pub fn add_factors(&mut self, count: usize, control: &Control) -> Result<()> {
        let design = Design::new(self.design.samples()).unmerged();
        let weights =
            factors::principal_components(&design, self.active, (count, MOST_ITERATIONS), control)?
                .0;
        self.set_factors(&Factors::linear(weights));
        for Node { fitted, .. } in &mut self.nodes {
            let dense = fitted.formula.dense();
            fitted.formula.coefficients.splice(dense..dense, vec![0.0; count]);
            fitted.change = f64::INFINITY;
        }
        Ok(())
    }

    /// Starts each common variable's dense block at Fisher's discriminant, which saves a step.
    pub fn start_dense_block(&mut self, control: &Control) -> Result<()> {
        let (samples, projection) = (self.design.samples(), self.design.projection(control)?);
        for (v, Node { fitted, .. }) in self.nodes.iter_mut().enumerate() {
            let (variance, left) =
                (samples.share(v) * (1.0 - samples.share(v)), projection.unexplained[v]);
            if variance.min(left / 4.0) > LEAST_DISCRIMINANT {
                let (dense, scale) =
                    (fitted.formula.dense(), samples.size().sqrt() * variance * left);
                let slopes =
                    zip(&mut fitted.formula.coefficients[1..dense], projection.coordinates.row(v));
                slopes.for_each(|(slope, &sum)| *slope = f64::from(sum) / scale);
                fitted.formula.coefficients[0] /= left.sqrt();
            }
        }
        Ok(())
    }

    /// Bends the curves of any factors, or else moves their weights towards the slopes on their
    /// scores. Returns whether either was called for. Straight lines stay unless they `may_bend`.
    pub fn refine_factors(&mut self, may_bend: bool, control: &Executor) -> Result<bool> {
        let Some(mut next) = self.design.samples().factors().cloned() else { return Ok(false) };
        self.test(control)?;
        let formula = |v: usize| &self.nodes[v].fitted.formula;
        let regressed = (0..self.nodes.len()).filter(|&v| self.is_regressed(v));
        if (may_bend || next.curves.iter().any(Option::is_some))
            && let Some(curves) =
                curves::bent(&self.design, &Vec::from_iter(regressed.map(formula)), control)?
        {
            next.curves = curves;
        } else {
            let Some(weights) =
                factors::towards(&self.design, self.active, &self.factor_slopes(), control)?
            else {
                return Ok(false);
            };
            next.weights = weights;
        }
        self.set_factors(&next);
        Ok(true)
    }

    /// By variable and factor, on the scores.
    pub fn factor_slopes(&self) -> Array2<f64> {
        let count = self.design.samples().factors().map_or(0, Factors::count);
        let first = self.design.dense() - count;
        let slope = |(v, k): (usize, usize)| self.nodes[v].fitted.formula.coefficients[first + k];
        Array2::from_shape_fn((self.nodes.len(), count), slope)
    }

    fn set_factors(&mut self, factors: &Factors) {
        self.design = Design::new(&self.design.samples().clone().with_factors(Some(factors)));
        self.em.iter_mut().for_each(|em| em.completed = self.design.samples().clone());
        for node in &mut self.nodes {
            (node.tested, node.scanned) = (0, false);
            // Any change has it refitted, even if it has no pair to test.
            node.fitted.change += f64::MIN_POSITIVE;
        }
    }

    /// Minus the log pseudo-likelihood, which is about twice minus the log-likelihood.
    pub fn loss(&mut self, control: &Executor) -> Result<f64> {
        let unfitted = self.nodes.iter_mut().filter(|node| node.fitted.loss == 0.0);
        unfitted.for_each(|node| node.fitted.change = f64::INFINITY);
        self.test(control).map(|()| self.nodes.iter().map(|node| node.fitted.loss).sum())
    }
}

//! The one way to the derivatives of regressions, whatever their layouts.

use std::marker::PhantomData;

use ndarray::Array2;

use super::columns::Columns;
use super::design::Design;
use super::formula::{Derivatives, Formula, Order};
use super::joint_type::JointType;
use super::loss::{Loss, by_cell};
use super::observations::{Observations, Residuals};
use super::regression::{DataLayout, Regression};
use super::row_lists::WIDTH;
use super::rows::{Rows, padded};
use crate::data::Curve;
use crate::prelude::*;
use crate::simd::Block;

/// Evaluates one loss on one design. Each thread has its own, for the buffers.
pub struct Evaluator<'a, L> {
    pub design: &'a Design,
    pub control: &'a Control,
    columns: Columns,
    scratch: Vec<f64>,
    loss: PhantomData<L>,
}

impl<'a, L: Loss> Evaluator<'a, L> {
    pub fn new(design: &'a Design, control: &'a Control) -> Self {
        let (columns, scratch, loss) = Default::default();
        Self { design, control, columns, scratch, loss }
    }

    /// Brings a regression's derivatives up to date.
    pub fn evaluate(&mut self, regression: &mut Regression, order: Order) -> Result<()> {
        let (design, control) = (self.design, self.control);
        let Regression { formula, layout, derivatives, is_current, hessian_at } = regression;
        derivatives.reset(formula.coefficients.len(), order);
        if let DataLayout::JointType(joint) = layout.get_or_insert_with(|| design.layout(formula)) {
            joint.evaluate::<L>(design.samples(), formula, derivatives, order, &mut self.scratch);
        } else {
            let rows = design.rows(control)?;
            let shared = (rows, design.ridge());
            self.columns.load::<L>(shared, formula, derivatives);
            self.columns.complete(shared, derivatives, order, control)?;
        }
        *is_current = true;
        if order >= Order::Hessian {
            hessian_at.clone_from(&formula.coefficients);
        }
        control.check()
    }

    /// Has `place` set the coefficients of each regression, and evaluates all to
    /// [`Order::Curvatures`], in parallel.
    pub fn evaluate_all(
        design: &Design,
        regressions: &mut [Regression],
        control: &Control,
        place: impl Fn(u32, &mut [f64]) + Sync,
    ) -> Result<()> {
        if regressions.iter().any(|regression| regression.layout.is_none()) {
            design.prepare(regressions.iter().map(Regression::formula), control)?;
            regressions.par_iter_mut().try_for_each(|Regression { formula, layout, .. }| {
                layout.get_or_insert_with(|| design.layout_among_many(formula));
                control.check()
            })?;
        }
        let is_in_lanes = |own: &&mut Regression| matches!(own.layout, Some(DataLayout::RowLists));
        let (mut in_lanes, alone): (Vec<_>, Vec<_>) = regressions.iter_mut().partition(is_in_lanes);
        let evaluator = || Evaluator::<L>::new(design, control);
        alone.into_par_iter().try_for_each_init(evaluator, |evaluator, regression| {
            place(regression.formula.target, &mut regression.formula.coefficients);
            evaluator.evaluate(regression, Order::Curvatures)
        })?;
        if in_lanes.is_empty() {
            return Ok(());
        }
        let (rows, lists) = (design.rows(control)?, design.lists(control)?);
        in_lanes.par_chunks_mut(WIDTH).with_max_len(1).try_for_each(|batch| {
            let batch =
                batch.iter_mut().map(|Regression { formula, derivatives, is_current, .. }| {
                    place(formula.target, &mut formula.coefficients);
                    *is_current = true;
                    (&*formula, derivatives)
                });
            lists.evaluate::<L>(rows, batch.collect(), control)
        })
    }

    /// The gradient of every variable at a formula's coefficients, centred on the variable's mean;
    /// and the curvature of the intercept.
    pub fn all_gradients(&mut self, formula: &Formula) -> Result<(Vec<f64>, f64)> {
        let (rows, found) = self.load(formula)?;
        let (sums, total) = (self.columns.gradients(rows), found.gradient[0]);
        let centred = |(v, share): (u32, &f64)| sums[rows.column(v)] - share * total;
        Ok((zip(0.., &rows.shares).map(centred).collect(), found.curvatures[0]))
    }

    pub fn observations(&mut self, formula: &Formula) -> Result<Observations> {
        let (design, is_joint_type) = (self.design, self.design.has_joint_type(formula));
        let [log_odds, weights] = if is_joint_type {
            JointType::new(design.samples(), formula).into_observations(formula)
        } else {
            let rows = self.load(formula)?.0;
            self.columns.observations(rows, design.samples().unit())
        };
        Ok(Observations { log_odds, weights })
    }

    pub fn residuals(&mut self, formula: &Formula) -> Result<Residuals> {
        if !self.design.has_joint_type(formula) {
            let rows = self.load(formula)?.0;
            let [values, weights] = self.columns.residuals(rows);
            return Ok(Residuals { values, weights, cells: None });
        }
        let Observations { log_odds, weights } = self.observations(formula)?;
        let ([_, values, ..], cells) = (by_cell::<L>(&log_odds), Some(weights.len()));
        let [values, weights] = [values, weights].map(|all| {
            let mut blocks = padded(all.iter().copied());
            blocks.truncate(all.len().div_ceil(16));
            blocks
        });
        Ok(Residuals { values, weights, cells })
    }

    /// For each factor: the gradient in the slope and bends of its curve, and then their Hessian.
    pub fn curve_derivatives(
        &mut self,
        formula: &Formula,
        curves: &[Curve],
    ) -> Result<Vec<Array2<f64>>> {
        let rows = self.load(formula)?.0;
        Ok(self.columns.curve_derivatives(rows, formula, curves))
    }

    /// Of each row, in single precision. The design's rows must not be merged.
    pub fn log_odds(&mut self, formula: &Formula) -> Result<Vec<Block>> {
        Ok(self.columns.predict(self.design.rows(self.control)?, formula).to_vec())
    }

    fn load(&mut self, formula: &Formula) -> Result<(&'a Rows, Derivatives)> {
        let (rows, mut found) = (self.design.rows(self.control)?, Derivatives::default());
        found.reset(1, Order::Gradient);
        self.columns.load::<L>((rows, self.design.ridge()), &mut formula.clone(), &mut found);
        self.control.check().map(|()| (rows, found))
    }
}

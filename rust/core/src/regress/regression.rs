//! A regression in the course of being fitted.

use std::sync::Arc;

use super::formula::{Derivatives, Formula};
use super::joint_type::JointType;
use crate::prelude::*;
use crate::tuning::regress::{DOUBLE_ROUNDING, SINGLE_ROUNDING};

/// How a regression goes through the data. All give the same derivatives, to rounding.
#[derive(Debug, Clone)]
pub(super) enum DataLayout {
    JointType(Arc<JointType>),
    Columns,
    RowLists,
}

/// A formula, with its layout and its latest derivatives.
#[derive(Debug, Clone, Default)]
pub struct Regression {
    pub(super) formula: Formula,
    /// Chosen at the first evaluation.
    pub(super) layout: Option<DataLayout>,
    pub derivatives: Derivatives,
    /// Whether the derivatives, apart from the Hessian, are at the present coefficients.
    pub(super) is_current: bool,
    /// The coefficients at which the Hessian was last computed; empty if it never was.
    pub(super) hessian_at: Vec<f64>,
}

impl Regression {
    pub fn new(formula: Formula) -> Self {
        Self { formula, ..Self::default() }
    }

    #[inline(always)]
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// For a change of features or rows, which voids the layout and the derivatives.
    pub fn formula_mut(&mut self) -> &mut Formula {
        *self = Self::new(std::mem::take(&mut self.formula));
        &mut self.formula
    }

    pub fn coefficients_mut(&mut self) -> &mut [f64] {
        self.is_current = false;
        &mut self.formula.coefficients
    }

    /// The share of the target's variance that its features leave, of the share that the dense
    /// block and the levels leave `alone`.
    pub fn unexplained(&self, alone: f64) -> f64 {
        let [minus, plus] = self.derivatives.totals;
        self.derivatives.curvatures[0] * (1.0 / minus + 1.0 / plus) / alone
    }

    pub fn is_current(&self) -> bool {
        self.is_current
    }

    /// How far a coefficient has moved since the Hessian was computed.
    pub(super) fn drift(&self) -> f64 {
        let moves = zip(&self.hessian_at, &self.formula.coefficients).map(|(a, b)| (a - b).abs());
        moves.reduce(f64::max).unwrap_or(f64::INFINITY)
    }

    /// The relative error of its sums.
    pub fn rounding(&self) -> f64 {
        let is_double = matches!(self.layout, Some(DataLayout::JointType(_)));
        if is_double { DOUBLE_ROUNDING } else { SINGLE_ROUNDING }
    }
}

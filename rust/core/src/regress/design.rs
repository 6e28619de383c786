//! The predictors of a table, and the choice of a layout for each regression on them.

use std::sync::OnceLock;

use ndarray::Array2;

use super::formula::Formula;
use super::joint_type::JointType;
use super::regression::DataLayout;
use super::row_lists::RowLists;
use super::rows::Rows;
use crate::cluster::{Cluster, Executor};
use crate::data::Samples;
use crate::prelude::*;
use crate::tuning::regress::{self as tuning, MAX_JOINT_FEATURES};

pub struct Design {
    samples: Samples,
    /// The dense block after the intercept, with a row for each of the table's.
    covariates: Array2<f64>,
    /// The mean number of set indicators in a row.
    row_length: f64,
    rows: OnceLock<Rows>,
    lists: OnceLock<RowLists>,
}

impl Design {
    /// With the table's own weights, and only the intercept in the dense block.
    pub fn new(samples: &Samples) -> Self {
        debug_assert!(samples.seen().is_none(), "gaps must have been drawn");
        let row_length = (0..samples.variables()).map(|v| samples.share(v)).sum();
        let (covariates, rows, lists) =
            (Array2::zeros((samples.rows(), 0)), OnceLock::new(), OnceLock::new());
        Self { samples: samples.clone(), covariates, row_length, rows, lists }
    }

    /// With real weights in place of the table's, and further columns in the dense block. The
    /// weights are held as multiples of 2⁻⁵⁰ of their sum, so that all sums of them are exact.
    pub fn with(samples: &Samples, weights: &[f64], covariates: Array2<f64>) -> Result<Self> {
        require!(covariates.nrows() == samples.rows(), "there must be covariates for each row");
        require!(covariates.iter().all(|value| value.is_finite()), "covariates must be finite");
        let unit = weights.iter().sum::<f64>() / (1u64 << 50) as f64;
        let are_valid = unit.is_normal() && weights.iter().all(|&weight| weight >= 0.0);
        require!(are_valid, "weights must be finite, not negative, and not all zero");
        let counts = weights.iter().map(|weight| (weight / unit).round() as u64).collect();
        let given = samples.given().cloned().map(Into::into);
        let weighted = samples.with_weights(Some(counts))?.with_given(given).with_unit(unit);
        Ok(Self { covariates, ..Self::new(&weighted) })
    }

    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// The cluster that can work on it. A completed table changes too often to be sent there.
    pub fn cluster<'a>(&self, executor: &'a Executor) -> Option<&'a dyn Cluster> {
        executor.cluster().filter(|_| self.samples.given().is_none())
    }

    /// The regression of a variable on these features, at the variable's own log odds.
    pub fn formula(&self, target: u32, features: &[u32]) -> Formula {
        let mut coefficients = vec![0.0; 1 + self.covariates.ncols() + features.len()];
        coefficients[0] = self.samples.log_odds(target as usize);
        Formula { target, features: features.to_vec(), coefficients }
    }

    /// Whether rows have so few set bits that equal ones are merged, and lists beat popcounts.
    pub fn is_sparse(&self) -> bool {
        tuning::is_sparse(self.row_length, self.samples.variables())
    }

    /// Builds the shared rows if one of these formulas needs them. Do that before a parallel loop,
    /// whose threads would otherwise each build their own: none can wait for another there, since
    /// rayon may have handed it the very work that it waits for.
    pub fn prepare<'a>(
        &self,
        mut all: impl Iterator<Item = &'a Formula>,
        control: &Control,
    ) -> Result<()> {
        if self.rows.get().is_none() && !all.all(|formula| self.has_joint_type(formula)) {
            self.rows(control)?;
        }
        Ok(())
    }

    pub fn rows(&self, control: &Control) -> Result<&Rows> {
        let (covariates, merge) = (self.covariates.view(), self.is_sparse());
        once(&self.rows, || Rows::new(&self.samples, covariates, merge, control))
    }

    pub(super) fn lists(&self, control: &Control) -> Result<&RowLists> {
        once(&self.lists, || RowLists::new(self.rows(control)?, control))
    }

    /// Whether a joint type is possible, and the quickest layout.
    pub(super) fn has_joint_type(&self, formula: &Formula) -> bool {
        let (samples, features) = (&self.samples, &formula.features);
        let passes = samples.weights().map_or(1.0, |weights| weights.passes());
        let density = self.row_length / samples.variables() as f64;
        features.len() <= MAX_JOINT_FEATURES
            && formula.dense() == 1
            && tuning::joint_type_wins(features.len(), samples.rows(), passes, density)
    }

    /// The quickest layout for one regression. It follows from the table and the formula alone.
    pub(super) fn layout(&self, formula: &Formula) -> DataLayout {
        let joint = || DataLayout::JointType(JointType::new(&self.samples, formula).into());
        if self.has_joint_type(formula) { joint() } else { DataLayout::Columns }
    }

    /// The same for one of many whose gradients are wanted together.
    pub(super) fn layout_among_many(&self, formula: &Formula) -> DataLayout {
        let lists_win = |rows: &Rows| {
            let own = formula.features.iter().map(|&feature| rows.sizes[rows.column(feature)]);
            tuning::row_lists_win(own, [rows.counts.len(), rows.sizes.len(), rows.ones])
        };
        match self.layout(formula) {
            DataLayout::Columns if self.rows.get().is_some_and(lists_win) => DataLayout::RowLists,
            own => own,
        }
    }
}

fn once<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(built) => Ok(built),
        None => build().map(|built| cell.get_or_init(|| built)),
    }
}

//! The predictors of a table, and the choice of a layout for each regression on them.

use std::sync::OnceLock;

use super::dense::multiply;
use super::formula::Formula;
use super::joint_type::JointType;
use super::observations::Residuals;
use super::projection::{self, Projection};
use super::regression::DataLayout;
use super::row_lists::RowLists;
use super::rows::Rows;
use crate::cluster::{Cluster, Executor};
use crate::data::{Samples, count_ones};
use crate::prelude::*;
use crate::tuning::regress::{self as tuning, COVARIATE_RIDGE, MAX_JOINT_FEATURES};

pub struct Design {
    samples: Samples,
    /// The columns of the dense block.
    dense: usize,
    /// On the levels, and on the dense block after the intercept.
    ridge: f64,
    inflation: f64,
    /// Whether equal rows are merged.
    merges: bool,
    /// The mean number of set indicators in a row.
    row_length: f64,
    rows: OnceLock<Rows>,
    lists: OnceLock<RowLists>,
    projection: OnceLock<Projection>,
}

impl Design {
    /// Any covariates must be those of a [`Basis`](crate::data::Basis).
    pub fn new(samples: &Samples) -> Self {
        debug_assert!(samples.seen().is_none(), "gaps must have been drawn");
        let row_length = (0..samples.variables()).map(|v| samples.share(v)).sum();
        let dense = 1
            + samples.covariates().map_or(0, |own| own.values().ncols())
            + samples.factors().map_or(0, |own| own.count());
        let (rows, lists, projection) = Default::default();
        Self {
            samples: samples.clone(),
            dense,
            ridge: COVARIATE_RIDGE,
            inflation: if samples.is_adjusted() { inflation(samples, dense) } else { 1.0 },
            merges: tuning::is_sparse(row_length, samples.variables()),
            row_length,
            rows,
            lists,
            projection,
        }
    }

    /// With its rows as they come: for a score of each, or for too few passes to repay a sort.
    pub fn unmerged(self) -> Self {
        Self { merges: false, ..self }
    }

    /// With the covariates held no more firmly than this.
    pub fn with_ridge_at_most(self, most: f64) -> Self {
        Self { ridge: self.ridge.min(most), ..self }
    }

    pub fn ridge(&self) -> f64 {
        self.ridge
    }

    pub fn dense(&self) -> usize {
        self.dense
    }

    /// Fitting the dense block and the levels makes slopes, and the variances of their z, so many
    /// times too large (Neyman and Scott, 1948).
    pub fn inflation(&self) -> f64 {
        self.inflation
    }

    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// The cluster that can work on it. A completed table changes too often to be sent there, and
    /// workers get no covariates.
    pub fn cluster<'a>(&self, executor: &'a Executor) -> Option<&'a dyn Cluster> {
        executor.cluster().filter(|_| self.samples.given().is_none() && !self.samples.is_adjusted())
    }

    /// The regression of a variable on these features, at the variable's own log odds.
    pub fn formula(&self, target: u32, features: &[u32]) -> Formula {
        let mut coefficients = vec![0.0; self.dense + features.len()];
        coefficients[0] = self.samples.log_odds(target as usize);
        Formula { target, features: features.to_vec(), coefficients, levels: Vec::new() }
    }

    /// Moves the mean of a formula's levels to its intercept.
    pub fn centre_levels(&self, formula: &mut Formula, control: &Control) -> Result<()> {
        if !formula.levels.is_empty() {
            let rows = self.rows(control)?;
            let mean = crate::simd::dot(&formula.levels, &rows.level_sizes) / rows.size;
            formula.levels.iter_mut().for_each(|offset| *offset -= mean);
            formula.coefficients[0] += mean;
        }
        Ok(())
    }

    /// A score is free of the covariates only with the target in it. This gives the formula the
    /// covariates' effects under scores that are free of them without it.
    pub fn apart_from_factors(&self, mut formula: Formula, control: &Control) -> Result<Formula> {
        let Some(factors) = self.samples.factors() else { return Ok(formula) };
        let (v, measured) = (formula.target as usize, self.dense - factors.count());
        let own: f64 = zip(factors.weights.row(v), &formula.coefficients[measured..])
            .map(|(w, by)| w * by)
            .sum();
        let coordinates = self.projection(control)?.coordinates.row(v);
        let slopes = zip(coordinates, projection::lengths(self.rows(control)?));
        let slopes = Vec::from_iter(slopes.map(|(&sum, length)| own * f64::from(sum) / length));
        zip(&mut formula.coefficients[1..measured], &slopes).for_each(|(to, by)| *to -= by);
        zip(&mut formula.levels, &slopes[self.dense - 1..]).for_each(|(to, by)| *to -= by);
        Ok(formula)
    }

    /// Whether rows have so few set bits that lists beat popcounts.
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

    /// Like the rows, it is to be built before a parallel loop.
    pub fn projection(&self, control: &Control) -> Result<&Projection> {
        once(&self.projection, || Projection::new(self.rows(control)?, control))
    }

    /// The share of each variable's variance that the dense block and the levels leave.
    pub fn unexplained(&self, control: &Control) -> Result<impl Fn(u32) -> f64 + Sync> {
        let all = self.samples.is_adjusted().then(|| self.projection(control)).transpose()?;
        Ok(move |v: u32| all.map_or(1.0, |all| all.unexplained[v as usize]))
    }

    /// Of the residuals of single rows, in the basis of the [`Projection`].
    pub fn coordinates(&self, residuals: &Residuals, control: &Control) -> Result<Vec<f64>> {
        let mut weighted = Vec::new();
        multiply(&residuals.values, &residuals.weights, &mut weighted);
        Ok(projection::coordinates(self.rows(control)?, &weighted))
    }

    pub fn rows(&self, control: &Control) -> Result<&Rows> {
        once(&self.rows, || Rows::new(&self.samples, self.merges, control))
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
            && !samples.is_adjusted()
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
            let are_shared = rows.levels.is_empty() && rows.sums.is_empty();
            are_shared
                && tuning::row_lists_win(own, [rows.counts.len(), rows.sizes.len(), rows.ones])
        };
        match self.layout(formula) {
            DataLayout::Columns if self.rows.get().is_some_and(lists_win) => DataLayout::RowLists,
            own => own,
        }
    }
}

/// The rows that a regression has, over those less its dense block and levels. A level of one row
/// counts as neither.
fn inflation(samples: &Samples, dense: usize) -> f64 {
    let levels = samples.covariates().map_or(&[][..], |own| own.levels());
    let mut sizes = vec![0.0; samples.covariates().map_or(0, |own| own.level_count()).max(1)];
    for (row, weight) in samples.row_weights(None).into_iter().enumerate() {
        sizes[levels.get(row).map_or(0, |&level| level as usize)] += weight;
    }
    let seen = samples.given().map_or(1.0, |given| {
        let cells = count_ones(given.blocks().iter().flat_map(|block| block.0));
        cells as f64 / (samples.rows() * samples.variables()) as f64
    });
    let (mut rows, mut fitted) = (1e-9, dense as f64 - 1.0);
    for size in sizes.into_iter().filter(|&size| size > 1.0) {
        // With gaps, a variable may be absent from a level.
        (rows, fitted) = (rows + size * seen, fitted + 1.0 - libm::pow(1.0 - seen, size));
    }
    (rows / (rows - fitted + 1.0).max(1.0)).max(1.0)
}

fn once<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(built) => Ok(built),
        None => build().map(|built| cell.get_or_init(|| built)),
    }
}

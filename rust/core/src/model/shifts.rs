//! Fields that differ from row to row with the rows' covariates.

use ndarray::Array2;
use rustc_hash::FxHashMap;

use super::Model;
use crate::data::Covariates;
use crate::prelude::*;
use crate::simd::{add_scaled, vectorized};

/// By variable: the slope of its field on each real covariate, and what each level adds to it.
#[derive(Debug, Clone)]
pub struct Effects {
    pub slopes: Array2<f64>,
    pub levels: Array2<f64>,
}

/// A model at the covariates of some rows.
#[derive(Clone, Copy)]
pub struct ShiftedModel<'a> {
    pub model: &'a Model,
    effects: &'a Effects,
    pub covariates: &'a Covariates,
}

impl<'a> ShiftedModel<'a> {
    pub fn new(model: &'a Model, effects: &'a Effects, covariates: &'a Covariates) -> Result<Self> {
        let fits = effects.slopes.dim() == (model.variables(), covariates.values().ncols())
            && effects.levels.dim() == (model.variables(), covariates.level_count());
        require!(fits, "the effects are those of other variables or covariates");
        Ok(Self { model, effects, covariates })
    }

    /// For each variable, what these rows add to its field.
    pub fn of_rows(&self, rows: &[usize]) -> impl Fn(usize) -> Vec<f64> + Sync {
        let (values, levels) = (self.covariates.values(), self.covariates.levels());
        let column = |column| Vec::from_iter(rows.iter().map(|&row| values[[row, column]]));
        let columns = Vec::from_iter((0..values.ncols()).map(column));
        move |variable| {
            let of_level = |&level: &u32| self.effects.levels[[variable, level as usize]];
            let mut shifts =
                Vec::from_iter(rows.iter().map(|&row| levels.get(row).map_or(0.0, of_level)));
            for (column, &slope) in zip(&columns, self.effects.slopes.row(variable)) {
                vectorized!(add_scaled(&mut shifts, slope, column));
            }
            shifts
        }
    }

    /// Its own model, or another of the same variables, at one row's covariates.
    pub fn shift(&self, model: &Model, row: usize) -> Result<Model> {
        let (level, values) = (self.covariates.levels().get(row), self.covariates.row(row));
        let field = |(v, &field): (usize, &f64)| {
            let start =
                field + level.map_or(0.0, |&level| self.effects.levels[[v, level as usize]]);
            zip(self.effects.slopes.row(v), values).fold(start, |sum, (slope, z)| sum + slope * z)
        };
        model.with_fields(model.fields().iter().enumerate().map(field).collect())
    }

    pub fn at(&self, row: usize) -> Result<Model> {
        self.shift(self.model, row)
    }

    /// The rows in sets that have the same covariates, in the order of their first rows.
    pub fn alike_rows(&self) -> Vec<Vec<usize>> {
        let (mut sets, mut places) = (Vec::<Vec<usize>>::new(), FxHashMap::default());
        for row in 0..self.covariates.rows() {
            let place = *places.entry(self.covariates.key(row)).or_insert(sets.len());
            sets.resize_with(sets.len().max(place + 1), Vec::new);
            sets[place].push(row);
        }
        sets
    }
}

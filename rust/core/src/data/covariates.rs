//! The measured causes of each row.

use ndarray::{Array2, Axis};

use crate::prelude::*;
use crate::simd::{add_scaled, vectorized};

/// Real columns, and one categorical covariate that has too many levels to get a column for each.
#[derive(Debug, Clone, PartialEq)]
pub struct Covariates {
    values: Array2<f64>,
    /// Each row's level; empty if there are none.
    levels: Vec<u32>,
    level_count: usize,
}

impl Covariates {
    pub fn new(values: Array2<f64>, levels: Vec<u32>, level_count: usize) -> Result<Self> {
        require!(values.iter().all(|value| value.is_finite()), "covariates must be finite");
        let rows = if level_count == 0 { 0 } else { values.nrows() };
        let are_known = levels.iter().all(|&level| (level as usize) < level_count);
        require!(levels.len() == rows && are_known, "each row must have one of the levels");
        // Adding zero makes -0 the same bits as 0.
        let values = values.as_standard_layout().mapv(|value| value + 0.0);
        Ok(Self { values, levels, level_count })
    }

    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    /// By row and real column.
    pub fn values(&self) -> &Array2<f64> {
        &self.values
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        let width = self.values.ncols();
        &self.values.as_slice().expect("it is row-major")[row * width..][..width]
    }

    pub fn levels(&self) -> &[u32] {
        &self.levels
    }

    pub fn level_count(&self) -> usize {
        self.level_count
    }

    /// Equal for two rows with the same covariates.
    pub fn key(&self, row: usize) -> (Option<u32>, &[u64]) {
        (self.levels.get(row).copied(), bytemuck::cast_slice(self.row(row)))
    }

    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        let shape = (rows.len(), self.values.ncols());
        memory::ensure_fits((shape.0 * (8 * shape.1 + 4)) as f64, "the covariates")?;
        let values = Array2::from_shape_fn(shape, |(k, column)| self.values[[rows[k], column]]);
        let levels = rows.iter().filter_map(|&row| self.levels.get(row).copied()).collect();
        Ok(Self { values, levels, ..*self })
    }

    /// The rows of all parts in turn, which must be coded alike.
    pub fn stack(parts: &[&Self]) -> Result<Self> {
        let values = Vec::from_iter(parts.iter().map(|part| part.values.view()));
        let values = ndarray::concatenate(Axis(0), &values)
            .map_err(|_| Error::Invalid("the parts have different covariates".into()))?;
        let levels = parts.iter().flat_map(|part| part.levels.iter().copied()).collect();
        Self::new(values, levels, parts[0].level_count)
    }

    /// Leaves the residuals of a weighted least-squares fit. The real columns must be orthogonal to
    /// each other and to the levels, as those of a [`Basis`](super::Basis) are.
    pub fn regress_out(&self, values: &mut [f64], weights: &[f64]) {
        centre(values, weights, &self.levels, self.level_count);
        let [mut slopes, mut squares] = [(); 2].map(|()| vec![0.0; self.values.ncols()]);
        vectorized!({
            for (row, (value, weight)) in zip(&*values, weights).enumerate() {
                add_scaled(&mut slopes, weight * value, self.row(row));
                zip(&mut squares, self.row(row)).for_each(|(sum, z)| *sum += weight * z * z);
            }
            zip(&mut slopes, &squares).for_each(|(slope, square)| *slope /= square + 1e-300);
            for (row, value) in values.iter_mut().enumerate() {
                *value -= crate::simd::dot(&slopes, self.row(row));
            }
        });
    }
}

/// Takes off the weighted mean of each of so many levels, or of all rows, and returns those means.
pub fn centre(values: &mut [f64], weights: &[f64], levels: &[u32], count: usize) -> Vec<f64> {
    let level = |row: usize| levels.get(row).map_or(0, |&level| level as usize);
    let mut sums = vec![[0.0; 2]; count.max(1)];
    for (row, (value, weight)) in zip(&*values, weights).enumerate() {
        let [sum, total] = &mut sums[level(row)];
        (*sum, *total) = (*sum + weight * value, *total + weight);
    }
    let means = Vec::from_iter(sums.iter().map(|[sum, total]| sum / total.max(1e-300)));
    values.iter_mut().enumerate().for_each(|(row, value)| *value -= means[level(row)]);
    means
}

//! What the dense block and the levels explain of each variable, by least squares.

use ndarray::Array2;

use super::dense::{Dots, sums_where_set};
use super::levels;
use super::rows::Rows;
use crate::prelude::*;
use crate::simd::{Block, dispatch};
use crate::tuning::regress::LEAST_UNEXPLAINED;

pub struct Projection {
    /// By variable: its centred values in the orthonormal basis of [`coordinates`].
    pub coordinates: Array2<f32>,
    /// The share of each variable's variance that is left.
    pub unexplained: Vec<f64>,
}

impl Projection {
    pub(super) fn new(rows: &Rows, control: &Control) -> Result<Self> {
        let (real, lengths) = (real_columns(rows), lengths(rows));
        let shape = (rows.shares.len(), lengths.len());
        memory::ensure_fits(4.0 * (shape.0 * shape.1 + rows.ones) as f64, "the covariates")?;
        let mut coordinates = Array2::zeros(shape);
        let columns = Vec::from_iter((0..shape.0 as u32).map(|v| rows.column(v)));
        let of_some =
            |some| control.check().map(|()| sums_where_set(rows, (&rows.weights, &real), some));
        let all = columns.par_chunks(64).map(of_some).collect::<Result<Vec<_>>>()?.concat();
        let of_variable = |(v, mut own): (usize, ndarray::ArrayViewMut1<f32>)| {
            let (column, share) = (columns[v], rows.shares[v]);
            let mut sums = all[v * real.len()..][..real.len()].to_vec();
            if !rows.levels.is_empty() {
                let ones = levels::sums_where_set(rows, &rows.weights, column);
                sums.extend(zip(ones, &rows.level_sizes).map(|(ones, size)| ones - share * size));
            }
            zip(&mut own, zip(sums, &lengths)).for_each(|(to, (sum, by))| *to = (sum / by) as f32);
            let explained: f64 = own.iter().map(|&own| f64::from(own).powi(2)).sum();
            let share = explained / (rows.size * share * (1.0 - share) + 1e-300);
            control.check().map(|()| (1.0 - share).max(LEAST_UNEXPLAINED))
        };
        let variables = coordinates.outer_iter_mut().into_par_iter().enumerate();
        let unexplained = variables.map(of_variable).collect::<Result<_>>()?;
        Ok(Self { coordinates, unexplained })
    }
}

/// Of values that have been multiplied by their rows' weights: on each real column, then each level.
pub fn coordinates(rows: &Rows, values: &[Block]) -> Vec<f64> {
    let columns = &real_columns(rows);
    let sums = dispatch(Dots { values, columns }).into_iter().chain(levels::sums(rows, values));
    zip(sums, lengths(rows)).map(|(sum, length)| sum / length).collect()
}

fn real_columns(rows: &Rows) -> Vec<&[Block]> {
    rows.dense[1..].iter().map(Vec::as_slice).collect()
}

/// Of those columns and levels, as weighted vectors.
pub fn lengths(rows: &Rows) -> Vec<f64> {
    let sizes = rows.dense[1..].iter().map(|_| &rows.size).chain(&rows.level_sizes);
    sizes.map(|size| size.sqrt().max(1e-30)).collect()
}

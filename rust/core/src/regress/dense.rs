//! Products with the real columns of the dense block, in single precision. Nothing is fused, so
//! every back end gives the same bits.

use bytemuck::{cast_slice, cast_slice_mut};

use super::products::{Correlate, GROUP, add_lanes, sums_of_lanes};
use super::rows::Rows;
use crate::prelude::*;
use crate::simd::{Block, Kernel, Vector, dispatch, vectorized};
use crate::tuning::regress::SINGLE_PRECISION_BAND as BAND;

/// Row by row.
pub fn multiply(a: &[Block], b: &[Block], products: &mut Vec<Block>) {
    products.resize(a.len(), Block::default());
    let factors = zip(cast_slice::<_, f32>(a), cast_slice::<_, f32>(b));
    vectorized!({
        zip(cast_slice_mut::<_, f32>(products), factors).for_each(|(to, (a, b))| *to = a * b);
    });
}

/// The inner product of the values with each column.
pub struct Dots<'a> {
    pub values: &'a [Block],
    pub columns: &'a [&'a [Block]],
}

impl Kernel for Dots<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Vec<f64> {
        let mut sums = vec![0.0; self.columns.len()];
        for (first, values) in zip((0..).step_by(BAND / GROUP), self.values.chunks(BAND / GROUP)) {
            add_dots::<V>(values, (self.columns, first), &mut sums);
        }
        sums
    }
}

/// The weighted inner products of the columns with each other: the upper triangle of their matrix.
pub struct Gram<'a> {
    pub weights: &'a [Block],
    pub columns: &'a [&'a [Block]],
}

impl Kernel for Gram<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Vec<f64> {
        // So many rows of a dozen columns stay in the first-level cache.
        const BLOCKS: usize = Block::BITS / GROUP;
        let (size, mut values) = (self.columns.len(), [Block::default(); BLOCKS]);
        let mut sums = vec![0.0; size * size];
        for (first, weights) in zip((0..).step_by(BLOCKS), self.weights.as_chunks::<BLOCKS>().0) {
            for (k, column) in self.columns.iter().enumerate() {
                for (value, (weight, own)) in zip(&mut values, zip(weights, &column[first..])) {
                    *value = V::load(weight).mul_f32(V::load(own)).store();
                }
                add_dots::<V>(&values, (&self.columns[k..], first), &mut sums[k * size + k..]);
            }
        }
        sums
    }
}

/// With the blocks of the columns from `first` on. Several share each load of values.
#[inline(always)]
fn add_dots<V: Vector>(values: &[Block], (columns, first): (&[&[Block]], usize), sums: &mut [f64]) {
    for (columns, sums) in zip(columns.chunks(4), sums.chunks_mut(4)) {
        let totals = match columns.len() {
            1 | 2 => lane_dots::<V, 2>(values, columns, first),
            _ => lane_dots::<V, 4>(values, columns, first),
        };
        let parts = &sums_of_lanes([totals, [V::zero(); 4]])[..columns.len()];
        zip(sums, parts).for_each(|(sum, &part)| *sum += f64::from(part));
    }
}

#[inline(always)]
fn lane_dots<V: Vector, const WIDTH: usize>(
    values: &[Block],
    columns: &[&[Block]],
    first: usize,
) -> [V; 4] {
    let mut parts = [values; WIDTH];
    zip(&mut parts, columns).for_each(|(part, column)| *part = &column[first..][..values.len()]);
    let mut totals = [V::zero(); 4];
    for (block, values) in values.iter().enumerate() {
        for (total, column) in zip(&mut totals, parts) {
            *total = total.add_f32(V::load(values).mul_f32(V::load(&column[block])));
        }
    }
    totals
}

/// For each column of bits in turn, the weighted sum of each real column over its rows. The real
/// ones are the table's covariates, and then any scores.
pub fn sums_where_set(
    rows: &Rows,
    (weights, real): (&[Block], &[&[Block]]),
    columns: &[usize],
) -> Vec<f64> {
    let (mut all, mut weighted) = (vec![0.0; columns.len() * real.len()], Vec::new());
    let mut done = 0;
    if !rows.covariates_by_row.is_empty() {
        done = real.len() - rows.factors.count();
        let sums = dispatch(SumsOnLists { rows, weights: cast_slice(weights), columns });
        for (all, own) in zip(all.chunks_mut(real.len()), sums.chunks(rows.covariates_by_row.len()))
        {
            all[..done].copy_from_slice(&own.as_flattened()[..done]);
        }
    }
    for (k, column) in real.iter().enumerate().skip(done) {
        multiply(column, weights, &mut weighted);
        let sums = dispatch(Correlate { rows, values: &weighted, columns });
        zip(all.chunks_mut(real.len()), sums).for_each(|(all, sum)| all[k] = sum);
    }
    all
}

/// Those of the covariates, padded to whole vectors. Lanes run across them.
struct SumsOnLists<'a> {
    rows: &'a Rows,
    weights: &'a [f32],
    columns: &'a [usize],
}

impl Kernel for SumsOnLists<'_> {
    type Output = Vec<[f64; GROUP]>;

    #[inline(always)]
    fn run<V: Vector>(self) -> Self::Output {
        let Self { rows, weights, columns } = self;
        let mut all = Vec::with_capacity(columns.len() * rows.covariates_by_row.len());
        for &column in columns {
            for by_row in &rows.covariates_by_row {
                let (mut sums, weights) = ([0.0; GROUP], &weights[..by_row.len()]);
                for list in rows.list(column).chunks(BAND / 4) {
                    let (mut totals, (fours, rest)) = ([V::zero(); 4], list.as_chunks::<4>());
                    for four in fours {
                        add_rows(&mut totals, four, weights, by_row);
                    }
                    add_rows(&mut totals, rest, weights, by_row);
                    let [a, b, c, d] = totals;
                    add_lanes(&mut sums, a.add_f32(b).add_f32(c.add_f32(d)));
                }
                all.push(sums);
            }
        }
        all
    }
}

#[inline(always)]
fn add_rows<V: Vector>(totals: &mut [V; 4], rows: &[u32], weights: &[f32], by_row: &[Block]) {
    for (total, &row) in zip(totals, rows) {
        let (weight, values) = (weights[row as usize], &by_row[row as usize]);
        *total = total.add_f32(V::splat_f32(weight).mul_f32(V::load(values)));
    }
}

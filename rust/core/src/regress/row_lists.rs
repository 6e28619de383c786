//! The layout of gradients on dense graphs: sixteen regressions, side by side in vector lanes, go
//! through the shared rows and visit only the set bits.
//!
//! ```text
//! for each row, with S the list of its set columns:
//!     η = Σ β[j] over j in S              a vector, with a lane for each regression
//!     r, w = the loss's derivatives at η
//!     for j in S:  gradient[j] += r, curvatures[j] += w
//! ```
//!
//! The work is in single precision, whose sums are moved to double precision band by band. Lanes
//! never mix, so a regression's result does not depend on which others go with it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::formula::{Derivatives, Formula, Order};
use super::loss::{Loss, at_each};
use super::products::add_lanes;
use super::rows::{Rows, list_bits};
use crate::prelude::*;
use crate::simd::vectorized;
use crate::tuning::regress::SINGLE_PRECISION_BAND;

/// The regressions in one pass.
pub const WIDTH: usize = 16;
/// The rows whose losses are computed in one loop.
const RUN: usize = 32;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
struct F32x16([f32; WIDTH]);

impl F32x16 {
    #[inline(always)]
    fn add_scaled(&mut self, factor: f32, other: Self) {
        for lane in 0..WIDTH {
            self.0[lane] += factor * other.0[lane];
        }
    }

    /// `value` in the lanes whose bit is set.
    #[inline(always)]
    fn masked(bits: u32, value: f32) -> Self {
        Self(std::array::from_fn(|lane| if bits & 1 << lane != 0 { value } else { 0.0 }))
    }
}

/// Columns are numbered with the dense block first. Rows are in order of length, so that the
/// processor can foresee where each loop ends.
pub struct RowLists {
    columns: Vec<u32>,
    starts: Vec<usize>,
    /// For each row, its weight and then its dense block.
    values: Vec<f32>,
    dense: usize,
}

/// What a pass reads and writes.
#[derive(Default)]
struct LanePass {
    /// By column.
    coefficients: Vec<F32x16>,
    /// In the low half, the lanes whose target a column is; in the high half, those that it rules out.
    marks: Vec<u32>,
    /// Each column's sums of the first two derivatives.
    sums: Vec<[F32x16; 2]>,
    /// The loss, and the weights of -1 and +1.
    totals: [[f64; WIDTH]; 3],
    /// For a run of rows: the log odds, the two weights, the loss and its three derivatives.
    run: [[F32x16; RUN]; 7],
}

impl RowLists {
    pub fn new(rows: &Rows, control: &Control) -> Result<Self> {
        let (len, dense, ones) = (rows.counts.len(), rows.dense.len(), rows.ones);
        memory::ensure_fits(4.0 * (ones + (dense + 7) * len) as f64, "the rows as lists")?;
        let (bits, words) = (rows.indicators.row_major(control)?, rows.sizes.len().div_ceil(64));
        let bits = |row: usize| &bits[row * words..][..words];
        let mut order: Vec<usize> = (0..len).collect();
        order
            .sort_by_cached_key(|&row| bits(row).iter().map(|word| word.count_ones()).sum::<u32>());
        let (mut columns, mut starts) = (Vec::with_capacity(ones), vec![0]);
        let mut values = Vec::with_capacity(len * (1 + dense));
        for row in order {
            control.check()?;
            list_bits(bits(row), dense, &mut columns);
            starts.push(columns.len());
            let own = [&rows.weights].into_iter().chain(&rows.dense);
            values.extend(own.map(|column| cast_slice::<_, f32>(column)[row]));
        }
        Ok(Self { columns, starts, values, dense })
    }

    /// To [`Order::Curvatures`], for up to [`WIDTH`] regressions.
    pub fn evaluate<L: Loss>(
        &self,
        rows: &Rows,
        regressions: Vec<(&Formula, &mut Derivatives)>,
        control: &Control,
    ) -> Result<()> {
        let (width, len) = (self.dense + rows.sizes.len(), self.starts.len() - 1);
        let mut pass = Box::<LanePass>::default();
        (pass.coefficients, pass.marks) = (vec![F32x16::default(); width], vec![0; width]);
        pass.sums.resize(width, Default::default());
        let column = |variable| self.dense + rows.column(variable);
        // The column of each coefficient.
        let columns = |formula: &Formula| {
            Vec::from_iter((0..self.dense).chain(formula.features.iter().map(|&v| column(v))))
        };
        for (lane, &(formula, _)) in regressions.iter().enumerate() {
            for (column, &coefficient) in zip(columns(formula), &formula.coefficients) {
                pass.coefficients[column].0[lane] = coefficient as f32;
            }
            pass.marks[column(formula.target)] |= 1 << lane;
            if let Some(drawn) = rows.drawn(formula.target) {
                pass.marks[self.dense + drawn] |= 1 << (WIDTH + lane);
            }
        }
        let mut sums = vec![[[0.0; WIDTH]; 2]; width];
        for first in (0..len).step_by(RUN) {
            control.check()?;
            let end = len.min(first + RUN);
            vectorized!({
                self.add_run::<L>(first..end, &mut pass);
                if end == len || end.is_multiple_of(SINGLE_PRECISION_BAND) {
                    move_sums(sums.as_flattened_mut(), pass.sums.as_flattened_mut());
                }
            });
        }
        for (lane, (formula, found)) in regressions.into_iter().enumerate() {
            found.reset(formula.coefficients.len(), Order::Curvatures);
            [found.loss, found.totals[0], found.totals[1]] = pass.totals.map(|sums| sums[lane]);
            for (k, column) in columns(formula).into_iter().enumerate() {
                [found.gradient[k], found.curvatures[k]] = sums[column].map(|sums| sums[lane]);
            }
        }
        Ok(())
    }

    /// A row's weight, dense block and set columns.
    #[inline(always)]
    fn row(&self, row: usize) -> (f32, &[f32], &[u32]) {
        let values = &self.values[row * (1 + self.dense)..][..1 + self.dense];
        (values[0], &values[1..], &self.columns[self.starts[row]..self.starts[row + 1]])
    }

    #[inline(always)]
    fn add_run<L: Loss>(&self, rows: Range<usize>, pass: &mut LanePass) {
        let (coefficients, sums) = (&pass.coefficients[..], &mut pass.sums[..]);
        let marks = &pass.marks[..coefficients.len()];
        let [log_odds, minus, plus, losses, first, second, third] =
            pass.run.each_mut().map(|run| &mut run[..rows.len()]);
        for (k, row) in rows.clone().enumerate() {
            let ((weight, dense, set), mut sum, mut marked) = (self.row(row), F32x16::default(), 0);
            zip(dense, coefficients).for_each(|(&z, &coefficient)| sum.add_scaled(z, coefficient));
            for &column in set {
                sum.add_scaled(1.0, coefficients[column as usize]);
                marked |= marks[column as usize];
            }
            let used = !(marked >> WIDTH);
            (log_odds[k], minus[k]) = (sum, F32x16::masked(used & !marked, weight));
            plus[k] = F32x16::masked(used & marked, weight);
        }
        let weights = [cast_slice(minus), cast_slice(plus)];
        let results = [&mut *losses, first, second, third].map(cast_slice_mut);
        at_each::<L, f32>(cast_slice(log_odds), weights, results);
        let mut totals = [F32x16::default(); 3];
        for (k, row) in rows.enumerate() {
            let ((_, dense, set), slope, curvature) = (self.row(row), first[k], second[k]);
            for (&z, [slopes, curvatures]) in zip(dense, &mut *sums) {
                slopes.add_scaled(z, slope);
                curvatures.add_scaled(z, curvature);
            }
            for &column in set {
                let [slopes, curvatures] = &mut sums[column as usize];
                slopes.add_scaled(1.0, slope);
                curvatures.add_scaled(1.0, curvature);
            }
            zip(&mut totals, [losses[k], minus[k], plus[k]])
                .for_each(|(total, part)| total.add_scaled(1.0, part));
        }
        move_sums(&mut pass.totals, &mut totals);
    }
}

#[inline(always)]
fn move_sums(totals: &mut [[f64; WIDTH]], parts: &mut [F32x16]) {
    for (totals, parts) in zip(totals, parts) {
        add_lanes(totals, std::mem::take(parts));
    }
}

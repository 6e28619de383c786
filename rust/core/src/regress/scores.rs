//! The scores of hidden factors as one regression sees them: without its own target.

use bytemuck::{cast_slice, cast_slice_mut};
use ndarray::Array2;

use super::dense::{Dots, Gram};
use super::rows::Rows;
use crate::data::Curve;
use crate::prelude::*;
use crate::simd::{Block, Kernel, Vector, dispatch, vectorized};
use crate::tuning::structure::factors::KNOTS;

/// The weighted sum of a factor's other variables, in each row.
fn sums_without(rows: &Rows, (factor, target): (usize, u32), sums: &mut Vec<Block>) {
    let masks: &[u16] = cast_slice(rows.indicators.column(rows.column(target)));
    let weight = rows.factors.weights[[target as usize, factor]];
    let [minus, plus] = [0.0, 1.0].map(|x| (weight * (x - rows.shares[target as usize])) as f32);
    sums.resize(rows.weights.len(), Block::default());
    dispatch(AddByBit { values: &rows.sums[factor], masks, amounts: [-minus, minus - plus], sums });
}

/// Adds the first amount to each value, and the second too where its bit is set.
struct AddByBit<'a> {
    values: &'a [Block],
    masks: &'a [u16],
    amounts: [f32; 2],
    sums: &'a mut [Block],
}

impl Kernel for AddByBit<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let [always, if_set] = self.amounts.map(V::splat_f32);
        for (sums, (values, &mask)) in zip(self.sums, zip(self.values, self.masks)) {
            *sums = V::load(values).add_f32(always).add_f32_where(mask, if_set).store();
        }
    }
}

/// Writes a column for each factor.
pub fn leave_out(rows: &Rows, target: u32, scores: &mut Vec<Vec<Block>>) {
    scores.resize(rows.factors.count(), Vec::new());
    for (factor, (scores, curve)) in zip(scores, &rows.factors.curves).enumerate() {
        sums_without(rows, (factor, target), scores);
        if let Some(curve) = *curve {
            let scores = cast_slice_mut::<_, f32>(scores);
            vectorized!(scores.iter_mut().for_each(|score| *score = curve.at(*score)));
        }
    }
}

/// The derivatives of a loss in the slope and the bends of one factor's curve, where the target's
/// slope on the score is one: the gradient as row zero, and then the Hessian. What the target's own
/// intercept and slope can follow is taken out. `first` and `second` are each row's derivatives.
pub fn curve_derivatives(
    rows: &Rows,
    (factor, target, score): (usize, u32, &[Block]),
    knots: [f32; KNOTS],
    [first, second]: [&[Block]; 2],
) -> Array2<f64> {
    let mut sums = Vec::new();
    sums_without(rows, (factor, target), &mut sums);
    let hinges = knots.map(|knot| {
        let mut own = sums.clone();
        let values = cast_slice_mut::<_, f32>(&mut own);
        vectorized!(values.iter_mut().for_each(|sum| *sum = Curve::hinge(*sum, knot)));
        own
    });
    let columns =
        [&rows.dense[0], score, &sums].into_iter().chain(hinges.iter().map(Vec::as_slice));
    let (columns, size) = (&Vec::from_iter(columns), KNOTS + 3);
    let (products, gradient) =
        (dispatch(Gram { weights: second, columns }), dispatch(Dots { values: first, columns }));
    let entry = |(k, l): (usize, usize)| {
        if k == size { gradient[l] } else { products[k.min(l) * size + k.max(l)] }
    };
    let mut all = Array2::from_shape_fn((size + 1, size), entry);
    for k in 0..2 {
        let pivot = all.row(k).to_owned();
        for mut row in all.outer_iter_mut().skip(k + 1) {
            let share = row[k] / (pivot[k].max(0.0) + 1e-3);
            row.scaled_add(-share, &pivot);
        }
    }
    let order = Vec::from_iter([size].into_iter().chain(2..size));
    Array2::from_shape_fn((order.len(), size - 2), |(k, l)| all[[order[k], 2 + l]])
}

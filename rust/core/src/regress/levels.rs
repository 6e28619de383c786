//! A categorical covariate with many levels, at a cost that is linear in them.
//!
//! Each level adds its own offset to the log odds, under a weak normal prior about their mean. The
//! offsets are profiled out: every evaluation takes them to their optimum, which is one small
//! problem for each, and returns the derivatives of what is left. So no solver knows of them.

use bytemuck::{cast_slice, cast_slice_mut};

use super::formula::Derivatives;
use super::rows::Rows;
use crate::prelude::*;
use crate::simd::{Block, dot, vectorized};

/// The sum of the values of each level's rows.
pub fn sums(rows: &Rows, values: &[Block]) -> Vec<f64> {
    let mut sums = vec![0.0; rows.level_sizes.len()];
    for (&level, &value) in zip(&rows.levels, cast_slice::<_, f32>(values)) {
        sums[level as usize] += f64::from(value);
    }
    sums
}

/// The same for the rows where a column is set.
pub fn sums_where_set(rows: &Rows, values: &[Block], column: usize) -> Vec<f64> {
    let (mut sums, values) = (vec![0.0; rows.level_sizes.len()], cast_slice::<_, f32>(values));
    for &row in rows.list(column) {
        sums[rows.levels[row as usize] as usize] += f64::from(values[row as usize]);
    }
    sums
}

/// Adds to each row its level's amount, times its own factor if it has one.
pub fn add(rows: &Rows, amounts: &[f64], factors: Option<&[Block]>, values: &mut [Block]) {
    let amounts = rows.levels.iter().map(|&level| amounts[level as usize] as f32);
    let values = zip(cast_slice_mut::<_, f32>(values), amounts);
    match factors.map(cast_slice::<_, f32>) {
        Some(own) => zip(values, own).for_each(|((value, amount), own)| *value += amount * own),
        None => values.for_each(|(value, amount)| *value += amount),
    }
}

/// What the prior charges for these offsets.
pub fn penalty(offsets: &[f64], ridge: f64) -> f64 {
    let mean = offsets.iter().sum::<f64>() / offsets.len() as f64;
    offsets.iter().map(|offset| ridge * (offset - mean).powi(2) / 2.0).sum()
}

/// Newton's step for the offsets and the prior's mean together, from each level's derivatives.
pub fn step(offsets: &[f64], [first, second]: [&[f64]; 2], ridge: f64) -> Vec<f64> {
    let terms = || zip(offsets, zip(first, second));
    let weight: f64 = second.iter().map(|w| w / (w + ridge)).sum();
    let mean = terms().map(|(at, (r, w))| (w * at - r) / (w + ridge)).sum::<f64>() / weight;
    terms().map(|(at, (r, w))| -(r + ridge * (at - mean)) / (w + ridge)).collect()
}

/// Takes out of the Hessian and the scores what differs between levels, which the offsets follow.
/// Each further coefficient and then each tested column comes with its levels' sums of curvature.
pub fn eliminate(found: &mut Derivatives, mut sums: Vec<Vec<f64>>, ridge: f64) {
    let (size, curvatures) = (found.gradient.len(), &found.level_curvatures);
    let scales = Vec::from_iter(curvatures.iter().map(|w| (w + ridge).sqrt().recip()));
    let total = curvatures.iter().sum::<f64>() + 1e-300;
    vectorized!({
        for sums in &mut sums {
            let mean = sums.iter().sum::<f64>() / total;
            zip(sums, zip(curvatures, &scales)).for_each(|(a, (w, by))| *a = (*a - w * mean) * by);
        }
        let (own, tested) = sums.split_at(size - 1);
        for (k, a) in zip(1.., own) {
            for (l, b) in zip(1..=k, own) {
                found.hessian[k * size + l] -= dot(a, b);
                found.hessian[l * size + k] = found.hessian[k * size + l];
            }
        }
        let scores = zip(found.scores.chunks_exact_mut(size + 2), &mut found.between);
        for ((scores, between), a) in zip(scores, tested) {
            zip(&mut scores[3..], own).for_each(|(score, b)| *score -= dot(a, b));
            *between = dot(a, a);
        }
    });
}

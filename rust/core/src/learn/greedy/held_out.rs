use std::iter::zip;

use rayon::prelude::*;

use crate::bits::{Samples, set_bits};
use crate::{Control, Model, Result, require};

/// Σ log p(x_i | neighbours) over all seen cells, which judges a model without its log Z.
/// A missing neighbour acts through its mean.
pub fn conditional_log_likelihood(
    model: &Model,
    samples: &Samples,
    control: &Control,
) -> Result<f64> {
    require!(model.variables() == samples.variables(), "the model is for other variables");
    let seen = |variable, word| samples.seen().map_or(u64::MAX, |seen| seen.words(variable)[word]);
    let mean =
        |v: usize| 2.0 * samples.ones()[v] as f64 / samples.observed()[v].max(1) as f64 - 1.0;
    let of_variable = |variable: usize| {
        let mut sum = 0.0;
        for word in 0..samples.rows().div_ceil(64) {
            control.check()?;
            let mut fields = [model.fields()[variable]; 64];
            for (neighbour, coupling) in model.neighbours(variable) {
                let bits = samples.values().words(neighbour)[word];
                for (row, field) in fields.iter_mut().enumerate() {
                    *field += if bits >> row & 1 == 1 { coupling } else { -coupling };
                }
                let shift = coupling * (1.0 + mean(neighbour));
                set_bits(!seen(neighbour, word)).for_each(|row| fields[row] += shift);
            }
            let (bits, seen) = (samples.values().words(variable)[word], seen(variable, word));
            for (row, field) in zip(64 * word..samples.rows(), fields) {
                let against = if bits >> (row % 64) & 1 == 1 { -2.0 * field } else { 2.0 * field };
                let loss = against.max(0.0) + f64::from((1.0 + (-against.abs() as f32).exp()).ln());
                let weight = samples.weights().map_or(1, |weights| weights.counts()[row]);
                sum -= loss * (weight * (seen >> (row % 64) & 1)) as f64;
            }
        }
        Ok(sum)
    };
    let sums = (0..model.variables()).into_par_iter().map(of_variable);
    Ok(sums.collect::<Result<Vec<f64>>>()?.iter().sum())
}

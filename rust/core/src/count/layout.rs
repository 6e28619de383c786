//! Copies of a weighted table that give the same counts in less time.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::iter::repeat_n;

use crate::data::Samples;
use crate::prelude::*;
use crate::tuning::count::{copying_pays, repeating_pays};

/// The table for about so many `popcounts` down its columns. If that pays and fits in memory, its
/// rows are repeated, or sorted by weight. Sorted rows of one weight are counted in one pass, and
/// the high digits of a few large weights cost a few blocks.
pub fn arranged_for_counting<'a>(
    samples: &'a Samples,
    popcounts: f64,
    control: &Control,
) -> Result<Cow<'a, Samples>> {
    let Some(weights) = samples.weights() else { return Ok(Cow::Borrowed(samples)) };
    let (n, counts) = (samples.variables(), weights.counts());
    let kept = counts.iter().filter(|&&count| count > 0).count();
    let repeats = repeating_pays(n, kept, weights.total(), weights.planes().columns());
    let spared = weights.passes() - if repeats { 0.0 } else { kept as f64 / counts.len() as f64 };
    if !copying_pays(spared * popcounts, n) || (!repeats && counts.is_sorted_by(|a, b| a >= b)) {
        return Ok(Cow::Borrowed(samples));
    }
    let mut rows = Vec::from_iter((0..counts.len()).filter(|&row| counts[row] > 0));
    if repeats {
        rows = rows.iter().flat_map(|&row| repeat_n(row, counts[row] as usize)).collect();
    } else {
        rows.par_sort_unstable_by_key(|&row| Reverse(counts[row]));
    }
    match samples.select_rows(&rows, !repeats, control) {
        Err(Error::Memory(_)) => Ok(Cow::Borrowed(samples)),
        copy => Ok(Cow::Owned(copy?.with_unit(samples.unit()))),
    }
}

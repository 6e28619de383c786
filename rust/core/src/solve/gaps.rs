//! Missing values in regressions.

use std::iter::zip;

use crate::Result;
use crate::bits::Samples;

/// Complete rows are enough when each value of the target has this many per coefficient.
const AMPLE_ROWS: u64 = 50;

/// What becomes of the rows where a feature is missing. Rows without the target never count.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Gaps {
    /// They are left out, which adds no bias.
    Drop,
    /// The feature takes its mean there, which loses no rows.
    Fill,
}

impl Gaps {
    /// Drops incomplete rows if that leaves half of the target's rows, or ample ones.
    pub fn choose(samples: &Samples, target: u32, features: &[u32]) -> Self {
        let enough = || {
            let complete = complete_rows(samples, Some(target), features);
            suffices(samples, &complete, target as usize, features.len())
        };
        if samples.seen().is_none() || enough() { Self::Drop } else { Self::Fill }
    }

    /// For regressions of every variable on all others: the samples, without weight on their
    /// incomplete rows if [`choose`](Self::choose) would drop those for every target.
    pub fn drop_for_all(samples: &Samples) -> Result<Samples> {
        let varying = (0..samples.variables() as u32).filter(|&v| !samples.is_constant(v as usize));
        let varying: Vec<u32> = varying.collect();
        if samples.seen().is_none() || varying.is_empty() {
            return Ok(samples.clone());
        }
        let complete = complete_rows(samples, None, &varying);
        if !varying.iter().all(|&v| suffices(samples, &complete, v as usize, varying.len() - 1)) {
            return Ok(samples.clone());
        }
        let weight = |row: usize| samples.weights().map_or(1, |weights| weights.counts()[row]);
        let kept = |row: usize| (complete[row / 64] >> (row % 64) & 1) * weight(row);
        samples.with_weights(Some((0..samples.rows()).map(kept).collect()))
    }
}

fn suffices(samples: &Samples, rows: &[u64], target: usize, features: usize) -> bool {
    let ones: Vec<u64> = zip(rows, samples.values().words(target)).map(|(a, b)| a & b).collect();
    let (plus, all_plus) = (samples.weigh(&ones), samples.ones()[target]);
    let (minus, all_minus) = (samples.weigh(rows) - plus, samples.observed()[target] - all_plus);
    (2 * plus >= all_plus && 2 * minus >= all_minus)
        || plus.min(minus) >= AMPLE_ROWS * (features as u64 + 1)
}

/// The rows where the target and all features are seen, as bits.
pub(super) fn complete_rows(samples: &Samples, target: Option<u32>, features: &[u32]) -> Vec<u64> {
    let rows = samples.rows();
    let mut complete: Vec<u64> =
        (0..rows.div_ceil(64)).map(|word| u64::MAX >> (64 - (rows - 64 * word).min(64))).collect();
    if let Some(seen) = samples.seen() {
        for &variable in features.iter().chain(&target) {
            zip(&mut complete, seen.words(variable as usize)).for_each(|(all, word)| *all &= word);
        }
    }
    complete
}

//! Rows that are there more often than independent draws would be.
//!
//! A pattern that is likely enough to be drawn twice has neighbours that are nearly as likely. So a
//! pattern far from all others comes up once, and if it is there more often, it was copied. How
//! often those patterns are there tells how often the others were copied too.

use std::borrow::Cow;

use crate::data::{DistinctRows, Samples, count_ones, set_rows};
use crate::prelude::*;
use crate::tuning::dependence::*;

pub struct Repeats {
    /// Σ c² / Σ c, if each independent row is there c times (Kish, 1965).
    pub effect: f64,
    /// Whether the copies are rows of their own, plain to tell, and so uneven that a few rows would
    /// outweigh the rest.
    pub are_to_drop: bool,
}

pub fn find(samples: &Samples, control: &Control) -> Result<Option<Repeats>> {
    if samples.weights().is_none() && samples.variables() > 2 * FIRST_COLUMNS {
        let first = samples.select_columns(&Vec::from_iter(0..FIRST_COLUMNS as u32))?;
        if DistinctRows::of(&first, control)?.first_rows.len() == samples.rows() {
            return Ok(None);
        }
    }
    let table = &*slice(samples, control)?;
    let distinct = DistinctRows::of(table, control)?;
    let counts = distinct.weights(table);
    let kept = Vec::from_iter((0..counts.len()).filter(|&k| counts[k] > 0));
    if kept.len() < LEAST_PATTERNS || kept.iter().all(|&k| counts[k] == 1) {
        return Ok(None);
    }
    let patterns = Patterns::new(table, &distinct, &counts, &kept, control)?;
    let found = patterns.of_isolated(control)?.map(|(effect, are_uneven)| Repeats {
        effect,
        are_to_drop: are_uneven && samples.weights().is_none(),
    });
    let divisor = counts.iter().fold(0, |a, &b| greatest_divisor(a, b)) as f64;
    let effect = effect_of_weights(table, &distinct).unwrap_or(divisor);
    Ok(found.or((effect > 1.0).then_some(Repeats { effect, are_to_drop: false })))
}

/// The first row of each pattern, and all rows of the plain ones.
pub fn drop(samples: &Samples, control: &Control) -> Result<Samples> {
    let DistinctRows { first_rows, patterns } = DistinctRows::of(samples, control)?;
    let plain = Vec::from_iter(first_rows.iter().map(|&row| is_plain(samples, row)));
    let is_kept =
        |&row: &usize| first_rows[patterns[row] as usize] == row || plain[patterns[row] as usize];
    samples.select_rows(&Vec::from_iter((0..samples.rows()).filter(is_kept)), false, control)
}

/// Whether a row is empty, or has one answer to everything, or the usual answer to everything. Many
/// do that and few come close.
fn is_plain(samples: &Samples, row: usize) -> bool {
    let seen = (0..samples.variables()).filter(|&v| samples.seen().is_none_or(|s| s.get(row, v)));
    let mut cells = seen.map(|v| (samples.values().get(row, v), samples.share(v) > 0.5));
    cells.clone().all(|cell| cell.0)
        || cells.clone().all(|cell| !cell.0)
        || cells.all(|c| c.0 == c.1)
}

/// Of a tall table, the rows that have the rarer value in a few columns. Copies stay together.
fn slice<'a>(samples: &'a Samples, control: &Control) -> Result<Cow<'a, Samples>> {
    if samples.rows() <= MOST_ROWS {
        return Ok(Cow::Borrowed(samples));
    }
    let mut order = Vec::from_iter(0..samples.variables());
    order.sort_by(|&a, &b| {
        (samples.share(a) - 0.5).abs().total_cmp(&(samples.share(b) - 0.5).abs())
    });
    let (mut chosen, mut size) = (vec![u64::MAX; samples.rows().div_ceil(64)], samples.rows());
    for v in order {
        let flip = if samples.share(v) > 0.5 { u64::MAX } else { 0 };
        let both = zip(&chosen, samples.values().words(v)).map(|(own, word)| own & (word ^ flip));
        let both = Vec::from_iter(both);
        let left = count_ones(both.iter().copied()) as usize;
        if left >= MOST_ROWS / 16 && samples.weigh(&both) > 0 {
            (chosen, size) = (both, left);
        }
        if size <= MOST_ROWS {
            break;
        }
    }
    let rows = Vec::from_iter(set_rows(&chosen).filter(|&row| row < samples.rows()));
    samples.select_rows(&rows, true, control).map(Cow::Owned)
}

/// Where weighted rows are no histogram, the patterns that just one of them has are rare ones. If
/// even those have large counts, the counts are weights of single rows.
fn effect_of_weights(table: &Samples, distinct: &DistinctRows) -> Option<f64> {
    let (counts, mut rows) = (table.weights()?.counts(), vec![0; distinct.first_rows.len()]);
    distinct.patterns.iter().for_each(|&pattern| rows[pattern as usize] += 1);
    let alone =
        zip(&distinct.first_rows, &rows).filter(|own| *own.1 == 1).map(|own| counts[*own.0]);
    let alone = Vec::from_iter(alone.filter(|&count| count > 0));
    let large = alone.iter().filter(|&&count| count >= LARGE_COUNT).count();
    let are_weights =
        4 * rows.len() <= 3 * counts.len() && large >= LEAST_ALONE.max(alone.len() / 2);
    are_weights
        .then(|| counts.iter().map(|&c| (c as f64).powi(2)).sum::<f64>() / table.total() as f64)
}

fn greatest_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}

/// The distinct rows that have weight.
struct Patterns {
    /// Row by row.
    words: Vec<u64>,
    /// Zero for the plain ones.
    counts: Vec<f64>,
    /// A pattern is isolated if all others differ from it in more cells than this.
    reach: u32,
}

impl Patterns {
    fn new(
        table: &Samples,
        distinct: &DistinctRows,
        counts: &[u64],
        kept: &[usize],
        control: &Control,
    ) -> Result<Self> {
        let rows = Vec::from_iter(kept.iter().map(|&k| distinct.first_rows[k]));
        let count = |(&k, &row): (&usize, &usize)| {
            if counts[k] > 1 && is_plain(table, row) { 0.0 } else { counts[k] as f64 }
        };
        let words = table.values().select_rows(&rows, control)?.row_major(control)?;
        Ok(Self {
            words,
            counts: zip(kept, &rows).map(count).collect(),
            reach: reach(table.mean_distance()),
        })
    }

    /// The design effect, and whether nearly all patterns are isolated and their counts uneven.
    fn of_isolated(&self, control: &Control) -> Result<Option<(f64, bool)>> {
        if self.counts.len() < LEAST_PATTERNS_APART {
            return Ok(None);
        }
        let having =
            |is: fn(f64) -> bool| (0..self.counts.len()).filter(move |&k| is(self.counts[k]));
        let repeated = self.sums(having(|count| count > 1.0).collect(), control)?;
        if repeated[2] - repeated[1] < 2.0 * LEAST_EQUAL_PAIRS {
            return Ok(None);
        }
        let single = self.sums(having(|count| count == 1.0).collect(), control)?;
        let [isolated, rows, squares] = [0, 1, 2].map(|k| repeated[k] + single[k]);
        let share = isolated / self.counts.len() as f64;
        let are_uneven = rows * rows < EVEN * squares * isolated && share >= NEARLY_ALL;
        let is_clear = squares > least_repeats(share) * rows;
        Ok(is_clear.then_some((squares / rows, are_uneven)))
    }

    /// Of one, the count and its square, over the isolated ones among these patterns. The heaviest
    /// are all checked, and the others by a sample.
    fn sums(&self, mut patterns: Vec<usize>, control: &Control) -> Result<[f64; 3]> {
        patterns.sort_by(|&a, &b| self.counts[b].total_cmp(&self.counts[a]));
        let (heaviest, rest) = patterns.split_at(patterns.len().min(PROBES / 4));
        let sample = rest.chunks(rest.len().div_ceil(PROBES).max(1));
        let mut sums = [0.0; 3];
        for part in heaviest.chunks(1).chain(sample) {
            control.check()?;
            if self.is_isolated(part[part.len() / 2]) {
                for count in part.iter().map(|&k| self.counts[k]) {
                    sums = [sums[0] + 1.0, sums[1] + count, sums[2] + count * count];
                }
            }
        }
        Ok(sums)
    }

    fn is_isolated(&self, pattern: usize) -> bool {
        let width = self.words.len() / self.counts.len();
        let (before, rest) = self.words.split_at(pattern * width);
        let (own, after) = rest.split_at(width);
        // Patterns are sorted, so the likeliest neighbours come first.
        let mut others = before.rchunks_exact(width).chain(after.chunks_exact(width));
        crate::simd::vectorized!({
            others.all(|other| {
                zip(own, other).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>() > self.reach
            })
        })
    }
}

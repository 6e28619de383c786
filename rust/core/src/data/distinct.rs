//! The distinct rows of a table.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::Samples;
use crate::prelude::*;

/// The rows of a table, grouped by their cells, gaps and covariates. Weights play no part.
///
/// Patterns are numbered in dictionary order of their values and then of their gaps, so the
/// numbers do not depend on the order of the rows.
#[derive(Debug, Clone)]
pub struct DistinctRows {
    /// For each pattern, the first row that has it.
    pub first_rows: Vec<usize>,
    /// For each row, its pattern.
    pub patterns: Vec<u32>,
}

impl DistinctRows {
    pub fn of(samples: &Samples, control: &Control) -> Result<Self> {
        require!((samples.rows() as u64) < 1 << 32, "the table must have fewer than 2**32 rows");
        let values = samples.values().row_major(control)?;
        let seen = samples.seen().map(|seen| seen.row_major(control)).transpose()?;
        let words = samples.variables().div_ceil(64);
        let key = |row: usize| {
            let span = row * words..(row + 1) * words;
            let seen = seen.as_ref().map_or(&[][..], |seen| &seen[span.clone()]);
            (&values[span], seen, samples.covariates().map(|own| own.key(row)))
        };
        let hash = |row: usize| FxBuildHasher.hash_one(key(row));

        let (rows, values_per_cell) = (samples.rows() as f64, 2.0 + f64::from(seen.is_some()));
        let most = rows.min(values_per_cell.powf(samples.variables() as f64));
        let most = if samples.covariates().is_some() { rows } else { most };
        memory::ensure_fits(4.0 * rows + 44.0 * most, "finding the distinct rows")?;
        let mut table: HashTable<u32> = HashTable::with_capacity(samples.rows().min(1 << 20));
        let (mut first_rows, mut patterns) = (Vec::new(), Vec::with_capacity(samples.rows()));
        for row in 0..samples.rows() {
            control.check()?;
            let is_same = |&pattern: &u32| key(first_rows[pattern as usize]) == key(row);
            let entry = table.entry(hash(row), is_same, |&p| hash(first_rows[p as usize]));
            let pattern = *entry.or_insert(first_rows.len() as u32).get();
            if pattern as usize == first_rows.len() {
                first_rows.push(row);
            }
            patterns.push(pattern);
        }

        // The lowest bit of a word is its first column.
        let spelling = |row: usize| {
            let (values, seen, _) = key(row);
            values.iter().copied().chain(seen.iter().map(|word| !word)).map(u64::reverse_bits)
        };
        let mut sorted = Vec::from_iter(first_rows.iter().map(|&row| (spelling(row).next(), row)));
        sorted.par_sort_unstable_by(|a, b| {
            let by_cells = a.0.cmp(&b.0).then_with(|| spelling(a.1).cmp(spelling(b.1)));
            by_cells.then_with(|| key(a.1).2.cmp(&key(b.1).2))
        });
        let mut ranks = vec![0; sorted.len()];
        for (rank, (first, &(_, row))) in zip(0.., zip(&mut first_rows, &sorted)) {
            (*first, ranks[patterns[row] as usize]) = (row, rank);
        }
        patterns.iter_mut().for_each(|pattern| *pattern = ranks[*pattern as usize]);
        Ok(Self { first_rows, patterns })
    }

    /// The total weight of each pattern's rows.
    pub fn weights(&self, samples: &Samples) -> Vec<u64> {
        let mut weights = vec![0; self.first_rows.len()];
        for (row, &pattern) in self.patterns.iter().enumerate() {
            weights[pattern as usize] += samples.weight(row);
        }
        weights
    }
}

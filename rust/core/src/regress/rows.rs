//! The rows that all regressions on one table share, stored by column.

use std::cmp::Reverse;
use std::sync::OnceLock;

use ndarray::ArrayView2;

use super::formula::Formula;
use crate::data::{BitMatrix, DistinctRows, Samples, count_ones, set_bits};
use crate::prelude::*;
use crate::simd::Block;

/// Columns are in falling order of frequency, and merged rows in dictionary order. So sums do not
/// depend on the order in which the table came, and rows that start alike are side by side.
pub struct Rows {
    pub indicators: BitMatrix,
    /// How many times each row counts.
    pub counts: Vec<u64>,
    /// The weight of each row, and each column of the dense block: single precision, in whole
    /// blocks of rows.
    pub weights: Vec<Block>,
    pub dense: Vec<Vec<Block>>,
    /// For each column, the number of rows where it is set.
    pub sizes: Vec<usize>,
    /// For each variable, the mean of its column of +1.
    pub shares: Vec<f64>,
    /// The sum of the sizes.
    pub ones: usize,
    /// For each variable, its column of +1, and that of the rows where it was drawn if there are any.
    columns: Vec<[u32; 2]>,
    lists: Vec<OnceLock<Vec<u32>>>,
}

impl Rows {
    /// Rows stay in their order unless equal ones are to `merge`, which covariates rule out.
    pub fn new(
        samples: &Samples,
        covariates: ArrayView2<f64>,
        merge: bool,
        control: &Control,
    ) -> Result<Self> {
        require!(samples.rows() < 1 << 31, "a regression can have at most 2**31 rows");
        let mut order: Vec<usize> = (0..samples.variables()).collect();
        order.sort_by_key(|&v| Reverse(samples.ones()[v]));
        let was_drawn = |v: &usize| {
            let count = |given: &BitMatrix| count_ones(given.words(*v).iter().copied());
            samples.given().is_some_and(|given| count(given) < samples.rows() as u64)
        };
        let gappy: Vec<usize> = order.iter().copied().filter(was_drawn).collect();
        let mut indicators = BitMatrix::zeros(samples.rows(), order.len() + gappy.len())?;
        let mut columns = vec![[u32::MAX; 2]; order.len()];
        for (column, &variable) in order.iter().chain(&gappy).enumerate() {
            control.check()?;
            let gaps = samples.given().filter(|_| column >= order.len());
            let source = gaps.unwrap_or(samples.values()).column(variable);
            indicators.column_mut(column).copy_from_slice(source);
            if gaps.is_some() {
                indicators.invert(column);
            }
            columns[variable][usize::from(gaps.is_some())] = column as u32;
        }
        let counts = if merge && covariates.is_empty() {
            let table = Samples::new(indicators, None)?;
            let distinct = DistinctRows::of(&table, control)?;
            let rows = zip(distinct.weights(samples), distinct.first_rows);
            let (counts, rows): (Vec<u64>, Vec<usize>) = rows.filter(|row| row.0 > 0).unzip();
            indicators = table.values().select_rows(&rows, control)?;
            counts
        } else {
            (0..samples.rows()).map(|row| samples.weight(row)).collect()
        };
        let weights = padded(counts.iter().map(|&count| count as f64 * samples.unit()));
        let covariates =
            covariates.columns().into_iter().map(|column| padded(column.iter().copied()));
        let dense = [padded(counts.iter().map(|_| 1.0))].into_iter().chain(covariates).collect();
        let size = |column| count_ones(indicators.words(column).iter().copied()) as usize;
        let sizes: Vec<usize> = (0..indicators.columns()).map(size).collect();
        let (ones, lists) = (sizes.iter().sum(), vec![OnceLock::new(); sizes.len()]);
        let shares = (0..order.len()).map(|variable| samples.share(variable)).collect();
        Ok(Self { shares, indicators, counts, weights, dense, sizes, ones, columns, lists })
    }

    #[inline(always)]
    pub fn column(&self, variable: u32) -> usize {
        self.columns[variable as usize][0] as usize
    }

    /// The column of the rows where a variable was drawn.
    pub fn drawn(&self, variable: u32) -> Option<usize> {
        let column = self.columns[variable as usize][1];
        (column != u32::MAX).then_some(column as usize)
    }

    /// A formula's features as their columns, rising, each with the place of its coefficient.
    pub fn terms(&self, formula: &Formula) -> Vec<(usize, usize)> {
        let columns = formula.features.iter().map(|&feature| self.column(feature));
        let mut terms = Vec::from_iter(zip(columns, formula.dense()..));
        terms.sort_unstable();
        terms
    }

    /// The rows where a column is set, rising. A list is made when it is first needed.
    #[inline(always)]
    pub fn list(&self, column: usize) -> &[u32] {
        self.lists[column].get_or_init(|| {
            let mut list = Vec::with_capacity(self.sizes[column]);
            list_bits(self.indicators.words(column), 0, &mut list);
            list
        })
    }
}

fn padded(values: impl ExactSizeIterator<Item = f64>) -> Vec<Block> {
    let len = values.len().next_multiple_of(Block::BITS) * size_of::<f32>() / size_of::<Block>();
    let mut blocks = vec![Block::default(); len];
    zip(bytemuck::cast_slice_mut(&mut blocks), values)
        .for_each(|(to, from): (&mut f32, _)| *to = from as f32);
    blocks
}

/// Appends the positions of the set bits, counted from `first`.
pub fn list_bits(words: &[u64], first: usize, list: &mut Vec<u32>) {
    for (start, &word) in zip((first..).step_by(64), words) {
        list.extend(set_bits(word).map(|bit| (start + bit) as u32));
    }
}

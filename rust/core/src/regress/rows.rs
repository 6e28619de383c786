//! The rows that all regressions on one table share, stored by column.

use std::cmp::Reverse;
use std::sync::OnceLock;

use bytemuck::{cast_slice, cast_slice_mut};
use ndarray::ArrayView1;

use super::formula::Formula;
use super::products::{Correlate, GROUP, Predict};
use crate::data::{BitMatrix, DistinctRows, Factors, Samples, centre, count_ones, set_bits};
use crate::prelude::*;
use crate::simd::{Block, dispatch};
use crate::tuning::regress::FEW_COVARIATES;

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
    /// The covariates once more, if they are many: sixteen columns at a time, row by row.
    pub covariates_by_row: Vec<Vec<Block>>,
    /// Those whose scores end the dense block, and the sums that the scores are curves of.
    pub factors: Factors,
    pub sums: Vec<Vec<Block>>,
    /// Each row's level, if there are any; the weight of each level, and of all rows.
    pub levels: Vec<u32>,
    pub level_sizes: Vec<f64>,
    pub size: f64,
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
    /// Rows stay in their order unless equal ones are to `merge`, which needs equal fields.
    pub fn new(samples: &Samples, merge: bool, control: &Control) -> Result<Self> {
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
        let counts = if merge && !samples.is_adjusted() {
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
        let mut dense = vec![padded(counts.iter().map(|_| 1.0))];
        let (mut levels, mut level_sizes) = (Vec::new(), Vec::new());
        if let Some(covariates) = samples.covariates() {
            let columns = covariates.values().columns().into_iter();
            dense.extend(columns.map(|column| padded(column.iter().copied())));
            (levels, level_sizes) =
                (covariates.levels().to_vec(), vec![0.0; covariates.level_count()]);
            zip(&levels, samples.row_weights(None))
                .for_each(|(&level, w)| level_sizes[level as usize] += w);
        }
        let size = |column| count_ones(indicators.words(column).iter().copied()) as usize;
        let sizes: Vec<usize> = (0..indicators.columns()).map(size).collect();
        let (ones, lists) = (sizes.iter().sum(), vec![OnceLock::new(); sizes.len()]);
        let shares = (0..order.len()).map(|variable| samples.share(variable)).collect();
        let by_row = |columns: &[Vec<Block>]| {
            let mut by_row = vec![[0.0f32; GROUP]; counts.len()];
            for (lane, column) in columns.iter().enumerate() {
                zip(&mut by_row, cast_slice(column)).for_each(|(row, &value)| row[lane] = value);
            }
            Vec::from_iter(by_row.into_iter().map(bytemuck::must_cast))
        };
        let many = if dense.len() > FEW_COVARIATES { &dense[1..] } else { &[] };
        let covariates_by_row = many.chunks(GROUP).map(by_row).collect();
        let factors = samples.factors().cloned().unwrap_or_default();
        let mut rows = Self {
            shares,
            indicators,
            counts,
            weights,
            dense,
            covariates_by_row,
            factors,
            sums: Vec::new(),
            levels,
            level_sizes,
            size: samples.size(),
            sizes,
            ones,
            columns,
            lists,
        };
        for (factor, curve) in rows.factors.curves.clone().into_iter().enumerate() {
            let sums = rows.score(samples, rows.factors.weights.column(factor));
            let score = |&sum: &f64| curve.map_or(sum, |curve| curve.at(sum as f32).into());
            rows.dense.push(padded(sums.iter().map(score)));
            rows.sums.push(padded(sums.into_iter()));
            control.check()?;
        }
        Ok(rows)
    }

    pub fn sums_of(&self, factor: usize) -> &[f32] {
        &cast_slice(&self.sums[factor])[..self.counts.len()]
    }

    /// Each row's sum of the variables under these weights, less what the table's covariates explain
    /// of it. The rows must not be merged.
    pub fn score(&self, samples: &Samples, weights: ArrayView1<f64>) -> Vec<f64> {
        let coefficients = Vec::from_iter([0.0].into_iter().chain(weights.iter().copied()));
        let features = (0..weights.len() as u32).collect();
        let formula = Formula { features, coefficients, ..Formula::default() };
        let (terms, coefficients) = (&self.terms(&formula), &formula.coefficients);
        let mut sums = vec![Block::default(); self.weights.len()];
        dispatch(Predict { rows: self, terms, dense: &[], coefficients, log_odds: &mut sums });
        let sums = &cast_slice::<_, f32>(&sums)[..self.counts.len()];
        let (mut score, weights) =
            (Vec::from_iter(sums.iter().map(|&sum| f64::from(sum))), samples.row_weights(None));
        match samples.covariates() {
            Some(covariates) => covariates.regress_out(&mut score, &weights),
            None => _ = centre(&mut score, &weights, &[], 0),
        }
        score
    }

    /// Of each variable with a centred score.
    pub fn covariances(&self, score: &[f64]) -> Vec<f64> {
        let weights = cast_slice::<_, f32>(&self.weights);
        let values =
            &padded(zip(score, weights).map(|(score, &w)| score * f64::from(w) / self.size));
        let columns = &Vec::from_iter((0..self.shares.len() as u32).map(|v| self.column(v)));
        dispatch(Correlate { rows: self, values, columns })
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

/// In single precision and whole blocks of rows.
pub fn padded(values: impl ExactSizeIterator<Item = f64>) -> Vec<Block> {
    let len = values.len().next_multiple_of(Block::BITS) * size_of::<f32>() / size_of::<Block>();
    let mut blocks = vec![Block::default(); len];
    zip(cast_slice_mut(&mut blocks), values)
        .for_each(|(to, from): (&mut f32, _)| *to = from as f32);
    blocks
}

/// Appends the positions of the set bits, counted from `first`.
pub fn list_bits(words: &[u64], first: usize, list: &mut Vec<u32>) {
    for (start, &word) in zip((first..).step_by(64), words) {
        list.extend(set_bits(word).map(|bit| (start + bit) as u32));
    }
}

//! The layout of a regression on a few features: popcounts give the weight of each of their
//! patterns once, and all further work is on those.

use super::formula::{Derivatives, Formula, Order};
use super::loss::{Loss, at_each, by_cell};
use crate::count::joint_counts_within;
use crate::data::{Samples, set_bits};
use crate::prelude::*;
use crate::simd::{Block, LANES, total, vectorized};

/// Bit k of a pattern is feature k.
#[derive(Debug)]
pub struct JointType {
    /// By pattern, the weights of a target of -1 and then those of +1, each padded to whole lanes.
    weights: Vec<f64>,
}

impl JointType {
    pub fn new(samples: &Samples, formula: &Formula) -> Self {
        let patterns = 1 << formula.features.len();
        let (mut counts, len) = (vec![0; 2 * patterns], patterns.max(LANES));
        joint_counts_within(
            samples,
            used_rows(samples, formula),
            &variables(formula, None),
            &mut counts,
        );
        let mut weights = vec![0.0; 2 * len];
        for (weights, counts) in zip(weights.chunks_mut(len), counts.chunks(patterns)) {
            zip(weights, counts)
                .for_each(|(weight, &count)| *weight = count as f64 * samples.unit());
        }
        Self { weights }
    }

    #[inline(always)]
    fn weights(&self) -> [&[f64]; 2] {
        self.weights.split_at(self.weights.len() / 2).into()
    }

    /// Each pattern's log odds, and the weights.
    pub fn into_observations(self, formula: &Formula) -> [Vec<f64>; 2] {
        let mut log_odds = vec![0.0; self.weights.len() / 2];
        Self::predict(formula, &mut log_odds);
        [log_odds, self.weights]
    }

    /// Xβ: the log odds of each pattern.
    #[inline(always)]
    fn predict(formula: &Formula, log_odds: &mut [f64]) {
        log_odds[..LANES].fill(formula.coefficients[0]);
        for (bit, slope) in formula.coefficients[1..].iter().enumerate() {
            let (without, with) = log_odds.split_at_mut(1 << bit);
            zip(with, without).for_each(|(with, without)| *with = *without + slope);
        }
    }

    pub fn evaluate<L: Loss>(
        &self,
        samples: &Samples,
        formula: &Formula,
        found: &mut Derivatives,
        order: Order,
        scratch: &mut Vec<f64>,
    ) {
        let (size, len) = (formula.coefficients.len(), self.weights.len() / 2);
        scratch.resize(5 * len, 0.0);
        let mut parts = scratch.chunks_exact_mut(len);
        let [log_odds, losses, slopes, curvatures, thirds] =
            [(); 5].map(|()| parts.next().expect("five fit"));
        vectorized!({
            Self::predict(formula, log_odds);
            at_each::<L, f64>(log_odds, self.weights(), [losses, slopes, curvatures, thirds]);
            let [minus, plus] = self.weights();
            (found.loss, found.totals) = (total(losses), [total(minus), total(plus)]);
            correlate(slopes, &mut found.gradient);
            if order >= Order::Hessian {
                // Row k sums only the patterns with feature k.
                for (k, row) in found.hessian.chunks_exact_mut(size).enumerate() {
                    let feature = (1 << k) >> 1;
                    for (pattern, (to, &from)) in zip(&mut *losses, &*curvatures).enumerate() {
                        *to = if pattern & feature == feature { from } else { 0.0 };
                    }
                    correlate(losses, row);
                }
            }
            correlate(curvatures, &mut found.curvatures);
            if order == Order::Scores {
                correlate(thirds, &mut found.thirds);
            }
        });
        if order < Order::Scores || found.tested.is_empty() {
            return;
        }
        let ([_, first, second, third], patterns) = (by_cell::<L>(log_odds), 1 << (size - 1));
        let (mut variables, mut counts) = (variables(formula, Some(0)), vec![0; 4 * patterns]);
        for (&tested, scores) in zip(&found.tested, found.scores.chunks_exact_mut(size + 2)) {
            variables[0] = tested;
            joint_counts_within(samples, used_rows(samples, formula), &variables, &mut counts);
            curvatures.fill(0.0);
            let mut sums = [0.0; 2];
            for (index, &ones) in counts[2 * patterns..].iter().enumerate() {
                let pattern = index & (patterns - 1);
                let cell = pattern + usize::from(index >= patterns) * len;
                let weight = ones as i64 as f64 * samples.unit();
                sums = [sums[0] + weight * first[cell], sums[1] + weight * third[cell]];
                curvatures[pattern] += weight * second[cell];
            }
            scores[..2].copy_from_slice(&sums);
            correlate(curvatures, &mut scores[2..]);
        }
    }

    /// Gives each row the value of its place among the weights, or zero if it is left out.
    pub fn by_row(samples: &Samples, formula: &Formula, by_cell: &[u8], rows: &mut [u8]) {
        let (variables, patterns) = (variables(formula, None), 1 << formula.features.len());
        let by_type =
            [&by_cell[..patterns], &by_cell[by_cell.len() / 2..][..patterns], &[0]].concat();
        vectorized!({
            for (word, rows) in rows[..samples.rows()].chunks_mut(64).enumerate() {
                let mut types = [0u16; 64];
                for variable in variables.iter().map(|&variable| variable as usize) {
                    let bits = samples.values().words(variable)[word];
                    for (row, index) in types.iter_mut().enumerate() {
                        *index = *index << 1 | u16::from(bits & 1 << row != 0);
                    }
                }
                let gaps =
                    samples.given().map_or(0, |own| !own.words(formula.target as usize)[word]);
                set_bits(gaps).for_each(|row| types[row] = 2 * patterns as u16);
                zip(rows, types).for_each(|(row, index)| *row = by_type[usize::from(index)]);
            }
        });
    }
}

/// Xᵀv, by folding the values in half once for each feature. Leaves them spent.
#[inline(always)]
fn correlate(values: &mut [f64], sums: &mut [f64]) {
    for bit in (0..sums.len() - 1).rev() {
        let (without, with) = values[..2 << bit].split_at_mut(1 << bit);
        sums[1 + bit] = if with.len() < LANES { with.iter().sum() } else { total(with) };
        zip(without, with).for_each(|(without, with)| *without += *with);
    }
    sums[0] = values[0];
}

fn used_rows<'a>(samples: &'a Samples, formula: &Formula) -> Option<&'a [Block]> {
    samples.given().map(|given| given.column(formula.target as usize))
}

/// Those of the joint type, from the highest bit of its index down.
fn variables(formula: &Formula, tested: Option<u32>) -> Vec<u32> {
    let features = formula.features.iter().rev().copied();
    tested.into_iter().chain([formula.target]).chain(features).collect()
}

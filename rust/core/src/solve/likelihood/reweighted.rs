//! The moments of nearby models, from the draws of one (Geyer and Thompson, 1992).

use std::iter::zip;

use rayon::prelude::*;

use crate::bits::{BitMatrix, set_bits};
use crate::graph::Edge;
use crate::{Control, Result};

/// Sums are split in a fixed way, so that they do not depend on the number of threads.
const PARTS: usize = 8;

/// Draws as lists of the features that they have.
pub(super) struct Draws {
    parts: Vec<Vec<Box<[u32]>>>,
}

impl Draws {
    /// Takes every `stride`th word of rows.
    pub fn new(bits: &BitMatrix, edges: &[Edge], stride: usize, control: &Control) -> Result<Self> {
        let part = |part: usize| {
            let (mut rows, mut lists) = (Vec::new(), vec![Vec::new(); 64]);
            for word in (part * stride..bits.rows() / 64).step_by(PARTS * stride) {
                control.check()?;
                let words: Vec<u64> = (0..bits.columns()).map(|v| bits.words(v)[word]).collect();
                let pairs = edges.iter().map(|&[i, j]| words[i as usize] & words[j as usize]);
                for (feature, present) in zip(0.., pairs.chain(words.iter().copied())) {
                    set_bits(present).for_each(|row| lists[row].push(feature));
                }
                rows.extend(lists.iter_mut().map(|list| list.drain(..).collect()));
            }
            Ok(rows)
        };
        Ok(Self { parts: (0..PARTS).into_par_iter().map(part).collect::<Result<_>>()? })
    }

    /// Each draw's log importance weight once the parameters have moved by `step`, part by part.
    fn log_weights(&self, step: &[f64]) -> Vec<Vec<f64>> {
        let of_row = |row: &[u32]| row.iter().map(|&feature| step[feature as usize]).sum();
        self.parts.par_iter().map(|rows| rows.iter().map(|row| of_row(row)).collect()).collect()
    }

    /// The change in log Z after `step`, up to a constant. Writes the moments.
    pub fn reweigh(&self, step: &[f64], moments: &mut [f64]) -> f64 {
        let logs = self.log_weights(step);
        let top = logs.iter().flatten().copied().fold(f64::NEG_INFINITY, f64::max);
        let add_up = |(rows, logs): (&Vec<Box<[u32]>>, Vec<f64>)| {
            let (mut total, mut sums) = (0.0, vec![0.0; step.len()]);
            for (row, log) in zip(rows, logs) {
                let weight = libm::exp(log - top);
                total += weight;
                row.iter().for_each(|&feature| sums[feature as usize] += weight);
            }
            (total, sums)
        };
        let parts: Vec<(f64, Vec<f64>)> = self.parts.par_iter().zip(logs).map(add_up).collect();
        let total: f64 = parts.iter().map(|part| part.0).sum();
        for (feature, moment) in moments.iter_mut().enumerate() {
            *moment = parts.iter().map(|part| part.1[feature]).sum::<f64>() / total;
        }
        top + total.ln()
    }

    /// The longest share of `step`, up to `most`, after which a third of the draws still count.
    pub fn trusted_share(&self, step: &[f64], most: f64) -> f64 {
        let logs = self.log_weights(step).concat();
        let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let is_trusted = |share: &f64| {
            let weights = logs.iter().map(|log| libm::exp(share * (log - top)));
            let (sum, squares) = weights.fold((0.0, 0.0), |(s, q), w| (s + w, q + w * w));
            3.0 * sum * sum >= squares * logs.len() as f64
        };
        (0..40).map(|cuts| most * 0.75f64.powi(cuts)).find(is_trusted).unwrap_or(0.0)
    }
}

//! Rows that belong together, and each variable's intraclass correlation.

use crate::data::{Samples, set_rows};
use crate::prelude::*;

pub struct Groups<'a> {
    codes: &'a [u32],
    /// How many other rows a row has in its group, on average.
    pub others: f64,
    pub correlations: Vec<f64>,
}

/// Of the weights of some rows: the sum in each group, and the variance of their total if each row
/// varied by one on its own.
struct Sums {
    by_group: Vec<f64>,
    variance: f64,
}

impl<'a> Groups<'a> {
    pub fn new(samples: &Samples, codes: &'a [u32], control: &Control) -> Result<Self> {
        let fits =
            codes.len() == samples.rows() && codes.iter().all(|&g| (g as usize) < codes.len());
        require!(fits, "there must be a group for each row");
        let count = codes.iter().max().map_or(0, |&last| last as usize + 1);
        let sum = |rows: &mut dyn Iterator<Item = usize>| {
            let mut sums = Sums { by_group: vec![0.0; count], variance: 0.0 };
            for row in rows {
                // A count stands for so many rows, and a real weight for one.
                let weight = samples.weight(row) as f64 * samples.unit();
                sums.by_group[codes[row] as usize] += weight;
                sums.variance += if samples.unit() == 1.0 { weight } else { weight * weight };
            }
            sums
        };
        let of_bits = |words: &[u64]| sum(&mut set_rows(words));
        let all = sum(&mut (0..samples.rows()));
        let correlation = |v: usize| {
            let seen = samples.seen().map(|seen| of_bits(seen.words(v)));
            let ones = of_bits(samples.values().words(v));
            control.check().map(|()| intraclass(&ones, seen.as_ref().unwrap_or(&all)))
        };
        let correlations = (0..samples.variables()).into_par_iter().map(correlation);
        let correlations = correlations.collect::<Result<_>>()?;
        let squares: f64 = all.by_group.iter().map(|size| size * size).sum();
        Ok(Self { codes, others: (squares - all.variance).max(0.0) / samples.size(), correlations })
    }

    /// Of the pairs of rows that lie `lag` apart, the share within a group.
    pub fn share_within(&self, lag: usize) -> f64 {
        let within = zip(self.codes, &self.codes[lag..]).filter(|(a, b)| a == b).count();
        within as f64 / (self.codes.len() - lag) as f64
    }
}

/// From how much more the groups' sums vary than their rows explain, by the method of moments.
fn intraclass(ones: &Sums, seen: &Sums) -> f64 {
    let total: f64 = seen.by_group.iter().sum();
    let mean = ones.by_group.iter().sum::<f64>() / total;
    let squares: f64 = seen.by_group.iter().map(|size| size * size).sum();
    let sums = zip(&ones.by_group, &seen.by_group).map(|(ones, size)| (ones - mean * size).powi(2));
    // The mean has taken up this share of them.
    let between = sums.sum::<f64>() / (1.0 - squares / (total * total));
    let alone = ones.variance * (1.0 - 2.0 * mean) + seen.variance * mean * mean;
    let correlation = (between - alone) / (mean * (1.0 - mean) * (squares - seen.variance));
    if correlation.is_finite() { correlation.clamp(0.0, 1.0) } else { 0.0 }
}

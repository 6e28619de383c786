//! Rows that belong together, and each variable's intraclass correlation.

use crate::data::{Samples, set_rows};
use crate::prelude::*;

pub struct Groups<'a> {
    codes: &'a [u32],
    /// How many other rows a row has in its group, on average.
    pub others: f64,
    pub correlations: Vec<f64>,
}

/// Of some rows' weighted values: the sum in each group, and the variance of their total if each
/// row varied by its value on its own.
struct Sums {
    by_group: Vec<f64>,
    variance: f64,
}

impl Sums {
    /// From those of a variable's ones: those of its deviations from its mean, and its variance.
    fn centred(mut self, seen: &Self, total: f64) -> (Self, f64) {
        let mean = self.by_group.iter().sum::<f64>() / total;
        zip(&mut self.by_group, &seen.by_group).for_each(|(ones, size)| *ones -= mean * size);
        self.variance = self.variance * (1.0 - 2.0 * mean) + seen.variance * mean * mean;
        (self, mean * (1.0 - mean))
    }
}

impl<'a> Groups<'a> {
    pub fn new(samples: &Samples, codes: &'a [u32], control: &Control) -> Result<Self> {
        let fits =
            codes.len() == samples.rows() && codes.iter().all(|&g| (g as usize) < codes.len());
        require!(fits, "there must be a group for each row");
        let count = codes.iter().max().map_or(0, |&last| last as usize + 1);
        // A count stands for so many rows, and a real weight for one.
        let weigh = |row: usize| {
            let weight = samples.weight(row) as f64 * samples.unit();
            [weight, if samples.unit() == 1.0 { weight } else { weight * weight }]
        };
        let sum = |rows: &mut dyn Iterator<Item = (usize, f64)>| {
            let mut sums = Sums { by_group: vec![0.0; count], variance: 0.0 };
            for (row, value) in rows {
                let [weight, variance] = weigh(row);
                sums.by_group[codes[row] as usize] += weight * value;
                sums.variance += variance * value * value;
            }
            sums
        };
        let of_bits = |words: &[u64]| sum(&mut set_rows(words).map(|row| (row, 1.0)));
        let all = sum(&mut (0..samples.rows()).map(|row| (row, 1.0)));
        let correlation = |v: usize| {
            let seen = samples.seen().map(|seen| of_bits(seen.words(v)));
            let seen = seen.as_ref().unwrap_or(&all);
            let total: f64 = seen.by_group.iter().sum();
            let (centred, variance) = match samples.residuals(v) {
                Some(own) => {
                    let squares = own.iter().enumerate().map(|(row, e)| weigh(row)[0] * e * e);
                    (sum(&mut own.iter().copied().enumerate()), squares.sum::<f64>() / total)
                }
                None => of_bits(samples.values().words(v)).centred(seen, total),
            };
            control.check().map(|()| intraclass(&centred, variance, seen, total))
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
fn intraclass(centred: &Sums, variance: f64, seen: &Sums, total: f64) -> f64 {
    let [sums, squares] =
        [centred, seen].map(|own| own.by_group.iter().map(|x| x * x).sum::<f64>());
    // The mean has taken up this share of them.
    let between = sums / (1.0 - squares / (total * total));
    let correlation = (between - centred.variance) / (variance * (squares - seen.variance));
    if correlation.is_finite() { correlation.clamp(0.0, 1.0) } else { 0.0 }
}

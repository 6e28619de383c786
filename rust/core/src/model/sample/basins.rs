//! Merges the modes that Gibbs sweeps connect. Mean field has many more fixed points than a model
//! has modes that hold its chains, as where one of a group of variables is on at a time.

use super::annealing::ISLAND;
use super::chains::Chains;
use super::modes::Mode;
use crate::Model;
use crate::data::BitMatrix;
use crate::prelude::*;
use crate::tuning::model::modes as tuning;

/// Releases an island of chains at each mode, and gives the mode the law of their marginals. Of
/// modes whose laws agree, the first stays and gets the others' hits.
pub fn merge(model: &Model, modes: Vec<Mode>, seed: u64, control: &Control) -> Result<Vec<Mode>> {
    if modes.len() == 1 {
        return Ok(modes);
    }
    let (n, count) = (model.variables(), ISLAND * modes.len());
    let (mut chains, mut starts) = (Chains::new(model, count, seed)?, BitMatrix::zeros(count, n)?);
    for v in 0..n {
        let words = zip(starts.words_mut(v), &modes);
        words.for_each(|(word, mode)| *word = if mode.fields[v] > 0.0 { u64::MAX } else { 0 });
    }
    chains.set_spins(&starts);
    chains.sweep(tuning::RELEASE_SWEEPS, control)?;
    let mut counts = vec![vec![0.5; n]; modes.len()];
    for _ in 0..tuning::COUNTED_SWEEPS {
        chains.sweep(1, control)?;
        let spins = chains.spins()?;
        for (island, counts) in counts.iter_mut().enumerate() {
            let ones = (0..n).map(|v| f64::from(spins.words(v)[island].count_ones()));
            zip(counts, ones).for_each(|(count, ones)| *count += ones);
        }
    }
    let draws = (ISLAND * tuning::COUNTED_SWEEPS + 1) as f64;
    let mut basins: Vec<(Mode, Vec<f64>)> = Vec::new();
    for (mut mode, counts) in zip(modes, counts) {
        control.check()?;
        let shares = Vec::from_iter(counts.into_iter().map(|count| count / draws));
        mode.fields = shares.iter().map(|p| (p / (1.0 - p)).ln() / 2.0).collect();
        let agrees = |(known, others): &&mut (Mode, Vec<f64>)| {
            let terms = zip(zip(&shares, others), zip(&mode.fields, &known.fields));
            let clear = terms.filter(|((p, q), _)| differ(**p, **q));
            clear.map(|((p, q), (f, g))| 2.0 * (p - q) * (f - g)).sum::<f64>() < tuning::DISTINCT
        };
        match basins.iter_mut().find(agrees) {
            Some((known, _)) => known.absorb(&mode),
            None => basins.push((mode, shares)),
        }
    }
    Ok(basins.into_iter().map(|(mode, _)| mode).collect())
}

/// Whether two islands' shares of +1 differ beyond chance, even if their chains stood still.
fn differ(p: f64, q: f64) -> bool {
    let mean = p.midpoint(q);
    (p - q).powi(2) > tuning::CLEAR.powi(2) * 2.0 * mean * (1.0 - mean) / ISLAND as f64
}

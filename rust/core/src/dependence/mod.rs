//! Finds how the rows of a table depend on each other: in groups, in time, or as repeats.

mod groups;
mod order;
mod repeats;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2};

use self::groups::Groups;
use self::order::Autocorrelations;
use crate::data::{DesignEffect, Samples};
use crate::prelude::*;
use crate::tuning::dependence::LEAST_EFFECT;

/// What is looked for, beside any groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// Time order, unless the table is merely sorted; or else repeats.
    Auto,
    /// The rows are in time order.
    Time,
    Nothing,
}

pub struct Dependence {
    /// The table with its design effect, if it has one. Repeats may have been dropped.
    pub samples: Samples,
    /// The best run of rows for a block bootstrap, if they are in time order.
    pub block_length: Option<usize>,
}

/// `groups` numbers each row's group from zero. What covariates explain is no dependence.
pub fn assess(
    samples: &Samples,
    groups: Option<&[u32]>,
    search: Search,
    control: &Control,
) -> Result<Dependence> {
    let standard = &samples.clone().standardised(control)?.0;
    let groups = groups.map(|codes| Groups::new(standard, codes, control)).transpose()?;
    // Counts say nothing of when their rows were seen.
    let has_counts = samples.weights().is_some() && samples.unit() == 1.0;
    let order = match search {
        Search::Time => Autocorrelations::of_series(standard, groups.as_ref(), control)?,
        Search::Auto if !has_counts => Autocorrelations::find(standard, groups.as_ref(), control)?,
        _ => Autocorrelations::default(),
    };
    let terms =
        order.terms().chain(groups.iter().map(|own| (own.others, own.correlations.clone())));
    let (weights, columns): (Vec<f64>, Vec<Vec<f64>>) = terms.unzip();
    let shape = (samples.variables(), weights.len());
    let correlations = Array2::from_shape_fn(shape, |(v, term)| columns[term][v]);
    let mut effect = DesignEffect { repeats: 1.0, weights: Array1::from(weights), correlations };
    let is_ordered = search == Search::Time || order.strongest_effect() > LEAST_EFFECT;
    let block_length = is_ordered.then(|| order.block_length(samples.rows()));
    if !is_ordered && groups.is_none() {
        let may_repeat = search == Search::Auto && samples.unit() == 1.0;
        let found = if may_repeat { repeats::find(samples, control)? } else { None };
        let samples = match found {
            Some(found) if found.are_to_drop => repeats::drop(samples, control)?,
            Some(found) => {
                effect.repeats = found.effect;
                samples.clone().with_effect(Some(effect))?
            }
            None => samples.clone(),
        };
        return Ok(Dependence { samples, block_length });
    }
    Ok(Dependence { samples: samples.clone().with_effect(Some(effect))?, block_length })
}

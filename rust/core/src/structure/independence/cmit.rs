use std::borrow::Cow;

use super::exhaustive::Exhaustive;
use super::local::try_neighbours;
use super::separation::{Verdict, variables_of};
use crate::cluster::Executor;
use crate::count::{Cut, GTest, Pair, PairTable, arranged_for_counting, dependent_pairs};
use crate::data::{Samples, originals};
use crate::fit::Em;
use crate::prelude::*;
use crate::structure::sparse::rough_imputation_model;
use crate::tuning::count::{CERTAIN, cmit_popcounts, is_too_scarce};

pub const MAX_SET_SIZE: usize = 12;

/// The table that the searches take, and the source of its draws if cells are missing.
pub fn cmit_table(samples: &Samples, control: &Executor) -> Result<(Samples, Option<Em>)> {
    let Some(em) = rough_imputation_model(samples, control)? else {
        return Ok((samples.clone().unmasked()?, None));
    };
    // The tests count rows, so each gets one draw. Real weights are in the number of its copies.
    let step = if samples.unit() == 1.0 { em.imputation.copies } else { 1 };
    let rows = Vec::from_iter((0..em.completed.rows()).step_by(step));
    let [seen, drawn] =
        [em.imputation.rows(), &em.completed].map(|own| own.select_rows(&rows, false, control));
    // Draws that are all but certain, as those of a hub, count as seen.
    let n = samples.variables() as u32;
    let for_pairs = Vec::from_iter((0..n).map(|v| {
        let (noise, share) = (em.imputation.variances[v as usize], em.completed.share(v as usize));
        if noise < CERTAIN * share * (1.0 - share) { n + v } else { v }
    }));
    let mut sets = drawn?.values().clone();
    for v in (0..n as usize).filter(|&v| for_pairs[v] < n) {
        if is_too_scarce(samples.observed()[v] as f64 * samples.unit(), em.completed.size()) {
            sets.words_mut(v).fill(0);
        }
    }
    let columns = Vec::from_iter(for_pairs.into_iter().chain(n..2 * n));
    let table = seen?.beside(&Samples::new(sets, None)?)?.select_columns(&columns)?;
    let twice = Vec::from_iter((0..n).chain(0..n));
    let effect = samples.effect().map(|effect| effect.select(&twice));
    let unit = step as f64 / em.imputation.copies as f64;
    Ok((table.with_unit(unit).with_effect(effect)?, Some(em)))
}

/// The part of such a table that holds the pairs.
fn pairs_of(samples: &Samples) -> Result<Cow<'_, Samples>> {
    let first = || samples.select_columns(&Vec::from_iter(0..variables_of(samples) as u32));
    samples.seen().map_or(Ok(Cow::Borrowed(samples)), |_| first().map(Cow::Owned))
}

/// The verdict on each pair that passes the cut given the empty set, sorted by pair, with sets
/// drawn from its neighbours. The edges include all those of [`cmit_exhaustive`].
///
/// A copy of a variable would separate it from everything, so the search leaves copies out and
/// joins each to its original.
pub fn cmit_local(
    samples: &Samples,
    cut: Cut,
    max_size: usize,
    control: &Executor,
) -> Result<Vec<Verdict>> {
    let samples = &*arranged_for_counting(samples, cmit_popcounts(samples.variables()), control)?;
    let original = originals(&*pairs_of(samples)?, control)?;
    let is_copy = |&v: &u32| original[v as usize] != v;
    let (copies, kept): (Vec<u32>, Vec<u32>) = (0..original.len() as u32).partition(is_copy);
    if copies.is_empty() || max_size == 0 {
        return local_search(samples, cut, max_size, control);
    }
    let offsets = (0..samples.variables() as u32).step_by(original.len());
    let columns = offsets.flat_map(|offset| kept.iter().map(move |variable| variable + offset));
    let distinct = samples.select_columns(&Vec::from_iter(columns))?;
    let mut verdicts = local_search(&distinct, cut, max_size, control)?;
    for verdict in &mut verdicts {
        let variables = verdict.pair.edge.iter_mut().chain(&mut verdict.separator);
        variables.for_each(|variable| *variable = kept[*variable as usize]);
    }
    let test = GTest::new(samples);
    verdicts.extend(copies.into_iter().filter_map(|copy| {
        let edge = [copy.min(original[copy as usize]), copy.max(original[copy as usize])];
        cut.admit(samples, &Pair { edge, table: PairTable::of(samples, edge) }, &test)
            .map(Verdict::new)
    }));
    verdicts.sort_by_key(|verdict| verdict.pair.edge);
    Ok(verdicts)
}

/// As [`cmit_local`], but exactly by the definition: over all sets of up to `max_size` variables.
pub fn cmit_exhaustive(
    samples: &Samples,
    cut: Cut,
    max_size: usize,
    search: Exhaustive,
    control: &Executor,
) -> Result<Vec<Verdict>> {
    let samples = &*arranged_for_counting(samples, cmit_popcounts(samples.variables()), control)?;
    let mut verdicts = local_search(samples, cut, max_size, control)?;
    search.run(samples, cut, &mut verdicts, max_size, control)?;
    Ok(verdicts)
}

/// Tries sets of rising size from the neighbours that the dependent pairs give each other.
fn local_search(
    samples: &Samples,
    cut: Cut,
    max_size: usize,
    control: &Executor,
) -> Result<Vec<Verdict>> {
    require!(max_size <= MAX_SET_SIZE, "sets can have at most {MAX_SET_SIZE} variables");
    let candidates = dependent_pairs(&*pairs_of(samples)?, cut, control)?;
    let mut verdicts: Vec<Verdict> = candidates.into_iter().map(Verdict::new).collect();
    for size in 1..=max_size {
        try_neighbours(samples, cut, &mut verdicts, size, control)?;
    }
    Ok(verdicts)
}

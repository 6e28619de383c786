//! Tests of another learner's edges, each given the whole neighbourhoods of its ends.

use std::collections::HashSet;

use super::marginal::marginal_test;
use super::prior::Prior;
use super::search::GraphSearch;
use crate::cluster::Executor;
use crate::data::Samples;
use crate::fit::Em;
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::Coding;
use crate::tuning::structure::sparse::FIRST_PARTNERS;

/// Those of the `doubtful` edges whose z falls short of `cut`, each with that z. The others and the
/// `settled` ones are the neighbourhoods. `em` holds the draws of any missing cells.
pub fn unconfirmed_edges(
    (samples, em): (&Samples, &mut Option<Em>),
    [doubtful, settled]: [&[Edge]; 2],
    cut: f64,
    control: &Executor,
) -> Result<Vec<(Edge, f64)>> {
    let (samples, n) = (&Coding::new(samples, control)?.samples, samples.variables());
    let (mut degrees, mut active, barred) = (vec![0; n], vec![false; n], HashSet::new());
    doubtful.as_flattened().iter().for_each(|&end| active[end as usize] = true);
    doubtful.iter().chain(settled).flatten().for_each(|&end| degrees[end as usize] += 1);
    let is_needed = |edge: &&Edge| edge.iter().any(|&end| active[end as usize]);
    let settled = Vec::from_iter(settled.iter().filter(is_needed).copied());
    let tests: Vec<_> = doubtful.par_iter().map(|&edge| marginal_test(samples, edge)).collect();
    // Large neighbourhoods are built up from their strongest edges, and small ones pruned.
    let is_small = |edge: &&Edge| edge.iter().all(|&end| degrees[end as usize] <= FIRST_PARTNERS);
    let first = Vec::from_iter(doubtful.iter().filter(is_small).copied());
    let mut search = GraphSearch::new((samples, em.take()), &active, &barred, &settled)?;
    search.start(&tests, &first);
    search.keep(doubtful.iter().copied(), control)?;
    search.climb(&Prior::cut(cut), 0.0, control)?;
    let unconfirmed = search.non_edges().filter(|(_, z)| z.abs() < cut).collect();
    *em = search.em;
    Ok(unconfirmed)
}

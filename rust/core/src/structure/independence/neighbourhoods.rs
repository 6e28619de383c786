//! The last test of an edge: given all other neighbours of its ends.
//!
//! Near a critical point, dependence runs along more paths than a small set can block. What is left
//! of it is weak, but enough rows will show it.

use super::separation::Verdict;
use crate::cluster::Executor;
use crate::data::{Samples, originals};
use crate::fit::Em;
use crate::graph::{Adjacency, Edge};
use crate::prelude::*;
use crate::structure::sparse::{two_sided_quantile, unconfirmed_edges};

/// What such a test must exceed.
#[derive(Debug, Clone, Copy)]
pub enum Level {
    /// The chance that any pair which is no edge passes.
    Alpha(f64),
    Nats(f64),
}

/// Separates the edges that fail, unless the neighbours of one end were a set of at most `tried`
/// variables already. Their separator is that end with fewer neighbours, which stands for those.
pub fn try_neighbourhoods(
    (samples, em): (&Samples, &mut Option<Em>),
    verdicts: &mut [Verdict],
    (tried, level): (usize, Level),
    control: &Executor,
) -> Result<()> {
    let mut edges = Vec::from_iter(verdicts.iter().filter(|v| v.is_edge()).map(|v| v.pair.edge));
    let graph = Adjacency::new(samples.variables(), &edges)?;
    let is_doubtful = |edge: &Edge| edge.iter().all(|&end| graph.degree(end as usize) > tried + 1);
    if !edges.iter().any(is_doubtful) {
        return Ok(());
    }
    // Given its copy, a variable depends on nothing.
    let original = originals(samples, control)?;
    edges.retain(|edge| edge.iter().all(|&end| original[end as usize] == end));
    let (doubtful, settled): (Vec<Edge>, Vec<Edge>) = edges.into_iter().partition(is_doubtful);
    let cut = match level {
        Level::Alpha(alpha) => two_sided_quantile(alpha / doubtful.len().max(1) as f64),
        Level::Nats(nats) => (2.0 * nats * samples.occupied() as f64 * samples.unit()).sqrt(),
    };
    for (edge, z) in unconfirmed_edges((samples, em), [&doubtful, &settled], cut, control)? {
        let place = verdicts.partition_point(|verdict| verdict.pair.edge < edge);
        let Verdict { pair, weakest, separator } = &mut verdicts[place];
        *weakest = weakest.min(z * z * pair.scale);
        *separator =
            edge.into_iter().min_by_key(|&end| graph.degree(end as _)).into_iter().collect();
    }
    Ok(())
}

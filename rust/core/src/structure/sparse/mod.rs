//! The graph with the fewest wrong edges.
//!
//! Every pair is tested given the rest of the current graph, from both of its ends. Edges come and
//! go until each pair is on the likelier side of even odds, under a prior on couplings and degrees
//! that is itself learned from the tests. Missing cells are drawn from a model on the current graph,
//! as in structural EM (Friedman, 1998).

mod degrees;
mod marginal;
mod nominations;
mod planes;
mod prior;
mod refits;
mod search;
mod shortlist;
mod significance;

use std::collections::HashSet;

use petgraph::unionfind::UnionFind;

pub(crate) use self::nominations::CheckResiduals;
use self::prior::{Prior, cautious_z, two_sided_quantile};
pub(crate) use self::refits::TestVariables;
use self::search::GraphSearch;
pub use self::search::Posterior;
use crate::cluster::Executor;
use crate::data::Samples;
use crate::fit::{Em, canonical_model};
use crate::graph::{Adjacency, Edge};
use crate::prelude::*;
use crate::regress::Coding;
use crate::tuning::fit::em::MOST_STEPS;
use crate::tuning::structure::sparse::*;

pub struct SparseGraph {
    /// Sorted by edge.
    pub posteriors: Vec<Posterior>,
    /// Where cells are missing, their draws in the spins of [`Coding`].
    pub em: Option<Em>,
    /// Whether the regressions behind the last tests did.
    pub converged: bool,
}

impl SparseGraph {
    pub fn edges(&self) -> Vec<Edge> {
        self.posteriors.iter().filter(|pair| pair.is_edge).map(|pair| pair.edge).collect()
    }
}

/// For a learner that has no joint model of its own to draw missing cells from, if there are any.
pub fn imputation_model(samples: &Samples, control: &Executor) -> Result<Option<Em>> {
    if !samples.has_scattered_gaps() {
        return Ok(None);
    }
    let mut graph = sparse_ising(samples, &[], &[], control)?;
    let edges = graph.edges();
    // The search leaves out the edges of copies.
    let lacks = |em: &&mut Em| !em.is_settled || edges.iter().any(|&e| em.slope(e) == 0.0);
    graph.em.as_mut().filter(lacks).map_or(Ok(()), |em| em.settle(&edges, MOST_STEPS, control))?;
    Ok(graph.em)
}

/// Edges have their lower end first, and none is in both lists.
pub fn sparse_ising(
    samples: &Samples,
    required: &[Edge],
    forbidden: &[Edge],
    control: &Executor,
) -> Result<SparseGraph> {
    let n = samples.variables();
    for edges in [required, forbidden] {
        Adjacency::new(n, edges)?;
    }
    let barred: HashSet<Edge> = forbidden.iter().copied().collect();
    let samples = &Coding::new(samples)?.samples;
    let (active, mut links) = marginal::set_copies_aside(samples, [required, forbidden])?;
    let others = active.iter().filter(|&&active| active).count().max(2) as f64 - 1.0;
    let varying = (0..n).filter(|&v| !samples.is_constant(v)).count().max(2) as f64;
    let pairs =
        (varying * (varying - 1.0) / 2.0 - (required.len() + forbidden.len()) as f64).max(1.0);
    let cautious = cautious_z(pairs);
    let floor = (two_sided_quantile(CHANCE_PASSES / others) + SCAN_SLACK).max(LEAST_Z);

    let copies: Vec<_> = links.iter().map(|&(_, association)| association).collect();
    let dependent = marginal::strongest_pairs(samples, &active, &barred, cautious, control)?;
    let forest = marginal::spanning_forest(n, required, &dependent);
    let start = || {
        let model = canonical_model(samples, forest.clone(), 1.0, f64::INFINITY, control)?;
        Em::new(samples, Some(model), control)
    };
    let em = samples.seen().map(|_| start()).transpose()?;
    let mut search = GraphSearch::new((samples, em), &active, &barred, required);
    search.start(&dependent, &forest);
    let mut prior = Prior::cut(cautious);
    search.climb(&prior, ROUGH_CLIMB, control)?;
    for epoch in 0..MAX_EPOCHS {
        search.redraw(epoch, control)?;
        search.scan(floor - SCAN_SLACK, control)?;
        let evidence = search.evidence().chain(copies.iter().copied());
        prior = Prior::learn(evidence, floor, pairs, search.degrees(), control)?;
        let share = if epoch < ROUGH_EPOCHS { ROUGH_CLIMB } else { 0.0 };
        if !search.climb(&prior, share, control)?
            && epoch > 0
            && search.em.as_ref().is_none_or(|em| em.is_settled)
        {
            break;
        }
    }

    let mut posteriors = search.posteriors(&prior);
    // Among near-copies every conditional is all but determined, and blind to further edges. The
    // likelihood-ratio test of a bridge is the plain test of its pair, so that decides instead.
    let mut parts = UnionFind::new(n);
    for posterior in posteriors.iter().filter(|posterior| posterior.is_edge) {
        parts.union(posterior.edge[0], posterior.edge[1]);
    }
    // Gaps that depend on two parts make those dependent in the rows that are left.
    let retest = |own: (Edge, _)| {
        search.em.as_ref().map_or(own, |em| marginal::marginal_test(&em.completed, own.0))
    };
    let is_apart = |(edge, _): &(Edge, _)| !parts.equiv(edge[0], edge[1]);
    links.extend(dependent.into_iter().filter(is_apart).map(retest));
    for (edge, association) in links {
        let probability = prior::probability(prior.log_odds(association));
        if probability > 0.5 && parts.union(edge[0], edge[1]) {
            posteriors.push(Posterior { edge, is_edge: true, probability });
        }
    }
    posteriors.sort_unstable_by_key(|posterior| (posterior.edge, !posterior.is_edge));
    posteriors.dedup_by_key(|posterior| posterior.edge);
    Ok(SparseGraph { posteriors, converged: search.converged(), em: search.em })
}

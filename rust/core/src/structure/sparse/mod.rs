//! The graph with the fewest wrong edges.
//!
//! Every pair is tested given the rest of the current graph, from both of its ends. Edges come and
//! go until each pair is on the likelier side of even odds, under a prior on couplings and degrees
//! that is itself learned from the tests. Missing cells are drawn from a model on the current graph,
//! as in structural EM (Friedman, 1998). Covariates and the scores of hidden factors are in every
//! regression, so the tests are given those too.

mod causes;
mod classes;
mod confirmation;
mod curves;
mod degrees;
mod dimension;
mod factors;
mod marginal;
mod nominations;
mod pairs;
mod planes;
mod posterior;
mod prior;
mod refits;
mod scope;
mod search;
mod shortlist;
mod significance;

use petgraph::unionfind::UnionFind;

pub(super) use self::confirmation::unconfirmed_edges;
pub(crate) use self::nominations::CheckResiduals;
pub use self::posterior::Posterior;
pub(super) use self::prior::two_sided_quantile;
use self::prior::{Evidence, Prior};
pub(crate) use self::refits::TestVariables;
use self::scope::Scope;
use crate::cluster::Executor;
use crate::data::{Factors, Samples};
use crate::fit::{Em, Fit, Start, fit_on_graph};
use crate::graph::Edge;
use crate::prelude::*;
use crate::regress::{Coding, Formula};
use crate::tuning::fit::em::MOST_STEPS;
use crate::tuning::structure::factors::LAST_ROUND;
use crate::tuning::structure::sparse::*;

pub struct SparseGraph {
    /// Sorted by edge.
    pub posteriors: Vec<Posterior>,
    /// For each of those, the posterior mean of J in the table's own spins.
    pub mean_couplings: Vec<f64>,
    /// Where cells are missing, their draws in the spins of [`Coding`].
    em: Option<Em>,
    /// Any hidden factors, in those spins too.
    factors: Option<Factors>,
    /// Where fields differ by row, each variable's regression on its neighbours.
    formulas: Vec<Formula>,
    /// Whether the regressions behind the last tests did.
    pub converged: bool,
}

impl SparseGraph {
    pub fn edges(&self) -> Vec<Edge> {
        self.posteriors.iter().filter(|pair| pair.is_edge()).map(|pair| pair.edge).collect()
    }

    /// The parameters on this graph, of the table that it was learned from.
    pub fn fit(&mut self, samples: &Samples, control: &Control) -> Result<Fit> {
        let start =
            Start { em: self.em.take(), factors: self.factors.as_ref(), formulas: &self.formulas };
        fit_on_graph(samples, (&self.edges(), &self.shrinkage()), start, control)
    }

    /// For each edge, the prior precision of its slope that undoes the bias of its selection.
    fn shrinkage(&self) -> Vec<f64> {
        self.posteriors.iter().filter(|pair| pair.is_edge()).map(Posterior::shrinkage).collect()
    }
}

/// For a learner that has no joint model of its own to draw missing cells from, if there are any.
pub fn imputation_model(samples: &Samples, control: &Executor) -> Result<Option<Em>> {
    if !samples.has_scattered_gaps() {
        return Ok(None);
    }
    let graph = sparse_ising(samples, [&[], &[]], Some(0), false, control)?;
    let edges = graph.edges();
    settled(graph.em, &edges, control)
}

/// The same on the clear edges alone, which is several times as quick. That serves a learner which
/// only conditions on drawn cells. One that estimates slopes from them would shrink the weak ones.
pub fn rough_imputation_model(samples: &Samples, control: &Executor) -> Result<Option<Em>> {
    if !samples.has_scattered_gaps() {
        return Ok(None);
    }
    let samples = &Coding::new(samples, control)?.samples;
    let scope = Scope::new(samples, [&[], &[]], control)?;
    let search = scope.clear_graph(samples, 0, control)?;
    let mut edges = Vec::from_iter(search.edges().chain(scope.copies.iter().map(|copy| copy.0)));
    edges.sort_unstable();
    settled(search.em, &edges, control)
}

fn settled(mut em: Option<Em>, edges: &[Edge], control: &Control) -> Result<Option<Em>> {
    let lacks = |em: &&mut Em| !em.is_settled || edges.iter().any(|&e| em.slope(e) == 0.0);
    em.as_mut().filter(lacks).map_or(Ok(()), |em| em.settle(edges, MOST_STEPS, control))?;
    Ok(em)
}

/// Edges have their lower end first, and none is in both lists. If it `lists_all`, a narrow table
/// gets a posterior for every pair, and not just for those with a fair chance. The number of hidden
/// `factors` is chosen unless it is given.
pub fn sparse_ising(
    samples: &Samples,
    [required, forbidden]: [&[Edge]; 2],
    factors: Option<usize>,
    lists_all: bool,
    control: &Executor,
) -> Result<SparseGraph> {
    let (coding, n) = (Coding::new(samples, control)?, samples.variables());
    let scope = Scope::new(&coding.samples, [required, forbidden], control)?;
    let Scope { pairs, floor, .. } = scope;
    let plain = |test| Evidence { sets_sign: true, ..Evidence::default() }.with(test, || 1.0, 1.0);
    let copies: Vec<_> = scope.copies.iter().map(|&(_, test)| plain(test)).collect();
    let (mut search, dependent) = match factors {
        Some(count) => scope.first_graph(&coding.samples, count, control)?,
        None => match dimension::briefest(&scope, &coding.samples, control)? {
            Some(search) => (search, Vec::new()),
            None => scope.first_graph(&coding.samples, 0, control)?,
        },
    };
    let mut prior = Prior::cut(scope.cautious);
    for epoch in 0..MAX_EPOCHS {
        search.redraw(epoch, control)?;
        if epoch < LAST_ROUND {
            search.refine_factors(false, control)?;
        }
        search.scan(floor - SCAN_SLACK, control)?;
        search.classify(pairs, control)?;
        let evidence = search.evidence().chain(copies.iter().copied());
        prior = Prior::learn(evidence, floor, &search.classes.all, control)?;
        let share = if epoch < ROUGH_EPOCHS { ROUGH_CLIMB } else { 0.0 };
        if !search.climb(&prior, share, control)?
            && epoch > 0
            && search.em.as_ref().is_none_or(|em| em.is_settled)
        {
            break;
        }
    }

    let mut posteriors = search.posteriors(&prior, lists_all && n <= FEW_VARIABLES, control)?;
    let table = (&search.design, search.centred_intercepts());
    let refine =
        |own: &mut Prior, tests: &[_]| own.refine((tests, floor), &search.classes.all, control);
    posterior::fit_means(&mut posteriors, (prior.clone(), refine), table, control)?;
    // Among near-copies every conditional is all but determined, and blind to further edges. The
    // likelihood-ratio test of a bridge is the plain test of its pair, so that decides instead.
    let mut parts = UnionFind::new(n);
    for posterior in posteriors.iter().filter(|posterior| posterior.is_edge()) {
        parts.union(posterior.edge[0], posterior.edge[1]);
    }
    // Gaps that depend on two parts make those dependent in the rows that are left.
    let retest = |own: (Edge, _)| {
        search.em.as_ref().map_or(own, |em| marginal::marginal_test(&em.completed, own.0))
    };
    let is_apart = |(edge, _): &(Edge, _)| !parts.equiv(edge[0], edge[1]);
    let links = dependent.into_iter().filter(is_apart).map(retest);
    let links = Vec::from_iter(scope.copies.iter().copied().chain(links));
    for (edge, association) in links {
        let evidence = Evidence { is_reversed: association.z < 0.0, ..plain(association) };
        let posterior = Posterior::new(
            edge,
            (evidence, 1.0),
            (prior.log_odds(evidence, 0.0), Some(0.0)),
            &prior,
        );
        if posterior.is_edge() && parts.union(edge[0], edge[1]) {
            posteriors.push(posterior);
        }
    }
    posteriors.sort_unstable_by_key(|posterior| (posterior.edge, !posterior.is_edge()));
    posteriors.dedup_by_key(|posterior| posterior.edge);
    let mean_couplings = posteriors.iter().map(|p| coding.sign(&p.edge) * p.mean / 4.0).collect();
    let (converged, factors) = (search.converged(), search.design.samples().factors().cloned());
    let formulas =
        search.formulas().filter(|_| search.design.samples().is_adjusted()).cloned().collect();
    Ok(SparseGraph { posteriors, mean_couplings, converged, factors, formulas, em: search.em })
}

//! The pairs that a search is among, and the graph that it starts from.

use std::collections::HashSet;

use super::marginal::{self, MarginalTest};
use super::prior::{Prior, cautious_z, two_sided_quantile};
use super::search::GraphSearch;
use crate::cluster::Executor;
use crate::data::Samples;
use crate::fit::{Em, canonical_model};
use crate::graph::{Adjacency, Edge};
use crate::prelude::*;
use crate::tuning::structure::factors::FIRST_ROUNDS;
use crate::tuning::structure::sparse::*;

pub struct Scope<'a> {
    required: &'a [Edge],
    barred: HashSet<Edge>,
    /// The variables that take part, and the tests of the copies that do not.
    pub active: Vec<bool>,
    pub copies: Vec<MarginalTest>,
    /// How many pairs are free to be edges.
    pub pairs: f64,
    /// The z that noise seldom reaches in any pair, and the least that a prior is learned from.
    pub cautious: f64,
    pub floor: f64,
}

impl<'a> Scope<'a> {
    pub fn new(
        samples: &Samples,
        [required, forbidden]: [&'a [Edge]; 2],
        control: &Control,
    ) -> Result<Self> {
        let n = samples.variables();
        for edges in [required, forbidden] {
            Adjacency::new(n, edges)?;
        }
        let (active, copies) = marginal::set_copies_aside(samples, [required, forbidden], control)?;
        let others = active.iter().filter(|&&active| active).count().max(2) as f64 - 1.0;
        let varying = (0..n).filter(|&v| !samples.is_constant(v)).count().max(2) as f64;
        let pairs =
            (varying * (varying - 1.0) / 2.0 - (required.len() + forbidden.len()) as f64).max(1.0);
        let floor = (two_sided_quantile(CHANCE_PASSES / others) + SCAN_SLACK).max(LEAST_Z);
        let (barred, cautious) = (forbidden.iter().copied().collect(), cautious_z(pairs));
        Ok(Self { required, barred, active, copies, pairs, cautious, floor })
    }

    /// A search with so many hidden factors that has the clear edges among the most dependent
    /// pairs; and the plain tests of those pairs, unless fields differ by row.
    pub fn first_graph(
        &self,
        samples: &Samples,
        factors: usize,
        control: &Executor,
    ) -> Result<(GraphSearch<'_>, Vec<MarginalTest>)> {
        let (&Self { required, cautious, .. }, n) = (self, samples.variables());
        let search_from = |start: Option<&[Edge]>| {
            let model = |forest: &[Edge]| {
                canonical_model(samples, forest.to_vec(), 1.0, f64::INFINITY, control)
            };
            let em =
                samples.seen().map(|_| Em::new(samples, start.map(model).transpose()?, control));
            GraphSearch::new((samples, em.transpose()?), &self.active, &self.barred, required)
        };
        let is_plain = factors == 0 && !samples.is_adjusted();
        let (mut search, mut dependent, forest);
        if is_plain {
            dependent =
                marginal::strongest_pairs(samples, &self.active, &self.barred, cautious, control)?;
            forest = marginal::spanning_forest(n, required, &dependent);
            search = search_from(Some(&forest))?;
        } else {
            search = search_from(None)?;
            if factors > 0 {
                search.add_factors(factors, control)?;
            }
            search.redraw(0, control)?;
            search.start_dense_block(control)?;
            for round in 0..FIRST_ROUNDS {
                if !search.refine_factors(round < 2, control)? {
                    break;
                }
            }
            dependent = search.dependent_pairs(cautious, control)?;
            forest = marginal::spanning_forest(n, required, &dependent);
        }
        search.reverse(marginal::reversed(samples, &dependent, &forest));
        search.start(&dependent, &forest);
        search.climb(&Prior::cut(cautious), ROUGH_CLIMB, control)?;
        dependent.retain(|_| is_plain);
        Ok((search, dependent))
    }

    /// That search, with the clear edges among all other pairs too.
    pub fn clear_graph(
        &self,
        samples: &Samples,
        factors: usize,
        control: &Executor,
    ) -> Result<GraphSearch<'_>> {
        let mut search = self.first_graph(samples, factors, control)?.0;
        search.redraw(0, control)?;
        search.refine_factors(false, control)?;
        search.scan(self.cautious - 2.0 * SCAN_SLACK, control)?;
        search.climb(&Prior::cut(self.cautious), ROUGH_CLIMB, control).map(|_| search)
    }
}

use std::cmp::Reverse;

use crate::cluster::Executor;
use crate::count::{Cut, GTest, Pair, scan_pairs};
use crate::data::Samples;
use crate::graph::Edge;
use crate::prelude::*;

/// What pairs are ranked by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    Information,
    /// The absolute Pearson correlation.
    Correlation,
}

/// A pair's place in the greedy order: heavier pairs are less, and ties go to the lower edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranked {
    /// Non-negative floats are ordered as their bits are.
    weight: Reverse<u64>,
    pub edge: Edge,
}

impl Ranked {
    pub fn weight(&self) -> f64 {
        f64::from_bits(self.weight.0)
    }
}

/// The pairs of a table that pass a cut, with their weights.
#[derive(Clone, Copy)]
pub struct Ranking<'a> {
    pub samples: &'a Samples,
    pub cut: Cut,
    pub weight: Weight,
}

impl Ranking<'_> {
    /// Hands all ranked pairs to `visit`, in batches that it may thin out.
    pub(super) fn scan(
        &self,
        control: &Executor,
        visit: impl Fn(&mut Vec<Ranked>) -> Result<()> + Sync,
    ) -> Result<()> {
        let test = GTest::for_pairs(self.samples);
        let rank = |pair: &Pair| {
            let candidate = self.cut.admit(self.samples, pair, &test)?;
            let weight = match self.weight {
                Weight::Information => candidate.information(),
                Weight::Correlation => pair.table.correlation(),
            };
            Some(Ranked { weight: Reverse(weight.abs().to_bits()), edge: pair.edge })
        };
        scan_pairs(self.samples, self.cut.screen(self.samples), control, |pairs| {
            visit(&mut pairs.iter().filter_map(rank).collect())
        })
    }
}

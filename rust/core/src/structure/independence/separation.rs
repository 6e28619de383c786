//! Whether one set separates one pair.

use super::subsets::next_subset;
use crate::count::{Candidate, Cut, GTest, JointExtensions, joint_counts};
use crate::data::Samples;
use crate::prelude::*;

/// What is known of a pair that passed the cut given the empty set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub pair: Candidate,
    /// The least G over the sets tried.
    pub weakest: f64,
    /// The set that separated the pair; empty while none has.
    pub separator: Box<[u32]>,
}

impl Verdict {
    pub fn new(pair: Candidate) -> Self {
        Self { pair, weakest: pair.statistic, separator: Box::default() }
    }

    pub fn is_edge(&self) -> bool {
        self.separator.is_empty()
    }

    /// Records the G given one set, and returns whether that separates the pair.
    pub(super) fn record(&mut self, given: &[u32], statistic: f64, cut: Cut) -> bool {
        self.weakest = self.weakest.min(statistic);
        if statistic <= cut.critical(&self.pair) {
            self.separator = given.into();
            self.separator.sort_unstable();
        }
        !self.is_edge()
    }
}

/// The verdicts on the pairs that no set has separated yet.
pub(super) fn open_edges(verdicts: &mut [Verdict]) -> Vec<&mut Verdict> {
    verdicts.iter_mut().filter(|verdict| verdict.is_edge()).collect()
}

/// The variables of a table for conditional tests. One with gaps has each column twice: as it was
/// seen, for the pair, and then with its gaps drawn, for the set. So a set costs no rows.
pub(super) fn variables_of(samples: &Samples) -> usize {
    samples.variables() / if samples.seen().is_some() { 2 } else { 1 }
}

/// Conditional tests on one table. Each thread has its own, for the buffers.
pub(super) struct ConditionalTest<'a> {
    samples: &'a Samples,
    test: &'a GTest,
    pub cut: Cut,
    /// From a variable to its column in a set.
    offset: u32,
    variables: Vec<u32>,
    cells: Vec<u64>,
    extensions: JointExtensions,
}

impl<'a> ConditionalTest<'a> {
    pub fn new(samples: &'a Samples, test: &'a GTest, cut: Cut) -> Self {
        let (variables, cells, extensions) = Default::default();
        let offset = (samples.variables() - variables_of(samples)) as u32;
        Self { samples, test, cut, offset, variables, cells, extensions }
    }

    /// The pair's G given a set.
    pub fn statistic(&mut self, pair: &Candidate, given: impl Iterator<Item = u32>) -> f64 {
        self.variables.clear();
        self.variables.extend(given.map(|v| v + self.offset).chain(pair.edge));
        self.cells.resize(1 << self.variables.len(), 0);
        joint_counts(self.samples, &self.variables, &mut self.cells);
        self.test.statistic(&self.cells)
    }

    /// The pair's G given the set and each of `others` in turn.
    pub fn with_each(
        &mut self,
        pair: &Candidate,
        given: &[u32],
        others: impl ExactSizeIterator<Item = u32> + Clone,
        control: &Control,
    ) -> Result<impl Iterator<Item = f64>> {
        let Self { samples, test, offset, ref mut variables, ref mut extensions, .. } = *self;
        variables.clear();
        variables.extend(given.iter().map(|v| v + offset).chain(pair.edge));
        let types =
            extensions.count(samples, variables, others.map(move |v| v + offset), control)?;
        Ok(types.map(|cells| test.statistic(cells)))
    }

    /// Records the test of one set, and returns whether it separates the pair.
    pub fn try_set(&mut self, verdict: &mut Verdict, given: impl Iterator<Item = u32>) -> bool {
        let statistic = self.statistic(&verdict.pair, given);
        self.variables.truncate(self.variables.len() - 2);
        self.variables.iter_mut().for_each(|column| *column -= self.offset);
        verdict.record(&self.variables, statistic, self.cut)
    }

    /// Tries the sets of `size` variables from `pool`, earlier ones first, until one separates.
    pub fn try_all(
        &mut self,
        verdict: &mut Verdict,
        pool: &[u32],
        size: usize,
        control: &Control,
    ) -> Result<()> {
        let mut set = Vec::from_iter(0..size);
        while size <= pool.len()
            && !self.try_set(verdict, set.iter().map(|&position| pool[position]))
            && next_subset(&mut set, pool.len())
        {
            control.check()?;
        }
        Ok(())
    }
}

//! The pairs whose dependence exceeds a cut.

use std::sync::Mutex;

use super::information::GTest;
use super::scan::scan_pairs;
use super::screen::{Pair, Screen};
use crate::cluster::Executor;
use crate::data::Samples;
use crate::graph::Edge;
use crate::prelude::*;
use crate::tuning::count::{BYTES_PER_CANDIDATE, MAX_CANDIDATES};

/// The limits that a pair must exceed, all at once. An absent limit admits every pair.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    /// On G = 2 m Î, where m counts the rows in which the pair is seen, over its design effect.
    pub statistic: Option<f64>,
    /// On Î, in nats.
    pub information: Option<f64>,
    /// On the absolute Pearson correlation.
    pub correlation: Option<f64>,
}

impl Cut {
    /// The G of the counts that a pair must exceed.
    #[inline]
    pub fn critical(&self, pair: &Candidate) -> f64 {
        let from_information = self.information.map_or(-1.0, |nats| 2.0 * pair.rows as f64 * nats);
        from_information.max(self.statistic.map_or(-1.0, |statistic| statistic * pair.scale))
    }

    pub fn screen(&self, samples: &Samples) -> Screen {
        let squared = self.correlation.map_or(0.0, |r| r * r);
        Screen {
            squared_correlation: squared.max(self.information.unwrap_or(0.0)),
            chi_square: self.statistic.unwrap_or(0.0) / (2.0 * samples.unit()),
        }
    }

    /// The pair with its statistic, if it passes.
    #[inline]
    pub fn admit(&self, samples: &Samples, pair: &Pair, test: &GTest) -> Option<Candidate> {
        let (statistic, rows) = (test.statistic(&pair.table.0), pair.table.rows());
        let scale = samples.effect_on(&pair.edge) / samples.unit();
        let candidate = Candidate { edge: pair.edge, statistic, rows, scale };
        let passes = statistic > self.critical(&candidate)
            && self.correlation.is_none_or(|least| pair.table.correlation().abs() > least);
        passes.then_some(candidate)
    }
}

/// A pair that passed a [`Cut`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub edge: Edge,
    /// G of the counts.
    pub statistic: f64,
    /// The weight of the rows where both ends are seen.
    pub rows: u64,
    /// The counts that make one independent row.
    pub scale: f64,
}

impl Candidate {
    /// Î in nats.
    #[inline]
    pub fn information(&self) -> f64 {
        self.statistic / (2.0 * self.rows as f64)
    }
}

/// All pairs that pass the cut, sorted. Fails as soon as they are too many to keep.
pub fn dependent_pairs(samples: &Samples, cut: Cut, control: &Executor) -> Result<Vec<Candidate>> {
    let test = GTest::for_pairs(samples);
    let found = Mutex::new(Vec::new());
    scan_pairs(samples, cut.screen(samples), control, |pairs| {
        let passed: Vec<_> =
            pairs.iter().filter_map(|pair| cut.admit(samples, pair, &test)).collect();
        append_candidates(&mut found.lock().unwrap(), &passed)
    })?;
    let mut found = found.into_inner().unwrap();
    found.par_sort_unstable_by_key(|candidate| candidate.edge);
    Ok(found)
}

/// Extends a list of candidates unless that makes it too long.
fn append_candidates(found: &mut Vec<Candidate>, more: &[Candidate]) -> Result<()> {
    let len = found.len() + more.len();
    let outgrown = || memory::ensure_fits(len as f64 * BYTES_PER_CANDIDATE, "").is_err();
    if len > MAX_CANDIDATES || (len > found.capacity() && outgrown()) {
        return Err(Error::Memory(format!(
            "over {} pairs of variables are dependent, which is too many to keep. Most columns \
             probably share a cause, such as a batch or an overall activity level: learn each \
             group of rows apart, raise threshold=, or use ChowLiu, which has no such limit",
            found.len()
        )));
    }
    found.extend_from_slice(more);
    Ok(())
}

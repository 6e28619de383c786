//! The all-pairs pass. It filters as it goes, so its memory does not grow with n².

use std::ops::Range;

use rayon::prelude::*;

use super::{Gram, PANEL, PairTable};
use crate::bits::{Samples, set_bits};
use crate::graph::Edge;
use crate::simd::vectorized;
use crate::{Control, Result};

/// The right-hand columns of one task, chosen to stay in the second-level cache.
const BAND: usize = 32 * PANEL;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pair {
    pub edge: Edge,
    pub table: PairTable,
}

/// A cheap necessary condition on a pair's squared correlation r². It may let more through, so
/// callers apply their exact test to what remains. Pairs with a constant end never pass.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Screen {
    /// The least r². Mutual information in nats is at most r².
    pub squared_correlation: f64,
    /// The least r² times the pair's rows. The statistic G is at most twice this.
    pub chi_square: f64,
}

impl Screen {
    /// Takes the arguments of [`PairTable::from_margins`].
    #[inline(always)]
    fn admits(&self, margins: [u64; 4]) -> bool {
        // An exact conversion below 2^52 that vectorises without AVX-512.
        const SHIFT: f64 = (1u64 << 52) as f64;
        const ROUNDING: f64 = 1.0 + 1e-6;
        let real = |count: u64| f64::from_bits(count | SHIFT.to_bits()) - SHIFT;
        let [both, first, second, rows] = margins;
        let (both, first, second, rows) = (real(both), real(first), real(second), real(rows));
        let covariance = both * rows - first * second;
        let spread = (first * (rows - first)) * (second * (rows - second));
        let strength = covariance * covariance * ROUNDING;
        (spread > 0.0)
            & (strength >= self.squared_correlation * spread)
            & (strength * rows >= self.chi_square * spread)
    }
}

/// Hands all pairs that pass `screen` to `visit`, in batches, from many threads, in no set order.
pub fn scan_pairs(
    samples: &Samples,
    screen: Screen,
    control: &Control,
    visit: impl Fn(&[Pair]) -> Result<()> + Sync,
) -> Result<()> {
    let n = samples.variables();
    let bands = (0..n).step_by(BAND).map(|start| start..n.min(start + BAND));
    // Each task takes one panel against the part of one band that lies to its right.
    let tasks = |band: &Range<usize>| (band.end - 1).div_ceil(PANEL);
    let bands: Vec<_> = bands.collect();
    control.begin("scanning pairs", bands.iter().map(|band| tasks(band) as u64).sum());
    bands.into_par_iter().try_for_each(|band| {
        (0..tasks(&band)).into_par_iter().try_for_each_init(Scanner::default, |scanner, panel| {
            let lanes = panel * PANEL..n.min((panel + 1) * PANEL);
            let columns = band.start.max(lanes.start + 1)..band.end;
            scanner.scan(samples, screen, lanes, columns, control)?;
            if !scanner.found.is_empty() {
                visit(&scanner.found)?;
            }
            control.advance(1)
        })
    })
}

#[derive(Default)]
struct Scanner {
    grams: [Gram; 4],
    found: Vec<Pair>,
}

impl Scanner {
    fn scan(
        &mut self,
        samples: &Samples,
        screen: Screen,
        lanes: Range<usize>,
        columns: Range<usize>,
        control: &Control,
    ) -> Result<()> {
        let (values, weights) = (samples.values(), samples.weights());
        let multiply = |gram, left, right| {
            Gram::multiply(gram, (left, lanes.clone()), (right, columns.clone()), weights, control)
        };
        let [both, first, second, rows] = &mut self.grams;
        let both = multiply(both, values, values)?;
        let place = (lanes.start, columns.start, columns.len());
        self.found.clear();
        if let Some(seen) = samples.seen() {
            let first = multiply(first, values, seen)?;
            let second = multiply(second, seen, values)?;
            let rows = multiply(rows, seen, seen)?;
            sift(screen, place, &mut self.found, |c, lane| {
                [both[c][lane], first[c][lane], second[c][lane], rows[c][lane]]
            });
        } else {
            let mut first = [0; PANEL];
            first[..lanes.len()].copy_from_slice(&samples.ones()[lanes.clone()]);
            let (second, rows) = (&samples.ones()[columns.clone()], samples.total());
            sift(screen, place, &mut self.found, |c, lane| {
                [both[c][lane], first[lane], second[c], rows]
            });
        }
        Ok(())
    }
}

/// Appends the pairs above the diagonal that pass. Unused lanes look constant, so they fail.
fn sift(
    screen: Screen,
    (first_lane, first_column, columns): (usize, usize, usize),
    found: &mut Vec<Pair>,
    margins: impl Fn(usize, usize) -> [u64; 4],
) {
    vectorized(
        #[inline(always)]
        || {
            for c in 0..columns {
                let mut passed = 0;
                for lane in 0..PANEL {
                    passed |= u64::from(screen.admits(margins(c, lane))) << lane;
                }
                for lane in set_bits(passed) {
                    let edge = [(first_lane + lane) as u32, (first_column + c) as u32];
                    if edge[0] < edge[1] {
                        found.push(Pair { edge, table: PairTable::from_margins(margins(c, lane)) });
                    }
                }
            }
        },
    );
}

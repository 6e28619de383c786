//! Tests of whether many independent chains have forgotten where they began.
//!
//! They watch every *term* of the model, that is each spin and each edge's product, and two sums
//! that gather faint signals: the energy and the magnetisation. Each test is a χ² statistic, held
//! to a level that allows for their number.

use petgraph::unionfind::UnionFind;

use super::batch::{ChainBatch, Shape, lanes_where};
use super::layout::SiteLayout;
use super::modes::Mode;
use crate::Model;
use crate::count::conditional_information;
use crate::data::BitMatrix;
use crate::prelude::*;
use crate::simd::{Block, Vector, vectorized};
use crate::tuning::model::{SMALL_GRAIN, mixing as tuning, strata::DEPTH};

pub const SUMS: usize = 2;
/// The starts lie far apart, so that chains which have not mixed disagree.
/// Row `r` starts in state `r % STARTS`: all +1, all -1, [`aligned`], its negation, random, the
/// best mode, or one of the other modes that may have mass.
const STARTS: usize = 7;

/// The state that satisfies a spanning forest of the strongest couplings, as -1 and +1.
pub fn aligned(model: &Model) -> Vec<f64> {
    let mut edges: Vec<_> = zip(model.edges(), model.couplings()).collect();
    edges.par_sort_unstable_by_key(|&(edge, coupling)| (!coupling.abs().to_bits(), edge));
    // The elements 2v and 2v + 1 stand for the two values of variable v.
    let mut together = UnionFind::new(2 * model.variables());
    for (&[i, j], &coupling) in edges {
        let (own, agreeing) = (2 * i, 2 * j + u32::from(coupling < 0.0));
        if together.find_mut(own) != together.find_mut(agreeing ^ 1) {
            together.union(own, agreeing);
            together.union(own ^ 1, agreeing ^ 1);
        }
    }
    let sets = together.into_labeling();
    sets.as_chunks().0.iter().map(|[up, down]| if up < down { 1.0 } else { -1.0 }).collect()
}

/// The lanes of a batch that have each start.
fn lanes_by_start(shape: Shape) -> [Block; STARTS] {
    let start_of = |lane| (shape.index * Block::BITS + lane) % STARTS;
    std::array::from_fn(|start| lanes_where(shape.lanes, |lane| start_of(lane) == start))
}

/// The starts that depend on the model, in the order of the sites. They are set where a spin is +1.
pub struct Starts {
    aligned: Vec<bool>,
    modes: Vec<Vec<bool>>,
}

impl Starts {
    pub fn new(layout: &SiteLayout, aligned: &[f64], modes: &[Mode]) -> Self {
        let signs = |values| layout.by_site::<f64>(values).into_iter().map(|x| x > 0.0).collect();
        let may_matter = |mode: &&Mode| mode.bound + mode.slack + DEPTH >= modes[0].bound;
        let modes = modes.iter().filter(may_matter).take(tuning::MOST_MODES);
        Self { aligned: signs(aligned), modes: modes.map(|mode| signs(&mode.fields)).collect() }
    }

    /// A batch with each chain at its start.
    pub fn batch(&self, shape: Shape, seed: u64) -> Result<ChainBatch> {
        let [up, _, along, against, random, best, others] = lanes_by_start(shape);
        let mut batch = ChainBatch::random(self.aligned.len(), shape, seed)?;
        for (spins, &aligned) in zip(batch.blocks_mut(), &self.aligned) {
            *spins = spins.and(random).or(up).or(if aligned { along } else { against });
        }
        let count = self.modes.len();
        let turn = |lane: usize| (1 + lane / STARTS % (count - 1).max(1)) % count;
        for (k, mode) in self.modes.iter().enumerate() {
            let lanes = others.and(lanes_where(shape.lanes, |lane| turn(lane) == k));
            let lanes = if k == 0 { lanes.or(best) } else { lanes };
            let sites = zip(batch.blocks_mut(), mode).filter(|(_, is_up)| **is_up);
            sites.for_each(|(spins, _)| *spins = spins.or(lanes));
        }
        Ok(batch)
    }
}

/// The states of all chains at one time.
pub struct Snapshot<'a> {
    pub model: &'a Model,
    pub table: &'a BitMatrix,
    /// Each variable's column in the table.
    pub columns: &'a [u32],
    /// Each row's energy and magnetisation.
    pub sums: &'a [[f64; SUMS]],
}

/// The worst result of a family of tests.
#[derive(Debug, Clone, Copy, Default)]
pub struct TestResult {
    /// The size of the effect: R-hat, or a correlation.
    pub size: f64,
    /// Minus the log of the chance that mixed chains would look this bad.
    minus_log_p: f64,
}

impl TestResult {
    fn worse(self, other: Self) -> Self {
        let minus_log_p = self.minus_log_p.max(other.minus_log_p);
        Self { size: self.size.max(other.size), minus_log_p }
    }

    /// Whether nothing was found, in a test that mixed chains fail with about the chance `level`.
    pub fn passes(self, level: f64) -> bool {
        self.minus_log_p < -libm::log(level)
    }
}

impl Snapshot<'_> {
    /// Compares the chains of the different starts. The size is R-hat with one superchain per
    /// start (Margossian and others, 2024).
    pub fn compare_starts(&self) -> TestResult {
        let rows = self.table.rows();
        let of_band = |index| lanes_by_start(Shape::of(rows, index));
        let groups: Vec<_> = (0..self.table.blocks_per_column()).map(of_band).collect();
        let of_term = |term| {
            let totals = vectorized!({
                let mut totals = [0; STARTS];
                for (block, groups) in zip(self.term(term), &groups) {
                    for (total, &group) in zip(&mut totals, groups) {
                        *total += block.and(group).count_ones().sum();
                    }
                }
                totals.map(|total| total as f64)
            });
            analyse_variance(totals, totals.iter().sum(), rows)
        };
        let of_sum = |sum| {
            let (mut totals, mut squares) = ([0.0; STARTS], 0.0);
            for (row, value) in self.centred(sum).into_iter().enumerate() {
                totals[row % STARTS] += value;
                squares += value * value;
            }
            analyse_variance(totals, squares, rows)
        };
        self.worst(of_term, of_sum)
    }

    /// Compares each chain with itself at a later time, for memory and for drift. The size is the
    /// correlation.
    pub fn compare_times(&self, later: &Self) -> TestResult {
        let rows = self.table.rows() as u64;
        let of_term = |term| {
            let [before, after, both] = vectorized!({
                let mut ones = [0; 3];
                for (a, b) in zip(self.term(term), later.term(term)) {
                    for (ones, block) in zip(&mut ones, [a, b, a.and(b)]) {
                        *ones += block.count_ones().sum();
                    }
                }
                ones
            });
            let cells = [rows + both - before - after, after - both, before - both, both];
            let [a, b, c, d] = cells.map(|count| count as f64);
            let square = ratio((a * d - b * c).powi(2), (a + b) * (c + d) * (a + c) * (b + d));
            let mut memory = rows as f64 * square;
            // One rare event that is seen twice makes the correlation 1, but leaves G modest.
            if memory > tuning::NOTABLE {
                memory = 2.0 * rows as f64 * conditional_information(&cells);
            }
            let drift = ratio((after as f64 - before as f64).powi(2), b + c);
            let size = (memory / rows as f64).sqrt().min(1.0);
            TestResult { size, minus_log_p: memory.max(drift) / 2.0 }
        };
        let of_sum = |sum: usize| {
            let (before, after) = (self.centred(sum), later.centred(sum));
            let dot = |a: &[f64], b: &[f64]| zip(a, b).map(|(a, b)| a * b).sum::<f64>();
            let spread = dot(&before, &before) * dot(&after, &after);
            let memory = ratio(dot(&before, &after).powi(2), spread);
            let steps: Vec<f64> =
                zip(self.sums, later.sums).map(|(a, b)| b[sum] - a[sum]).collect();
            let drift = ratio(steps.iter().sum::<f64>().powi(2), dot(&steps, &steps));
            TestResult { size: memory.sqrt(), minus_log_p: (rows as f64 * memory).max(drift) / 2.0 }
        };
        self.worst(of_term, of_sum)
    }

    /// The terms share one allowance for false alarms, and the sums another.
    fn worst(
        &self,
        of_term: impl Fn(usize) -> TestResult + Sync + Send,
        of_sum: impl Fn(usize) -> TestResult,
    ) -> TestResult {
        let terms = self.model.variables() + self.model.edges().len();
        let findings = (0..terms).into_par_iter().with_min_len(SMALL_GRAIN).map(of_term);
        let mut worst = findings.reduce(TestResult::default, TestResult::worse);
        worst.minus_log_p -= libm::log(terms as f64);
        (0..SUMS).map(of_sum).fold(worst, TestResult::worse)
    }

    /// The rows where a spin is +1, or where the ends of an edge differ.
    #[inline(always)]
    fn term(&self, term: usize) -> impl Iterator<Item = Block> {
        let column = |variable: u32| self.table.column(self.columns[variable as usize] as usize);
        let (first, second, both) = match term.checked_sub(self.model.variables()) {
            Some(edge) => (self.model.edges()[edge][0], self.model.edges()[edge][1], u64::MAX),
            None => (term as u32, term as u32, 0),
        };
        zip(column(first), column(second)).map(move |(a, b)| a.xor_and(*b, Block::splat(both)))
    }

    /// A sum less its mean; exactly zero if it is the same in all rows.
    fn centred(&self, sum: usize) -> Vec<f64> {
        let shifted = || self.sums.iter().map(|row| row[sum] - self.sums[0][sum]);
        let mean = shifted().sum::<f64>() / self.sums.len() as f64;
        shifted().map(|value| value - mean).collect()
    }
}

/// From a quantity's total for each start, and the sum of its squares over all rows.
fn analyse_variance(totals: [f64; STARTS], squares: f64, rows: usize) -> TestResult {
    let mean = totals.iter().sum::<f64>() / rows as f64;
    let excess = |(start, total): (usize, f64)| {
        let size = (rows - start).div_ceil(STARTS) as f64;
        (total - size * mean).powi(2) / size
    };
    let between: f64 = totals.into_iter().enumerate().map(excess).sum();
    let explained = ratio(between, squares - rows as f64 * mean * mean).min(1.0);
    // The tail of χ² with STARTS - 1 = 6 degrees of freedom is e^-h (1 + h + h² / 2) at 2h.
    let half = rows as f64 * explained / 2.0;
    let tail = || half - libm::log1p(half + half * half / 2.0);
    let minus_log_p = if 2.0 * half > tuning::NOTABLE { tail() } else { 0.0 };
    TestResult { size: (1.0 - explained).sqrt().recip(), minus_log_p }
}

fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}

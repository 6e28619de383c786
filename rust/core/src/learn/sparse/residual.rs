//! The check over all pairs: which variables does a regression's residual still correlate with?
//!
//! A residual is rounded to a weighted sum of a few bit planes, so that its products with all
//! columns are popcounts. That is accurate enough to nominate pairs for the exact tests.

use std::iter::zip;

use super::neighbourhood::Neighbourhood;
use super::shortlist::Shortlist;
use crate::bits::{BitMatrix, Samples, set_bits};
use crate::count::{Gram, PANEL};
use crate::simd::vectorized;
use crate::solve::{Logistic, Regression};
use crate::{Control, Result};

/// The columns that stay in the second-level cache while several panels pass over them.
const BAND: usize = 384;
/// The new partners that one scan may nominate for a variable, on top of its degree.
const ROOM: usize = 16;

/// Large scans make do with the fewest planes; others take what fits in this many bit products.
const PLANES: (f64, f64) = (2.0, 5.0);
const BUDGET: f64 = 5e10;

pub struct Scan<'a> {
    samples: &'a Samples,
    rows: f64,
    /// For each variable, the reciprocal of its sum of squares; zero keeps it out.
    precisions: Vec<f64>,
    planes: usize,
    floor: f64,
}

/// The rounded residuals of up to [`PANEL`] targets, each scaled to a mean square of one.
struct Panel {
    /// Plane by plane, a column for each target. The last plane marks the rows in use.
    bits: BitMatrix,
    heights: Vec<[f64; PANEL]>,
    /// Each residual's sum.
    totals: [f64; PANEL],
    lists: Vec<Shortlist>,
}

impl<'a> Scan<'a> {
    /// A scan of this many `targets` for active partners whose z is about `floor` or more.
    pub fn new(samples: &'a Samples, active: &[bool], targets: usize, floor: f64) -> Self {
        let precision = |(variable, &active): (usize, &bool)| {
            let squares = samples.ones()[variable] as f64 * (1.0 - samples.share(variable));
            if active { 1.0 / squares } else { 0.0 }
        };
        let precisions = active.iter().enumerate().map(precision).collect();
        let rows = samples.occupied() as f64;
        let products = targets as f64 * active.len() as f64 * rows;
        let planes = (BUDGET / products).clamp(PLANES.0, PLANES.1) as usize;
        Self { samples, rows, precisions, planes, floor }
    }

    /// For each target, its strongest partners among those that `is_new(target, partner)`.
    pub fn run(
        &self,
        targets: &[(u32, &Neighbourhood)],
        is_new: impl Fn(u32, u32) -> bool,
        control: &Control,
    ) -> Result<Vec<Vec<u32>>> {
        let (samples, n) = (self.samples, self.samples.variables());
        let panels = targets.chunks(PANEL).map(|targets| self.round(targets, control));
        let mut panels: Vec<Panel> = panels.collect::<Result<_>>()?;
        let (mut gram, mut products) = (Gram::default(), Vec::new());
        for band in (0..n).step_by(BAND).map(|first| first..n.min(first + BAND)) {
            let shares: Vec<f64> = band.clone().map(|variable| samples.share(variable)).collect();
            for (panel, targets) in zip(&mut panels, targets.chunks(PANEL)) {
                products.clear();
                // Where no cell is missing, centring a column takes only the residual's sum.
                let sum = if samples.seen().is_some() { [0.0; PANEL] } else { panel.totals };
                products.extend(shares.iter().map(|share| sum.map(|sum| -share * sum)));
                let planes = self.planes + usize::from(samples.seen().is_some());
                for (plane, heights) in panel.heights[..planes].iter().enumerate() {
                    let left = || (&panel.bits, plane * PANEL..(plane + 1) * PANEL);
                    let ones = gram.multiply(
                        left(),
                        (samples.values(), band.clone()),
                        samples.weights(),
                        control,
                    )?;
                    accumulate(&mut products, ones, heights, |_| 1.0);
                    if let Some(seen) = samples.seen() {
                        let seen = gram.multiply(
                            left(),
                            (seen, band.clone()),
                            samples.weights(),
                            control,
                        )?;
                        accumulate(&mut products, seen, heights, |column| -shares[column]);
                    }
                }
                self.nominate(&products, band.start, &mut panel.lists, |lane, partner| {
                    is_new(targets[lane].0, partner)
                });
            }
        }
        control.advance(targets.len() as u64)?;
        Ok(panels
            .into_iter()
            .flat_map(|panel| panel.lists)
            .map(|list| list.finish().collect())
            .collect())
    }

    fn nominate(
        &self,
        products: &[[f64; PANEL]],
        first: usize,
        lists: &mut [Shortlist],
        is_new: impl Fn(usize, u32) -> bool,
    ) {
        let mut floors = [f64::INFINITY; PANEL];
        zip(&mut floors, &*lists).for_each(|(floor, list)| *floor = list.floor());
        vectorized(
            #[inline(always)]
            || {
                for (partner, (products, precision)) in
                    zip(first as u32.., zip(products, &self.precisions[first..]))
                {
                    let strength = |lane: usize| products[lane] * products[lane] * precision;
                    let mut passed = 0;
                    for (lane, &floor) in floors.iter().enumerate() {
                        passed |= u64::from(strength(lane) >= floor) << lane;
                    }
                    for lane in set_bits(passed).filter(|&lane| is_new(lane, partner)) {
                        lists[lane].offer(strength(lane), partner);
                    }
                }
            },
        );
    }

    fn round(&self, targets: &[(u32, &Neighbourhood)], control: &Control) -> Result<Panel> {
        let samples = self.samples;
        let mut panel = Panel {
            bits: BitMatrix::zeros(samples.rows(), (self.planes + 1) * PANEL)?,
            heights: vec![[0.0; PANEL]; self.planes + 1],
            totals: [0.0; PANEL],
            lists: Vec::new(),
        };
        let mut rows = vec![0; samples.rows().next_multiple_of(64)];
        for (lane, &(target, fitted)) in targets.iter().enumerate() {
            control.check()?;
            let tabulated = fitted.tabulate(samples, target)?;
            let mut rest =
                Regression::<Logistic>::new(&tabulated.table, &fitted.coefficients).unit_slopes();
            let [minus, plus] = tabulated.table.counts();
            let weights: Vec<f64> =
                zip(minus, plus).flat_map(|(&minus, &plus)| [minus, plus]).collect();
            let squares: f64 =
                zip(&rest, &weights).map(|(rest, weight)| weight * rest * rest).sum();
            let scale = (self.rows / (squares + 1e-9)).sqrt();
            let mut codes = vec![1 << self.planes; rest.len()];
            for plane in 0..self.planes {
                let (cut, [low, high]) = split(&rest, &weights);
                let mut upper_weight = 0.0;
                for ((rest, code), weight) in zip(zip(&mut rest, &mut codes), &weights) {
                    let is_upper = *rest > cut;
                    *code |= u8::from(is_upper) << plane;
                    *rest -= if is_upper { high } else { low };
                    upper_weight += if is_upper { *weight } else { 0.0 };
                }
                panel.heights[plane][lane] = scale * (high - low);
                panel.heights[self.planes][lane] += scale * low;
                panel.totals[lane] += scale * (high - low) * upper_weight;
            }
            rows.fill(0);
            tabulated.by_row(&codes, &mut rows);
            for plane in 0..=self.planes {
                pack(&rows, plane, panel.bits.words_mut(plane * PANEL + lane));
            }
            panel
                .lists
                .push(Shortlist::new(ROOM + fitted.neighbours.len(), self.floor * self.floor));
        }
        Ok(panel)
    }
}

/// The two levels that best stand for the weighted values, by Lloyd's method, and their border.
fn split(values: &[f64], weights: &[f64]) -> (f64, [f64; 2]) {
    let occupied = || zip(values, weights).filter(|(_, weight)| **weight > 0.0);
    // Starting on the side of the longer tail lets rare large residuals have a level of their own.
    let moment = |power| occupied().map(|(value, weight)| weight * value.powi(power)).sum::<f64>();
    let (mut cut, mut levels) = (0.0, [0.0, moment(3) / (moment(2) + 1e-300)]);
    for _ in 0..3 {
        cut = (levels[0] + levels[1]) / 2.0;
        let mut sums = [[0.0, 1e-300]; 2];
        for (&value, weight) in occupied() {
            let [sum, total] = &mut sums[usize::from(value > cut)];
            (*sum, *total) = (*sum + weight * value, *total + weight);
        }
        levels = sums.map(|[sum, total]| sum / total);
    }
    (cut, levels)
}

/// Gathers one bit of each byte.
fn pack(bytes: &[u8], bit: usize, words: &mut [u64]) {
    const LOWEST_BITS: u64 = 0x0101_0101_0101_0101;
    // Moves the lowest bit of byte b to bit 56 + b.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    for (word, bytes) in zip(words, bytes.as_chunks::<8>().0.as_chunks::<8>().0) {
        let gather = |eight| {
            ((u64::from_le_bytes(eight) >> bit & LOWEST_BITS).wrapping_mul(GATHER) >> 56) as u8
        };
        *word = u64::from_le_bytes(bytes.map(gather));
    }
}

fn accumulate(
    products: &mut [[f64; PANEL]],
    counts: &[[u64; PANEL]],
    heights: &[f64; PANEL],
    factor: impl Fn(usize) -> f64,
) {
    vectorized(
        #[inline(always)]
        || {
            for (column, (products, counts)) in zip(products, counts).enumerate() {
                for lane in 0..PANEL {
                    products[lane] += factor(column) * heights[lane] * counts[lane] as f64;
                }
            }
        },
    );
}

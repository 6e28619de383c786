//! The products of residuals with all columns of a wide, dense table.
//!
//! A residual is rounded to a weighted sum of a few bit planes, so that its products with all
//! columns are popcounts. That is accurate enough to nominate pairs for the exact tests.

use std::ops::Range;

use super::shortlist::Shortlist;
use crate::count::{Gram, PANEL};
use crate::data::{BitMatrix, Samples, gather_bits, set_bits};
use crate::prelude::*;
use crate::regress::{Design, Evaluator, Formula, Logistic, by_cell};
use crate::simd::{F64x8, LANES, total, vectorized};
use crate::tuning::structure::sparse::{LLOYD_ROUNDS, PLANES, PLANES_IF_LARGE, SCAN_BAND};

/// A number for each target of a panel.
type ByLane = [f64; PANEL];

/// What all tasks of one scan share.
#[derive(Clone, Serialize, Deserialize)]
pub struct ScanPlan {
    /// The possible partners, starting with the targets.
    pub order: Vec<u32>,
    /// Whether planes are fewer, and each pair is seen from one end only.
    pub is_large: bool,
}

pub struct PlaneScan<'a> {
    design: &'a Design,
    plan: &'a ScanPlan,
    /// A copy of the partners' columns, and the reciprocal of each one's sum of squares.
    partners: Samples,
    precisions: &'a [f64],
    planes: usize,
    rows: f64,
}

/// The rounded residuals of up to [`PANEL`] targets, each scaled to a mean square of one.
struct Planes {
    /// Plane by plane, a column for each target. The last plane marks the rows in use.
    bits: BitMatrix,
    heights: Vec<ByLane>,
    /// Each residual's sum.
    totals: ByLane,
}

impl<'a> PlaneScan<'a> {
    pub fn new(design: &'a Design, plan: &'a ScanPlan, precisions: &'a [f64]) -> Result<Self> {
        let partners = design.samples().select_columns(&plan.order)?;
        let planes = if plan.is_large { PLANES_IF_LARGE } else { PLANES };
        let rows = design.samples().size();
        Ok(Self { design, plan, partners, precisions, planes, rows })
    }

    /// Fills the lists of the targets from position `first` on.
    pub fn run(
        &self,
        first: usize,
        targets: &[Formula],
        lists: &mut [Shortlist],
        control: &Control,
    ) -> Result<()> {
        let panels = targets.chunks(PANEL).map(|targets| self.round(targets, control));
        let panels: Vec<Planes> = panels.collect::<Result<_>>()?;
        let (mut gram, mut products) = (Gram::default(), Vec::new());
        let first_partner = if self.plan.is_large { first } else { 0 };
        for start in (first_partner..self.plan.order.len()).step_by(SCAN_BAND) {
            let band = start..self.plan.order.len().min(start + SCAN_BAND);
            let shares = Vec::from_iter(band.clone().map(|partner| self.partners.share(partner)));
            for (k, (panel, lists)) in zip(&panels, lists.chunks_mut(PANEL)).enumerate() {
                self.multiply(panel, (band.clone(), &shares), &mut gram, &mut products, control)?;
                self.nominate(&products, first + k * PANEL, start, lists);
            }
        }
        control.advance(targets.len() as u64)
    }

    /// The products of a panel's residuals with a band of partners, centred on their `shares`.
    fn multiply(
        &self,
        panel: &Planes,
        (band, shares): (Range<usize>, &[f64]),
        gram: &mut Gram,
        products: &mut Vec<ByLane>,
        control: &Control,
    ) -> Result<()> {
        let (values, weights) = (self.partners.values(), self.partners.weights());
        products.resize(shares.len(), [0.0; PANEL]);
        for (products, share) in zip(&mut *products, shares) {
            zip(products, &panel.totals).for_each(|(product, total)| *product = -share * total);
        }
        for (plane, heights) in zip(0..self.used_planes(), &panel.heights) {
            let left = || (&panel.bits, plane * PANEL..(plane + 1) * PANEL);
            let ones = gram.multiply(left(), (values, band.clone()), weights, control)?;
            accumulate(products, ones, heights);
        }
        Ok(())
    }

    /// Where all rows are in use, centring takes out the last plane, which is then a constant.
    fn used_planes(&self) -> usize {
        self.planes + usize::from(self.design.samples().given().is_some())
    }

    /// Takes the positions of the first target and of the first partner.
    fn nominate(&self, products: &[ByLane], target: usize, first: usize, lists: &mut [Shortlist]) {
        let mut floors = [f64::INFINITY; PANEL];
        zip(&mut floors, &*lists).for_each(|(floor, list)| *floor = list.floor());
        let (precisions, is_large) = (&self.precisions[first..], self.plan.is_large);
        vectorized!({
            for (partner, (products, precision)) in zip(first.., zip(products, precisions)) {
                let strength = |lane: usize| products[lane] * products[lane] * precision;
                let mut passed = 0;
                for (lane, &floor) in floors.iter().enumerate() {
                    passed |= u64::from(strength(lane) >= floor) << lane;
                }
                for lane in set_bits(passed).filter(|&lane| partner > target + lane || !is_large) {
                    let edge = [target + lane, partner].map(|place| self.plan.order[place]);
                    lists[lane]
                        .offer(strength(lane) / self.design.samples().effect_on(&edge), edge[1]);
                }
            }
        });
    }

    fn round(&self, targets: &[Formula], control: &Control) -> Result<Planes> {
        let samples = self.design.samples();
        let mut panel = Planes {
            bits: BitMatrix::zeros(samples.rows(), (self.planes + 1) * PANEL)?,
            heights: vec![[0.0; PANEL]; self.planes + 1],
            totals: [0.0; PANEL],
        };
        let mut rows = vec![0; samples.rows().next_multiple_of(64)];
        let mut evaluator = Evaluator::<Logistic>::new(self.design, control);
        for (lane, formula) in targets.iter().enumerate() {
            control.check()?;
            let cells = evaluator.observations(formula)?;
            let ([_, mut rest, ..], weights) =
                (by_cell::<Logistic>(&cells.log_odds), &cells.weights);
            let squares: f64 = zip(&rest, weights).map(|(rest, weight)| weight * rest * rest).sum();
            // The products count each row of the table once, whatever it stands for.
            let scale = (self.rows * samples.unit() / (squares + 1e-9)).sqrt();
            let mut codes = vec![1 << self.planes; rest.len()];
            for plane in 0..self.planes {
                let (cut, [low, high]) = two_levels(&rest, weights);
                let mut upper_weight = 0.0;
                for ((rest, code), weight) in zip(zip(&mut rest, &mut codes), weights) {
                    let is_upper = *rest > cut;
                    *code |= u8::from(is_upper) << plane;
                    *rest -= if is_upper { high } else { low };
                    upper_weight += if is_upper { *weight } else { 0.0 };
                }
                panel.heights[plane][lane] = scale * (high - low);
                panel.heights[self.planes][lane] += scale * low;
                panel.totals[lane] += scale * (high - low) * upper_weight / samples.unit();
            }
            if samples.given().is_some() {
                panel.totals[lane] +=
                    panel.heights[self.planes][lane] * total(weights) / samples.unit();
            }
            cells.by_row(samples, formula, &codes, &mut rows);
            for plane in 0..self.used_planes() {
                gather_bits(&rows, plane, panel.bits.words_mut(plane * PANEL + lane));
            }
        }
        Ok(panel)
    }
}

/// The two levels that best stand for the weighted values, by Lloyd's method, and their border.
fn two_levels(values: &[f64], weights: &[f64]) -> (f64, [f64; 2]) {
    let [total, sum] = sums(values, weights, |value| [1.0, value]);
    // Starting on the side of the longer tail lets rare large residuals have a level of their own.
    let [squares, cubes] = sums(values, weights, |value| [value * value, value * value * value]);
    let (mut cut, mut levels) = (0.0, [0.0, cubes / (squares + 1e-300)]);
    for _ in 0..LLOYD_ROUNDS {
        cut = (levels[0] + levels[1]) / 2.0;
        let [upper, upper_sum] =
            sums(values, weights, |value| if value > cut { [1.0, value] } else { [0.0; 2] });
        let mean = |sum: f64, weight: f64| if weight > 0.0 { sum / weight } else { 0.0 };
        levels = [mean(sum - upper_sum, total - upper), mean(upper_sum, upper)];
    }
    (cut, levels)
}

/// The weighted sums of two functions of the values, which fill whole lanes.
fn sums(values: &[f64], weights: &[f64], terms: impl Fn(f64) -> [f64; 2]) -> [f64; 2] {
    vectorized!({
        let mut sums = [F64x8::ZERO; 2];
        for (values, weights) in zip(values.as_chunks::<LANES>().0, weights.as_chunks::<LANES>().0)
        {
            for lane in 0..LANES {
                let [first, second] = terms(values[lane]);
                sums[0].0[lane] += weights[lane] * first;
                sums[1].0[lane] += weights[lane] * second;
            }
        }
        sums.map(F64x8::sum)
    })
}

fn accumulate(products: &mut [ByLane], counts: &[[u64; PANEL]], heights: &ByLane) {
    vectorized!({
        for (products, counts) in zip(products, counts) {
            let mut sums = *products;
            for lane in 0..PANEL {
                sums[lane] += heights[lane] * counts[lane] as f64;
            }
            *products = sums;
        }
    });
}

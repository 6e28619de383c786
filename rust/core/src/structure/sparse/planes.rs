//! The products of residuals with all columns of a wide, dense table.
//!
//! A residual is rounded to a weighted sum of a few bit planes, so that its products with all
//! columns are popcounts. That is accurate enough to nominate pairs for the exact tests. Where
//! fields differ by row, the error of rounding goes with their causes, as all partners do, so that
//! part of it is taken out again.

use std::ops::Range;

use bytemuck::{cast_slice_mut, must_cast};

use super::shortlist::Shortlist;
use crate::count::{Gram, PANEL};
use crate::data::{BitMatrix, Samples, set_bits};
use crate::prelude::*;
use crate::regress::{Design, Evaluator, Formula, Logistic, Projection, Residuals};
use crate::simd::{Kernel, Vector, dispatch, vectorized};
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
    projection: Option<&'a Projection>,
    planes: usize,
    rows: f64,
    /// A column that is set in every row.
    all: BitMatrix,
}

/// The rounded residuals of up to [`PANEL`] targets, each scaled to a mean square of one.
struct Planes {
    /// Plane by plane, a column for each target. The last plane marks the rows in use.
    bits: BitMatrix,
    heights: Vec<ByLane>,
    /// Each residual's sum.
    totals: ByLane,
    /// The coordinates of what the rounding left, in the basis of the design's projection.
    errors: Vec<[f32; PANEL]>,
}

impl<'a> PlaneScan<'a> {
    pub fn new(
        design: &'a Design,
        plan: &'a ScanPlan,
        precisions: &'a [f64],
        control: &Control,
    ) -> Result<Self> {
        let partners = design.samples().select_columns(&plan.order)?;
        let planes = if plan.is_large { PLANES_IF_LARGE } else { PLANES };
        let rows = design.samples().size();
        let projection =
            design.samples().is_adjusted().then(|| design.projection(control)).transpose()?;
        Ok(Self {
            design,
            plan,
            partners,
            precisions,
            projection,
            planes,
            rows,
            all: BitMatrix::ones(design.samples().rows(), 1)?,
        })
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
        if let Some(projection) = self.projection {
            vectorized!({
                for (products, &partner) in zip(products, &self.plan.order[band]) {
                    let (mut sums, own) =
                        ([0.0; PANEL], projection.coordinates.row(partner as usize));
                    for (errors, own) in zip(&panel.errors, own.as_slice().expect("a row")) {
                        zip(&mut sums, errors).for_each(|(sum, error)| *sum += own * error);
                    }
                    zip(products, sums).for_each(|(product, sum)| *product += f64::from(sum));
                }
            });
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
            errors: vec![[0.0; PANEL]; self.projection.map_or(0, |own| own.coordinates.ncols())],
        };
        let mut evaluator = Evaluator::<Logistic>::new(self.design, control);
        for (lane, formula) in targets.iter().enumerate() {
            control.check()?;
            let mut rest = evaluator.residuals(formula)?;
            let mut bits = vec![vec![u16::MAX; rest.values.len()]; self.planes + 1];
            let mut scale = None;
            for (plane, upper) in bits[..self.planes].iter_mut().enumerate() {
                let (squares, [low, high]) = dispatch(TwoLevels { rest: &mut rest, upper });
                // The products count each row of the table once, whatever it stands for.
                let scale =
                    *scale.get_or_insert((self.rows * samples.unit() / (squares + 1e-9)).sqrt());
                panel.heights[plane][lane] = scale * (high - low);
                panel.heights[self.planes][lane] += scale * low;
            }
            if self.projection.is_some() {
                let errors = self.design.coordinates(&rest, control)?;
                let scale = scale.unwrap_or(0.0) / samples.unit();
                zip(&mut panel.errors, errors)
                    .for_each(|(all, own)| all[lane] = (scale * own) as f32);
            }
            rest.by_row(samples, formula, &mut bits[..self.used_planes()]);
            for (plane, bits) in bits[..self.used_planes()].iter().enumerate() {
                let words = panel.bits.words_mut(plane * PANEL + lane);
                cast_slice_mut(words).copy_from_slice(bits);
                zip(&mut *words, self.all.words(0)).for_each(|(word, all)| *word &= all);
                panel.totals[lane] += panel.heights[plane][lane] * samples.weigh(words) as f64;
            }
        }
        Ok(panel)
    }
}

/// Finds the two levels that best stand for the weighted residuals, by Lloyd's method, marks those
/// at the `upper` one, and takes each one's level off. Returns their sum of squares and the levels.
struct TwoLevels<'a> {
    rest: &'a mut Residuals,
    upper: &'a mut [u16],
}

impl Kernel for TwoLevels<'_> {
    type Output = (f64, [f64; 2]);

    #[inline(always)]
    fn run<V: Vector>(self) -> Self::Output {
        let Residuals { values, weights, .. } = self.rest;
        let mut moments = [V::zero(); 4];
        for (values, weights) in zip(&*values, &*weights) {
            let mut term = V::load(weights);
            for moment in &mut moments {
                (*moment, term) = (moment.add_f32(term), term.mul_f32(V::load(values)));
            }
        }
        let [total, sum, squares, cubes] = moments.map(sum_of_lanes);
        // Starting on the side of the longer tail lets rare large residuals have a level of their own.
        let (mut cut, mut levels) = (V::zero(), [0.0, cubes / (squares + 1e-300)]);
        for _ in 0..LLOYD_ROUNDS {
            cut = V::splat_f32((levels[0] + levels[1]) as f32 / 2.0);
            let mut sums = [V::zero(); 2];
            for (values, weights) in zip(&*values, &*weights) {
                let weights = V::load(weights).where_less_f32(cut, V::load(values));
                sums =
                    [sums[0].add_f32(weights), sums[1].add_f32(weights.mul_f32(V::load(values)))];
            }
            let [upper, upper_sum] = sums.map(sum_of_lanes);
            let mean = |sum: f64, weight: f64| if weight > 0.0 { sum / weight } else { 0.0 };
            levels = [mean(sum - upper_sum, total - upper), mean(upper_sum, upper)];
        }
        let [low, step] = [-levels[0], levels[0] - levels[1]].map(|by| V::splat_f32(by as f32));
        for (values, upper) in zip(values, self.upper) {
            *upper = cut.less_f32(V::load(values));
            *values = V::load(values)
                .add_f32(low)
                .add_f32(step.where_less_f32(cut, V::load(values)))
                .store();
        }
        (squares, levels)
    }
}

#[inline(always)]
fn sum_of_lanes<V: Vector>(lanes: V) -> f64 {
    must_cast::<_, [f32; 16]>(lanes).into_iter().map(f64::from).sum()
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

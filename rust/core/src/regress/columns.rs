//! The layout of a regression on the shared columns themselves, which takes no preparation. Vector
//! lanes run across rows, in single precision.

use std::marker::PhantomData;

use bytemuck::{cast_slice, cast_slice_mut, must_cast};
use ndarray::Array2;

use super::dense::{Dots, Gram, multiply, sums_where_set};
use super::formula::{Derivatives, Formula, Order};
use super::levels;
use super::loss::{Loss, at_each};
use super::products::{Correlate, GROUP, PairSums, Predict, add_lanes};
use super::rows::Rows;
use super::scores;
use crate::data::Curve;
use crate::prelude::*;
use crate::simd::{Block, Kernel, Vector, dispatch, dot, total, vectorized};
use crate::tuning::regress::{LEVEL_TOLERANCE, MAX_LEVEL_STEPS};

/// The latest formula that was loaded. Values by row are `f32`, in whole blocks of rows.
#[derive(Default)]
pub struct Columns {
    log_odds: Vec<Block>,
    /// The first three derivatives of each row's loss.
    derivatives: [Vec<Block>; 3],
    /// The rows in use where the target is -1, and +1.
    classes: [Vec<Block>; 2],
    /// The [`Rows::terms`] of these features.
    terms: Vec<(usize, usize)>,
    features: Vec<u32>,
    /// Those of any hidden factors, without the target.
    scores: Vec<Vec<Block>>,
}

impl Columns {
    /// Finds each row's log odds.
    pub fn predict(&mut self, rows: &Rows, formula: &Formula) -> &[Block] {
        if self.features != formula.features {
            (self.terms, self.features) = (rows.terms(formula), formula.features.clone());
        }
        scores::leave_out(rows, formula.target, &mut self.scores);
        let mut log_odds = std::mem::take(&mut self.log_odds);
        log_odds.resize(rows.weights.len(), Block::default());
        let (terms, dense, coefficients) = (&self.terms, &self.dense(rows), &formula.coefficients);
        dispatch(Predict { rows, terms, dense, coefficients, log_odds: &mut log_odds });
        if !formula.levels.is_empty() {
            levels::add(rows, &formula.levels, None, &mut log_odds);
        }
        self.log_odds = log_odds;
        &self.log_odds
    }

    /// The dense block after the intercept.
    fn dense<'a>(&'a self, rows: &'a Rows) -> Vec<&'a [Block]> {
        let measured = &rows.dense[1..rows.dense.len() - self.scores.len()];
        measured.iter().chain(&self.scores).map(Vec::as_slice).collect()
    }

    /// Finds each row's log odds and derivatives, and the sums over all rows: the loss, the weights
    /// and the intercept's derivatives. The formula's levels move to their optimum under `ridge`.
    pub fn load<L: Loss>(
        &mut self,
        (rows, ridge): (&Rows, f64),
        formula: &mut Formula,
        found: &mut Derivatives,
    ) {
        let plus = rows.indicators.column(rows.column(formula.target));
        for (class, flip) in zip(&mut self.classes, [u64::MAX, 0].map(Block::splat)) {
            class.clear();
            class.extend(plus.iter().map(|plus| plus.xor(flip)));
            if let Some(gaps) = rows.drawn(formula.target).map(|own| rows.indicators.column(own)) {
                zip(&mut *class, gaps).for_each(|(class, gaps)| *class = class.and_not(*gaps));
            }
        }
        for values in &mut self.derivatives {
            values.resize(rows.weights.len(), Block::default());
        }
        self.predict(rows, formula);
        self.differentiate::<L>(rows, found);
        if !rows.levels.is_empty() {
            formula.levels.resize(rows.level_sizes.len(), 0.0);
            self.profile::<L>((rows, ridge), &mut formula.levels, found);
        }
    }

    fn profile<L: Loss>(
        &mut self,
        (rows, ridge): (&Rows, f64),
        offsets: &mut [f64],
        found: &mut Derivatives,
    ) {
        for steps in 1.. {
            let [first, second] = [0, 1].map(|order| levels::sums(rows, &self.derivatives[order]));
            // A constant has no optimum.
            let mut step = match found.totals.contains(&0.0) {
                true => vec![0.0; offsets.len()],
                false => levels::step(offsets, [&first, &second], ridge),
            };
            let error: f64 =
                zip(&step, &second).map(|(by, w)| (w + ridge) * by.powi(4) / 4.0).sum();
            let is_last = error <= LEVEL_TOLERANCE;
            if !is_last {
                // Curvature grows at most e-fold in a unit, so a step of this length surely gains.
                step.iter_mut().for_each(|by| *by = libm::log1p(by.abs()).copysign(*by));
            }
            zip(&mut *offsets, &step).for_each(|(offset, by)| *offset += by);
            levels::add(rows, &step, None, &mut self.log_odds);
            if is_last || steps == MAX_LEVEL_STEPS {
                let [slopes, curvatures, _] = &mut self.derivatives;
                levels::add(rows, &step, Some(curvatures), slopes);
                let changes = Vec::from_iter(zip(&step, &second).map(|(by, w)| by * w));
                found.loss += dot(&step, &first)
                    + dot(&step, &changes) / 2.0
                    + levels::penalty(offsets, ridge);
                (found.gradient[0], found.level_curvatures) = (0.0, second);
                return;
            }
            self.differentiate::<L>(rows, found);
        }
    }

    fn differentiate<L: Loss>(&mut self, rows: &Rows, found: &mut Derivatives) {
        let [loss, minus, plus, first, second, third] =
            dispatch(Differentiate::<L>(self, &rows.weights, PhantomData));
        (found.loss, found.totals) = (loss, [minus, plus]);
        (found.gradient[0], found.curvatures[0], found.thirds[0]) = (first, second, third);
    }

    /// Each row's log odds; and its weight as a target of -1, followed by all those as +1.
    pub fn observations(&self, rows: &Rows, unit: f64) -> [Vec<f64>; 2] {
        let log_odds: Vec<f64> =
            cast_slice::<_, f32>(&self.log_odds).iter().map(|&x| x.into()).collect();
        let mut weights = vec![0.0; 2 * log_odds.len()];
        let classes = self.classes.iter().map(|class| cast_slice::<_, u64>(class));
        for (weights, class) in zip(weights.chunks_mut(log_odds.len()), classes) {
            for (row, (weight, &count)) in zip(weights, &rows.counts).enumerate() {
                *weight = unit * (count * (class[row / 64] >> (row % 64) & 1)) as f64;
            }
        }
        [log_odds, weights]
    }

    /// Each row's first derivative for a weight of one; and its weight, if it is in use.
    pub fn residuals(&self, rows: &Rows) -> [Vec<Block>; 2] {
        let [mut values, mut weights] = [self.derivatives[0].clone(), rows.weights.clone()];
        let [own, kept] = [&mut values, &mut weights].map(|all| cast_slice_mut::<_, f32>(all));
        vectorized!({
            for (value, weight) in zip(own, kept) {
                // No loss is flat, so only a row that is left out has no slope.
                (*value, *weight) =
                    if *value == 0.0 { (0.0, 0.0) } else { (*value / *weight, *weight) };
            }
        });
        [values, weights]
    }

    /// For each factor, the [derivatives](scores::curve_derivatives) in the shape of its curve.
    pub fn curve_derivatives(
        &self,
        rows: &Rows,
        formula: &Formula,
        curves: &[Curve],
    ) -> Vec<Array2<f64>> {
        let (slopes, [first, second, _]) =
            (&formula.coefficients[formula.dense() - curves.len()..], &self.derivatives);
        let of_factor = |(k, (curve, slope)): (usize, (&Curve, &f64))| {
            let of = (k, formula.target, &self.scores[k][..]);
            let mut all =
                scores::curve_derivatives(rows, of, curve.knots, [first, second]) * *slope;
            all.outer_iter_mut().skip(1).for_each(|mut row| row *= *slope);
            all
        };
        zip(curves, slopes).enumerate().map(of_factor).collect()
    }

    /// The gradient of every column.
    pub fn gradients(&self, rows: &Rows) -> Vec<f64> {
        let columns = &Vec::from_iter(0..rows.sizes.len());
        dispatch(Correlate { rows, values: &self.derivatives[0], columns })
    }

    /// Adds the rest of what `order` asks for.
    pub fn complete(
        &self,
        (rows, ridge): (&Rows, f64),
        found: &mut Derivatives,
        order: Order,
        control: &Control,
    ) -> Result<()> {
        let (terms, [first, second, third]) = (&self.terms, &self.derivatives);
        let (size, dense) = (found.gradient.len(), &self.dense(rows));
        let tested =
            found.tested.iter().filter(|_| order == Order::Scores).map(|&z| rows.column(z));
        let columns: &[usize] =
            &terms.iter().map(|&(column, _)| column).chain(tested).collect::<Vec<_>>();
        // Xᵀv for the covariates and `terms`. A tested column's sum goes to a `place` in its scores.
        let mut correlate = |values: &_,
                             terms: &[(usize, usize)],
                             sums: &mut [f64],
                             place: usize| {
            // No test needs the third derivatives of real columns.
            if !dense.is_empty() && place != 1 {
                sums[1..=dense.len()].copy_from_slice(&dispatch(Dots { values, columns: dense }));
            }
            let columns = &columns[self.terms.len() - terms.len()..];
            let by_column = dispatch(Correlate { rows, values, columns });
            zip(terms, &by_column).for_each(|(&(_, k), sum)| sums[k] += sum);
            let scores = found.scores.chunks_exact_mut(size + 2);
            zip(scores, &by_column[terms.len()..]).for_each(|(scores, &sum)| scores[place] = sum);
        };
        correlate(first, terms, &mut found.gradient, 0);
        if order == Order::Curvatures {
            correlate(second, terms, &mut found.curvatures, 2);
        }
        if order < Order::Hessian {
            return Ok(());
        }
        // The terms' curvatures come with their products below.
        correlate(second, &[], &mut found.curvatures, 2);
        if order == Order::Scores {
            correlate(third, terms, &mut found.thirds, 1);
        }
        let mut by_level = self.add_dense_products(rows, columns, found);
        let hessian = &mut found.hessian;
        let (weights, features) = (cast_slice(second), terms.len());
        let sums = dispatch(PairSums { rows, weights, columns, features, control })?;
        let mut sums = sums.chunks_exact(features.next_multiple_of(64).max(1));
        for (position, (&(_, a), sums)) in zip(terms, sums.by_ref()).enumerate() {
            for (&(_, b), &sum) in zip(&terms[..=position], sums) {
                (hessian[a * size + b], hessian[b * size + a]) = (sum, sum);
            }
            found.curvatures[a] = sums[position];
        }
        for (scores, sums) in zip(found.scores.chunks_exact_mut(size + 2), sums) {
            zip(terms, sums).for_each(|(&(_, k), &sum)| scores[2 + k] = sum);
        }
        hessian[..size].copy_from_slice(&found.curvatures);
        for (k, column) in
            (0..=dense.len()).flat_map(|k| (k + 1..size).map(move |column| (k, column)))
        {
            hessian[column * size + k] = hessian[k * size + column];
        }
        if !rows.levels.is_empty() {
            by_level.resize(size - 1, Vec::new());
            let mut sums =
                columns.iter().map(|&column| levels::sums_where_set(rows, second, column));
            zip(terms, &mut sums).for_each(|(&(_, k), sums)| by_level[k - 1] = sums);
            by_level.extend(sums);
            levels::eliminate(found, by_level, ridge);
        }
        Ok(())
    }

    /// Writes the weighted products of each real column with the later ones and with `columns`: the
    /// terms, and then those that are tested. Returns each one's weighted sums by level.
    fn add_dense_products(
        &self,
        rows: &Rows,
        columns: &[usize],
        found: &mut Derivatives,
    ) -> Vec<Vec<f64>> {
        let (size, dense, second) = (found.gradient.len(), self.dense(rows), &self.derivatives[1]);
        let (mut weighted, mut by_level) = (Vec::new(), Vec::new());
        if dense.is_empty() {
            return by_level;
        }
        let products = dispatch(Gram { weights: second, columns: &dense });
        for (k, (products, column)) in zip(1.., zip(products.chunks(dense.len()), &dense)) {
            found.hessian[k * size + k..][..=dense.len() - k].copy_from_slice(&products[k - 1..]);
            if !rows.levels.is_empty() {
                multiply(column, second, &mut weighted);
                by_level.push(levels::sums(rows, &weighted));
            }
        }
        let sums = sums_where_set(rows, (second, &dense), columns);
        let mut sums = sums.chunks(dense.len());
        for (&(_, term), sums) in zip(&self.terms, &mut sums) {
            zip(1.., sums).for_each(|(k, &sum)| found.hessian[k * size + term] = sum);
        }
        for (scores, sums) in zip(found.scores.chunks_exact_mut(size + 2), sums) {
            scores[3..][..sums.len()].copy_from_slice(sums);
        }
        by_level
    }
}

/// Takes the rows' weights. Returns the sums of the loss, the two classes' weights and the three
/// derivatives.
struct Differentiate<'a, L>(&'a mut Columns, &'a [Block], PhantomData<L>);

impl<L: Loss> Kernel for Differentiate<'_, L> {
    type Output = [f64; 6];

    #[inline(always)]
    fn run<V: Vector>(self) -> [f64; 6] {
        const GROUPS: usize = Block::BITS / GROUP;
        let Self(Columns { log_odds, derivatives, classes, .. }, weights, _) = self;
        let ([mut losses, mut minus, mut plus], mut totals) =
            ([[Block::default(); GROUPS]; 3], [[0.0; GROUP]; 6]);
        for (block, weights) in weights.as_chunks::<GROUPS>().0.iter().enumerate() {
            for (part, class) in zip([&mut minus, &mut plus], &*classes) {
                let masks: [u16; GROUPS] = must_cast(class[block]);
                for ((to, weights), mask) in zip(zip(part, weights), masks) {
                    *to = V::zero().add_i32_where(mask, V::load(weights)).store();
                }
            }
            let [first, second, third] =
                derivatives.each_mut().map(|all| &mut all[block * GROUPS..][..GROUPS]);
            let results = [&mut losses[..], first, second, third].map(cast_slice_mut);
            let classes = [&minus[..], &plus].map(cast_slice);
            at_each::<L, f32>(cast_slice(&log_odds[block * GROUPS..]), classes, results);
            let mut sums = [V::zero(); 6];
            let all = [&losses[..], &minus, &plus, first, second, third];
            for group in 0..GROUPS {
                for (sum, terms) in zip(&mut sums, all) {
                    *sum = sum.add_f32(V::load(&terms[group]));
                }
            }
            for (totals, sums) in zip(&mut totals, sums) {
                add_lanes(totals, sums);
            }
        }
        totals.map(|lanes| total(&lanes))
    }
}

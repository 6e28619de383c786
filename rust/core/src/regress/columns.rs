//! The layout of a regression on the shared columns themselves, which takes no preparation. Vector
//! lanes run across rows, in single precision.

use std::marker::PhantomData;

use bytemuck::{cast_slice, cast_slice_mut, must_cast};

use super::formula::{Derivatives, Formula, Order};
use super::loss::{Loss, at_each};
use super::products::{Correlate, GROUP, PairSums, Predict, add_lanes};
use super::rows::Rows;
use crate::prelude::*;
use crate::simd::{Block, Kernel, Vector, dispatch, total};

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
}

impl Columns {
    /// Finds each row's log odds and derivatives, and the sums over all rows: the loss, the weights
    /// and the intercept's derivatives.
    pub fn load<L: Loss>(&mut self, rows: &Rows, formula: &Formula, found: &mut Derivatives) {
        let plus = rows.indicators.column(rows.column(formula.target));
        for (class, flip) in zip(&mut self.classes, [u64::MAX, 0].map(Block::splat)) {
            class.clear();
            class.extend(plus.iter().map(|plus| plus.xor(flip)));
            if let Some(gaps) = rows.drawn(formula.target).map(|own| rows.indicators.column(own)) {
                zip(&mut *class, gaps).for_each(|(class, gaps)| *class = class.and_not(*gaps));
            }
        }
        for values in self.derivatives.iter_mut().chain([&mut self.log_odds]) {
            values.resize(rows.weights.len(), Block::default());
        }
        if self.features != formula.features {
            (self.terms, self.features) = (rows.terms(formula), formula.features.clone());
        }
        let (terms, coefficients) = (&self.terms, &formula.coefficients);
        dispatch(Predict { rows, terms, coefficients, log_odds: &mut self.log_odds });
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

    /// The gradient of every column.
    pub fn gradients(&self, rows: &Rows) -> Vec<f64> {
        let columns = &Vec::from_iter(0..rows.sizes.len());
        dispatch(Correlate { rows, values: &self.derivatives[0], columns })
    }

    /// Adds the rest of what `order` asks for.
    pub fn complete(
        &self,
        rows: &Rows,
        found: &mut Derivatives,
        order: Order,
        control: &Control,
    ) -> Result<()> {
        let (terms, [first, second, third]) = (&self.terms, &self.derivatives);
        let (size, dense) = (found.gradient.len(), rows.dense.len());
        let tested =
            found.tested.iter().filter(|_| order == Order::Scores).map(|&z| rows.column(z));
        let columns: &[usize] =
            &terms.iter().map(|&(column, _)| column).chain(tested).collect::<Vec<_>>();
        // Xᵀv for the covariates and `terms`. A tested column's sum goes to a `place` in its scores.
        let mut correlate =
            |values: &_, terms: &[(usize, usize)], sums: &mut [f64], place: usize| {
                for (sum, column) in zip(&mut *sums, &rows.dense).skip(1) {
                    *sum = products(column, values).map(f64::from).sum();
                }
                let columns = &columns[self.terms.len() - terms.len()..];
                let by_column = dispatch(Correlate { rows, values, columns });
                zip(terms, &by_column).for_each(|(&(_, k), sum)| sums[k] += sum);
                let scores = found.scores.chunks_exact_mut(size + 2);
                zip(scores, &by_column[terms.len()..])
                    .for_each(|(scores, &sum)| scores[place] = sum);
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
        let hessian = &mut found.hessian;
        for (k, column) in rows.dense.iter().enumerate().skip(1) {
            let mut weighted = second.clone();
            zip(cast_slice_mut(&mut weighted), products(column, second))
                .for_each(|(to, from)| *to = from);
            correlate(&weighted, terms, &mut hessian[k * size..], 2 + k);
        }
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
        for (k, column) in (0..dense).flat_map(|k| (k + 1..size).map(move |column| (k, column))) {
            hessian[column * size + k] = hessian[k * size + column];
        }
        Ok(())
    }
}

fn products(a: &[Block], b: &[Block]) -> impl Iterator<Item = f32> {
    zip(cast_slice::<_, f32>(a), cast_slice::<_, f32>(b)).map(|(a, b)| a * b)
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

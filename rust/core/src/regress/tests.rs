use std::iter::zip;

use ndarray::{Array2, s};

use super::joint_type::JointType;
use super::regression::DataLayout;
use super::*;
use crate::Control;
use crate::data::{Covariates, Samples};
use crate::testing::{on_every_backend, pack, random_table};
use crate::tuning::regress::COVARIATE_RIDGE;

fn logistic(x: f64, minus: f64, plus: f64) -> [f64; 4] {
    let (p, q) = (1.0 / (1.0 + (-x).exp()), 1.0 / (1.0 + x.exp()));
    let (loss, all) = (minus * x.exp().ln_1p() + plus * (-x).exp().ln_1p(), minus + plus);
    [loss, minus * p - plus * q, all * p * q, all * p * q * (q - p)]
}

#[test]
fn losses_equal_their_definitions() {
    fn check<L: Loss, T: loss::Real>(x: f64, expected: [f64; 4], error: f64) {
        let (x, weights) = (T::of(x), [T::of(2.0), T::of(3.0)]);
        let found = [L::value(x, L::exponential(x), weights)].into_iter();
        for (found, expected) in
            zip(found.chain(L::derivatives(x, L::exponential(x), weights)), expected)
        {
            assert!((found.to_f64().unwrap() - expected).abs() <= error * expected.abs());
        }
    }
    for x in (-100..100).map(|step| f64::from(step) / 4.0 + 0.125) {
        let (minus, plus) = (2.0 * (x / 2.0).exp(), 3.0 * (-x / 2.0).exp());
        let exponential =
            [minus + plus, (minus - plus) / 2.0, (minus + plus) / 4.0, (minus - plus) / 8.0];
        check::<Logistic, f64>(x, logistic(x, 2.0, 3.0), 1e-12);
        check::<Exponential, f64>(x, exponential, 1e-12);
        check::<Logistic, f32>(x, logistic(x, 2.0, 3.0), 1e-5);
        check::<Exponential, f32>(x, exponential, 1e-5);
    }
}

/// A table whose last column is the target, with real weights and some covariates.
struct Case {
    cells: Array2<f32>,
    weights: Vec<f64>,
    covariates: Array2<f64>,
    design: Design,
}

impl Case {
    fn new((rows, columns): (usize, usize), missing: f64, covariates: usize) -> Self {
        let mut cells = random_table((rows, columns), missing, columns as u64);
        // Rare columns go through their lists.
        cells.slice_mut(s![rows / 20.., 1..columns - 1;3]).mapv_inplace(|cell| 0.0 * cell);
        let weights: Vec<f64> = (0..rows).map(|row| (row * row % 5) as f64 / 1.7).collect();
        let covariates =
            Array2::from_shape_fn((rows, covariates), |(r, c)| ((r * (c + 2)) as f64).sin());
        // A missing cell stands for one that was drawn as -1.
        let packed = pack(&cells);
        let completed = Samples::new(packed.values().clone(), None).unwrap();
        let counts = (0..rows).map(|row| (row * row % 5) as u64).collect();
        let weighted = completed.with_weights(Some(counts)).unwrap().with_unit(1.0 / 1.7);
        let causes = Covariates::new(covariates.clone(), Vec::new(), 0).unwrap();
        let causes = (!covariates.is_empty()).then_some(causes);
        let given = packed.seen().cloned().map(Into::into);
        let design = Design::new(&weighted.with_given(given).with_covariates(causes).unwrap());
        Self { cells, weights, covariates, design }
    }

    /// Row by row.
    fn derivatives(&self, formula: &Formula, tested: &[u32]) -> Derivatives {
        let (size, mut sums) = (
            formula.coefficients.len(),
            Derivatives { tested: tested.into(), ..Derivatives::default() },
        );
        sums.reset(size, Order::Scores);
        for ((row, dense), &weight) in
            zip(zip(self.cells.rows(), self.covariates.rows()), &self.weights)
        {
            let cell = |v: u32| f64::from(row[v as usize]);
            if cell(formula.target).is_nan() {
                continue;
            }
            let fill = |&v: &u32| f64::from(cell(v) == 1.0);
            let x: Vec<f64> = [1.0]
                .into_iter()
                .chain(dense.iter().copied())
                .chain(formula.features.iter().map(fill))
                .collect();
            let (log_odds, y) =
                (zip(&x, &formula.coefficients).map(|(x, b)| x * b).sum(), cell(formula.target));
            let [loss, first, second, third] = logistic(log_odds, weight * (1.0 - y), weight * y);
            (sums.loss, sums.totals[y as usize]) =
                (sums.loss + loss, sums.totals[y as usize] + weight);
            let add = |sums: &mut [f64], factor: f64| {
                zip(sums, &x).for_each(|(sum, x)| *sum += factor * x)
            };
            add(&mut sums.gradient, first);
            add(&mut sums.curvatures, second);
            add(&mut sums.thirds, third);
            zip(sums.hessian.chunks_mut(size), &x).for_each(|(sums, x)| add(sums, second * x));
            for (scores, &variable) in zip(sums.scores.chunks_mut(size + 2), tested) {
                if cell(variable) == 1.0 {
                    (scores[0], scores[1]) = (scores[0] + first, scores[1] + third);
                    add(&mut scores[2..], second);
                }
            }
        }
        sums.thirds[1..formula.dense()].fill(0.0);
        sums
    }
}

fn flat(found: &Derivatives, order: Order) -> Vec<f64> {
    let Derivatives { loss, totals, gradient, curvatures, hessian, thirds, scores, .. } = found;
    let parts = [&[*loss][..], totals, gradient, curvatures, hessian, thirds, scores];
    parts[..if order == Order::Scores { 7 } else { 4 }].concat()
}

#[test]
fn every_layout_gives_the_derivatives_of_its_rows() {
    let control = Control::default();
    for (features, missing, covariates) in [
        (0, 0.1, 0),
        (3, 0.0, 0),
        (5, 0.1, 0),
        (8, 0.0, 2),
        (20, 0.02, 1),
        (4, 0.1, 19),
        (70, 0.005, 0),
    ] {
        let case = Case::new((2500, features + 3), missing, covariates);
        let (design, variables) = (&case.design, Vec::from_iter(0..features as u32 + 2));
        let tested = variables[features..].to_vec();
        let mut formula = design.formula(features as u32 + 2, &variables[..features]);
        zip(&mut formula.coefficients, 1..).for_each(|(to, k)| *to = f64::from(k).sin());
        let expected = case.derivatives(&formula, &tested);
        let mut layouts =
            vec![(DataLayout::Columns, Order::Scores), (DataLayout::RowLists, Order::Curvatures)];
        if features <= 8 && covariates == 0 {
            let joint = JointType::new(design.samples(), &formula);
            layouts.push((DataLayout::JointType(joint.into()), Order::Scores));
        }
        for (layout, order) in layouts {
            let mut first = None;
            on_every_backend(|backend| {
                let mut own = [Regression {
                    layout: Some(layout.clone()),
                    ..Regression::new(formula.clone())
                }];
                own[0].derivatives.tested = tested.clone();
                match order {
                    Order::Scores => {
                        Evaluator::<Logistic>::new(design, &control).evaluate(&mut own[0], order)
                    }
                    _ => Evaluator::<Logistic>::evaluate_all(design, &mut own, &control, |_, _| ()),
                }
                .unwrap();
                let (found, error) = (flat(&own[0].derivatives, order), 2500.0 * own[0].rounding());
                let expected = flat(&expected, order);
                assert_eq!(found.len(), expected.len());
                assert!(
                    zip(&found, expected).all(|(a, b)| (a - b).abs() < 20.0 * error),
                    "{layout:?}"
                );
                assert_eq!(first.get_or_insert(found.clone()), &found, "{backend:?}");
            });
        }
    }
}

#[test]
fn a_lasso_ends_optimal_among_all_variables_and_spares_the_dense_block() {
    for covariates in [0, 3] {
        let (case, control) = (Case::new((300, 90), 0.0, covariates), Control::default());
        let mut evaluator = Evaluator::<Logistic>::new(&case.design, &control);
        let mut regression = Regression::new(case.design.formula(89, &[]));
        let penalty = Lasso { level: 0.0, scales: &[1.0; 90], ridge: Ridge::new(0.0) };
        let (mut set, _) =
            WorkingSet::start(&mut evaluator, &mut regression, penalty, 1e-10).unwrap();
        set.penalty.level /= 5.0;
        let (optimum, level) = (set.solve(1e-10).unwrap(), set.penalty.level);
        assert!(optimum.converged);
        set.finish(&optimum.coefficients);
        let mut formula = regression.formula().clone();
        assert!((21..80).contains(&formula.features.len()));
        (0..89)
            .filter(|v| !regression.formula().features.contains(v))
            .for_each(|v| formula.add(v, 0.0));
        let gradient = case.derivatives(&formula, &[]).gradient;
        let pull = |k: usize| if k == 0 { 0.0 } else { COVARIATE_RIDGE * formula.coefficients[k] };
        assert!((0..=covariates).all(|k| (gradient[k] + pull(k)).abs() < 1e-4));
        for (gradient, (_, slope)) in zip(&gradient[1 + covariates..], formula.slopes()) {
            let gap = if slope == 0.0 {
                gradient.abs() - level
            } else {
                (gradient + level.copysign(slope)).abs()
            };
            assert!(gap < 1e-4);
        }
    }
}

#[test]
fn covariates_must_be_numbers_and_known_levels() {
    for (value, levels) in [(f64::INFINITY, vec![0, 1]), (0.0, vec![0, 2]), (0.0, vec![0])] {
        assert!(Covariates::new(Array2::from_elem((2, 1), value), levels, 2).is_err());
    }
}

/// Finite differences of the loss and of the gradient, with the levels at their optimum each time.
#[test]
fn profiled_levels_leave_the_derivatives_of_the_profile() {
    let (case, control) = (Case::new((900, 5), 0.1, 2), Control::default());
    let levels = (0..900).map(|row| row * row % 41).collect();
    let causes = Covariates::new(case.covariates.clone(), levels, 41).unwrap();
    let design = Design::new(&case.design.samples().clone().with_covariates(Some(causes)).unwrap());
    let at = |k: usize, by: f64| {
        let mut regression = Regression::new(design.formula(4, &[0, 2]));
        zip(regression.coefficients_mut(), 1..).for_each(|(to, k)| *to = f64::from(k).sin() / 2.0);
        regression.coefficients_mut()[k] += by;
        let mut evaluator = Evaluator::<Logistic>::new(&design, &control);
        evaluator.evaluate(&mut regression, Order::Hessian).unwrap();
        regression.derivatives
    };
    let found = at(0, 0.0);
    assert!((at(0, 1.0).loss - found.loss).abs() < 1e-3);
    for k in 1..5 {
        let [up, down] = [0.02, -0.02].map(|by| at(k, by));
        assert!(((up.loss - down.loss) / 0.04 - found.gradient[k]).abs() < 0.05);
        for l in 1..5 {
            let entry = |k: usize, l: usize| found.hessian[5 * k + l];
            let centred = entry(k, l) - entry(k, 0) * entry(0, l) / entry(0, 0);
            assert!(((up.gradient[l] - down.gradient[l]) / 0.04 - centred).abs() < 0.1);
        }
    }
}

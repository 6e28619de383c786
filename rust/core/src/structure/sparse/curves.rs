//! The curves from weighted sums to scores.
//!
//! The log odds of a variable follow the expected factor given the others. That is a straight line
//! in their sum only if the sum is normal. Where the factor is the length of a document or the
//! burden of a tumour, it is nearer a logarithm, and the error of a line would become edges. All
//! variables share a factor's curve, so it is known precisely.

use ndarray::{Array2, s};

use crate::data::{Curve, Factors, centre};
use crate::prelude::*;
use crate::regress::{Cholesky, Design, Evaluator, Formula, Logistic};
use crate::simd::dot;
use crate::tuning::structure::factors::*;

/// Each factor's curve after a step of Gauss and Newton from these regressions, if any gains enough.
pub fn bent(
    design: &Design,
    formulas: &[&Formula],
    control: &Control,
) -> Result<Option<Vec<Option<Curve>>>> {
    let (samples, rows) = (design.samples(), design.rows(control)?);
    let Factors { curves, .. } = &rows.factors;
    let (weights, sums) =
        (samples.row_weights(None), Vec::from_iter((0..curves.len()).map(|k| rows.sums_of(k))));
    let straight =
        |sums| Curve { offset: 0.0, slope: 1.0, knots: knots(sums, &weights), bends: [0.0; KNOTS] };
    let starts =
        Vec::from_iter(zip(curves, &sums).map(|(own, sums)| own.unwrap_or_else(|| straight(sums))));
    let step = formulas.len().div_ceil(CURVE_VARIABLES).max(1);
    let mut formulas = formulas.to_vec();
    formulas.sort_by_key(|formula| rows.column(formula.target));
    let evaluator = || Evaluator::<Logistic>::new(design, control);
    let of_variable =
        |own: &mut Evaluator<_>, formula: &&Formula| own.curve_derivatives(formula, &starts);
    let parts: Vec<_> = formulas
        .par_iter()
        .step_by(step)
        .map_init(evaluator, of_variable)
        .collect::<Result<_>>()?;
    let (mut next, mut has_moved) = (curves.clone(), false);
    for (factor, start) in starts.iter().enumerate() {
        let all =
            parts.iter().fold(Array2::zeros((KNOTS + 2, KNOTS + 1)), |sum, own| sum + &own[factor]);
        let (gradient, hessian) = (all.row(0).to_vec(), all.slice(s![1.., ..]));
        // The curve's scale is the variables' own business, so that direction is flat.
        let floor =
            CURVE_DAMPING * hessian.diag().iter().map(|own: &f64| own.abs()).sum::<f64>() + 1.0;
        let mut moves = gradient.clone();
        Cholesky::new(hessian.iter().copied().collect(), |_| floor).solve(&mut moves);
        let gain = dot(&moves, &gradient) / 2.0 / samples.typical_effect();
        if gain > least_bending(parts.len()) {
            let curve = stepped(*start, &moves, sums[factor], &weights);
            (next[factor], has_moved) =
                (standardised(curve, sums[factor], &weights).or(curves[factor]), true);
        }
    }
    Ok(has_moved.then_some(next))
}

/// Less a step in its slope and bends, apart from what of that step would only scale it.
fn stepped(start: Curve, moves: &[f64], sums: &[f32], weights: &[f64]) -> Curve {
    let bends = std::array::from_fn(|k| moves[1 + k] as f32);
    let step = Curve { slope: moves[0] as f32, bends, ..start };
    let (scores, steps) = (centred(start, sums, weights).0, centred(step, sums, weights).0);
    let kept = 1.0 + (moment(&scores, &steps, weights) / moment(&scores, &scores, weights)) as f32;
    let bends = std::array::from_fn(|k| kept * start.bends[k] - step.bends[k]);
    Curve { slope: kept * start.slope - step.slope, bends, ..start }
}

/// Each row's score less their mean, and that mean.
fn centred(curve: Curve, sums: &[f32], weights: &[f64]) -> (Vec<f64>, f32) {
    let mut scores = Vec::from_iter(sums.iter().map(|&sum| f64::from(curve.at(sum))));
    let mean = centre(&mut scores, weights, &[], 0)[0];
    (scores, mean as f32)
}

fn moment(first: &[f64], second: &[f64], weights: &[f64]) -> f64 {
    let products = zip(zip(first, second), weights).map(|((a, b), weight)| a * b * weight);
    products.sum::<f64>() / weights.iter().sum::<f64>()
}

/// At fixed quantiles of the sums.
fn knots(sums: &[f32], weights: &[f64]) -> [f32; KNOTS] {
    let mut rows = Vec::from_iter(zip(sums.iter().copied(), weights.iter().copied()));
    rows.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    rows.iter_mut().for_each(|row| (total, row.1) = (total + row.1, total + row.1));
    QUANTILES.map(|share| rows[rows.partition_point(|row| row.1 < share * total)].0)
}

/// With a mean of zero and a variance of one, unless it is flat.
fn standardised(curve: Curve, sums: &[f32], weights: &[f64]) -> Option<Curve> {
    let (scores, mean) = centred(curve, sums, weights);
    let scale = moment(&scores, &scores, weights).sqrt().recip() as f32;
    let (offset, slope) = (scale * (curve.offset - mean), scale * curve.slope);
    let bends = curve.bends.map(|bend| scale * bend);
    (scale < 1e3).then_some(Curve { offset, slope, bends, ..curve })
}

//! Hidden causes, as scores that are weighted sums of the variables.
//!
//! Summing out normal factors leaves couplings of low rank. So each variable is regressed on the
//! scores of all others, beside its neighbours. A score with the variable itself in it would make
//! every pair look negative. Weights start at the principal components, and then move towards the
//! variables' slopes on the scores, to which they are proportional in that model.
//!
//! Weights are by variable and factor, and their sums are orthonormal and free of the covariates.

use ndarray::{Array2, Axis};

use crate::prelude::*;
use crate::regress::{Cholesky, Design};
use crate::rng::child_seed;
use crate::simd::dot;
use crate::tuning::structure::factors::*;

/// The weights of the first principal components of the active variables' correlations, and their
/// eigenvalues, by at most so many rounds of subspace iteration.
pub fn principal_components(
    design: &Design,
    active: &[bool],
    (count, rounds): (usize, usize),
    control: &Control,
) -> Result<(Array2<f64>, Vec<f64>)> {
    let (rows, variances) = (design.rows(control)?, variances(design, active));
    // The start follows from each column's count and company, and not from its place.
    let ones = ndarray::Array1::ones(active.len());
    let company = rows.covariances(&rows.score(design.samples(), ones.view()));
    let start = |(v, k): (usize, usize)| {
        let phase = (child_seed(k as u64, design.samples().ones()[v]) >> 44) as f64;
        f64::from(active[v]) * libm::cos(phase + START_FREQUENCY * (k + 1) as f64 * company[v])
    };
    let (mut weights, mut values) =
        (Array2::from_shape_fn((active.len(), count), start), vec![0.0; count]);
    for _ in 0..rounds {
        let (scores, earlier) = (orthonormalise(design, &mut weights, control)?, values[count - 1]);
        let columns = weights.axis_iter_mut(Axis(1)).into_par_iter();
        columns.zip(&scores).zip(&mut values).for_each(|((weights, scores), value)| {
            *value = 0.0;
            for ((weight, covariance), &variance) in
                zip(zip(weights, rows.covariances(scores)), &variances)
            {
                *weight = if variance > 0.0 { covariance / variance } else { 0.0 };
                *value += *weight * covariance;
            }
        });
        // The last component is the slowest to settle.
        if values[count - 1] <= (1.0 + LEAST_GROWTH) * earlier {
            break;
        }
    }
    orthonormalise(design, &mut weights, control).map(|_| (weights, values))
}

/// The weights halfway to these slopes, unless they are there already to within the slopes' noise.
pub fn towards(
    design: &Design,
    active: &[bool],
    slopes: &Array2<f64>,
    control: &Control,
) -> Result<Option<Array2<f64>>> {
    let samples = design.samples();
    let (weights, variances) =
        (&samples.factors().expect("it has some").weights, variances(design, active));
    // The slopes, as far as they are a mixture of the weights.
    let weighted = weights * &ndarray::aview1(&variances).insert_axis(Axis(1));
    let factor = factor_of(product(&weighted, weights));
    let mut mixture = product(slopes, &weighted);
    mixture.outer_iter_mut().for_each(|mut row| factor.solve(row.as_slice_mut().expect("a row")));
    let present = product(&weights.t().to_owned(), &mixture.t().to_owned());
    let gaps = zip((slopes - &present).outer_iter(), &variances)
        .map(|(gaps, variance)| variance * gaps.iter().map(|gap| gap * gap).sum::<f64>())
        .sum::<f64>();
    if gaps * samples.size() <= SETTLED * weights.len() as f64 {
        return Ok(None);
    }
    let mut next = present + slopes;
    // Turning the new scores to face the old ones keeps the regressions' coefficients good.
    let new = orthonormalise(design, &mut next, control)?;
    let old = orthonormalise(design, &mut weights.clone(), control)?;
    let mut next = product(&next.t().to_owned(), &moments(design, &new, &old));
    orthonormalise(design, &mut next, control).map(|_| Some(next))
}

fn variances(design: &Design, active: &[bool]) -> Vec<f64> {
    let shares = (0..active.len()).map(|v| design.samples().share(v));
    zip(shares, active).map(|(share, &active)| f64::from(active) * share * (1.0 - share)).collect()
}

/// Returns the new scores, factor by factor.
fn orthonormalise(
    design: &Design,
    weights: &mut Array2<f64>,
    control: &Control,
) -> Result<Vec<Vec<f64>>> {
    let (rows, columns) = (design.rows(control)?, weights.axis_iter(Axis(1)).into_par_iter());
    let mut scores: Vec<_> = columns.map(|own| rows.score(design.samples(), own)).collect();
    let factor = factor_of(moments(design, &scores, &scores));
    // The factor is triangular, so each score is a mixture of itself and those before it.
    let mut mixture = Array2::eye(scores.len());
    for mut row in mixture.outer_iter_mut().chain(weights.outer_iter_mut()) {
        factor.whiten(row.as_slice_mut().expect("a row"));
    }
    for k in (0..scores.len()).rev() {
        let (earlier, own) = scores.split_at_mut(k);
        own[0].iter_mut().for_each(|score| *score *= mixture[[k, k]]);
        for (l, earlier) in earlier.iter().enumerate() {
            crate::simd::add_scaled(&mut own[0], mixture[[l, k]], earlier);
        }
    }
    control.check().map(|()| scores)
}

/// The weighted mean product of each of some scores with each of others.
fn moments(design: &Design, first: &[Vec<f64>], second: &[Vec<f64>]) -> Array2<f64> {
    let samples = design.samples();
    let weigh = |(row, score): (usize, &f64)| score * samples.weight(row) as f64;
    let first =
        Vec::from_iter(first.iter().map(|own| Vec::from_iter(own.iter().enumerate().map(weigh))));
    let moment = |(a, b): (usize, usize)| dot(&first[a], &second[b]) / samples.total() as f64;
    Array2::from_shape_fn((first.len(), second.len()), moment)
}

/// Aᵀ B, with the same bits on every processor.
fn product(a: &Array2<f64>, b: &Array2<f64>) -> Array2<f64> {
    let entry = |(k, l): (usize, usize)| zip(a.column(k), b.column(l)).map(|(a, b)| a * b).sum();
    Array2::from_shape_fn((a.ncols(), b.ncols()), entry)
}

/// A score that repeats others, or is constant, stays near zero.
fn factor_of(matrix: Array2<f64>) -> Cholesky {
    let floor = DEGENERATE * matrix.diag().sum() + 1e-30;
    Cholesky::new(matrix.into_iter().collect(), |_| floor)
}

//! A guess at the likelihood's Hessian. That is the covariance of the features under the model,
//! which near the optimum resembles their covariance in the data.

use ndarray::Axis;

use super::target::TargetMoments;
use crate::count::correlation_matrix;
use crate::data::{BitMatrix, Samples};
use crate::prelude::*;
use crate::regress::Cholesky;
use crate::simd::Vector;
use crate::tuning::fit::likelihood as tuning;

/// In the centred coefficients.
pub fn from_data(target: &TargetMoments, control: &Control) -> Result<Cholesky> {
    let values = target.samples.values();
    let singles = (0..target.columns.len() as u32).map(|variable| [variable; 2]);
    let mut features = BitMatrix::zeros(values.rows(), target.moments.len())?;
    for (feature, ends) in target.edges.iter().copied().chain(singles).enumerate() {
        let [first, second] = ends.map(|end| values.column(target.columns[end as usize] as usize));
        zip(features.column_mut(feature), zip(first, second))
            .for_each(|(f, (a, b))| *f = a.and(*b));
    }
    let weights = target.samples.weights().map(|weights| weights.counts().to_vec());
    let features = Samples::new(features, None)?.with_weights(weights)?;
    let deviation = |f: usize| (target.rows * features.share(f) * (1.0 - features.share(f))).sqrt();
    let deviations: Vec<f64> = (0..features.variables()).map(deviation).collect();
    let mut matrix = correlation_matrix(&features, control)?;
    for ((f, g), entry) in matrix.indexed_iter_mut() {
        *entry =
            *entry * deviations[f] * deviations[g] + if f == g { target.ridge_of(f) } else { 0.0 };
    }
    for _ in 0..2 {
        matrix = matrix.t().as_standard_layout().into_owned();
        for row in matrix.axis_iter_mut(Axis(0)) {
            target.centre(row.into_slice().expect("rows are contiguous"));
        }
    }
    let entries = matrix.into_raw_vec_and_offset().0;
    Ok(Cholesky::new(entries, |f| tuning::HESSIAN_RIDGE * target.curvatures[f]))
}

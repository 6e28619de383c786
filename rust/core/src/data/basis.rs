//! Covariates in a form that does not depend on their units, origins or mixing.

use ndarray::{Array1, Array2};

use super::covariates::{Covariates, centre};
use crate::prelude::*;
use crate::simd::{add_scaled, dot, vectorized};
use crate::tuning::regress::{ALIASED, DOUBLE_ROUNDING};

/// The way back from real columns that are centred within each level and then made orthonormal, by
/// Gram and Schmidt. A column that adds nothing to the levels and to those before it is left out.
#[derive(Debug, Clone)]
pub struct Basis {
    /// Of each real covariate.
    pub means: Vec<f64>,
    /// Of each level, in the weight of all rows.
    pub shares: Vec<f64>,
    /// By level and real covariate, how far the level's mean is from that of all rows.
    pub offsets: Array2<f64>,
    /// By real covariate and new column, what the one adds to the other.
    pub transform: Array2<f64>,
}

impl Basis {
    /// With the new covariates, unless none varies. Each column has a weighted mean square of one.
    pub fn of(
        covariates: &Covariates,
        weights: &[f64],
        control: &Control,
    ) -> Result<(Self, Option<Covariates>)> {
        let (values, levels, count) =
            (covariates.values(), covariates.levels(), covariates.level_count());
        memory::ensure_fits(32.0 * values.len() as f64, "the covariates")?;
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let weights = Vec::from_iter(weights.iter().map(|weight| weight / total));
        let mut shares = vec![0.0; count];
        zip(levels, &weights).for_each(|(&level, weight)| shares[level as usize] += weight);
        let weighted = |column: &[f64]| Vec::from_iter(zip(column, &weights).map(|(z, w)| z * w));
        let (mut means, mut offsets) = (Vec::new(), Array2::zeros((count, values.ncols())));
        let mut kept: Vec<(Vec<f64>, Vec<f64>, Array1<f64>)> = Vec::new();
        for (index, raw) in values.columns().into_iter().enumerate() {
            let used = zip(raw, &weights).map(|(&z, &weight)| if weight > 0.0 { z } else { 0.0 });
            // A power of two keeps squares in range, and rounds nothing.
            let largest = used.clone().fold(1e-290, |most: f64, z| most.max(z.abs()));
            let unit = libm::exp2(libm::log2(largest).floor());
            let mut column = Vec::from_iter(used.map(|z| z / unit));
            // The second pass takes off what rounding left of a large mean.
            let mean: f64 = (0..2).map(|_| centre(&mut column, &weights, &[], 0)[0]).sum();
            means.push(mean * unit);
            let spread = dot(&weighted(&column), &column).sqrt();
            let by_level = centre(&mut column, &weights, levels, count);
            zip(offsets.column_mut(index), by_level).for_each(|(to, mean)| *to = mean * unit);
            let mut recipe = Array1::zeros(values.ncols());
            recipe[index] = unit.recip();
            for (earlier, with_weights, its_recipe) in &kept {
                control.check()?;
                let share = vectorized!(dot(with_weights, &column));
                vectorized!(add_scaled(&mut column, -share, earlier));
                recipe.scaled_add(-share, its_recipe);
            }
            let left = dot(&weighted(&column), &column).sqrt();
            if left > ALIASED * spread + DOUBLE_ROUNDING / 100.0 {
                zip(&mut column, &weights).for_each(|(z, &w)| *z *= f64::from(w > 0.0) / left);
                let with_weights = weighted(&column);
                kept.push((column, with_weights, recipe / left));
            }
        }
        let transform = Array2::from_shape_fn((values.ncols(), kept.len()), |(a, b)| kept[b].2[a]);
        let values = Array2::from_shape_fn((values.nrows(), kept.len()), |(a, b)| kept[b].0[a]);
        let levels_vary = shares.iter().filter(|&&share| share > 0.0).count() > 1;
        let (levels, count) = if levels_vary { (levels.to_vec(), count) } else { (Vec::new(), 0) };
        let standard =
            (!kept.is_empty() || levels_vary).then(|| Covariates::new(values, levels, count));
        Ok((Self { means, shares, offsets, transform }, standard.transpose()?))
    }
}

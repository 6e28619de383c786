//! What covariates and hidden factors do to the fields, in the table's own units.

use ndarray::{Array1, Array2, ArrayView1, s};

use crate::data::{Basis, Factors};
use crate::model::Effects;
use crate::prelude::*;
use crate::regress::{
    Cholesky, Coding, Design, Evaluator, Formula, Logistic, Order, Regression, Ridge,
};
use crate::tuning::fit::conditional::{LEAST_RELIABILITY, RELIABILITY_ROUNDS};
use crate::tuning::pseudo::affords_errors;

#[derive(Debug, Clone)]
pub struct Adjustment {
    /// Of the real covariates, and the share of each level.
    pub means: Vec<f64>,
    pub shares: Vec<f64>,
    /// They are zero at those means.
    pub effects: Effects,
    /// Those of a level are of its difference from the first. Absent where they would cost far more
    /// than the fit.
    pub errors: Option<Effects>,
    /// By variable: the slope of its field on each standard normal factor.
    pub loadings: Array2<f64>,
    /// The mean conditional variance of each spin.
    pub variances: Vec<f64>,
    /// The effects of the design's own covariates and then the loadings, in its own spins.
    pub(super) standard: Effects,
}

impl Adjustment {
    /// Of covariates that do not vary, if the table has any.
    pub fn without_effect(coding: &Coding) -> Option<Self> {
        coding.basis.is_some().then(|| Self::zeros(coding, 0))
    }

    fn zeros(coding: &Coding, factors: usize) -> Self {
        let of_basis = |basis: &Basis| (basis.means.clone(), basis.shares.clone());
        let (means, shares) = coding.basis.as_ref().map(of_basis).unwrap_or_default();
        let n = coding.signs().len();
        let [slopes, levels, loadings] =
            [means.len(), shares.len(), factors].map(|width| Array2::zeros((n, width)));
        let effects = Effects { slopes, levels };
        let (errors, variances) = (Some(effects.clone()), vec![0.0; n]);
        Self { means, shares, standard: effects.clone(), effects, errors, loadings, variances }
    }

    /// From regressions at their optimum, under this `ridge` on their slopes. Their levels must be
    /// centred. A variable that has no regression gets no effects.
    pub fn new(
        (coding, design): (&Coding, &Design),
        formulas: Vec<Formula>,
        ridge: f64,
        control: &Control,
    ) -> Result<Self> {
        let factors = design.samples().factors().map_or(0, Factors::count);
        let mut all = Self::zeros(coding, factors);
        let (n, levels) = (coding.signs().len(), design.rows(control)?.level_sizes.len());
        let [slopes, levels] = [design.dense() - 1, levels].map(|width| Array2::zeros((n, width)));
        all.standard = Effects { slopes, levels };
        all.errors.take_if(|_| !affords_errors(formulas.iter().map(|own| own.features.len())));
        let order = if all.errors.is_some() { Order::Hessian } else { Order::Gradient };
        if factors > 0 {
            design.projection(control)?;
        }
        control.begin("effects of covariates", formulas.len() as u64);
        let of_variable = |evaluator: &mut Evaluator<Logistic>, formula: Formula| {
            let mut regression = Regression::new(formula.clone());
            evaluator.evaluate(&mut regression, order)?;
            let found = &regression.derivatives;
            let variance =
                4.0 * found.curvatures[0] / (found.totals[0] + found.totals[1]).max(1e-9);
            let basis = coding.basis.as_ref().filter(|_| order == Order::Hessian);
            let errors = basis.map(|basis| errors(design, basis, &regression, ridge));
            let formula = design.apart_from_factors(formula, control)?;
            control.advance(1).map(|()| (formula, variance, errors))
        };
        let found =
            formulas.into_par_iter().map_init(|| Evaluator::new(design, control), of_variable);
        for (formula, variance, errors) in found.collect::<Result<Vec<_>>>()? {
            let (v, scale) = (formula.target as usize, coding.sign(&[formula.target]) / 2.0);
            let dense =
                ArrayView1::from(&formula.coefficients[1..formula.dense()]).mapv(|x| scale * x);
            let measured = dense.len() - factors;
            all.variances[v] = variance;
            all.loadings.row_mut(v).assign(&dense.slice(s![measured..]));
            all.standard.slopes.row_mut(v).assign(&(&dense * coding.signs()[v]));
            zip(all.standard.levels.row_mut(v), &formula.levels)
                .for_each(|(to, from)| *to = from / 2.0);
            let Some(basis) = &coding.basis else { continue };
            let slopes = basis.transform.dot(&dense.slice(s![..measured]));
            let mut levels = -basis.offsets.dot(&slopes);
            zip(&mut levels, &formula.levels).for_each(|(to, offset)| *to += scale * offset);
            all.effects.slopes.row_mut(v).assign(&slopes);
            all.effects.levels.row_mut(v).assign(&levels);
            if let Some((all, [slopes, levels])) = all.errors.as_mut().zip(errors) {
                all.slopes.row_mut(v).assign(&slopes);
                all.levels.row_mut(v).assign(&levels);
            }
        }
        let factor = reliability(&all.loadings, &all.variances);
        for (v, mut loadings) in all.loadings.outer_iter_mut().enumerate().filter(|_| factors > 0) {
            factor.whiten(loadings.as_slice_mut().expect("a row"));
            let first = design.dense() - 1 - factors;
            all.standard.slopes.slice_mut(s![v, first..]).assign(&(&loadings * coding.signs()[v]));
        }
        Ok(all)
    }
}

/// The covariance R of the factors' estimates, which is below their own. The fields' `slopes` on
/// standardised estimates are the loadings times its root. If those slopes would give the information
/// D, then R = D (R + D)⁻¹.
fn reliability(slopes: &Array2<f64>, variances: &[f64]) -> Cholesky {
    let count = slopes.ncols();
    let product = |(k, l): (usize, usize)| {
        zip(slopes.outer_iter(), variances)
            .map(|(own, variance)| variance * own[k] * own[l])
            .sum::<f64>()
    };
    let (information, mut covariance) =
        (Array2::from_shape_fn((count, count), product), Array2::eye(count));
    for _ in 0..if count > 0 { RELIABILITY_ROUNDS } else { 0 } {
        let factor = Cholesky::new((&covariance + &information).into_iter().collect(), |_| {
            LEAST_RELIABILITY
        });
        for (mut own, information) in zip(covariance.outer_iter_mut(), information.outer_iter()) {
            let mut next = information.to_vec();
            factor.solve(&mut next);
            // Whole steps would swing to and fro.
            zip(&mut own, next).for_each(|(own, next)| *own = f64::midpoint(*own, next));
        }
    }
    Cholesky::new(covariance.into_iter().collect(), |_| LEAST_RELIABILITY)
}

/// Of a field's slopes and levels, from its regression's Hessian.
fn errors(design: &Design, basis: &Basis, regression: &Regression, ridge: f64) -> [Array1<f64>; 2] {
    let (formula, found) = (regression.formula(), &regression.derivatives);
    let (measured, factor) = (basis.transform.ncols(), Ridge::new(ridge).factor(regression));
    // Hidden factors go with the covariates by chance, which adds to the noise of the rows.
    let hidden: f64 =
        formula.coefficients[1 + measured..formula.dense()].iter().map(|x| x * x).sum();
    let rows = found.totals[0] + found.totals[1] + 1e-9;
    let mut covariance = Array2::eye(measured) * (hidden / rows);
    for (k, mut row) in covariance.outer_iter_mut().enumerate() {
        row += &ArrayView1::from(&factor.inverse_row(1 + k)[1..=measured]);
    }
    let effect = design.inflation() * design.samples().effect_on(&[formula.target]);
    let error = |of: ArrayView1<f64>, own: f64| {
        // Its square may be out of range.
        let size = of.fold(own.sqrt().max(1e-300), |most, x| x.abs().max(most));
        let of = &of / size;
        size * (effect * (of.dot(&covariance.dot(&of)) + own / size / size)).sqrt() / 2.0
    };
    let slopes = basis.transform.outer_iter().map(|recipe| error(recipe, 0.0)).collect();
    let alone = |level: usize| {
        let curvature = found.level_curvatures.get(level).unwrap_or(&0.0);
        (curvature + design.ridge()).recip() + hidden / (rows * basis.shares[level]).max(1.0)
    };
    let of_level = |level: usize| {
        let apart = (&basis.offsets.row(level) - &basis.offsets.row(0)).dot(&basis.transform);
        error(apart.view(), alone(level) + alone(0))
    };
    [slopes, (0..basis.shares.len()).map(of_level).collect()]
}

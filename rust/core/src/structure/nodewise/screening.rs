//! Interaction screening: RISE, logRISE and RPLE, as in Lokhov, Vuffray, Misra and Chertkov,
//! "Optimal structure and parameter learning of Ising models" (2018).

use super::regressions::{Exclusions, Nodewise, NodewiseFit};
use crate::cluster::Executor;
use crate::data::Samples;
use crate::prelude::*;
use crate::regress::{Exponential, Lasso, Logistic, Loss, Ridge, WorkingSet};
use crate::tuning::structure::screening::{LEVEL_TOLERANCE, MAX_RESCALINGS, RIDGE, TOLERANCE};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ScreeningLoss {
    /// RISE.
    Exp,
    /// logRISE.
    Log,
    /// RPLE.
    Logistic,
}

/// Each variable minimises its mean loss plus λ Σ|J|, with λ = `strength` √(ln(n² / 0.05) / m).
/// Keeps the edges whose average coupling is larger in size than `threshold`.
pub fn interaction_screening(
    samples: &Samples,
    loss: ScreeningLoss,
    strength: f64,
    threshold: f64,
    control: &Executor,
) -> Result<NodewiseFit> {
    // The gradient of log Z is that of Z, over Z. A separable target would send Z to zero, so it
    // counts as one row at least.
    let fit = match loss {
        ScreeningLoss::Exp => fit::<Exponential>(samples, strength, |rows, _| rows, control),
        ScreeningLoss::Log => fit::<Exponential>(samples, strength, |_, z| z.max(1.0), control),
        ScreeningLoss::Logistic => fit::<Logistic>(samples, strength, |rows, _| rows, control),
    }?;
    let (edges, couplings) = fit.average(|_, coupling| coupling.abs() > threshold);
    fit.merged((edges, couplings))
}

/// The lassos whose total loss is divided by `divisor(rows, total loss)`.
fn fit<L: Loss>(
    samples: &Samples,
    strength: f64,
    divisor: fn(f64, f64) -> f64,
    control: &Executor,
) -> Result<Nodewise> {
    let unscaled = (|_| 1.0, Exclusions::default());
    Nodewise::fit::<L>(samples, unscaled, control, |evaluator, regression, scales| {
        let penalty = Lasso { level: 0.0, scales, ridge: Ridge::new(RIDGE) };
        let (mut set, mut optimum) = WorkingSet::start(evaluator, regression, penalty, TOLERANCE)?;
        let (n, [minus, plus]) = (scales.iter().sum::<f64>(), set.regression.derivatives.totals);
        let lambda = strength * ((n * n / 0.05).ln() / (minus + plus)).sqrt();
        let level = |loss: f64| lambda / 4.0 * divisor(minus + plus, loss);
        loop {
            for _ in 0..MAX_RESCALINGS {
                set.penalty.level = level(optimum.loss);
                optimum = set.solve_unchecked(TOLERANCE)?;
                let tolerance = LEVEL_TOLERANCE.max(set.regression.rounding()) * set.penalty.level;
                if (level(optimum.loss) - set.penalty.level).abs() <= tolerance {
                    break;
                }
            }
            if set.check(&optimum)? {
                return Ok(set.finish(&optimum.coefficients));
            }
        }
    })
}

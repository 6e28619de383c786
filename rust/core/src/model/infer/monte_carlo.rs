//! Monte Carlo estimates, refined until their standard errors are within the tolerance.

use super::answer::{Accuracy, Inference};
use super::settings::{Need, Query};
use crate::model::exact::Marginals;
use crate::model::sample::{MarginalCounts, Pace, Population, Strata};
use crate::prelude::*;
use crate::tuning::model::annealing::{MOST_ISLANDS, sweep_cost};
use crate::tuning::model::{inference::AFFORDABLE, monte_carlo as tuning, strata::DEPTH};

/// Anneals anew, in finer steps and on more islands, until the errors or the effort say stop. The
/// entropy is log Z less the mean of an exponent with the fields `net_fields`.
pub fn estimate(query: Query, net_fields: &[f64]) -> Result<Inference> {
    let Query { model, need, settings, monitor } = query;
    if model.variables() == 0 {
        let (nodes, log_partition, entropy) = Default::default();
        let accuracy = Accuracy::Sampled { nodes, log_partition, entropy, converged: true };
        return Ok(Inference { marginals: Marginals::default(), log_partition, accuracy });
    }
    let goal = query.partition_tolerance();
    let all_sweeps =
        AFFORDABLE * settings.effort / sweep_cost(model.variables(), model.edges().len());
    // The uniform law favours no mode.
    let start = (vec![0.0; model.variables()], Pace::FIRST);
    let mut strata = Strata::explore(model, start, DEPTH, settings.seed, monitor)?;
    strata.prefer_quicker(goal, tuning::SLOW_RUN * all_sweeps)?;
    loop {
        let mut population = strata.population()?;
        let Population { log_partition, error, .. } = population;
        let ((mut work, widest), islands) = (strata.repeated_work(), population.weights.len());
        let sweeps_left = all_sweeps - strata.sweeps;
        let can_repeat =
            |work: f64| widest < MOST_ISLANDS && sweeps_left >= tuning::REPEAT_MARGIN * work;
        let (mut marginals, mut nodes, mut entropy) = (Marginals::default(), vec![], 0.0);
        let mut shortfall =
            if strata.is_doubtful() { f64::INFINITY } else { (error / goal).powi(2) };
        let settled = shortfall <= 1.0;
        if need != Need::Partition && (settled || !can_repeat(work)) {
            let mut counts = MarginalCounts::new(model, &mut population)?;
            let most = (work.max(all_sweeps) / islands as f64) as usize;
            let worst = counts.run(settings.tolerance, most, monitor)?;
            let averaging = (counts.sweeps * islands) as f64;
            (work, strata.sweeps) = (work + averaging, strata.sweeps + averaging);
            shortfall = shortfall.max((worst / settings.tolerance).powi(2));
            entropy = counts.entropy_error(net_fields);
            (marginals, nodes) = counts.marginals();
            if !settled {
                // The islands may sit in modes of the wrong weight, and count for only so many.
                let widening = (widest as f64 * error * error).clamp(1.0, widest as f64).sqrt();
                nodes.iter_mut().for_each(|error: &mut f64| *error = (*error * widening).min(0.5));
            }
        }
        if shortfall <= 1.0 || !can_repeat(work) {
            let converged = shortfall <= 1.0;
            let accuracy = Accuracy::Sampled { nodes, log_partition: error, entropy, converged };
            return Ok(Inference { marginals, log_partition, accuracy });
        }
        let growth = tuning::work_growth(shortfall, (all_sweeps - strata.sweeps) / work);
        // Finer steps sharpen log Z; only more islands help with modes that chains cannot leave.
        strata.refine(growth, if settled { growth } else { growth.cbrt() })?;
    }
}

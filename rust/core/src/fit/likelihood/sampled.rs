//! The maximum of the likelihood where it has to be sampled.
//!
//! A law is the shares of its modes times the law within each. Chains that start at the data fit the
//! latter cheaply but cannot see the former, and annealed chains see the former at a high price. So
//! each measurement is followed by the step that it calls for:
//!
//! ```text
//! far less likely than an earlier model:  go back to that one, and descend more gently
//! the shares of its modes are off:        match the means on the reweighted chains
//! otherwise:                              descend within the modes, below the cuts
//! ```

use super::cuts::Cuts;
use super::descent::Descent;
use super::measurement::{Annealer, Measurement};
use super::target::TargetMoments;
use super::{Goal, Measured, Method, Outcome};
use crate::prelude::*;
use crate::tuning::fit::likelihood::CHANCE;
use crate::tuning::fit::sampled as tuning;
use crate::tuning::model::annealing::sweep_cost;

/// Work is estimated, not timed, so the result is the same on every machine.
pub fn maximise(
    target: &TargetMoments,
    proposal: Vec<f64>,
    forest: Measured,
    goal: Goal,
    control: &Control,
) -> Result<Outcome> {
    // All work is counted in sweeps of one island.
    let cost = sweep_cost(target.means().len(), target.edges.len());
    let (granted, budget) = (goal.budget / cost, tuning::LEAST_BUDGET.max(goal.budget / cost));
    let mut annealer = Annealer::new(target, goal.seed, control);
    let (mut descent, mut cuts) = (Descent::new(target, goal.seed, control)?, Cuts::default());
    let (mut parameters, mut run, mut shifts) = (proposal, tuning::short_run(granted), 0);
    let mut tolerance = goal.proposal.unwrap_or((goal.sampled)(0.0));
    // The best model that is sound, and the likeliest of all.
    let (mut best, mut likeliest) = (None::<Measured>, forest.clone());
    control.begin("matching moments", 0);
    for step in 1.. {
        let least =
            tuning::least_occupancy(target.rows, (annealer.sweeps + descent.sweeps) / budget);
        let found = annealer.measure(parameters, (tolerance, least), run, &mut descent)?;
        let Measurement { at, chains, modes, is_sound, is_off } = found;
        let (spent, is_sound) = (annealer.sweeps + descent.sweeps, is_sound && at.beats(&forest));
        if step == 1
            && goal.proposal.is_some()
            && is_sound
            && target.discrepancy(&at, tolerance) <= 1.0
        {
            return Ok(target.outcome(at, Method::Proposal, 0, true));
        }
        let is_blunt = step == 1 && target.mismatch(&at, tolerance).root_mean_square > 1.0;

        tolerance = (goal.sampled)(spent * cost);
        let discrepancy = |at: &Measured| target.discrepancy(at, tolerance);
        let is_closer = |best: &Measured| {
            discrepancy(&at) <= 1.0
                || at.beats(best)
                || (!best.beats(&at) && discrepancy(&at) < discrepancy(best))
        };
        if is_sound && best.as_ref().is_none_or(is_closer) {
            best = Some(at.clone());
        }
        if let Some(best) = best.take_if(|best| discrepancy(best) <= 1.0 || spent > budget) {
            let converged = target.discrepancy(&best, goal.proposal.unwrap_or(tolerance)) <= 1.0;
            return Ok(target.outcome(best, Method::Sampled, step, converged));
        }
        if spent > tuning::OVERTIME * budget {
            return Ok(target.outcome(forest, Method::Forest, step, false));
        }

        // What a mode that is too heavy explains, a cut will take back.
        let surplus = modes.iter().max_by(|a, b| a.occupancy.total_cmp(&b.occupancy));
        let surplus = surplus.map_or(0.0, |main| (main.occupancy.ln() - main.log_share).max(0.0));
        let leeway = if step == 1 {
            -CHANCE * at.error
        } else {
            tuning::SETBACK * target.rows + CHANCE * at.error
        };
        let is_lost = at.loss - surplus * target.rows > likeliest.loss + leeway;
        let excess = cuts.add(target, &at, modes, least);
        if at.beats(&likeliest) {
            likeliest = at.clone();
        }
        if is_off && !is_lost && !is_blunt && excess <= tuning::EXCESS && shifts < tuning::SHIFTS {
            parameters = chains.match_means(target, &at, control)?;
            cuts.project(&mut parameters);
            shifts += 1;
        } else {
            parameters = at.parameters;
            if is_lost {
                (parameters, cuts) = (likeliest.parameters.clone(), Cuts::default());
                descent.share /= if step == 1 { 1.0 } else { 2.0 };
            }
            // While far modes keep turning up, each descent only has to push them back.
            if is_lost || excess <= tuning::FAR {
                run = tuning::long_run(run, granted, budget - spent);
            }
            (parameters, shifts) = (descent.run(parameters, run, &cuts)?, 0);
        }
        annealer.afford(tuning::measurement(granted, cost));
        control.advance(1)?;
    }
    unreachable!("the budget ends the steps")
}

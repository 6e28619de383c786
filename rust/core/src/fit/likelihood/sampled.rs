//! The maximum of the likelihood where it has to be sampled.
//!
//! A law is the shares of its modes times the law within each. Chains that start at the data fit the
//! latter cheaply but cannot see the former, and annealed chains see the former at a high price. So
//! each measurement is followed by the step that it calls for:
//!
//! ```text
//! far less likely than an earlier model:  go back to that one, and descend more gently
//! the shares of its modes are off:        correct them on the reweighted chains
//! otherwise:                              descend within the modes, below the cuts
//! ```

use super::cuts::Cuts;
use super::descent::Descent;
use super::measurement::{Annealer, Measurement};
use super::target::{TargetMoments, Tolerance};
use super::{Goal, Measured, Method, Outcome};
use crate::prelude::*;
use crate::tuning::fit::sampled as tuning;
use crate::tuning::model::annealing::sweep_cost;

/// Work is counted in sweeps of one island and never timed, so the result is the same on every
/// machine.
pub fn maximise(
    target: &TargetMoments,
    proposal: Vec<f64>,
    forest: Measured,
    goal: Goal,
    control: &Control,
) -> Result<Outcome> {
    control.begin("matching moments", 0);
    let cost = sweep_cost(target.means().len(), target.edges.len());
    let granted = goal.budget / cost;
    let mut search = Search {
        target,
        annealer: Annealer::new(target, goal.seed, control),
        descent: Descent::new(target, goal.seed, control)?,
        cuts: Cuts::default(),
        likeliest: forest.clone(),
        granted,
        budget: granted.max(tuning::LEAST_BUDGET),
        run: tuning::short_run(granted),
        shifts: 0,
        control,
    };
    let first = goal.proposal.unwrap_or((goal.sampled)(0.0));
    let mut found = search.measure(proposal, first)?;
    search.annealer.afford(tuning::measurement(granted, cost));
    for _ in 1..tuning::MEASUREMENTS {
        if goal.proposal.is_none() || found.is_sound || found.is_off {
            break;
        }
        found = search.measure(found.at.parameters, first)?;
    }
    // Where noise hides which of the two is likelier, a small gradient decides.
    let is_admissible = |Measurement { at, is_sound, .. }: &Measurement, tolerance| {
        let is_close = target.discrepancy(at, tolerance) <= 1.0;
        *is_sound && (at.beats(&forest) || (is_close && !forest.beats(at)))
    };
    let stands = is_admissible(&found, first) && target.discrepancy(&found.at, first) <= 1.0;
    if stands && goal.proposal.is_some() {
        return Ok(target.outcome(found.at, Method::Proposal, 0, true));
    }
    // Its fields alone cannot mend a proposal whose typical moment is off.
    if target.mismatch(&found.at, first).root_mean_square > 1.0 {
        search.shifts = tuning::SHIFTS;
    }

    let mut best: Option<Measured> = None;
    for step in 0.. {
        let tolerance = (goal.sampled)(cost * search.spent());
        let (at, discrepancy) = (&found.at, |at: &Measured| target.discrepancy(at, tolerance));
        let is_closer = |best: &Measured| {
            at.beats(best) || (!best.beats(at) && discrepancy(at) < discrepancy(best))
        };
        let has_arrived = discrepancy(at) <= 1.0;
        if is_admissible(&found, tolerance) && (has_arrived || best.as_ref().is_none_or(is_closer))
        {
            best = Some(at.clone());
        }
        let used = search.spent() / search.budget;
        if let Some(best) = best.take_if(|best| discrepancy(best) <= 1.0 || used > 1.0) {
            let converged = target.discrepancy(&best, goal.proposal.unwrap_or(tolerance)) <= 1.0;
            return Ok(target.outcome(best, Method::Sampled, step, converged));
        }
        if used > tuning::overtime(cost * search.budget) {
            return Ok(target.outcome(forest, Method::Forest, step, false));
        }
        let parameters = search.step(found, step == 0)?;
        found = search.measure(parameters, tolerance)?;
    }
    unreachable!("the budget ends the steps")
}

struct Search<'a> {
    target: &'a TargetMoments<'a>,
    annealer: Annealer<'a>,
    descent: Descent<'a>,
    cuts: Cuts,
    /// Of all models so far, sound or not.
    likeliest: Measured,
    /// The work that the goal grants, and that which a model of this size needs at least.
    granted: f64,
    budget: f64,
    /// The sweeps of the latest descent, and the steps of the fields since.
    run: usize,
    shifts: usize,
    control: &'a Control,
}

impl Search<'_> {
    fn spent(&self) -> f64 {
        self.annealer.sweeps + self.descent.sweeps
    }

    fn least_occupancy(&self) -> f64 {
        tuning::least_occupancy(self.target.rows, self.spent() / self.budget)
    }

    fn measure(&mut self, parameters: Vec<f64>, tolerance: Tolerance) -> Result<Measurement> {
        self.control.advance(1)?;
        let limits = (tolerance, self.least_occupancy());
        self.annealer.measure(parameters, limits, self.run, &mut self.descent)
    }

    fn step(&mut self, found: Measurement, is_first: bool) -> Result<Vec<f64>> {
        let (Measurement { at, chains, modes, is_off, is_rough, .. }, target) =
            (found, self.target);
        // What a mode that is too heavy explains, a cut will take back.
        let main = modes.iter().max_by(|a, b| a.occupancy.total_cmp(&b.occupancy));
        let surplus = main.map_or(0.0, |main| (main.occupancy.ln() - main.log_share).max(0.0));
        let setback = (at.loss - self.likeliest.loss) / target.rows - surplus;
        let is_lost = setback > tuning::leeway(at.error / target.rows, is_first, is_rough);
        let excess = self.cuts.add(target, &at, modes, self.least_occupancy());
        if at.beats(&self.likeliest) {
            self.likeliest = at.clone();
        }
        if is_off && !is_lost && excess <= tuning::EXCESS && self.shifts < tuning::SHIFTS {
            let mut parameters = chains.match_means(target, &at, self.control)?;
            self.cuts.project(&mut parameters);
            self.shifts += 1;
            return Ok(parameters);
        }
        let mut start = at.parameters;
        if is_lost {
            (start, self.cuts) = (self.likeliest.parameters.clone(), Cuts::default());
            self.descent.share /= if is_first { 1.0 } else { 2.0 };
        }
        // While far modes keep turning up, each descent only has to push them back.
        if is_lost || excess <= tuning::FAR {
            self.run = tuning::long_run(self.run, self.granted, self.budget - self.spent());
        }
        self.shifts = 0;
        self.descent.run(start, self.run, &self.cuts)
    }
}

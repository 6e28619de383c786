//! Annealing that gives every known mode its mass.
//!
//! Each state belongs to the *cell* of the mode under whose independent law it is likeliest. A run
//! of annealing estimates the mass of every cell, rightly if its chains get there and too low if
//! not. So one run starts from a broad law and further ones from the modes that it fails to reach,
//! and each cell is taken from one run:
//!
//! ```text
//! for each mode that may have mass, and whose cell no run yet covers up to its bound:
//!     anneal from the mode's law
//! a cell is the first run's, unless a later one finds clearly more there, or covers it alone
//! ```

use super::annealing::{Estimate, ISLAND, Pace, Run};
use super::basins;
use super::chains::Chains;
use super::modes::{self, Mode};
use super::population::Population;
use crate::Model;
use crate::data::BitMatrix;
use crate::prelude::*;
use crate::rng::child_seed;
use crate::tuning::model::{annealing::FIRST_STRIDE, strata as tuning};

/// A run, and what it says about each cell.
struct Survey {
    run: Run,
    /// Of each chain.
    cells: Vec<u8>,
    masses: Vec<Estimate>,
    covered: Vec<bool>,
}

impl Survey {
    fn has(&self, cell: usize) -> bool {
        self.cells.contains(&(cell as u8))
    }
}

pub struct Strata<'a> {
    model: &'a Model,
    monitor: Monitor<'a>,
    modes: Vec<Mode>,
    surveys: Vec<Survey>,
    /// The modes that would have had a run, had there been room.
    skipped: Vec<usize>,
    seed: u64,
    /// The work so far, in sweeps of one island.
    pub sweeps: f64,
}

impl<'a> Strata<'a> {
    /// Anneals from the independent law with the fields `start`, and from the modes that need it.
    /// Those may lie up to `depth` nats below the total.
    pub fn explore(
        model: &'a Model,
        (start, pace): (Vec<f64>, Pace),
        depth: f64,
        seed: u64,
        monitor: Monitor<'a>,
    ) -> Result<Self> {
        let run = Run::new(model, start, pace, child_seed(seed, 0), monitor)?;
        let hint =
            |k, v| if run.spins.get(k * run.spins.rows() / modes::STARTS, v) { 1.0 } else { -1.0 };
        let modes = modes::search(model, hint, seed, monitor.control)?;
        let modes = basins::merge(model, modes, child_seed(seed, 3), monitor.control)?;
        let mut strata = Self {
            model,
            monitor,
            modes,
            surveys: Vec::new(),
            skipped: Vec::new(),
            seed,
            sweeps: 0.0,
        };
        let survey = strata.survey(run);
        strata.surveys.push(survey);
        let mut order = Vec::from_iter(0..strata.modes.len());
        order[1..].sort_by_key(|&cell| strata.is_one_of_many(cell));
        let mut trials = 0;
        for cell in order {
            let (mode, owner) = (&strata.modes[cell], &strata.surveys[strata.owner(cell)]);
            let (first, mass) = (strata.surveys[0].run.total(), &owner.masses[cell]);
            let slack = mode.slack.max(first.log_mass - strata.modes[0].bound);
            let may_matter =
                mode.bound + slack + depth >= first.log_mass.max(strata.modes[0].bound);
            let is_short = owner.run.total().log_mass + tuning::CHANCE * mass.error < mode.bound;
            let (is_trial, runs) = (strata.is_one_of_many(cell), strata.surveys.len());
            let is_wanted = match is_trial {
                true => !owner.has(cell) && trials < tuning::MOST_TRIALS,
                false => {
                    !owner.covered[cell] || (mass.error > tuning::SHARP && strata.modes.len() > 1)
                }
            };
            let is_due = may_matter && (is_short || is_wanted);
            if is_due && runs == tuning::MOST_RUNS {
                strata.skipped.push(cell);
            } else if is_due {
                trials += usize::from(is_trial);
                let pace = Pace { islands: pace.islands / 2, ..pace };
                let survey = strata.anneal(mode.fields.clone(), pace)?;
                strata.surveys.push(survey);
            }
        }
        Ok(strata)
    }

    /// Lets a run from the best mode take the place of the first, if that would need over `sweeps`
    /// to bring its error down to `goal`, and the other finds the same marginals sooner.
    pub fn prefer_quicker(&mut self, goal: f64, sweeps: f64) -> Result<()> {
        let cost = |run: &Run| run.sweeps * (run.total().error / goal).powi(2);
        if cost(&self.surveys[0].run) > sweeps {
            let pace = Pace { stride: FIRST_STRIDE, ..self.surveys[0].run.pace };
            let other = self.anneal(self.modes[0].fields.clone(), pace)?;
            let first = &self.surveys[0].run;
            let replaces = cost(&other.run) < cost(first)
                && other.run.total().lead_over(&first.total()) > -tuning::CHANCE
                && other.run.has_means_of(first);
            self.surveys.insert(usize::from(!replaces), other);
        }
        Ok(())
    }

    /// Repeats the runs that matter, with `growth` times the work, of which `widening` goes into
    /// more islands and the rest into finer steps.
    pub fn refine(&mut self, growth: f64, widening: f64) -> Result<()> {
        for k in self.runs_that_matter() {
            let Run { start, pace, .. } = &self.surveys[k].run;
            self.surveys[k] = self.anneal(start.clone(), pace.grown(growth, widening))?;
        }
        Ok(())
    }

    /// The work of the runs that [`refine`](Self::refine) repeats, and the most islands of one.
    pub fn repeated_work(&self) -> (f64, usize) {
        let runs = self.runs_that_matter().into_iter().map(|k| &self.surveys[k].run);
        runs.fold((0.0, 0), |(sum, most), run| (sum + run.sweeps, run.pace.islands.max(most)))
    }

    /// Whether more mass may be hidden: log Z is below a bound, a heavy mode has no chains, or the
    /// first run has missed a mode that the search found by luck.
    pub fn is_doubtful(&self) -> bool {
        let masses =
            || (0..self.modes.len()).map(|cell| &self.surveys[self.owner(cell)].masses[cell]);
        let heaviest = masses().map(|mass| mass.log_mass).fold(f64::MIN, f64::max);
        let first = &self.surveys[0];
        let is_lucky = |(cell, mass): (usize, &Estimate)| {
            self.is_one_of_many(cell)
                && mass.log_mass > heaviest - tuning::MINOR
                && mass.lead_over(&first.masses[cell]) > tuning::MISSED
        };
        let most = |mass: &Estimate| (mass.log_mass + tuning::MISSED * mass.error - heaviest).exp();
        let bound = self.modes[0].bound - tuning::BOUND_ROUNDING * self.modes[0].bound.abs();
        let is_unreached = |&cell: &usize| {
            self.modes[cell].bound > heaviest - tuning::MINOR
                && !self.surveys[self.owner(cell)].has(cell)
        };
        masses().enumerate().any(is_lucky)
            || self.skipped.iter().any(is_unreached)
            || heaviest + masses().map(most).sum::<f64>().ln() < bound
    }

    /// The chains of each run that lie in its own cells.
    pub fn population(&self) -> Result<Population> {
        let owners = Vec::from_iter((0..self.modes.len()).map(|cell| self.owner(cell)));
        let mut parts: Vec<(BitMatrix, Estimate)> = Vec::new();
        for (k, Survey { run, cells, .. }) in self.surveys.iter().enumerate() {
            let is_own = |chain: usize| owners[usize::from(cells[chain])] == k;
            if (0..cells.len()).any(is_own) {
                parts.push((run.refill(is_own, self.monitor.control)?, run.estimate(is_own, 0.0)));
            }
        }
        Population::new(self.model, &parts, child_seed(self.seed, 1))
    }

    /// For each stratum of the [`population`](Self::population), the share of some other chains
    /// that lie in its cells.
    pub fn occupancy(&self, chains: &Chains) -> Vec<f64> {
        let mut by_cell = vec![0.0; self.modes.len()];
        let share = 1.0 / chains.count() as f64;
        self.cells(chains).into_iter().for_each(|cell| by_cell[usize::from(cell)] += share);
        let of_run = |(k, survey): (usize, &Survey)| {
            let is_own = |&cell: &usize| self.owner(cell) == k && survey.has(cell);
            (0..by_cell.len()).filter(is_own).map(|cell| by_cell[cell]).reduce(|a, b| a + b)
        };
        self.surveys.iter().enumerate().filter_map(of_run).collect()
    }

    fn cells(&self, chains: &Chains) -> Vec<u8> {
        let mut likeliest = vec![(f64::NEG_INFINITY, 0); chains.count()];
        for (cell, mode) in zip(0u8.., &self.modes).filter(|_| self.modes.len() > 1) {
            let (exponents, total) = (chains.log_weights(&[], &mode.fields), mode.log_total());
            for (best, exponent) in zip(&mut likeliest, exponents) {
                *best = if exponent - total > best.0 { (exponent - total, cell) } else { *best };
            }
        }
        likeliest.into_iter().map(|(_, cell)| cell).collect()
    }

    /// Whether only one start led to a mode, and so many others did the same that most such modes
    /// must be unknown (Good, 1953). Its cell then holds some of those, which its own run misses.
    fn is_one_of_many(&self, cell: usize) -> bool {
        let is_single = |mode: &&Mode| mode.hits <= 1;
        is_single(&&self.modes[cell])
            && self.modes.iter().filter(is_single).count() > tuning::FEW_SINGLES
    }

    /// The run whose estimate of a cell's mass counts.
    fn owner(&self, cell: usize) -> usize {
        (1..self.surveys.len()).fold(0, |owner, k| {
            let (old, new) = (&self.surveys[owner], &self.surveys[k]);
            let [before, after] = [old, new].map(|survey| &survey.masses[cell]);
            let (gain, lead) = (after.log_mass - before.log_mass, after.lead_over(before));
            let is_sharper = before.error > tuning::SHARP.max(2.0 * after.error);
            let is_better = match (old.covered[cell], new.covered[cell]) {
                _ if !(old.has(cell) && new.has(cell)) => new.has(cell),
                (_, false) => gain > tuning::LUCK,
                (false, true) if self.is_one_of_many(cell) => gain > 0.0,
                (false, true) => gain > -tuning::LUCK,
                (true, true) if is_sharper && !self.is_one_of_many(cell) => lead > -tuning::CHANCE,
                (true, true) => lead > tuning::MISSED,
            };
            if is_better { k } else { owner }
        })
    }

    /// Those with a share of the mass, and the first if it has yet to reach the others.
    fn runs_that_matter(&self) -> Vec<usize> {
        let mut most = vec![f64::NEG_INFINITY; self.surveys.len()];
        for cell in 0..self.modes.len() {
            let owner = self.owner(cell);
            let mass = &self.surveys[owner].masses[cell];
            most[owner] = most[owner].max(mass.log_mass + tuning::CHANCE * mass.error);
        }
        let least = most.iter().copied().fold(f64::MIN, f64::max) - tuning::MINOR;
        (0..most.len()).filter(|&k| most[k] > least || (k == 0 && self.is_doubtful())).collect()
    }

    fn anneal(&mut self, start: Vec<f64>, pace: Pace) -> Result<Survey> {
        self.seed = child_seed(self.seed, 2);
        Run::new(self.model, start, pace, self.seed, self.monitor).map(|run| self.survey(run))
    }

    fn survey(&mut self, run: Run) -> Survey {
        self.sweeps += run.sweeps;
        let cells = self.cells(&run.chains);
        let describe = |cell: u8| {
            let reached = cells.chunks(ISLAND).filter(|island| island.contains(&cell)).count();
            let mass = run.estimate(|chain| cells[chain] == cell, tuning::EMPTY_ISLAND);
            let is_covered = mass.effective.min(reached as f64) >= tuning::COVERING_ISLANDS;
            (mass, is_covered)
        };
        let (masses, covered) = (0..self.modes.len() as u8).map(describe).unzip();
        Survey { run, cells, masses, covered }
    }
}

//! Rows from a model whose modes no chain can cross. Each row starts at a chain of a weighted
//! population, which has every mode's share, and then goes its own way.

use rand::RngExt;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::annealing::{ISLAND, Pace};
use super::batch::ChainBatch;
use super::counts::MarginalCounts;
use super::gibbs::Gibbs;
use super::job::{Job, Sampler, SamplerRun};
use super::population::Population;
use super::strata::Strata;
use crate::Conditioned;
use crate::prelude::*;
use crate::rng::{self, child_seed};
use crate::tuning::model::annealing::{MOST_ISLANDS, rough_sweeps, sweep_cost};
use crate::tuning::model::{monte_carlo::work_growth, strata::DEPTH, stratified as tuning};

/// Keeps its annealing from one budget to the next.
pub struct StratifiedDraw<'a> {
    part: &'a Conditioned<'a>,
    control: &'a Control,
    /// With the factor by which the variance of its estimates is too large.
    progress: Option<(Strata<'a>, f64)>,
}

impl<'a> StratifiedDraw<'a> {
    pub fn new(part: &'a Conditioned<'a>, control: &'a Control) -> Self {
        Self { part, control, progress: None }
    }

    /// Whether it drew the rows, after annealing for at most about `cost` in all.
    pub fn draw(&mut self, job: &mut Job, cost: f64) -> Result<bool> {
        let (model, monitor) = (&*self.part.model, Monitor { control: self.control, shown: true });
        let sweeps = cost / sweep_cost(model.variables(), model.edges().len());
        loop {
            let (strata, shortfall) = match &mut self.progress {
                None if sweeps < rough_sweeps(model.variables()) => return Ok(false),
                None => {
                    let start = (vec![0.0; model.variables()], Pace::FIRST);
                    let strata = Strata::explore(model, start, DEPTH, job.fresh_seed(), monitor)?;
                    self.progress.insert((strata, 0.0))
                }
                Some(progress) => {
                    let (strata, shortfall) = progress;
                    let (work, islands) = strata.repeated_work();
                    let affordable = (sweeps - strata.sweeps) / work;
                    if affordable < 2.0 || islands == MOST_ISLANDS {
                        return Ok(false);
                    }
                    let growth = work_growth(*shortfall, affordable);
                    strata.refine(growth, growth.sqrt().max(2.0))?;
                    progress
                }
            };
            let mut population = strata.population()?;
            let partition = population.error / tuning::PARTITION_ERROR;
            let mut counts = MarginalCounts::new(model, &mut population)?;
            counts.sweep(tuning::MEASURED_SWEEPS, monitor)?;
            let worst = counts.nodes().map(|(_, error)| error).reduce(|| 0.0, f64::max);
            *shortfall = partition.max(worst / tuning::tolerance(job.rows())).powi(2);
            if strata.is_doubtful() {
                *shortfall = f64::INFINITY;
            }
            if *shortfall <= 1.0 {
                return spread(job, self.part, &population).map(|()| true);
            }
        }
    }
}

fn spread(job: &mut Job, part: &Conditioned, population: &Population) -> Result<()> {
    let (mut gibbs, spins) = (Gibbs::new(&part.model), population.chains.spins()?);
    gibbs.expect(job.rows(), tuning::SWEEPS_TO_PART);
    let islands = WeightedIndex::new(&population.weights).expect("the weights sum to one");
    let (columns, control) = (gibbs.layout.by_site(&part.free), job.control);
    job.fill_bands(tuning::SWEEPS_TO_PART, |shape, seed, band| {
        let mut rng = rng::stream(seed, u64::MAX);
        let parent = |_| ISLAND * islands.sample(&mut rng) + rng.random_range(0..ISLAND);
        let starts = spins.select_rows(&Vec::from_iter((0..shape.lanes).map(parent)), control)?;
        let mut batch = ChainBatch::new(columns.len(), shape)?;
        for (own, &variable) in zip(batch.blocks_mut(), &gibbs.layout.variables) {
            *own = starts.column(variable as usize)[0];
        }
        for time in 0..tuning::SWEEPS_TO_PART as u64 {
            gibbs.sweep(&mut batch, child_seed(seed, time), control)?;
            control.advance(1)?;
        }
        batch.write(&columns, band);
        Ok(())
    })?;
    job.record(SamplerRun::new(Sampler::Annealing, columns.len(), tuning::SWEEPS_TO_PART));
    Ok(())
}

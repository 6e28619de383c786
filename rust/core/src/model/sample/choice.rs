//! Which method draws which component.

use std::cell::LazyCell;

use super::cluster::SwendsenWang;
use super::gibbs::Gibbs;
use super::job::{Job, Sampler, SamplerRun};
use super::ladder;
use super::markov::{Dynamics, MixingTest};
use super::perfect::{self, Pilot};
use super::stratified::StratifiedDraw;
use crate::Conditioned;
use crate::model::exact::Plan;
use crate::prelude::*;
use crate::simd::{Block, Vector};
use crate::tuning::model::choice::{self as tuning, LAST_RESORT, TREE_ALLOWANCE};
use crate::tuning::model::{gibbs as costs, mixing};

pub fn draw(job: &mut Job, part: &Conditioned, sweeps: Option<usize>) -> Result<()> {
    let drawn = match (job.method, sweeps) {
        (Sampler::Auto | Sampler::Exact, _) => return by_component(job, part),
        (Sampler::JunctionTree, _) => return by_any_tree(job, part),
        (Sampler::Cftp, _) => by_patient_cftp(job, part, Gibbs::new(&part.model))?,
        (_, Some(sweeps)) => by_fixed_chains(job, part, sweeps)?,
        (_, None) => by_race(job, part, Gibbs::new(&part.model))?,
    };
    if drawn { Ok(()) } else { Err(failure(job.method, part)) }
}

/// Draws at once all components that are easy in the same way, and then each of the others.
fn by_component(job: &mut Job, part: &Conditioned) -> Result<()> {
    let graph = part.model.graph();
    let is_simple = |members: &Vec<u32>| {
        let links: usize = members.iter().map(|&v| graph.degree(v as usize)).sum();
        members.len() <= tuning::SMALL || links < 2 * members.len()
    };
    let components = graph.components();
    let simple_variables: usize = components.iter().filter(|c| is_simple(c)).map(Vec::len).sum();
    if simple_variables as f64 >= tuning::SIMPLE_SHARE * graph.nodes() as f64 {
        let (simple, others): (Vec<_>, Vec<_>) = components.into_iter().partition(is_simple);
        by_any_tree(job, &part.select(&simple))?;
        let rest = (!others.is_empty()).then(|| part.select(&others));
        return rest.map_or(Ok(()), |rest| by_component(job, &rest));
    }

    let (rows, mut gibbs) = (job.rows(), Gibbs::new(&part.model));
    let pilot = Pilot::run(job, &mut gibbs, tuning::QUICK_PILOT)?;
    let horizon = |members: &Vec<u32>| pilot.horizon(members.iter().copied(), rows);
    if components.len() == 1 && horizon(&components[0]).is_none() {
        return by_any_means(job, part, gibbs, &pilot);
    }
    let (warm, cold): (Vec<_>, Vec<_>) = components.into_iter().partition(|c| horizon(c).is_some());
    if let Some(horizon) = warm.iter().filter_map(horizon).max() {
        let warm = part.select(&warm);
        let gibbs = if cold.is_empty() { gibbs } else { Gibbs::new(&warm.model) };
        by_cftp_or_tree(job, &warm, gibbs, horizon)?;
    }
    let (simple, hard): (Vec<_>, Vec<_>) = cold.into_iter().partition(is_simple);
    if !simple.is_empty() {
        by_any_tree(job, &part.select(&simple))?;
    }
    for component in hard.chunks(1).map(|component| part.select(component)) {
        by_any_means(job, &component, Gibbs::new(&component.model), &pilot)?;
    }
    Ok(())
}

/// For one component whose bounds did not meet in the `quick` pilot.
fn by_any_means(job: &mut Job, part: &Conditioned, mut gibbs: Gibbs, quick: &Pilot) -> Result<()> {
    if !quick.is_hopeless {
        let (rows, sweep_cost) = (job.rows(), perfect::cost(&gibbs, job.rows(), 1));
        if by_tree_within(job, part, tuning::small_tree_cost(sweep_cost))? {
            return Ok(());
        }
        let pilot = Pilot::run(job, &mut gibbs, tuning::longer_pilot(sweep_cost))?;
        if let Some(horizon) = pilot.horizon(0..part.free.len() as u32, rows) {
            return by_cftp_or_tree(job, part, gibbs, horizon);
        }
    }
    let drawn = if job.method == Sampler::Exact {
        by_tree_within(job, part, f64::INFINITY)? || by_patient_cftp(job, part, gibbs)?
    } else {
        by_tree_within(job, part, TREE_ALLOWANCE)? || by_race(job, part, gibbs)?
    };
    if drawn { Ok(()) } else { Err(failure(job.method, part)) }
}

fn by_cftp_or_tree(job: &mut Job, part: &Conditioned, gibbs: Gibbs, horizon: usize) -> Result<()> {
    let cost = perfect::cost(&gibbs, job.rows(), horizon);
    let repays_search = cost > tuning::SEARCH_COST * part.model.edges().len() as f64;
    if repays_search && by_tree_within(job, part, cost)? {
        return Ok(());
    }
    perfect::draw(job, part, gibbs, horizon)
}

fn by_patient_cftp(job: &mut Job, part: &Conditioned, mut gibbs: Gibbs) -> Result<bool> {
    let limits = tuning::longest_pilot(perfect::cost(&gibbs, Block::BITS, 1));
    let pilot = Pilot::run(job, &mut gibbs, limits)?;
    let horizon = pilot.horizon(0..part.free.len() as u32, job.rows());
    horizon.map_or(Ok(false), |horizon| perfect::draw(job, part, gibbs, horizon).map(|()| true))
}

fn by_any_tree(job: &mut Job, part: &Conditioned) -> Result<()> {
    by_tree(job, part, &Plan::new(part.model.graph(), job.control)?)
}

fn by_tree_within(job: &mut Job, part: &Conditioned, cost: f64) -> Result<bool> {
    let plan = Plan::search(part.model.graph(), cost, job.control)?;
    plan.map_or(Ok(false), |plan| by_tree(job, part, &plan).map(|()| true))
}

fn by_tree(job: &mut Job, part: &Conditioned, plan: &Plan) -> Result<()> {
    let (laws, control) = (plan.factorize(&part.model, job.control)?, job.control);
    job.fill_bands(1, |shape, seed, mut band| {
        let (drawn, mask) = (laws.sample(shape.lanes, seed, control)?, shape.mask());
        for (variable, spins) in plan.variables().zip(drawn) {
            band[part.free[variable] as usize] = spins.and(mask);
        }
        control.advance(1)
    })?;
    job.record(SamplerRun::new(Sampler::JunctionTree, part.free.len(), 0));
    Ok(())
}

fn by_fixed_chains(job: &mut Job, part: &Conditioned, sweeps: usize) -> Result<bool> {
    let mut gibbs = Gibbs::new(&part.model);
    gibbs.expect(job.rows(), sweeps);
    let ladder;
    let dynamics = match job.method {
        Sampler::SwendsenWang => Dynamics::Clusters(&SwendsenWang::new(&part.model, &gibbs)),
        Sampler::Tempering => {
            let test = MixingTest::new(part, &gibbs, job)?;
            ladder = ladder::tune(job, &test, tuning::MOST_TEMPERATURES)?;
            let Some(ladder) = &ladder else { return Ok(false) };
            Dynamics::Tempering(ladder)
        }
        _ => Dynamics::Gibbs(&gibbs),
    };
    dynamics.draw_unchecked(job, &gibbs.layout.by_site(&part.free), sweeps).map(|()| true)
}

/// Gives the methods equal and growing budgets, until one of them has drawn the rows.
fn by_race(job: &mut Job, part: &Conditioned, mut gibbs: Gibbs) -> Result<bool> {
    let all = [
        Sampler::Gibbs,
        Sampler::SwendsenWang,
        Sampler::JunctionTree,
        Sampler::Tempering,
        Sampler::Annealing,
    ];
    let methods = if job.method == Sampler::Auto { &all[..] } else { &[job.method] };
    gibbs.tabulate();
    let test = MixingTest::new(part, &gibbs, job)?;
    let clusters = LazyCell::new(|| SwendsenWang::new(&part.model, &gibbs));
    let (sites, links) = (part.free.len(), gibbs.couplings.len());
    let sweep_cost = gibbs.cost(Block::BITS);
    let cluster_cost = sweep_cost + costs::cluster_cost(sites, links);
    let rung_cost = sweep_cost + costs::swap_cost(sites, links);
    let (mut tempering, mut stratified) = (None, StratifiedDraw::new(part, job.control));
    // The rows take twice the pilot's steps.
    let batches = (mixing::PILOT_CHAINS + 2 * job.rows()).div_ceil(Block::BITS) as f64;
    let (mut least, mut tried) = (vec![0; methods.len()], vec![0; methods.len()]);
    let (mut budget, limit) = tuning::budgets(cluster_cost);
    loop {
        let is_last = budget >= limit;
        for (k, method) in methods.iter().enumerate() {
            let (dynamics, step_cost) = match method {
                Sampler::Gibbs => (Dynamics::Gibbs(&gibbs), sweep_cost),
                Sampler::SwendsenWang => (Dynamics::Clusters(&clusters), cluster_cost),
                Sampler::Tempering => {
                    let rungs = tuning::affordable_rungs(budget, rung_cost);
                    if tempering.is_none() && (rungs.powi(2) >= sites as f64 || is_last) {
                        let most = tuning::affordable_rungs(LAST_RESORT * limit, rung_cost);
                        tempering = Some(ladder::tune(job, &test, most as usize)?);
                    }
                    let Some(Some(ladder)) = &tempering else { continue };
                    (Dynamics::Tempering(ladder), ladder.betas.len() as f64 * rung_cost)
                }
                Sampler::Annealing => {
                    let applies = methods.len() == 1 || test.has_several_modes;
                    if applies
                        && stratified.draw(job, tuning::annealing_cost(budget, batches, is_last))?
                    {
                        return Ok(true);
                    }
                    continue;
                }
                _ => {
                    let cost = (batches * budget).min(LAST_RESORT * limit);
                    if cost > TREE_ALLOWANCE && by_tree_within(job, part, cost)? {
                        return Ok(true);
                    }
                    continue;
                }
            };
            let share = if is_last && *method == Sampler::Tempering { LAST_RESORT } else { 1.0 };
            let most = ((share * budget / step_cost) as usize).min(tuning::MOST_STEPS);
            let is_longer = most > std::mem::replace(&mut tried[k], most);
            if is_longer && test.draw(job, dynamics, &mut least[k], most)? {
                return Ok(true);
            }
        }
        if is_last {
            return Ok(false);
        }
        budget = tuning::next_budget(budget, limit);
    }
}

fn failure(method: Sampler, part: &Conditioned) -> Error {
    let (n, name) = (part.free.len(), method.name());
    Error::NotConverged(match method {
        Sampler::Auto => format!(
            "no method mixed on a component of {n} variables: chains from different starts stay \
             apart, as they do when a model is cold and frustrated or has several deep wells. Fix \
             some variables with evidence= to choose a well, or accept samples that may be biased \
             with method='tempering' or method='gibbs' and a number of sweeps="
        ),
        Sampler::Exact => format!(
            "a component of {n} variables is too densely connected for a junction tree and too \
             strongly coupled for coupling from the past; method='auto' also tries Markov chains, \
             and checks that they mix"
        ),
        Sampler::Cftp => "coupling from the past did not coalesce, as the couplings are too \
                         strong; method='auto' also tries methods for cold models"
            .into(),
        _ => format!(
            "method='{name}' did not mix on this model; method='auto' tries the other methods \
             too, and method='gibbs' with sweeps= returns unchecked samples that may be biased"
        ),
    })
}

//! The most probable state: exact where affordable, else by simulated annealing (Kirkpatrick,
//! Gelatt and Vecchi, 1983).

use super::settings::Settings;
use crate::Model;
use crate::model::sample::{Chains, ISLAND, modes, set_beta};
use crate::prelude::*;
use crate::tuning::model::optimum as tuning;

/// A state that agrees with the evidence, and whether it is proved to be the most probable.
pub fn most_probable(
    model: &Model,
    evidence: &[i8],
    settings: &Settings,
    control: &Control,
) -> Result<(Vec<i8>, bool)> {
    let given = model.condition(evidence)?;
    let fixed = given.spread(&fix_dominated(&given.model), evidence.to_vec());
    let rest = model.condition(&fixed)?;
    let plan = settings.plan(&rest.model, control)?;
    let found = match &plan {
        Some(plan) => plan.most_probable(&rest.model, control)?,
        None => search(&rest.model, settings, control)?,
    };
    let is_satisfied = |v| gains(&rest.model, &found, v).all(|gain| gain >= 0.0);
    let optimal = plan.is_some() || (0..found.len()).all(is_satisfied);
    Ok((rest.spread(&found, fixed), optimal))
}

/// Fixes each variable whose field outweighs its couplings to those that are not fixed yet.
fn fix_dominated(model: &Model) -> Vec<i8> {
    let n = model.variables();
    let (mut spins, mut fields) = (vec![0; n], model.fields().to_vec());
    let mut reach: Vec<f64> =
        (0..n).map(|v| model.neighbours(v).map(|(_, j)| j.abs()).sum()).collect();
    let mut pending: Vec<usize> = (0..n).collect();
    while let Some(v) = pending.pop() {
        if spins[v] == 0 && fields[v].abs() >= reach[v] {
            spins[v] = if fields[v] > 0.0 { 1 } else { -1 };
            for (other, j) in model.neighbours(v) {
                fields[other] += j * f64::from(spins[v]);
                reach[other] -= j.abs();
                pending.push(other);
            }
        }
    }
    spins
}

/// The terms of the exponent that involve a variable.
fn gains(model: &Model, spins: &[i8], v: usize) -> impl Iterator<Item = f64> {
    model.pulls(v, spins).chain([model.fields()[v]]).map(move |pull| pull * f64::from(spins[v]))
}

fn search(model: &Model, settings: &Settings, control: &Control) -> Result<Vec<i8>> {
    let n = model.variables();
    let squares = 2.0 * model.couplings().iter().map(|j| j * j).sum::<f64>();
    let typical_pull = (squares / n.max(1) as f64).sqrt().max(1e-100);
    let sweeps = tuning::sweeps(n, model.edges().len(), settings.effort);
    let mut chains = Chains::new(model, tuning::ISLANDS * ISLAND, settings.seed)?;
    control.begin("Annealing", tuning::TEMPERATURES as u64);
    for step in 1..=tuning::TEMPERATURES {
        let beta = tuning::beta(step) / typical_pull;
        set_beta(&mut chains, model, &vec![0.0; n], beta);
        chains.sweep(sweeps, control)?;
        control.advance(1)?;
    }
    let (exponents, states) =
        (chains.log_weights(model.couplings(), model.fields()), chains.spins()?);
    let mut ranked: Vec<usize> = (0..exponents.len()).collect();
    ranked.sort_by(|&a, &b| exponents[b].total_cmp(&exponents[a]));
    let spin = |chain: usize, v: usize| 2 * i8::from(states.get(chain, v)) - 1;
    let summit = |mut spins: Vec<i8>| {
        ascend(model, &mut spins, control)
            .map(|()| Vec::from_iter(spins.into_iter().map(f64::from)))
    };
    let chains = ranked[..tuning::MERGED].iter().map(|&c| (0..n).map(|v| spin(c, v)).collect());
    let modes = modes::search(model, |k, v| spin(ranked[k], v).into(), settings.seed, control)?;
    let mut states = chains.chain(modes.iter().map(|mode| signs(&mode.fields))).map(summit);
    let mut best = states.next().expect("there are chains")?;
    for state in states {
        modes::merge(model, &mut best, &state?);
    }
    // Where fields are weak, a region can freeze the wrong way round in every chain.
    let mirrored = Vec::from_iter(best.iter().map(|spin| -spin));
    modes::merge(model, &mut best, &mirrored);
    summit(signs(&best)).map(|best| signs(&best))
}

fn signs(values: &[f64]) -> Vec<i8> {
    values.iter().map(|&value| if value > 0.0 { 1 } else { -1 }).collect()
}

/// Iterated conditional modes (Besag, 1986): flips single variables for as long as that helps.
fn ascend(model: &Model, spins: &mut [i8], control: &Control) -> Result<()> {
    let mut improved = true;
    while std::mem::take(&mut improved) {
        control.check()?;
        for v in 0..spins.len() {
            let add = |(sum, size), gain: f64| (sum + gain, size + gain.abs());
            let (gain, size) = gains(model, spins, v).fold((0.0, 0.0), add);
            if gain < -1e-12 * size {
                (spins[v], improved) = (-spins[v], true);
            }
        }
    }
    Ok(())
}

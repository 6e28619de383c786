//! One sample for each row of covariates.
//!
//! Gibbs chains run side by side, each with its own fields, for as long as a pilot shows that they
//! take to forget their starts. Where rows are of a few kinds, or a junction tree is quick and chains
//! are not, each kind is drawn as a model of its own. Failing all that, chains start at given rows,
//! so that modes which they cannot leave keep those rows' shares.

use super::{Chains, Request, Sampler, draw};
use crate::data::{BitMatrix, count_ones};
use crate::model::ShiftedModel;
use crate::model::exact::Plan;
use crate::prelude::*;
use crate::rng::child_seed;
use crate::simd::Block;
use crate::tuning::model::shifted as tuning;

/// Set where a spin is +1, as `starts` are.
pub fn draw_shifted(
    shifted: ShiftedModel,
    starts: &BitMatrix,
    seed: u64,
    control: &Control,
) -> Result<BitMatrix> {
    let (kinds, rows) = (shifted.alike_rows(), shifted.covariates.rows());
    let fits = rows > 0 && (starts.rows(), starts.columns()) == (rows, shifted.model.variables());
    require!(fits, "there must be a start for each row");
    let are_many = kinds.len() > tuning::FEW_KINDS;
    let sweeps = if are_many { mixing_time(shifted, seed, control)? } else { None };
    let is_quick = || Plan::search(shifted.model.graph(), tuning::EXACT_COST, control);
    if !are_many || (sweeps.is_none() && is_quick()?.is_some()) {
        match draw_each_kind(shifted, &kinds, seed, control) {
            Err(Error::NotConverged(_)) => {}
            drawn => return drawn,
        }
    }
    let mut chains = Chains::shifted(shifted, &Vec::from_iter(0..rows), child_seed(seed, 2))?;
    if sweeps.is_none() {
        chains.set_spins(starts);
    }
    chains.sweep(tuning::MARGIN * sweeps.unwrap_or(tuning::MOST_SWEEPS), control)?;
    chains.spins()
}

fn draw_each_kind(
    shifted: ShiftedModel,
    kinds: &[Vec<usize>],
    seed: u64,
    control: &Control,
) -> Result<BitMatrix> {
    let (rows, n) = (shifted.covariates.rows(), shifted.model.variables());
    let (mut table, evidence) = (BitMatrix::zeros(rows, n)?, &vec![0; n]);
    let of_kind = |own: &Vec<usize>| {
        let seed = child_seed(seed, 3 + own[0] as u64);
        let request =
            Request { rows: own.len(), method: Sampler::Auto, sweeps: None, evidence, seed };
        Ok(draw(&shifted.at(own[0])?, request, control)?.0)
    };
    for kinds in kinds.chunks(Block::BITS) {
        let drawn: Vec<BitMatrix> = kinds.par_iter().map(of_kind).collect::<Result<_>>()?;
        for (own, drawn) in zip(kinds, drawn) {
            for v in 0..n {
                own.iter().enumerate().for_each(|(k, &row)| table.set(row, v, drawn.get(k, v)));
            }
        }
    }
    Ok(table)
}

/// The sweeps after which a chain from all +1 is no more like its earlier self than is a chain of
/// the same row from all -1.
fn mixing_time(shifted: ShiftedModel, seed: u64, control: &Control) -> Result<Option<usize>> {
    let (rows, n) = (shifted.covariates.rows(), shifted.model.variables());
    let pilot = Vec::from_iter((0..tuning::PILOT).map(|k| k * rows / tuning::PILOT));
    let [up, down] = [0, 1].map(|k| Chains::shifted(shifted, &pilot, child_seed(seed, k)));
    let (mut up, mut down) = (up?, down?);
    up.set_spins(&BitMatrix::ones(pilot.len(), n)?);
    down.set_spins(&BitMatrix::zeros(pilot.len(), n)?);
    let mut sweeps = tuning::FIRST_SWEEPS;
    [&mut up, &mut down].into_iter().try_for_each(|chains| chains.sweep(sweeps, control))?;
    while sweeps <= tuning::MOST_SWEEPS {
        let earlier = up.spins()?;
        [&mut up, &mut down].into_iter().try_for_each(|chains| chains.sweep(sweeps, control))?;
        let (later, other) = (up.spins()?, down.spins()?);
        let distance = |a: &BitMatrix, b: &BitMatrix, v: usize| {
            count_ones(zip(a.words(v), b.words(v)).map(|(a, b)| a ^ b)) as f64
        };
        let memory = |v: usize| {
            let excess = distance(&earlier, &other, v) - distance(&earlier, &later, v);
            excess / (distance(&later, &other, v) + 1.0).sqrt()
        };
        let (most, sum) =
            (0..n).map(memory).fold((0.0, 0.0), |(most, sum), z| (z.max(most), sum + z));
        if most < tuning::memory_cut(n) && sum < tuning::memory_cut(1) * (n as f64).sqrt() {
            return Ok(Some(sweeps));
        }
        sweeps *= 2;
    }
    Ok(None)
}

//! Queries about each row of a table, at the row's own covariates.

use ndarray::{Array2, ArrayViewMut2};

use super::query::solve;
use super::rows::{probabilities_of, values_of};
use super::settings::{Method, Need, Query, Settings};
use crate::data::Samples;
use crate::model::{Model, ShiftedModel};
use crate::prelude::*;
use crate::rng::child_seed;
use crate::tuning::model::inference as tuning;

/// As [`log_likelihoods`](super::log_likelihoods), with one log Z for all rows that are alike.
pub fn shifted_log_likelihoods(
    shifted: ShiftedModel,
    rows: &Samples,
    settings: &Settings,
    control: &Control,
) -> Result<(Vec<f64>, usize)> {
    let kinds = shifted.alike_rows();
    let share = (kinds.len() as f64).recip().max(tuning::ROW_EFFORT);
    let own = Settings { effort: share * settings.effort, ..*settings };
    let frugal = Settings { effort: own.effort * share.max(tuning::EXACT_SHARE), ..own };
    let plan = frugal.plan(shifted.model, control)?;
    let (mut values, monitor) =
        (Array2::zeros((rows.rows(), 1)), Monitor { control, shown: false });
    control.begin("Scoring rows", rows.rows() as u64);
    let log_partition = |model: &Model, row: usize, method| {
        // Each has its own noise, so that the mean of the rows has far less.
        let settings = Settings { method, seed: child_seed(settings.seed, row as u64), ..own };
        let query = Query { model, need: Need::Partition, settings, monitor };
        solve(query, plan.as_ref()).map(|found| (found, query.partition_tolerance()))
    };
    let agrees = |own: &Vec<usize>| {
        let model = &shifted.at(own[0])?;
        let (bethe, tolerance) = log_partition(model, own[0], Some(Method::BeliefPropagation))?;
        let gap = bethe.log_partition - log_partition(model, own[0], None)?.0.log_partition;
        Ok(bethe.accuracy.converged() && gap.abs() <= tuning::BETHE_GAP * tolerance)
    };
    // Sampling every row would take a hundred times as long, so a few vouch for the rest.
    let mut trusts_bethe =
        plan.is_none() && settings.method.is_none() && kinds.len() > 2 * tuning::PILOT_KINDS;
    if trusts_bethe {
        let pilot = kinds.par_iter().step_by(kinds.len() / tuning::PILOT_KINDS).map(agrees);
        trusts_bethe = !pilot.collect::<Result<Vec<bool>>>()?.contains(&false);
    }
    let unconverged =
        fill((rows, shifted), &kinds, values.view_mut(), control, |first, rows, values| {
            let model = &shifted.at(first)?;
            let bethe =
                trusts_bethe.then(|| log_partition(model, first, Some(Method::BeliefPropagation)));
            let whole = match bethe.transpose()?.filter(|own| own.0.accuracy.converged()) {
                Some((found, _)) => found,
                None => log_partition(model, first, settings.method)?.0,
            };
            let of_gaps = values_of(model, whole.log_partition, (rows, values), settings, control)?;
            Ok(if whole.accuracy.converged() { of_gaps } else { rows.rows() })
        })?;
    Ok((values.into_raw_vec_and_offset().0, unconverged))
}

/// As [`fill_probabilities`](super::fill_probabilities).
pub fn fill_shifted_probabilities(
    shifted: ShiftedModel,
    rows: &Samples,
    table: ArrayViewMut2<f64>,
    settings: &Settings,
    control: &Control,
) -> Result<usize> {
    require!(table.dim() == (rows.rows(), rows.variables()), "the output has another shape");
    control.begin("Predicting cells", rows.rows() as u64);
    fill((rows, shifted), &shifted.alike_rows(), table, control, |first, rows, table| {
        probabilities_of(&shifted.at(first)?, rows, table, settings, control)
    })
}

/// `answer` gets the first row of a kind, all its rows and their part of the table, and returns how
/// many did not converge.
fn fill(
    (rows, shifted): (&Samples, ShiftedModel),
    kinds: &[Vec<usize>],
    mut table: ArrayViewMut2<f64>,
    control: &Control,
    answer: impl Fn(usize, &Samples, ArrayViewMut2<f64>) -> Result<usize> + Sync,
) -> Result<usize> {
    require!(rows.rows() == shifted.covariates.rows(), "there must be covariates for each row");
    let (width, mut unconverged) = (table.ncols(), 0);
    let of_kind = |own: &Vec<usize>| {
        let mut part = Array2::zeros((own.len(), width));
        let failed = answer(own[0], &rows.select_rows(own, false, control)?, part.view_mut())?;
        Ok((part, failed))
    };
    for kinds in kinds.chunks(tuning::KINDS_AT_ONCE) {
        let parts: Vec<_> = kinds.par_iter().map(of_kind).collect::<Result<_>>()?;
        for (own, (part, failed)) in zip(kinds, parts) {
            zip(own, part.outer_iter()).for_each(|(&row, own)| table.row_mut(row).assign(&own));
            unconverged += failed;
        }
    }
    Ok(unconverged)
}

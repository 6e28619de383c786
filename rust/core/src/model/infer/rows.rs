//! Queries about each row of a table, given the cells that the row has.

use std::hash::BuildHasher;

use ndarray::{Array2, ArrayViewMut2, Axis};
use rustc_hash::FxBuildHasher;

use super::query::solve;
use super::settings::{Need, Query, Settings};
use crate::Model;
use crate::data::Samples;
use crate::prelude::*;
use crate::rng::child_seed;
use crate::simd::vectorized;
use crate::tuning::model::inference as tuning;

/// Each row's log-probability with its missing cells summed out, given the model's log Z, and the
/// number of rows whose approximation did not converge.
pub fn log_likelihoods(
    model: &Model,
    log_partition: f64,
    rows: &Samples,
    settings: &Settings,
    control: &Control,
) -> Result<(Vec<f64>, usize)> {
    let mut values = Array2::zeros((rows.rows(), 1));
    control.begin("Scoring rows", rows.rows() as u64);
    let unconverged =
        values_of(model, log_partition, (rows, values.view_mut()), settings, control)?;
    Ok((values.into_raw_vec_and_offset().0, unconverged))
}

pub(super) fn values_of(
    model: &Model,
    log_partition: f64,
    (rows, values): (&Samples, ArrayViewMut2<f64>),
    settings: &Settings,
    control: &Control,
) -> Result<usize> {
    let monitor = Monitor { control, shown: false };
    let query = Query { model, need: Need::Partition, settings: *settings, monitor };
    fill_rows(query, rows, values, |band, values| {
        // A row without any cell has the probability 1.
        let any_seen = band.seen.iter().fold(0, |any, seen| any | seen);
        for (lane, (value, exponent)) in zip(values, band.exponents(model)).enumerate() {
            *value = if any_seen >> lane & 1 == 1 { exponent - log_partition } else { 0.0 };
        }
        any_seen
    })
}

/// Writes the probability that each cell is +1 given the cells that its row has, and returns the
/// number of rows whose approximation did not converge.
pub fn fill_probabilities(
    model: &Model,
    rows: &Samples,
    table: ArrayViewMut2<f64>,
    settings: &Settings,
    control: &Control,
) -> Result<usize> {
    require!(table.dim() == (rows.rows(), rows.variables()), "the output has another shape");
    control.begin("Predicting cells", rows.rows() as u64);
    probabilities_of(model, rows, table, settings, control)
}

pub(super) fn probabilities_of(
    model: &Model,
    rows: &Samples,
    table: ArrayViewMut2<f64>,
    settings: &Settings,
    control: &Control,
) -> Result<usize> {
    let monitor = Monitor { control, shown: false };
    let query = Query { model, need: Need::Marginals, settings: *settings, monitor };
    fill_rows(query, rows, table, |band, table| {
        for (lane, row) in table.outer_iter_mut().enumerate() {
            zip(row, &band.up).for_each(|(cell, up)| *cell = (up >> lane & 1) as f64);
        }
        u64::MAX
    })
}

/// `from_seen` fills a band of the table from the cells that its rows have, and returns the rows
/// in which missing cells matter. Those get their log Z added, or their marginals written.
fn fill_rows(
    query: Query,
    rows: &Samples,
    mut table: ArrayViewMut2<f64>,
    from_seen: impl Fn(&Band, &mut ArrayViewMut2<f64>) -> u64 + Sync,
) -> Result<usize> {
    let Query { model, need, settings, monitor: Monitor { control, .. } } = query;
    require!(rows.variables() == model.variables(), "the table needs one column per variable");
    let settings = Settings { effort: tuning::ROW_EFFORT * settings.effort, ..settings };
    let frugal = Settings { effort: tuning::EXACT_SHARE * settings.effort, ..settings };
    let bands = table.axis_chunks_iter_mut(Axis(0), 64).into_par_iter().enumerate();
    let unconverged = bands.map(|(word, mut table)| {
        let (band, len) = (Band::new(rows, word), table.nrows());
        let open = from_seen(&band, &mut table) & band.seen.iter().fold(0, |any, seen| any | !seen);
        let mut open: Vec<_> =
            table.outer_iter_mut().enumerate().filter(|(lane, _)| open >> lane & 1 == 1).collect();
        control.advance((len - open.len()) as u64)?;
        // A row's plan serves the next row with the same gaps.
        let no_plan = || (Vec::new(), None);
        let unconverged = open.par_iter_mut().map_init(no_plan, |(missing, plan), (lane, row)| {
            let spins: Vec<i8> = (0..model.variables()).map(|v| band.spin(v, *lane)).collect();
            let gaps = model.condition(&spins)?;
            if gaps.free != *missing {
                (*plan, *missing) = (frugal.plan(&gaps.model, control)?, gaps.free);
            }
            // The seed follows the row's cells, so that its answer does not depend on other rows.
            let seed = child_seed(settings.seed, FxBuildHasher.hash_one(&spins));
            let settings = Settings { seed, ..settings };
            let found = solve(Query { model: &gaps.model, settings, ..query }, plan.as_ref())?;
            match need {
                Need::Partition => row[0] += found.log_partition,
                _ => zip(&*missing, found.marginals.nodes).for_each(|(&v, p)| row[v as usize] = p),
            }
            control.advance(1).map(|()| usize::from(!found.accuracy.converged()))
        });
        unconverged.sum::<Result<usize>>()
    });
    unconverged.sum()
}

/// 64 rows, as one word per variable.
struct Band {
    up: Vec<u64>,
    seen: Vec<u64>,
}

impl Band {
    fn new(rows: &Samples, word: usize) -> Self {
        let up = (0..rows.variables()).map(|v| rows.values().words(v)[word]).collect();
        let seen = |v| rows.seen().map_or(u64::MAX, |seen| seen.words(v)[word]);
        Self { up, seen: (0..rows.variables()).map(seen).collect() }
    }

    /// -1, +1, or 0 for a missing cell.
    #[inline]
    fn spin(&self, variable: usize, lane: usize) -> i8 {
        (2 * (self.up[variable] >> lane & 1) as i8) - (self.seen[variable] >> lane & 1) as i8
    }

    /// Each row's exponent, without the terms that have a missing cell.
    fn exponents(&self, model: &Model) -> [f64; 64] {
        #[inline(always)]
        fn add(sums: &mut [f64; 64], term: f64, negated: u64, counted: u64) {
            for (lane, sum) in sums.iter_mut().enumerate() {
                let signed = if negated & 1 << lane != 0 { -term } else { term };
                *sum += if counted & 1 << lane != 0 { signed } else { 0.0 };
            }
        }
        vectorized!({
            let mut sums = [0.0; 64];
            for (&[i, j], &coupling) in zip(model.edges(), model.couplings()) {
                let (i, j) = (i as usize, j as usize);
                add(&mut sums, coupling, self.up[i] ^ self.up[j], self.seen[i] & self.seen[j]);
            }
            for (&field, (up, &seen)) in zip(model.fields(), zip(&self.up, &self.seen)) {
                add(&mut sums, field, !up, seen);
            }
            sums
        })
    }
}
